"""How right searches in words are: by label, by caption, and for things that are not there."""

import os
from pathlib import Path

import numpy as np

from pixhound.bench.labelled import Labelled
from pixhound.bench.report import Row
from pixhound.collection import Collection
from pixhound.errors import PixhoundError, UsageError
from pixhound.results import Hits
from pixhound.search.scorer import LIKELY


def _search(photos: Collection, text: str, limit: int) -> Hits | None:
    """None if the text is refused. Names and folders hold the answers, so they are passed over."""
    try:
        return photos.search(text, limit=limit, visual=True)
    except UsageError:
        return None


def by_label(photos: Collection, labelled: Labelled, count_refused: bool) -> list[Row]:
    """Precision among the first 20 and 100 hits, or among as many as there are photos with the label."""
    rows: list[Row] = []
    right, likely = 0, 0
    for label, shown in labelled.classes.items():
        if (hits := _search(photos, label.replace("_", " "), 0)) is None and not count_refused:
            continue
        is_right = shown[labelled.positions(hits or [])]
        own = sum(hit.score >= LIKELY for hit in hits or [])
        right, likely = right + int(is_right[:own].sum()), likely + own
        precisions = {
            f"P@{cut}": float(is_right[: min(cut, shown.sum())].sum() / min(cut, shown.sum())) for cut in (20, 100)
        }
        row: Row = {"keyword": label + " (refused)" * (hits is None), **precisions}
        rows.append(row | {"likely": own, "right": float(is_right[:own].mean()) if own else None})
    means = {column: float(np.mean([row[column] for row in rows])) for column in ("P@20", "P@100") if rows}
    return rows and [*rows, {"keyword": "all", **means, "likely": likely, "right": right / likely if likely else None}]


def _lines(file: Path) -> list[str]:
    return [line.strip() for line in file.read_text("utf-8-sig", "replace").splitlines() if line.strip()]


def by_caption(photos: Collection, file: Path) -> Row:
    """Each photo's first caption is a query. A line has a file name, perhaps with #number, a tab and a caption."""
    ids, captions = {os.path.basename(hit.key): hit.id for hit in photos}, dict[int, str]()
    for name, _, caption in (line.partition("\t") for line in _lines(file)):
        if id := ids.get(name.partition("#")[0].strip()):
            captions.setdefault(id, caption)
    if not captions:
        raise PixhoundError(f"no line of {file} has the name of a photo, a tab and a caption")
    found = {id: _search(photos, caption, 10) for id, caption in captions.items()}
    row: Row = {"captions": len(found), "refused": sum(hits is None for hits in found.values())}
    return row | {
        f"R@{cut}": float(np.mean([id in [hit.id for hit in hits or []][:cut] for id, hits in found.items()]))
        for cut in (1, 10)
    }


def absent(photos: Collection, file: Path) -> Row:
    """How many of the texts in a file, one to a line, are said to have no likely photo."""
    found = [_search(photos, text.replace("_", " "), 1) for text in _lines(file)]
    noted = sum(any("best guesses" in note for note in hits.notes) for hits in found if hits)
    return {"texts": len(found), "refused": found.count(None), "noted": noted / max(len(found), 1)}
