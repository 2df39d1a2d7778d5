"""Photos with known labels, and a user who marks results by them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.collection import Collection
from pixhound.errors import PixhoundError
from pixhound.keywords.rows import read_rows
from pixhound.results import Hit


class Labelled:
    """Two photos are relevant to each other if they share a label."""

    def __init__(self, photos: Collection, folder: Path, keywords: Path | None) -> None:
        self.paths = list(map(os.fspath, photos.search(limit=0)))
        self._positions = {path: at for at, path in enumerate(self.paths)}
        self.classes: dict[str, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(len(self.paths), bool))
        top = folder.resolve()
        if keywords is None:
            for at, path in enumerate(self.paths):
                if Path(path).is_relative_to(top) and len(parts := Path(path).relative_to(top).parts) > 1:
                    self.classes[parts[0]][at] = True
        for where, row in read_rows(keywords) if keywords else ():
            if keywords and "keyword" in row:
                typed = row.get("path", "").strip().replace("\\", "/")
                places = (os.path.normpath(base / typed) for base in (top, keywords.resolve().parent))
                found = next((self._positions[place] for place in places if place in self._positions), None)
                if found is None:
                    raise PixhoundError(f"{keywords}, {where}: {typed!r} is not a readable photo in {folder}")
                self.classes[row["keyword"].strip().lower()][found] = True
        if len(self.classes) < 2 or max(shown.sum() for shown in self.classes.values()) < 2:
            raise PixhoundError(
                "accuracy needs two or more classes, as folders or in --keywords, with several photos each"
            )
        self._matrix = np.array(list(self.classes.values()))
        self.with_labels = np.flatnonzero(self._matrix.any(axis=0))

    def relevant(self, position: int) -> NDArray[np.bool_]:
        return np.asarray(self._matrix[self._matrix[:, position]].any(axis=0))

    def positions(self, hits: Iterable[Hit]) -> list[int]:
        return [self._positions[os.fspath(hit)] for hit in hits]


def feedback_rounds(
    photos: Collection, labelled: Labelled, query: int, relevant: NDArray[np.bool_], rounds: int, **options: Any
) -> list[tuple[float, float]]:
    """R20 before feedback and after each round: among all photos, and among those not yet marked."""
    marked: dict[int, bool] = {}
    scores = []
    for _ in range(rounds + 1):
        good, bad = ([labelled.paths[at] for at, fits in marked.items() if fits == wanted] for wanted in (True, False))
        hits = photos.search(like=labelled.paths[query], good=good, bad=bad, limit=20 + len(marked), **options)
        found = labelled.positions(hits)
        unmarked = [at for at in found if at not in marked][:20]
        scores.append((float(relevant[found[:20]].mean()), float(relevant[unmarked].sum() / max(len(unmarked), 1))))
        marked |= {at: bool(relevant[at]) for at in found[:20]}
    return scores
