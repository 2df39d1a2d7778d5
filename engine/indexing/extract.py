"""The work that runs on every core or on a cluster: read each file once, and describe it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.features import Descriptors
from pixhound.descriptors.texture import sample_windows
from pixhound.errors import ImageError
from pixhound.images.content import digest_of, open_file
from pixhound.images.decode import Picture, Sizing, decode
from pixhound.images.metadata import xmp_keywords
from pixhound.indexing.jobs import Failure, Job
from pixhound.indexing.workers import watch
from pixhound.records import Content, File

_LARGEST_SIDECAR = 16 << 20


class Decoded(NamedTuple):
    file: File
    digest: bytes
    picture: Picture


class Extracted(NamedTuple):
    file: File
    content: Content
    sidecar_keywords: tuple[str, ...] = ()
    sidecar_failure: Failure | None = None


def read(
    job: Job, sizing: Sizing, known: Callable[[bytes], Content | None] | None = None
) -> Decoded | Extracted | Failure:
    """Decode a file, unless `known` already has the content with its digest."""
    try:
        opened, status = open_file(job.path)
        with opened:
            file, digest = File(job.path, status.st_size, status.st_mtime_ns, job.stamp), digest_of(opened)
            if known and (content := known(digest)):
                return Extracted(file, content)
            watch(job.path)
            return Decoded(file, digest, decode(opened, job.path, sizing))
    except ImageError as error:
        return Failure(job.path, job.stamp, str(error), "lasting")
    except (OSError, MemoryError) as error:
        return Failure(job.path, job.stamp, getattr(error, "strerror", None) or "out of memory", "passing")
    finally:
        watch(None)


@dataclass
class Extract:
    descriptors: Descriptors
    known: Callable[[bytes], Content | None] | None = None

    def __call__(self, jobs: Sequence[Job]) -> list[Extracted | Failure]:
        sizing = self.descriptors.sizing
        found = [read(job, sizing, self.known) for job in jobs]
        features = iter(self.descriptors.extract([item.picture.image for item in found if isinstance(item, Decoded)]))
        results: list[Extracted | Failure] = []
        for job, item in zip(jobs, found, strict=True):
            if isinstance(item, Decoded):
                content = Content(
                    item.digest, *item.picture[1:], self.descriptors.codebook_number, next(features).tobytes()
                )
                item = Extracted(item.file, content)
            results.append(_with_sidecars(item, job) if job.sidecars and isinstance(item, Extracted) else item)
        return results


def _with_sidecars(item: Extracted, job: Job) -> Extracted:
    keywords: list[str] = []
    for name in job.sidecars:
        path = os.path.join(os.path.dirname(job.path), name)
        try:
            with open_file(path)[0] as file:
                packet = file.read(_LARGEST_SIDECAR)
            keywords += xmp_keywords(packet) if packet.strip() else []
        except (OSError, ValueError) as error:
            failure = Failure(path, 0, getattr(error, "strerror", None) or str(error), "passing")
            # Under a stamp that matches nothing, the photo is looked at on every run until its sidecar reads.
            return item._replace(file=item.file._replace(stamp=int.from_bytes(os.urandom(8))), sidecar_failure=failure)
    return item._replace(sidecar_keywords=tuple(keywords))


@dataclass
class Sample:
    """Random training windows. They depend on the seed and the photo's bytes, and on nothing else."""

    descriptors: Descriptors

    def __call__(self, jobs: Sequence[Job]) -> list[NDArray[np.float32] | Failure]:
        settings = self.descriptors.settings
        results: list[NDArray[np.float32] | Failure] = []
        for job in jobs:
            item = read(job, self.descriptors.sizing)
            if isinstance(item, Decoded):
                seed = [settings.seed, int.from_bytes(item.digest[:8])]
                results.append(sample_windows(np.asarray(item.picture.image), settings.sample_windows, seed))
            elif isinstance(item, Failure):
                results.append(item)
        return results
