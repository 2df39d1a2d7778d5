"""How right the results are, on photos sorted into a folder per class or listed in a keywords file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.bench import peers, protocols, words
from pixhound.bench.labelled import Labelled, feedback_rounds
from pixhound.bench.report import Chart, Results, Row
from pixhound.collection import Collection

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


class Options(NamedTuple):
    own_index: Path | None
    keywords: Path | None
    captions: Path | None
    absent: Path | None
    queries: int
    rounds: int
    neural: bool
    quick: bool  # the default descriptor and words alone
    classes: list[str]


def run(scratch: Path, folder: Path, options: Options) -> Results:
    default, results = Collection(options.own_index or scratch / "default", readonly=bool(options.own_index)), Results()
    if not options.own_index:
        default.index(folder, neural=options.neural)
    if options.absent:
        results.tables["Texts that no photo fits"] = [words.absent(default, options.absent)]
    if options.captions:
        results.tables["By caption"] = [words.by_caption(default, options.captions)]
        return results
    labelled, paper = Labelled(default, folder, options.keywords), None
    if not (options.quick or options.own_index):
        (paper := Collection(scratch / "paper", preset="paper")).index(folder)
    asked = sorted(np.random.default_rng(0).permutation(labelled.with_labels)[: options.queries].tolist())
    _by_example(results, labelled, default, paper, asked, options.quick)
    results.tables["By keyword"] = words.by_label(default, labelled, count_refused=True)
    if not options.quick:
        _feedback(results, labelled, default, asked, options.rounds)
    if paper is not None:
        if rows := words.by_label(paper, labelled, count_refused=False):
            results.tables["By keyword, paper preset, for the labels in its table"] = rows
        protocols.first_paper(results, labelled, paper, asked[:: max(1, len(asked) // 200)], options.rounds)
        protocols.second_paper(results, labelled, scratch, options.classes)
    results.notes.append(
        f"{len(asked):,} queries among {len(labelled.paths):,} photos; each is left out of its own results."
    )
    results.notes.append("'likely' counts the hits that score 0.5 or more, and 'right' is their precision.")
    return results


def _by_example(
    results: Results, labelled: Labelled, default: Collection, paper: Collection | None, asked: list[int], quick: bool
) -> None:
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

    rankings = {by: ours(default, by) for by in ["neural"] * bool(default.info().neural) + ["scene"]}
    if not quick:
        rankings |= {by: ours(default, by) for by in ("colour", "texture")}
    if paper is not None:
        rankings |= {f"{by}, paper preset": ours(paper, by) for by in ("colour", "texture")}
        rankings |= {name: theirs(peer) for name, peer in peers.installed().items()}
    summaries = {name: _summary(each, (10, 20)) for name, each in rankings.items()}
    results.tables["By example"] = [{"descriptor": name, **row} for name, (row, _) in summaries.items()]
    curves: dict[str, tuple[list[Any], list[float]]] = {
        name: (_RECALLS.tolist(), curve) for name, (_, curve) in summaries.items()
    }
    results.charts.append(Chart("By example", "recall", "precision", curves))


def _feedback(results: Results, labelled: Labelled, photos: Collection, asked: list[int], rounds: int) -> None:
    rows, series = [], {}
    for refine in ("kernel", "rocchio"):
        scores = [feedback_rounds(photos, labelled, at, labelled.relevant(at), rounds, refine=refine) for at in asked]
        for name, values in zip((refine, f"{refine}, unmarked only"), np.mean(scores, axis=0).T.tolist(), strict=True):
            rows.append({"refine": name, **{f"round {number}": value for number, value in enumerate(values)}})
            series[name] = (list(range(rounds + 1)), values)
    results.tables["R20 by example, marking the first 20 in each round"] = rows
    results.charts.append(Chart("Feedback", "round", "R20", series))
