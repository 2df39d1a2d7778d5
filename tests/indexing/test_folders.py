"""Real folders: odd entries, refreshes, moves and drives that come and go."""

import json
import os
import shutil
import subprocess
import time

import pytest
from helpers import UNPRIVILEGED, everything, flat, links, names, noise, run, scene
from PIL import Image

from pixhound import Collection, NotIndexedError, PixhoundError
from pixhound.indexing import extract, workers


def counts(report):
    return {name: count for name in ("added", "updated", "moved", "removed") if (count := getattr(report, name))}


def test_odd_entries_are_reported_or_passed_over(tmp_path):
    folder = tmp_path / "p"
    for name in ("a.jpg", ".hidden.jpg", "._a.jpg", "@eaDir/t.jpg", ".cache/t.jpg"):
        noise(folder / name, 1)
    (folder / "linked.jpg").symlink_to(noise(tmp_path / "outside.jpg", 2))
    (folder / "dangling.jpg").symlink_to("nowhere")
    (folder / "loop.jpg").symlink_to("loop.jpg")
    (folder / "up").symlink_to(folder)
    (folder / "empty.png").touch()
    os.mkfifo(folder / "pipe.jpg")
    (tmp_path / "alias").symlink_to(folder)
    photos = Collection(folder / "index")
    report = photos.index(folder, tmp_path / "alias", folder / "a.jpg")
    assert names(everything(photos)) == ["a", "linked"]
    assert {path.name: cause.partition(":")[0] for path, cause in report.skipped} == {
        "dangling.jpg": "a link to nothing",
        "loop.jpg": "a loop of links",
        "up": "a link to a folder is not followed",
        "empty.png": "the file is empty",
        "pipe.jpg": "not a regular file",
    }
    assert sorted(photos.info().failed) == report.skipped
    for path, _ in report.skipped:
        path.unlink()
    photos.index()
    assert photos.info().failed == []


def test_a_refresh_decodes_only_what_is_new_or_changed(indexed, library, decodes):
    noise(library / "new.jpg", 1)
    noise(scene(library, "snow-01"), 2)
    scene(library, "snow-02").unlink()
    scene(library, "snow-03").rename(library / "renamed.jpg")
    scene(library, "snow-04").chmod(0o600)
    assert counts(indexed.index(dry_run=True)) == {"added": 2, "updated": 2, "removed": 2}
    assert counts(indexed.index()) == {"added": 1, "updated": 1, "moved": 1, "removed": 1}
    assert sorted(decodes) == ["new.jpg", "snow-01.jpg"]
    assert indexed.index().unchanged == 36


def test_a_decode_failure_waits_for_a_change_or_a_retry(indexed, library, decodes):
    (broken := library / "coast/coast-00.jpg").write_bytes(b"\xff\xd8\xff junk")
    for _ in range(2):
        assert [problem.path for problem in indexed.index().skipped] == [broken]
    assert len(decodes) == 1
    indexed.index(retry_failed=True)
    assert len(decodes) == 2
    flat(broken, "magenta")
    assert indexed.index().skipped == indexed.info().failed == []
    assert indexed.search("magenta")[0].path == broken


def test_permission_errors_are_retried_and_drop_nothing(indexed, library):
    locked = [library / "snow", noise(library / "new.jpg", 1)]
    for path in locked:
        path.chmod(0)
    report = json.loads(
        run("index", "--index", indexed.path, "--format", "json", "--strict", prefix=UNPRIVILEGED, status=1).stdout
    )
    assert (report["photos"], [each["cause"] for each in report["skipped"]]) == (36, ["Permission denied"] * 2)
    for path in locked:
        path.chmod(0o700)
    assert counts(indexed.index()) == {"added": 1}


def test_tags_follow_moves_swaps_and_restores(indexed, library, tmp_path):
    first, second, third = (scene(library, f"snow-0{n}") for n in (1, 2, 3))
    for path in (first, second, third):
        indexed.tag(path.stem, path)
    third.rename(tmp_path / "bin.jpg")
    second.rename(third)
    first.rename(second)
    noise(first, 1)
    indexed.index()
    assert [list(links(indexed, path)) for path in (first, second, third)] == [[], ["snow-01"], ["snow-02"]]
    (tmp_path / "bin.jpg").rename(library / "back.jpg")
    indexed.index()
    assert list(links(indexed, library / "back.jpg")) == ["snow-03"]


def test_tags_reach_a_copy_whose_original_is_deleted_later(indexed, library):
    indexed.tag("mine", path := scene(library, "snow-01"))
    shutil.copy(path, library / "copy.jpg")
    indexed.index()
    path.unlink()
    indexed.index()
    assert names(indexed.search("tag:mine")) == ["copy"]


@pytest.mark.parametrize("indexed_first", [False, True])
def test_relocate(indexed, library, tmp_path, decodes, indexed_first):
    indexed.index(library, exclude="forest")
    indexed.tag("mine", scene(library, "snow-01"))
    shutil.copytree(library, new := tmp_path / "moved")
    shutil.rmtree(library)
    with pytest.raises(PixhoundError, match="none of the photos"):
        indexed.relocate(library, new / "snow")
    if indexed_first:
        indexed.index(new, exclude="forest")
    assert indexed.relocate(library, new) == 30
    report = indexed.index()
    assert (report.photos, report.offline, decodes) == (30, [], [])
    assert indexed.search("tag:mine")[0].path == scene(new, "snow-01")
    assert indexed.check().photos == 30


@pytest.mark.parametrize(("inside", "mount_point_stays"), [("", False), ("", True), ("snow", True)])
def test_an_unplugged_drive_drops_nothing(indexed, library, tmp_path, inside, mount_point_stays):
    (drive := library / inside).rename(tmp_path / "away")
    if mount_point_stays:
        drive.mkdir()
    for _ in range(2):
        report = indexed.index()
        assert (report.offline, report.photos, indexed.info().offline) == ([drive], 36, [drive])
    with pytest.raises(PixhoundError, match="offline"):
        indexed.train()
    (tmp_path / "away").replace(drive)
    assert (indexed.index().unchanged, indexed.info().offline) == (36, [])


def test_a_real_mount_inside_a_root(indexed, library):
    (drive := library / "drive").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "none", drive], capture_output=True).returncode:
        pytest.skip("this user cannot mount")
    try:
        noise(drive / "deep/a.jpg", 1)
        indexed.index()
    finally:
        subprocess.run(["umount", drive], check=True)
    assert indexed.index().offline == [drive]
    drive.rmdir()
    assert (indexed.index().offline, len(indexed)) == ([drive], 37)


def test_emptied_and_deleted_folders_are_dropped(indexed, library):
    indexed.index(library / "coast")
    shutil.rmtree(library / "coast")
    for path in (library / "snow").iterdir():
        path.unlink()
    report = indexed.index()
    assert (report.removed, report.offline, list(indexed.info().roots)) == (12, [], [str(library)])


def test_excludes_are_remembered_for_their_root(indexed, library):
    assert indexed.index(library, exclude=["snow", "*-01.JPG"]).removed == 11
    assert indexed.index().photos == indexed.index(library / "coast").photos == 25
    assert indexed.index(library, exclude="").photos == 36


def test_removed_photos_stay_out_until_they_are_named(indexed, library):
    indexed.tag("mine", photo := scene(library, "coast-01"))
    assert indexed.remove(photo, library / "snow") == 7
    assert indexed.index().photos == indexed.index(library).photos == 29
    assert indexed.index(photo, scene(library, "snow-01")).photos == indexed.index().photos == 31
    assert names(indexed.search("tag:mine")) == ["coast-01"]
    with pytest.raises(NotIndexedError):
        indexed.remove(library / "coast", library / "absent")
    assert len(indexed) == 31


def test_named_files_are_refreshed_without_their_neighbours(library, tmp_path):
    photos = Collection(tmp_path / "i")
    photos.index([scene(library, "snow-01"), scene(library, "snow-02")])
    scene(library, "snow-01").unlink()
    assert (counts(photos.index()), names(everything(photos))) == ({"removed": 1}, ["snow-02"])


def test_a_mistyped_folder_makes_no_index(tmp_path):
    with pytest.raises(PixhoundError, match="no such file or folder"):
        Collection(tmp_path / "i").index(tmp_path / "absent")
    assert not (tmp_path / "i").exists()


def test_a_hanging_decoder_is_abandoned(library, tmp_path, monkeypatch):
    decode = extract.decode
    monkeypatch.setattr(workers, "PATIENCE", 1)
    monkeypatch.setattr(
        extract, "decode", lambda f, name, size: time.sleep(60) if b"coast-03" in name else decode(f, name, size)
    )
    report = Collection(tmp_path / "i").index(library)
    assert (report.added, [(path.name, "hung" in cause) for path, cause in report.skipped]) == (
        35,
        [("coast-03.jpg", True)],
    )


def test_files_that_kill_the_decoder_are_found_by_the_next_run(library, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import os, PIL.Image\n"
        "resize = PIL.Image.Image.resize\n"
        "PIL.Image.Image.resize = lambda self, *a, **k: "
        "os.kill(os.getpid(), 9) if self.width == 77 else resize(self, *a, **k)\n"
    )
    killers = [noise(library / f"coast/killer{n}.png", n, (77, 50)) for n in range(3)]
    arguments, environment = (
        ["index", library, "--format", "json"],
        {**os.environ, "PYTHONPATH": str(tmp_path / "site")},
    )
    run(*arguments, env=environment, status=-9)
    for more in ([], [], ["--retry-failed"]):
        report = json.loads(run(*arguments, *more, env=environment).stdout)
        assert report["photos"] == 36
        assert report["skipped"] == [{"path": str(path), "cause": "it crashed the decoder"} for path in killers]


def test_relocating_keeps_out_what_was_out(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for seed, name in enumerate(["pictures/a", "pictures/secret/b", "pictures/gone", "private/c"]):
        noise(old / f"{name}.png", seed)
    (photos := Collection(tmp_path / "i")).index(old / "pictures", exclude=old / "pictures/secret")
    photos.remove(old / "pictures/gone.png")
    old.rename(new)
    photos.relocate(old, new)
    photos.index()
    assert [hit.path for hit in everything(photos)] == [new / "pictures/a.png"]


def test_a_root_inside_an_excluded_folder_goes_offline(indexed, library, tmp_path):
    indexed.index(library, exclude="mnt")
    indexed.index(noise(library / "mnt/nas/photos/a.png", 1).parent)
    (library / "mnt/nas/photos").rename(tmp_path / "away")
    assert (indexed.index().offline, len(indexed)) == ([library / "mnt/nas/photos"], 37)


def test_an_exclude_shuts_out_a_folder_once_indexed_by_name(indexed, library):
    indexed.index(library / "snow")
    assert indexed.index(library, exclude="snow").photos == indexed.index().photos == 30


@pytest.mark.parametrize("mishap", ["half-written", "backed up"])
def test_tags_survive_an_untidy_edit(indexed, library, mishap):
    indexed.tag("mine", path := scene(library, "snow-01"))
    edited = Image.open(path).point(lambda value: value * 0.8)
    if mishap == "half-written":
        path.write_bytes(b"")
        indexed.index()
    else:
        shutil.copy(path, library / "backup.jpg")
    edited.save(path)
    indexed.index()
    assert list(links(indexed, path)) == ["mine"]


def test_forgetting_a_renamed_librarys_old_name_keeps_its_tags(indexed, library, tmp_path):
    indexed.tag("mine", scene(library, "snow-01"))
    indexed.index(new := library.rename(tmp_path / "renamed"))
    indexed.remove(library)
    assert [hit.path for hit in indexed.search("tag:mine")] == [scene(new, "snow-01")]


def test_a_copy_does_not_take_a_removed_photos_tags(indexed, library):
    indexed.tag("mine", path := scene(library, "snow-01"))
    indexed.remove(path)
    shutil.copy(path, library / "copy.jpg")
    indexed.index()
    indexed.index(path)
    assert names(indexed.search("tag:mine")) == ["snow-01"]


def test_a_folder_replaced_by_a_link_can_be_removed(indexed, library, tmp_path):
    (library / "snow").symlink_to((library / "snow").rename(tmp_path / "big"))
    assert indexed.remove(library / "snow") == 6


def moved_behind_a_link(folder, target):
    folder.rename(target)
    folder.symlink_to(target)


@pytest.mark.parametrize("inner", ["", "coast"])
@pytest.mark.parametrize("named", ["nothing", "link", "target"])
def test_a_moved_folder_with_a_link_left_behind_is_indexed_once(indexed, library, tmp_path, decodes, inner, named):
    indexed.tag("mine", scene(library, "coast-01"))
    moved_behind_a_link(library / inner, tmp_path / "moved")
    paths = {"nothing": [], "link": [library / inner], "target": [tmp_path / "moved"]}[named]
    assert indexed.index(*paths).photos == indexed.index().photos == indexed.index(library).photos == 36
    assert [hit.path.resolve() for hit in indexed.search("tag:mine")] == [scene(library, "coast-01").resolve()]
    assert (decodes, indexed.index().offline) == ([], [])


def test_a_root_that_has_become_a_link_keeps_its_excludes(indexed, library, tmp_path):
    indexed.index(library, exclude="snow")
    moved_behind_a_link(library, tmp_path / "moved")
    assert indexed.index(library).photos == 30


def test_a_link_to_other_photos_takes_no_tags_and_brings_nothing_back(tmp_path):
    ours, theirs, private = (noise(tmp_path / name / "1.png", seed) for seed, name in enumerate("abc"))
    (photos := Collection(tmp_path / "index")).index(ours.parent, theirs.parent, private.parent)
    photos.tag("mine", ours)
    photos.remove(private.parent)
    ours.parent.rename(tmp_path / "away")
    ours.parent.symlink_to(theirs.parent)
    assert photos.index().offline == [ours.parent]
    assert {hit.path: list(links(photos, hit.id)) for hit in everything(photos)} == {ours: ["mine"], theirs: []}
