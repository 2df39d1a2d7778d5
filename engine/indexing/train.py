"""Fits the texture codebook to a collection, and describes every photo again when a model changes."""

import os
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.features import Descriptors
from pixhound.descriptors.texture import Codebook
from pixhound.descriptors.vocabulary import shipped_vocabulary
from pixhound.errors import PixhoundError
from pixhound.indexing.extract import Extract, Extracted, Sample
from pixhound.indexing.jobs import Failure, Job
from pixhound.results import printable
from pixhound.segments.catalogue import forget_segments
from pixhound.segments.schema import read_schema
from pixhound.store.layout import Tables

if TYPE_CHECKING:
    from pixhound.indexing.run import Run


def _indexed(tables: Tables) -> dict[int, Job]:
    return {record.id: Job(record.file.path, record.file.stamp) for record in tables.records() if not record.retired}


def keep_current(run: "Run", coming: list[Job], outdated: bool) -> None:
    """Train unasked only while the codebook rests on less than a full sample and so has few photos to redo."""
    with run.store.read() as tables:
        descriptors = read_schema(tables).descriptors
        codebook, full = descriptors.texture.codebook, descriptors.settings.sample_photos
        thin = bool(coming) and (codebook is None or (codebook.photos < full and tables.size("files") < full))
        indexed = _indexed(tables) if thin or outdated else {}
    if thin and (codebook is None or all(os.access(job.path, os.R_OK) for job in indexed.values())):
        codebook = _fit(run, descriptors, [*indexed.values(), *coming]) or codebook
    elif not outdated:
        return
    _describe_again(run, descriptors, codebook, indexed, {job.path for job in coming})


def train(run: "Run") -> None:
    with run.store.read() as tables:
        descriptors, indexed = read_schema(tables).descriptors, _indexed(tables)
    if not (codebook := _fit(run, descriptors, list(indexed.values()))):
        raise PixhoundError("there is no readable photo to train on: run `pixhound index` first")
    _describe_again(run, descriptors, codebook, indexed, set())


def _fit(run: "Run", descriptors: Descriptors, jobs: list[Job]) -> Codebook | None:
    settings = descriptors.settings
    ordered = sorted({job.path: job for job in jobs}.values())
    order = np.random.default_rng(settings.seed).permutation(len(ordered)).tolist()
    samples: list[NDArray[np.float32]] = []
    while order and (missing := settings.sample_photos - len(samples)):
        chosen, order = [ordered[at] for at in order[:missing]], order[missing:]
        for results in run.results("sampling", Sample(descriptors), chosen):
            samples += [windows for windows in results if not isinstance(windows, Failure)]
    return Codebook.fit(samples, settings) if samples else None


def _describe_again(
    run: "Run", old: Descriptors, codebook: Codebook | None, indexed: dict[int, Job], changed: set[bytes]
) -> None:
    """One commit swaps the models and every photo's features, so no search ever sees a mixture."""
    if codebook is None:
        return
    stored, number = codebook.to_bytes(), old.codebook_number % 65535 + 1
    features = np.zeros(len(indexed), old.dtype)
    digests = [b""] * len(indexed)
    work, row = Extract(Descriptors(old.settings, stored, number)), 0
    for results in run.results("describing again", work, list(indexed.values())):
        for item in results:
            if isinstance(item, Extracted):
                features[row], digests[row] = old.unpack(item.content.features)[0], item.content.digest
            elif item.path not in changed:  # the run deals with those next
                raise PixhoundError(f"nothing was retrained, since {printable(item.path)} cannot be read: {item.cause}")
            row += 1

    def swap(tables: Tables) -> None:
        for id, row, digest in zip(indexed, features, digests, strict=True):
            record = tables.record(id, features=True)
            assert record
            if digest == record.content.digest:  # or the file has changed, and its old looks are needed to say how
                content = record.content._replace(codebook=number, features=row.tobytes())
                tables.put_record(record._replace(content=content), record)
        tables.set_blob("codebook", stored)
        tables.set("codebook_number", number)
        tables.set("scene_model", shipped_vocabulary().scene_model)
        forget_segments(tables)

    run.store.write(swap)
