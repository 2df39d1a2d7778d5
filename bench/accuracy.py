"""How right the results are, on photos sorted into a folder per class or listed in a keywords file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.bench import peers, protocols
from pixhound.bench.labelled import Labelled, feedback_rounds
from pixhound.bench.report import Chart, Results, Row
from pixhound.collection import Collection
from pixhound.errors import UsageError

_RECALLS = np.linspace(0.05, 1, 20)


def precision_at_recalls(relevant: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Interpolated: the best precision at that recall or beyond."""
    precisions = np.arange(1, relevant.sum() + 1) / (np.flatnonzero(relevant) + 1)
    best_later = np.maximum.accumulate(precisions[::-1])[::-1]
    return np.asarray(best_later[np.ceil(_RECALLS * len(precisions) - 1e-9).astype(int) - 1])


def average_precision(relevant: NDArray[np.bool_]) -> float:
    return float(np.mean(np.arange(1, relevant.sum() + 1) / (np.flatnonzero(relevant) + 1)))


def _summary(rankings: Iterable[NDArray[np.bool_]], cuts: tuple[int, ...]) -> tuple[Row, list[float]]:
    """Each ranking says, for every photo in order, whether it is relevant."""
    figures = np.array(
        [
            [*(each[:cut].mean() for cut in cuts), average_precision(each), *precision_at_recalls(each)]
            for each in rankings
            if each.any()
        ]
    ).mean(axis=0)
    names = [*(f"P@{cut}" for cut in cuts), "mAP"]
    return dict(zip(names, figures.tolist(), strict=False)), figures[len(names) :].tolist()


def run(
    scratch: Path, folder: Path, keywords: Path | None, queries: int, rounds: int, neural: bool, classes: list[str]
) -> Results:
    default, paper = Collection(scratch / "default"), Collection(scratch / "paper", preset="paper")
    default.index(folder, neural=neural)
    paper.index(folder)
    labelled = Labelled(default, folder, keywords)
    asked = sorted(np.random.default_rng(0).permutation(len(labelled.paths))[:queries].tolist())
    results = Results()
    _by_example(results, labelled, default, paper, asked)
    _by_keyword(results, labelled, default, paper)
    _feedback(results, labelled, default, asked, rounds)
    protocols.first_paper(results, labelled, paper, asked[:: max(1, len(asked) // 200)], rounds)
    protocols.second_paper(results, labelled, scratch, classes)
    results.notes.append(
        f"{len(asked):,} queries among {len(labelled.paths):,} photos; each is left out of its own results."
    )
    return results


def _by_example(results: Results, labelled: Labelled, default: Collection, paper: Collection, asked: list[int]) -> None:
    def ours(photos: Collection, by: str) -> Iterable[NDArray[np.bool_]]:
        return (
            labelled.relevant(at)[labelled.positions(photos.search(like=labelled.paths[at], by=by, limit=0))]
            for at in asked
        )

    def theirs(peer: peers.Peer) -> Iterable[NDArray[np.bool_]]:
        vectors = np.array(peers.on_all_cores(peer, list(map(Path, labelled.paths))))
        norms = (vectors**2).sum(axis=1)
        shuffled = np.random.default_rng(0).permutation(len(vectors))  # file order must not break ties by class
        for at in asked:
            order = np.lexsort((shuffled, norms - 2 * vectors @ vectors[at]))
            yield labelled.relevant(at)[order[order != at]]

    descriptors = ["neural"] * bool(default.info().neural) + ["scene", "colour", "texture"]
    rankings = {by: ours(default, by) for by in descriptors}
    rankings |= {f"{by}, paper preset": ours(paper, by) for by in ("colour", "texture")}
    rankings |= {name: theirs(peer) for name, peer in peers.installed().items()}
    summaries = {name: _summary(each, (10, 20)) for name, each in rankings.items()}
    results.tables["By example"] = [{"descriptor": name, **row} for name, (row, _) in summaries.items()]
    curves: dict[str, tuple[list[Any], list[float]]] = {
        name: (_RECALLS.tolist(), curve) for name, (_, curve) in summaries.items()
    }
    results.charts.append(Chart("By example", "recall", "precision", curves))


def _by_keyword(results: Results, labelled: Labelled, default: Collection, paper: Collection) -> None:
    rows: list[Row] = []
    for word, shown in labelled.classes.items():
        row: Row = {"keyword": word}
        for prefix, photos in (("", default), ("paper ", paper)):
            try:
                found = shown[labelled.positions(photos.search(f'"{word}"', limit=100))]
            except UsageError:  # not a word that this preset knows
                continue
            row |= {f"{prefix}P@{cut}": float(found[:cut].sum() / min(cut, len(shown))) for cut in (20, 100)}
        rows += [row] * (len(row) > 1)
    if rows:
        columns = dict.fromkeys(column for row in rows for column in row if column != "keyword")
        means = {column: float(np.mean([row[column] for row in rows if column in row])) for column in columns}
        results.tables["By keyword, for the labels that are known words"] = [*rows, {"keyword": "mean", **means}]


def _feedback(results: Results, labelled: Labelled, photos: Collection, asked: list[int], rounds: int) -> None:
    rows, series = [], {}
    for refine in ("kernel", "rocchio"):
        scores = [feedback_rounds(photos, labelled, at, labelled.relevant(at), rounds, refine=refine) for at in asked]
        for name, values in zip((refine, f"{refine}, unmarked only"), np.mean(scores, axis=0).T.tolist(), strict=True):
            rows.append({"refine": name, **{f"round {number}": value for number, value in enumerate(values)}})
            series[name] = (list(range(rounds + 1)), values)
    results.tables["R20 by example, marking the first 20 in each round"] = rows
    results.charts.append(Chart("Feedback", "round", "R20", series))
