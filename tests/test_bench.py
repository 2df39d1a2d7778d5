"""The measures, on cases small enough to check by eye, and each benchmark at a toy size."""

import json

import numpy as np
import pytest
from helpers import run

from pixhound.bench.accuracy import average_precision, precision_at_recalls
from pixhound.bench.duplicates import _judge


def tables(*arguments):
    return list(json.loads(run("bench", *arguments, "--format", "json").stdout)["tables"].values())


def test_average_precision_and_the_curve():
    relevant = np.array([1, 0, 0, 1, 1, 0], bool)
    assert average_precision(relevant) == pytest.approx((1 + 2 / 4 + 3 / 5) / 3)
    assert precision_at_recalls(relevant)[[0, 9, 19]] == pytest.approx([1, 3 / 5, 3 / 5])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_duplicate_recall_and_precision():
    files = [(None, 0, ""), (None, 0, "resized"), (None, 0, "cropped"), (None, 1, "")]
    row = _judge("x", {(0, 1), (1, 2), (0, 3)}, files)
    assert (row["recall"], row["precision"], row["misses"]) == (0.5, 2 / 3, 1)


def test_accuracy(scenes, tmp_path):
    by_example, *_ = tables("accuracy", scenes, "--rounds", 1, "--plot", tmp_path / "a.svg")
    assert by_example[0]["descriptor"] == "scene"
    assert by_example[0]["mAP"] > 0.9
    assert by_example[0]["P@20"] == pytest.approx(5 / 20)  # each class has five others


def test_accuracy_in_words(scenes, tmp_path):
    (tmp_path / "absent.txt").write_text("giraffe\nsunset\nzzyzx\npolar_bear\n")
    (absent,), _, by_label = tables("accuracy", scenes, "--quick", "--absent", tmp_path / "absent.txt")
    assert absent == {"texts": 4, "refused": 1, "noted": 0.5}
    assert {row["keyword"]: row["P@20"] for row in by_label}["sunset"] == 1
    lines = ["sunset-01.jpg#0\tthe sun sets", "sunset-01.jpg#1\tzzyzx", "snow-01.jpg\tzzyzx", "other.jpg\tsnow"]
    (tmp_path / "captions.txt").write_text("\n".join(lines))
    ((row,),) = tables("accuracy", scenes, "--captions", tmp_path / "captions.txt")
    assert (row["captions"], row["refused"], row["R@10"]) == (2, 1, 0.5)


def test_duplicates(scenes):
    assert tables("duplicates", scenes, "--edited", 5, "--others", 20, "--families", 3)[0][0]["precision"] == 1


def test_scale(scenes):
    rows = {row["query"]: row for row in tables("scale", "--images", scenes, "--size", 1000, "--queries", 5)[0]}
    assert rows["example by scene"]["recall@20"] == rows["word and place"]["least"] == 1


def test_peers_are_given_the_effort_that_our_recall_needs(scenes):
    _, rows = tables("scale", "--images", scenes, "--size", 3000, "--queries", 5, "--recall", 0, "--quick", "--peers")
    assert [row["recall@20"] >= 0.995 for row in rows if row["store"] == "bare FAISS"] == [True] * 4


def test_timing_takes_an_index_own_queries_and_an_earlier_run(prepared, scenes, tmp_path):
    (file := tmp_path / "mine.jsonl").write_text('\ufeff{"text": "red"}\r\n\n{"like": 3, "mode": "example"}')
    options = "timing", "--index", prepared / "default", "--query-file", file
    (tmp_path / "before.json").write_bytes(run("bench", *options, "--format", "json").stdout)
    (rows,) = tables(*options, "--compare", tmp_path / "before.json")
    assert [(row["mode"], row["x earlier"] > 0) for row in rows] == [("your queries", True), ("example", True)]
    file.write_text('{"text": "red"}\n{"txet": "red"}')
    assert b"line 2: unknown parameter 'txet'" in run("bench", *options, status=2).stderr
    (rows,) = tables("timing", "--index", prepared / "paper", "--queries", 1)
    assert {"colours", "example by texture", "or", "marks", "example, filtered"} <= {row["mode"] for row in rows}
    assert tables("accuracy", scenes, "--index", prepared / "default", "--quick")[0][0]["mAP"] > 0.9


def test_http(scenes):
    _, (load,) = tables("http", "--images", scenes, "--count", 60, "--seconds", 2)
    assert load["requests"] > 16
    assert load["errors"] == 0


def test_indexing(scenes):
    found = tables(
        "indexing", "--images", scenes, "--camera", scenes, "--count", 4, "--camera-count", 4, "--refresh-count", 4
    )
    assert [rows[0].get("what") for rows in found] == ["pixhound"] * 3 + [None]


def test_commands(scenes):
    starts, small, large = tables("commands", "--images", scenes, "--size", 1000, "--runs", 1)
    assert starts[-2]["command ms"] > starts[-1]["command ms"]  # only the first run compiles
    assert [row["command"] for row in small[:-1]] == [row["command"] for row in large]


def test_formats(scenes):
    (rows,) = tables("formats", "--images", scenes, "--convert", "--count", 2)
    assert [row["format"] for row in rows] == [".avif", ".dng", ".heic", ".jpg", ".png", ".tif", ".webp"]
