"""The work that runs on every core or on a cluster: read each file once, and describe it."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.texture import sample_windows
from pixhound.errors import ImageError
from pixhound.images.decode import decode
from pixhound.indexing.jobs import Failure, Job
from pixhound.indexing.workers import watch
from pixhound.metadata.containers import read_file
from pixhound.metadata.dates import in_exif
from pixhound.metadata.held import Metadata
from pixhound.metadata.keywords import keywords_in
from pixhound.metadata.sidecars import add_sidecar
from pixhound.schema.fields import pack_fields
from pixhound.sources.access import digest_of, expect, open_file, source_of
from pixhound.store.records import Attributes, Content, File, Record

Known = Callable[[bytes], tuple[Content, Attributes] | None]  # what the index holds for a digest


class Extracted(NamedTuple):
    file: File
    content: Content
    attributes: Attributes
    keywords: tuple[str, ...] = ()  # in the file and its sidecars
    sidecar_failure: Failure | None = None
    problem: str = ""  # with the file's own metadata

    @property
    def has_all_keywords(self) -> bool:
        return not (self.sidecar_failure or self.problem)

    def is_of(self, record: Record) -> bool:
        """Whether the file held what was indexed. If only its header was read, its size and time must tell."""
        if self.content.digest:
            return self.content.digest == record.content.digest
        return self.file[:3] == record.file[:3]


@contextlib.contextmanager
def _watching(job: Job) -> Iterator[None]:
    watch(job.path)
    try:
        yield
    finally:
        watch(None)


def _failure(job: Job, error: Exception) -> Failure:
    if isinstance(error, ImageError):
        return Failure(job.path, job.stamp, str(error), "lasting")
    return Failure(job.path, job.stamp, getattr(error, "strerror", None) or "out of memory", "passing")


@dataclass
class Extract:
    """Reads each file's metadata into the table of fields, and decodes it once for descriptors that share one size.

    With no descriptors, only its header is read.
    """

    descriptors: Sequence[Descriptor]
    fields_table: str | None
    known: Known | None = None

    def __call__(self, jobs: Sequence[Job]) -> list[Extracted | Failure]:
        for job in jobs[1:] if self.descriptors else ():
            expect(job.path)
        found = list(map(self._read, jobs))
        decoded = [(item, image) for item, image in found if image and isinstance(item, Extracted)]
        batch = Batch([image for _, image in decoded])
        for descriptor in self.descriptors if decoded else ():
            for (item, _), features in zip(decoded, descriptor.spec.encode(descriptor.extract(batch)), strict=True):
                item.attributes[descriptor.table] = features
        return [item for item, _ in found]

    def _read(self, job: Job) -> tuple[Extracted | Failure, Image | None]:
        """With its pixels, unless they are not needed or `known` has the content already."""
        try:
            opened, status = open_file(job.path) if self.descriptors else source_of(job.path).open(job.path)
            with opened, _watching(job):
                content, attributes, image = Content(b"", 0, 0, None), Attributes(), None
                metadata, digest = read_file(opened, job.path), digest_of(opened) if self.descriptors else b""
                if self.known and (stored := self.known(digest)):
                    content, attributes = stored
                elif self.descriptors:
                    image, width, height = decode(opened, job.path, self.descriptors[0].sizing)
                    content = Content(digest, width, height, in_exif(metadata.tag))
        except (ImageError, OSError, MemoryError) as error:
            return _failure(job, error), None
        item = Extracted(File(job.path, status.st_size, status.st_mtime_ns, job.stamp), content, attributes)
        return self._with_metadata(item, job, metadata), image

    def _with_metadata(self, item: Extracted, job: Job, metadata: Metadata) -> Extracted:
        if self.fields_table is None:
            return item
        for name in job.sidecars:
            try:
                add_sidecar(metadata, path := os.path.join(os.path.dirname(job.path), name))
            except (OSError, ValueError) as error:
                failure = Failure(path, 0, getattr(error, "strerror", None) or str(error), "passing")
                # Under a stamp that matches nothing, the photo is looked at on every run until its sidecar reads.
                file = item.file._replace(stamp=int.from_bytes(os.urandom(8)))
                item = item._replace(file=file, sidecar_failure=failure)
        item.attributes[self.fields_table] = pack_fields(metadata)
        return item._replace(keywords=keywords_in(metadata), problem="; ".join(dict.fromkeys(metadata.problems)))


@dataclass
class Sample:
    """Random training windows. They depend on the seed and the photo's bytes, and on nothing else."""

    texture: Descriptor

    def __call__(self, jobs: Sequence[Job]) -> list[NDArray[np.float32] | Failure]:
        settings = self.texture.settings
        results: list[NDArray[np.float32] | Failure] = []
        for job in jobs:
            try:
                with open_file(job.path)[0] as file, _watching(job):
                    seed = [settings.seed, int.from_bytes(digest_of(file)[:8])]
                    image = decode(file, job.path, self.texture.sizing).image
            except (ImageError, OSError, MemoryError) as error:
                results.append(_failure(job, error))
            else:
                pixels = Batch([image]).at_working_size(settings)[0][0]
                results.append(sample_windows(pixels, settings.sample_windows, seed))
        return results
