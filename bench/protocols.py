"""Each paper's own experiment, on the photos at hand."""

from pathlib import Path

import numpy as np

from pixhound.bench.labelled import Labelled, feedback_rounds
from pixhound.bench.report import Results, Row
from pixhound.collection import Collection
from pixhound.colour.regions import AREAS
from pixhound.errors import UsageError

_INDEXED, _OUTSIDE, _REPEATS = 300, 221, 5


def first_paper(results: Results, labelled: Labelled, paper: Collection, asked: list[int], rounds: int) -> None:
    """R20 under feedback at both levels, by the paper's own measure (the same dominant colour) and by label."""
    shares = [paper.describe(path).shares for path in labelled.paths]
    colours = list(shares[0]["centre"])
    dominant = np.array([np.dot(AREAS, [list(row.values()) for row in each.values()]).argmax() for each in shares])
    rows: list[Row] = []

    def add(level: str, measure: str, scores: list[list[float]]) -> None:
        means = {f"round {number}": value for number, value in enumerate(np.mean(scores, axis=0).tolist())}
        rows.append(
            {"level": level, "relevant": measure, **means, "published": "> 0.8" if measure != "same label" else ""}
        )

    for measure in ("same dominant colour", "same label"):
        relevant = {at: labelled.relevant(at) if measure == "same label" else dominant == dominant[at] for at in asked}
        add(
            "low",
            measure,
            [[first for first, _ in feedback_rounds(paper, labelled, at, relevant[at], rounds)] for at in asked],
        )

    # Semantic feedback is stored, so each query has a keyword of its own, linked to a colour that its photos have.
    wanted = {
        "same dominant colour": [dominant == colour for colour in np.unique(dominant)],
        "same label": list(labelled.classes.values()),
    }
    for measure, targets in wanted.items():
        scores: list[list[float]] = []
        for number, target in enumerate(target for target in targets if target.sum() >= min(20, len(target) // 10)):
            paper.keywords.add(colours[np.bincount(dominant[target]).argmax()], word := f"{measure} {number}")
            scores.append([])
            for _ in range(rounds + 1):
                hits = paper.search(f'"{word}"')
                fits = target[labelled.positions(hits)]
                scores[-1].append(float(fits.sum() / min(20, len(target))))
                good = [hit for hit, fit in zip(hits, fits, strict=True) if fit]
                paper.feedback(f'"{word}"', good=good, bad=[hit for hit in hits if hit not in good])
        if scores:
            add("semantic", measure, scores)
    results.tables["Ren, Shen and Guo's protocol: R20, paper preset"] = rows


def second_paper(results: Results, labelled: Labelled, scratch: Path, classes: list[str]) -> None:
    """300 photos indexed, 221 others as queries, 10 returned."""
    if strangers := set(classes) - labelled.classes.keys():
        raise UsageError(f"there is no class {min(strangers)!r}")
    pool = np.flatnonzero(np.any([labelled.classes[name] for name in classes or labelled.classes], axis=0))
    size = min(_INDEXED, len(pool) * _INDEXED // (_INDEXED + _OUTSIDE))
    scores: dict[str, list[float]] = {"texture": [], "scene": []}
    for seed in range(_REPEATS):
        order = np.random.default_rng(seed).permutation(pool).tolist()
        outside = order[size : size + _OUTSIDE]
        for by, preset in (("texture", "paper"), ("scene", "default")):
            photos = Collection(scratch / f"{preset}-{seed}", preset=preset)
            photos.index([labelled.paths[at] for at in order[:size]])
            found = photos.search_many([{"like": labelled.paths[at]} for at in outside], by=by, limit=10)
            scores[by] += [
                labelled.relevant(at)[labelled.positions(hits)].mean() for at, hits in zip(outside, found, strict=True)
            ]
    title = f"Serrano et al.'s protocol: {size} indexed, {len(outside)} outside queries, mean of {_REPEATS} draws"
    results.tables[title] = [
        {
            "descriptor": "texture, paper preset",
            "P@10": float(np.mean(scores["texture"])),
            "published, on other photos": 0.8071,
        },
        {"descriptor": "scene", "P@10": float(np.mean(scores["scene"]))},
    ]
