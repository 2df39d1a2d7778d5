"""The index survives crashes, damage, full disks and company."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time

import lmdb
import pytest
from helpers import COMMAND, UNPRIVILEGED, contents, links, noise, run

from pixhound import BusyError, Collection, StoreError
from pixhound.bench import samples
from pixhound.store import environment, files

KILLS = int(os.environ.get("PIXHOUND_TEST_KILLS", 9))

VICTIM = """
import itertools, sys, pixhound
from pixhound.indexing import extract, train, writer
from pixhound.kernels import colour, copies, texture
import faiss, sklearn.cluster
writer.COMMIT_EVERY = 0.02
photos, (job, folder, word) = pixhound.Collection(sys.argv[1]), sys.argv[2:]
print("ready", flush=True)
if job == "index":
    photos.index(folder)
for number in itertools.count():
    if job == "train":
        photos.train()
    photos.feedback(f"{word}y{number}", good=[1]) if number % 2 else photos.tag(f"{word}x{number}", 2)
    print(number, flush=True)
"""


@pytest.fixture(scope="module")
def many(scenes, tmp_path_factory):
    samples.crops(samples.photos_in(scenes), folder := tmp_path_factory.mktemp("many"), 700, (96, 64))
    return folder


def test_kill_nine_loses_nothing(prepared, many, tmp_path):
    def fresh(name):
        return Collection(shutil.copytree(prepared / "default", tmp_path / name))

    (unbroken := fresh("unbroken")).index(many)
    expected = {"index": contents(unbroken, tmp_path)}
    (trained := fresh("trained")).train()
    expected |= {"feedback": contents(fresh("plain"), tmp_path), "train": contents(trained, tmp_path)}
    chance = random.Random(0)
    for number in range(KILLS):
        job, photos = ["index", "feedback", "train"][number % 3], fresh(str(number))
        photos.tag("earlier", 3)
        with subprocess.Popen(
            [sys.executable, "-P", "-c", VICTIM, photos.path, job, many, "zorb"], stdout=subprocess.PIPE
        ) as victim:
            assert victim.stdout.readline() == b"ready\n"
            time.sleep(chance.uniform(0, 0.5))
            victim.kill()
            acknowledged = len(victim.stdout.readlines())
        assert victim.returncode == -9
        assert len(photos.search("blue")) == 20
        assert "earlier" in links(photos, 3)
        assert {f"zorbx{n}" for n in range(0, acknowledged, 2)} <= links(photos, 2).keys()
        assert {f"zorby{n}" for n in range(1, acknowledged, 2)} <= links(photos, 1).keys()
        photos.train() if job == "train" else photos.index(*[many] * (job == "index"))
        assert contents(photos, tmp_path) == expected[job]
        assert not photos.check().rebuilt
        shutil.rmtree(photos.path)


def test_searches_and_tags_go_on_during_indexing_and_ctrl_c_is_quiet(photos, many, tmp_path):
    samples.repeated(samples.photos_in(many), tmp_path / "more", 15_000)
    with subprocess.Popen(
        [*COMMAND, "index", tmp_path / "more", "--index", photos.path, "--workers", "1"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as indexer:
        while len(photos) == 36:
            assert indexer.poll() is None
            photos.tag("meanwhile", 1)
            time.sleep(0.05)
        assert len(photos.search("blue", limit=0)) > 36
        with pytest.raises(BusyError, match="another run"), environment.indexer_lock(photos.path, patience=0):
            pass
        indexer.send_signal(signal.SIGINT)
        assert b"Traceback" not in indexer.stderr.read()
    assert indexer.returncode == 130
    assert 36 < photos.check().photos < 15_036
    assert "meanwhile" in links(photos, 1)


def test_the_map_grows_under_searching_threads(prepared, many, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SPARE_MAP", 0)
    photos, done, results = Collection(shutil.copytree(prepared / "default", tmp_path / "i")), threading.Event(), []

    def search():
        while not done.is_set():
            results.append(len(photos.search(like=1)))

    threads = [threading.Thread(target=search) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        photos.index(many)
        samples.repeated(samples.photos_in(many), tmp_path / "more", 3000)
        run("index", tmp_path / "more", "--index", photos.path)  # another process outgrows our map
        assert len(photos) == 3736
        assert all(thread.is_alive() for thread in threads)
    finally:
        done.set()
    assert set(results) == {20}


def test_a_full_disk_is_one_line_and_the_next_run_goes_on(photos, many):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    photos.tag("mine", 1)
    failed = run("index", many, "--index", photos.path, preexec_fn=limit, status=1)
    assert b"is the disk full" in failed.stderr
    assert photos.search("tag:mine")[0].id == 1
    assert photos.index(many).photos == photos.check().photos == 736


def test_it_works_under_an_address_space_limit(scenes):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    run("index", scenes, "--workers", 2, preexec_fn=limit)
    assert b"sunset-" in run("search", "sunset", "-n", 1, preexec_fn=limit).stdout


@pytest.mark.parametrize("lose_segments", [False, True])
def test_a_read_only_index_can_be_searched(photos, lose_segments):
    expected = [os.fsencode(hit) for hit in photos.search("snow")]
    photos.close()
    for path in photos.path.iterdir():
        path.unlink() if lose_segments and path.suffix == ".segment" else path.chmod(0o444)
    photos.path.chmod(0o555)
    assert run("search", "snow", "--index", photos.path, prefix=UNPRIVILEGED).stdout.splitlines() == expected
    assert (
        b"Permission denied"
        in run("tag", "x", os.fsdecode(expected[0]), "--index", photos.path, prefix=UNPRIVILEGED, status=1).stderr
    )
    photos.path.chmod(0o755)


def test_kernels_run_with_nowhere_to_cache_them(photos, tmp_path):
    environment = {**os.environ, "HOME": "/nonexistent", "NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    found = run(
        "search", "--like", noise(tmp_path / "new.png", 1), "--by", "colour", "--index", photos.path, env=environment
    )
    assert len(found.stdout.splitlines()) == 20


def test_readonly_forbids_writes(photos):
    readonly = Collection(photos.path, readonly=True)
    for write in (lambda: readonly.tag("x", 1), readonly.index, readonly.keywords.learn, lambda: readonly.remove("/")):
        with pytest.raises(StoreError, match="read-only"):
            write()


@pytest.mark.parametrize("damage", ["delete", "truncate", "scramble"])
def test_damaged_derived_files_are_rebuilt(prepared, photos, damage):
    (segment,) = photos.path.glob("*.segment")
    data = segment.read_bytes()
    segment.unlink() if damage == "delete" else segment.write_bytes(data[:999] if damage == "truncate" else data[::-1])
    assert Collection(photos.path, readonly=True).search(like=1) == Collection(prepared / "default").search(like=1)
    assert [photos.check().rebuilt, photos.check().rebuilt] == [True, False]


@pytest.mark.parametrize("keep", [0, 100, 4096, 8192, 50_000, -40_960])
def test_a_truncated_store_is_one_line(photos, keep):
    photos.close()
    data = photos.path / "data.mdb"
    data.write_bytes(data.read_bytes()[:keep])
    for command in (["search", "red"], ["check"], ["index"]):
        message = run(*command, "--index", photos.path, status=1).stderr
        assert b"damaged" in message
        assert message.count(b"\n") == 1


def test_check_finds_tables_that_disagree(photos):
    photos._folder.store.write(lambda tables: tables.clear("contents"))
    with pytest.raises(StoreError, match="disagrees"):
        photos.check()


def test_foreign_folders_and_newer_formats_are_refused(photos, tmp_path):
    with lmdb.open(str(tmp_path / "foreign")) as foreign, foreign.begin(write=True) as transaction:
        transaction.put(b"meta", b"theirs")
    noise(tmp_path / "holiday/a.jpg", 1)
    photos._folder.store.write(lambda tables: tables.set("format", 99))
    photos.close()
    for folder, message in [
        ("foreign", "another program's"),
        ("holiday", "holds other files"),
        ("index", "upgrade pixhound"),
    ]:
        with pytest.raises(StoreError, match=message):
            Collection(tmp_path / folder).index(tmp_path / "holiday")
    assert os.listdir(tmp_path / "holiday") == ["a.jpg"]


def test_a_collection_works_after_a_fork(photos):
    expected = photos.search("blue top")
    if (child := os.fork()) == 0:
        os._exit(0 if photos.search("blue top") == expected else 1)
    assert os.waitpid(child, 0)[1] == 0
    assert photos.search("blue top") == expected
