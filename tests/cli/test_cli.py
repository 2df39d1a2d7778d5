import csv
import io
import json
import os
import pty
import subprocess
import sys

import pytest
from helpers import COMMAND, contents, flat, kinds, noise, run, scene
from PIL import Image

import pixhound
from pixhound import Collection


def on_terminal(*arguments, **environment):
    main, side = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=side, stderr=side, env={**os.environ, "TERM": "xterm", **environment}
    ):
        os.close(side)
        output = b""
        try:
            while chunk := os.read(main, 65536):
                output += chunk
        except OSError:
            pass
    os.close(main)
    return output


@pytest.fixture
def default_index(photos, monkeypatch):
    monkeypatch.setenv("PIXHOUND_INDEX", str(photos.path))
    return photos


def test_odd_names_work_in_every_format(tmp_path):
    folder = tmp_path.joinpath("p", *["long" * 50] * 3)
    odd = ["a b", "new\nline", "é😀", os.fsdecode(b"bad\xff"), "=1+1", "\x1b[31mred"]
    paths = {str(noise(folder / f"{name}.png", seed)) for seed, name in enumerate(odd)}
    run("index", tmp_path / "p")
    assert {hit["path"] for hit in json.loads(run("search", "red", "--format", "json").stdout)} == paths
    assert set(os.fsdecode(run("search", "red", "-0").stdout).split("\0")[:-1]) == paths
    table = io.StringIO(os.fsdecode(run("search", "red", "--format", "csv").stdout), newline="")
    assert {row["path"] for row in csv.DictReader(table)} == paths
    shown = on_terminal("search", "red", "--sheet", tmp_path / "sheet.png")
    assert (shown.count(b"\n"), b"\x1b" in shown, rb"new\nline" in shown) == (7, False, True)
    run("tag", "x", *paths)
    assert json.loads(run("index", "--format", "json").stdout)["unchanged"] == 6


def test_a_pipe_gets_bare_paths_and_json_matches_python(default_index):
    hits = default_index.search("blue top", limit=3, offset=1)
    arguments = ["search", "blue", "top", "-n", 3, "--offset", 1]
    assert run(*arguments).stdout.decode().splitlines() == list(map(os.fspath, hits))
    assert json.loads(run(*arguments, "--format", "json").stdout) == [
        {"id": h.id, "path": str(h.path), "score": h.score, "metadata": h.metadata} for h in hits
    ]


def test_stdin_answers_each_line_at_once_and_survives_bad_ones(default_index):
    with subprocess.Popen(
        [*COMMAND, "search", "--stdin", "-n", "2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:

        def ask(line):
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        wrong = [
            b"{",
            b"[1]",
            b"\xff",
            b"[" * 100_000,
            b'{"self": 1}',
            b'{"text": 5}',
            b'{"text": "red", "limit": "x"}',
        ]
        wrong += [
            b'{"like": [[]]}',
            b'{"under": 5}',
            b'{"tag": {}}',
            b'{"text": "red", "alpha": []}',
            b" " * (1 << 21) + b"{}",
        ]
        assert all("error" in ask(line) for line in wrong)
        assert ask(b'{"text": "zunset", "ref": "a"}').keys() == {"ref", "error"}
        answer = ask(b'{"text": "blue top", "ref": 7}')
        assert (answer["ref"], len(answer["hits"])) == (7, 2)
        process.stdin.close()
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["search", " "], 2, "empty"),
        (["search", "--where", "iso = 8"], 2, "cannot read where"),
        (["search", "zunset"], 2, "did you mean 'sunset'"),
        (["search", "--like", "absent.jpg"], 1, "No such file"),
        (["search", "red", "--index", "absent"], 1, "there is no index"),
        (["search", "red", "--sheet", "absent/a.png"], 1, "cannot write"),
        (["index", "--preset", "paper"], 2, "was made with preset default"),
        (["tag", "x", "absent.jpg"], 1, "not in the index"),
        (["feedback", "blue"], 2, "no keyword to teach"),
        (["keywords", "import", "absent.csv"], 1, "No such file"),
        (["serve", "--host", "0.0.0.0", "--no-token"], 2, "needs a token"),
    ],
)
def test_a_mistake_is_one_line(default_index, tmp_path, arguments, status, message):
    done = run(*arguments, status=status, cwd=tmp_path)
    assert (message in done.stderr.decode(), done.stderr.count(b"\n"), done.stdout) == (True, 1, b"")


def test_a_closed_pipe_is_quiet(default_index):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "search", "blue"], stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_example_from_stdin(default_index, scenes):
    found = run("search", "--like", "-", "-n", 1, stdin=scene(scenes, "snow-02").read_bytes())
    assert found.stdout.strip() == bytes(scene(scenes, "snow-02"))


def test_files_from_a_list(scenes):
    listed = b'\xef\xbb\xbf%b\r\n\r\n "%b" \r\n' % (bytes(scene(scenes, "snow-01")), bytes(scenes / "coast"))
    assert json.loads(run("index", "--files-from", "-", "--format", "json", stdin=listed).stdout)["added"] == 7


def test_every_report_prints_as_a_table_and_as_json(default_index, scenes, tmp_path):
    photo = scene(scenes, "snow-01")
    for arguments in (
        ["tag", "red deer", photo],
        ["feedback", "beach", "--bad", photo],
        ["untag", "red deer", photo],
        ["undo"],
        ["describe", photo],
        ["info"],
        ["check"],
        ["train"],
        ["duplicates"],
        ["keywords", "list"],
        ["keywords", "learn"],
        ["keywords", "export", tmp_path / "k.csv"],
        ["keywords", "import", tmp_path / "k.csv"],
        ["export", tmp_path / "v.npz"],
    ):
        done = run(*arguments)
        assert done.stdout or done.stderr
        assert isinstance(json.loads(run(*arguments, "--format", "json").stdout), dict | list)


def test_pictures_in_the_terminal(default_index, scenes):
    assert "▀".encode() in on_terminal("search", "snow", "-n", 2, "--preview")
    assert b"\x1b_Ga=T" in on_terminal("search", "snow", "-n", 2, "--preview", TERM="xterm-kitty", TMUX="")
    assert b"\x1b[48;2;" in on_terminal("describe", scene(scenes, "snow-01"))
    assert b"\x1b" not in on_terminal("describe", scene(scenes, "snow-01"), NO_COLOR="1")


def test_a_sheet_replaces_a_sheet_but_never_a_photo(default_index, tmp_path):
    for count in (3, 7):
        run("search", "snow", "-n", count, "--sheet", tmp_path / "sheet.png")
    assert Image.open(tmp_path / "sheet.png").size == (1260, 438)
    before = flat(photo := tmp_path / "photo.jpg", "red").read_bytes()
    run("search", "snow", "--sheet", photo, status=2)
    assert photo.read_bytes() == before


def test_text_searches_import_nothing_heavy(default_index):
    code = "import sys, pixhound; pixhound.Collection().search('a red car in the snow, blue top'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numba", "onnxruntime", "PIL", "sklearn", "scipy", "fastapi", "matplotlib"} & set(loaded)


def test_version_and_help():
    assert run("--version").stdout.decode() == f"pixhound {pixhound.__version__}\n"
    assert b"pixhound search --like" in run("--help").stdout


def test_the_demo_keeps_to_its_own_folder(tmp_path):
    run("demo", cwd=tmp_path)
    assert Image.open(tmp_path / "pixhound-demo/contact-sheet.png").width > 1000
    assert kinds(Collection(tmp_path / "pixhound-demo/index").search("sunset", limit=6)) == {"sunset"}
    assert os.listdir(tmp_path) == ["pixhound-demo"]


def test_bench_timing_leaves_a_users_index_alone(paper, tmp_path):
    before = contents(paper, tmp_path), (paper.path / "data.mdb").read_bytes()
    done = run(
        "bench", "timing", "--index", paper.path, "--queries", 2, "--format", "json", "--plot", tmp_path / "t.png"
    )
    (rows,) = json.loads(done.stdout)["tables"].values()
    assert [0 < row["p50 ms"] < row["cold p50 ms"] for row in rows if "cold p50 ms" in row] == [True] * 4
    assert (contents(paper, tmp_path), (paper.path / "data.mdb").read_bytes()) == before
    assert Image.open(tmp_path / "t.png").width > 100
