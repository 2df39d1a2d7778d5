"""The work that runs on every core or on a cluster: read each file once, and describe it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.texture import sample_windows
from pixhound.errors import ImageError
from pixhound.images.decode import Picture, Sizing, decode, read_header
from pixhound.images.metadata import xmp_keywords
from pixhound.indexing.jobs import Failure, Job
from pixhound.indexing.workers import watch
from pixhound.schema.fields import Field
from pixhound.sources.access import digest_of, open_file, source_of
from pixhound.store.records import Attributes, Content, File, Record

Known = Callable[[bytes], tuple[Content, Attributes] | None]  # what the index holds for a digest

_LARGEST_SIDECAR = 16 << 20


class Decoded(NamedTuple):
    file: File
    digest: bytes
    picture: Picture


class Extracted(NamedTuple):
    file: File
    content: Content
    attributes: Attributes
    sidecar_keywords: tuple[str, ...] = ()
    sidecar_failure: Failure | None = None

    def is_of(self, record: Record) -> bool:
        """Whether the file held what was indexed. If only its header was read, its size and time must tell."""
        return self.file == record.file if self.content == _UNREAD else self.content.digest == record.content.digest


_UNREAD = Content(b"", 0, 0, None, ())


def read(job: Job, sizing: Sizing, known: Known | None = None) -> Decoded | Extracted | Failure:
    """Decode a file, unless `known` already has the content with its digest."""
    try:
        opened, status = open_file(job.path)
        with opened:
            file, digest = File(job.path, status.st_size, status.st_mtime_ns, job.stamp), digest_of(opened)
            if known and (stored := known(digest)):
                return Extracted(file, *stored)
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
    """Decodes each file once, for descriptors that share one size and for fields."""

    descriptors: Sequence[Descriptor]
    fields: Sequence[Field]
    known: Known | None = None

    def __call__(self, jobs: Sequence[Job]) -> list[Extracted | Failure]:
        sizing = self.descriptors[0].sizing
        found = [read(job, sizing, self.known) for job in jobs]
        images = [item.picture.image for item in found if isinstance(item, Decoded)]
        batch = Batch(images) if images else None
        features = {each.table: iter(each.spec.encode(each.extract(batch))) for each in self.descriptors if batch}
        results: list[Extracted | Failure] = []
        for job, item in zip(jobs, found, strict=True):
            if isinstance(item, Decoded):
                _, width, height, taken, keywords, exif = item.picture
                attributes = {table: next(each) for table, each in features.items()}
                attributes |= {field.table: field.read(exif) for field in self.fields}
                item = Extracted(item.file, Content(item.digest, width, height, taken, keywords), attributes)
            results.append(_with_sidecars(item, job) if job.sidecars and isinstance(item, Extracted) else item)
        return results


@dataclass
class ReadFields:
    """Reads only each file's header, which is all that fields need."""

    fields: Sequence[Field]

    def __call__(self, jobs: Sequence[Job]) -> list[Extracted | Failure]:
        return list(map(self._read, jobs))

    def _read(self, job: Job) -> Extracted | Failure:
        try:
            watch(job.path)
            opened, status = source_of(job.path).open(job.path)
            with opened:
                exif = read_header(opened)[0]
        except OSError as error:
            return Failure(job.path, job.stamp, str(error.strerror), "passing")
        finally:
            watch(None)
        file = File(job.path, status.st_size, status.st_mtime_ns, job.stamp)
        return Extracted(file, _UNREAD, {field.table: field.read(exif) for field in self.fields})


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

    texture: Descriptor

    def __call__(self, jobs: Sequence[Job]) -> list[NDArray[np.float32] | Failure]:
        settings = self.texture.settings
        results: list[NDArray[np.float32] | Failure] = []
        for job in jobs:
            item = read(job, self.texture.sizing)
            if isinstance(item, Decoded):
                seed = [settings.seed, int.from_bytes(item.digest[:8])]
                pixels = Batch([item.picture.image]).at_working_size(settings)[0][0]
                results.append(sample_windows(pixels, settings.sample_windows, seed))
            elif isinstance(item, Failure):
                results.append(item)
        return results
