"""Fits the texture codebook to a collection."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.texture import Codebook, TextureClasses
from pixhound.indexing.extract import Sample
from pixhound.indexing.jobs import Failure, Job
from pixhound.indexing.pool import Pool
from pixhound.schema.schema import read_schema
from pixhound.sources.access import status_of
from pixhound.store.environment import Store


def better_codebook(store: Store, pool: Pool, coming: Iterable[Job]) -> bytes | None:
    """Train unasked only while the codebook rests on less than a full sample, and so has few photos to redo."""
    with store.read() as tables:
        texture = read_schema(tables)[TextureClasses]
        if texture.codebook and max(texture.codebook.photos, tables.size("files")) >= texture.settings.sample_photos:
            return None
        paths = [record.file.path for record in tables.records() if not record.retired]
    return fit_codebook(store, pool, coming) if not texture.codebook or all(map(status_of, paths)) else None


def fit_codebook(store: Store, pool: Pool, coming: Iterable[Job]) -> bytes | None:
    """On a seeded sample of the indexed photos and the coming ones. None if none of them can be read."""
    with store.read() as tables:
        texture = read_schema(tables)[TextureClasses]
        indexed = [Job(record.file.path, record.file.stamp) for record in tables.records() if not record.retired]
    settings, jobs = texture.settings, sorted({job.path: job for job in [*indexed, *coming]}.values())
    untried = [jobs[at] for at in np.random.default_rng(settings.seed).permutation(len(jobs)).tolist()]
    samples: list[NDArray[np.float32]] = []
    while untried and (missing := settings.sample_photos - len(samples)):
        chosen, untried = untried[:missing], untried[missing:]
        for results in pool.results("sampling", Sample(texture), chosen):
            samples += [windows for windows in results if not isinstance(windows, Failure)]
    return Codebook.fit(samples, settings).to_bytes() if samples else None
