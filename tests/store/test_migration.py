"""Indexes of earlier formats, as releases wrote them: see docs/development.md for what the fixtures hold."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import lmdb
import pytest
from helpers import UNPRIVILEGED, contents, links, names, run

from pixhound import Collection, StoreError

# Kills itself just before the nth call of the migration that touches a file or converts some photos.
VICTIM = """
import os, sys, pixhound.collection
from pixhound.store import migrate
left = int(sys.argv[2])
def counted(function):
    def call(*arguments, **named):
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), 9)
        return function(*arguments, **named)
    return call
migrate._CHUNK, migrate._convert_photos = 5, counted(migrate._convert_photos)
os.unlink, os.replace, os.fsync = map(counted, (os.unlink, os.replace, os.fsync))
pixhound.Collection(sys.argv[1])
"""
HOLDER = "import lmdb, sys; held = lmdb.open(sys.argv[1], max_dbs=20); print(flush=True); sys.stdin.read()"


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/format-1.zip", tmp_path / "released")
    return tmp_path / "released"


def table(folder, name):
    with lmdb.open(str(folder), max_dbs=64, readonly=True, lock=False) as store:
        handle = store.open_db(name.encode(), create=False)
        with store.begin() as transaction:
            return list(transaction.cursor(handle))


def format_of(folder):
    return json.loads(dict(table(folder, "meta"))[b"format"])


@pytest.mark.parametrize("readonly", [False, True])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_it_opens_whole_with_every_photo_offline(released, preset, readonly):
    photos = Collection(released / preset, readonly=readonly)
    assert names(photos.search("tag:holiday")) == ["coast-01"]
    assert links(photos, "/photos/sunset/sunset-01.jpg")["evening"] == (2, "feedback")
    assert names(photos.search(like="/photos/desert/desert-01.jpg", by="scene"))[0] == "desert-02"
    for hit in photos.search("blue centre"):
        assert hit.score == pytest.approx(photos.describe(hit).shares["centre"]["blue"], abs=1e-5)
    assert "the iso field is missing for 12 photos" in photos.search(where="iso > 1").notes[0]
    photos = Collection(released / preset)
    assert photos.check().photos == 12
    assert photos.index().offline == [Path("/photos")]
    assert len(photos.search("blue", limit=0)) == 12


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_ids_links_rules_and_settings_are_kept(released, preset):
    def kept(folder):
        meta = dict(table(folder, "meta"))
        unchanged = [table(folder, name) for name in ("links", "photo_keywords", "keywords", "rules", "files")]
        return [id for id, _ in table(folder, "photos")], unchanged, meta[b"settings"], meta[b"last_id"]

    before = kept(folder := released / preset)
    run("info", "--index", folder)
    assert (format_of(folder), kept(folder)) == (3, before)
    assert all(before[1])


def test_a_kill_at_any_step_leaves_one_whole_store(released, tmp_path):
    expected, formats = contents(Collection(released / "default", readonly=True), tmp_path), []
    for step in range(20):
        folder = shutil.copytree(released / "default", tmp_path / str(step))
        if not subprocess.run([sys.executable, "-P", "-c", VICTIM, folder, str(step)]).returncode:
            break
        formats.append(format_of(folder))
        photos = Collection(folder)
        assert (contents(photos, tmp_path), names(photos.search("tag:holiday"))) == (expected, ["coast-01"])
        assert photos.check().photos == 12
        assert not (folder / "data.mdb.new").exists()
    assert (formats.count(1) >= 5, 3 in formats, len(formats) < 20) == (True, True, True)


def test_a_full_disk_changes_nothing(released):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    before = (data := released / "default/data.mdb").read_bytes()
    failed = run("tag", "x", "/photos/snow/snow-01.jpg", "--index", data.parent, preexec_fn=limit, status=1)
    assert b"is the disk full" in failed.stderr
    assert (data.read_bytes(), list(data.parent.glob("*.new"))) == (before, [])
    assert names(Collection(data.parent).search("tag:holiday")) == ["coast-01"]


def test_a_read_only_folder_answers_and_is_left_alone(released):
    folder = released / "default"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in (*before, folder):
        path.chmod(0o555)
    assert b"coast-01" in run("search", "tag:holiday", "--index", folder, prefix=UNPRIVILEGED).stdout
    refused = run("tag", "x", "/photos/snow/snow-01.jpg", "--index", folder, prefix=UNPRIVILEGED, status=1)
    assert b"read-only" in refused.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    folder.chmod(0o755)


def test_it_waits_for_an_earlier_release_to_let_go(released):
    folder = released / "default"
    with subprocess.Popen([sys.executable, "-c", HOLDER, folder], stdin=-1, stdout=-1) as earlier:
        earlier.stdout.readline()
        photos = Collection(folder)
        assert names(photos.search("tag:holiday")) == ["coast-01"]
        with pytest.raises(StoreError, match="an earlier release"):
            photos.tag("mine", 1)
    photos.tag("mine", 1)
    assert b"coast" in run("search", "tag:mine", "--index", folder).stdout
    assert "data.mdb.new" not in os.listdir(folder)


def test_what_was_untagged_or_removed_stays_so(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/format-1-history.zip", tmp_path)
    photos = Collection(tmp_path / "history")
    assert (photos.index().waiting, photos.search(tag="bob"), photos.check().photos) == (0, [], 2)
    photos.keywords.export(tmp_path / "tags.csv")
    assert "secret" not in (tmp_path / "tags.csv").read_text()


def test_format_2_opens_as_it_is_and_keeps_its_fields_until_each_file_is_read(tmp_path, decodes):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/format-2.zip", tmp_path)
    photos = Collection(tmp_path / "index")

    def check():
        assert names(photos.search("tag:holiday")) == names(photos.search("taken with a canon, 2021")) == ["a"]
        assert names(photos.search(where="iso == 100")) == ["b"]
        assert photos.check().photos == 2

    check()
    assert (photos.info().format, photos.index().offline, photos.info().format) == (2, [Path("/photos")], 3)
    check()
    assert "the city field is missing for 2 photos" in photos.search(where="city == 'paris'").notes[0]
    photos.relocate("/photos", tmp_path / "photos")
    assert photos.index().incomplete == 0
    assert table(shutil.copytree(photos.path, tmp_path / "copy"), "field.camera") == []
    check()
    assert names(photos.search("paris")) == names(photos.search("tag:places")) == ["b"]
