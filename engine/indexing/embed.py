"""The neural pass: it follows the ordinary one, and embeds whatever has no embedding yet."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pixhound.descriptors.neural import DEFAULT_MODEL, NeuralModel
from pixhound.images.decode import Sizing
from pixhound.indexing.extract import Decoded, read
from pixhound.indexing.jobs import Failure, Job
from pixhound.indexing.quarantine import find_killers
from pixhound.indexing.run import Run
from pixhound.indexing.writer import COMMIT_EVERY
from pixhound.neural.files import fetch, fingerprint_of
from pixhound.neural.runtime import encoder_for
from pixhound.paths import as_path, lineage
from pixhound.results import Problem, Report
from pixhound.segments.catalogue import Catalogue, forget_segments, write_segments
from pixhound.segments.schema import read_schema
from pixhound.store.environment import Store
from pixhound.store.layout import Tables

_WORTH_A_GPU = 200  # photos; looking for one costs the import of torch
_SEGMENT_EVERY = 5000


class Embedded(NamedTuple):
    path: bytes
    digest: bytes
    vector: bytes


def _embed(sizing: Sizing, embed: Callable[[list[Any]], Any], jobs: Sequence[Job]) -> list[Any]:
    found = [read(job, sizing) for job in jobs]
    images = [item.picture.image for item in found if isinstance(item, Decoded)]
    vectors = iter(embed(images) if images else ())
    return [
        Embedded(item.file.path, item.digest, next(vectors).tobytes()) if isinstance(item, Decoded) else item
        for item in found
    ]


def _choose_model(store: Store, asked: bool | str) -> NeuralModel:
    with store.read() as tables:
        current = read_schema(tables).neural
    if current and not isinstance(asked, str):
        return current
    name = asked if isinstance(asked, str) else DEFAULT_MODEL
    name = os.path.abspath(folder) if os.path.isdir(folder := os.path.expanduser(name)) else name
    recipe = encoder_for(name, fingerprint := fingerprint_of(fetch(name))).recipe
    model = NeuralModel(name, fingerprint, recipe["dimensions"], recipe["typical_match"])

    def adopt(tables: Tables) -> None:
        tables.set("neural", model._asdict())
        tables.photos_changed = True
        if current is None or current.fingerprint != fingerprint:
            tables.clear("embeddings")
            forget_segments(tables)

    if model != current:
        store.write(adopt)
    return model


def _missing(store: Store, offline: set[bytes]) -> list[Job]:
    with store.read() as tables:
        fatal = {path for path, (_, _, kind) in tables.notes("failures").items() if kind == "fatal"}
        waiting = [
            segment.ids[segment.arrays["unembedded"] & (True if alive is None else alive)]
            for segment, alive in Catalogue(store, tables).alive.items()
        ]
        files = [record.file for ids in waiting for record in tables.records(ids.tolist())]
    return [
        Job(file.path, file.stamp)
        for file in files
        if file.path not in fatal and offline.isdisjoint(lineage(file.path))
    ]


def _store(results: list[Embedded | Failure], tables: Tables) -> int:
    stored = 0
    for item in results:
        if isinstance(item, Failure):
            tables.set_note("failures", item.path, item.note)
        elif (record := tables.record_at(item.path)) and record.content.digest == item.digest:
            tables.set_embedding(record.id, item.vector)
            stored += 1
    return stored


def embed_missing(run: Run, asked: bool | str, suspects: list[bytes], report: Report) -> None:
    store = run.store
    write_segments(store)  # searches are quick while the model is fetched
    model = _choose_model(store, asked)
    write_segments(store)
    if not (jobs := _missing(store, set(map(os.fsencode, report.offline)))):
        return
    encoder: Any = model.encoder
    waiting: list[Any] = find_killers([job for job in jobs if job.path in suspects], [], 4 * encoder.recipe["side"])
    jobs = [job for job in jobs if all(job.path != failure.path for failure in waiting)]
    if len(jobs) >= _WORTH_A_GPU:
        from pixhound.neural.gpu import TorchEncoder, find_gpu

        encoder = TorchEncoder(model.name, model.fingerprint, device) if (device := find_gpu()) else encoder

    def commit() -> None:
        before = report.embedded
        report.embedded += store.write(partial(_store, waiting))
        report.skipped += [Problem(as_path(item.path), item.cause) for item in waiting if isinstance(item, Failure)]
        waiting.clear()
        if before // _SEGMENT_EVERY != report.embedded // _SEGMENT_EVERY:
            write_segments(store, merge=False)

    committed_at = time.monotonic()
    for results in run.results("embedding", partial(_embed, model.encoder.sizing, encoder.embed_images), jobs):
        waiting += results
        if time.monotonic() - committed_at >= COMMIT_EVERY:
            commit()
            committed_at = time.monotonic()
    commit()
