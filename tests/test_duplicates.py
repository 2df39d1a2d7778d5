import os
import shutil

import numpy as np
import pytest
from helpers import flat, names, run, saved, scene
from PIL import Image, ImageDraw
from skimage import data as skimage_data

from pixhound import Collection
from pixhound.bench.duplicates import EDITS
from pixhound.duplicates import candidates

PHOTO = Image.fromarray(skimage_data.astronaut()[:400])


def test_every_edit_joins_its_original_which_comes_first(indexed, library):
    original = saved(PHOTO, library / "original.png")
    shutil.copy(original, library / "same.png")
    for name, (edit, kind, quality) in EDITS.items():
        saved(edit(PHOTO, np.random.default_rng(1)), library / f"{name}.{kind}", quality=quality)
    indexed.index()
    (group,) = indexed.duplicates()
    assert names(group)[:2] == ["original", "same"]
    assert set(names(group)[2:]) == set(EDITS)
    assert [copy.exact for copy in group] == [True, True] + [False] * len(EDITS)
    assert [names(each) for each in indexed.duplicates(threshold=1)] == [["original", "same"]]
    assert set(names(indexed.duplicates(of=original)[0])) == {"same", *EDITS}
    assert len(indexed.duplicates(of=PHOTO.rotate(180).resize((300, 200)))[0]) == len(group)
    assert indexed.duplicates(of=scene(library, "snow-01")) == indexed.duplicates(glob="*.webp") == []
    assert os.fsencode(original) not in run("duplicates", "-0", "--index", indexed.path).stdout.split(b"\0")


def test_the_only_copy_is_never_called_a_duplicate(indexed, library, tmp_path):
    photo = scene(library, "snow-01")
    (library / "soft.jpg").symlink_to(photo)
    (library / "hard.jpg").hardlink_to(photo)
    shutil.copytree(library / "coast", drive := tmp_path / "drive")
    indexed.index(library, drive)
    assert len(indexed.duplicates()) == 6
    drive.rename(tmp_path / "unplugged")
    assert indexed.duplicates() == indexed.duplicates(of=photo) == []


def test_near_blanks_pages_and_recoloured_pictures_are_not_copies(tmp_path):
    random = np.random.default_rng(0)
    for number in range(4):
        flat(tmp_path / f"p/blank{number}.png", (250 + number,) * 3)
        saved(Image.fromarray(random.integers(0, 6, (200, 200, 3), np.uint8)), tmp_path / f"p/dark{number}.png")
        page = Image.new("RGB", (600, 800), "white")
        for line in range(40):
            text = " ".join("".join(random.choice(list("etaoinshrdlu"), random.integers(2, 9))) for _ in range(20))
            ImageDraw.Draw(page).text((50, 50 + 17 * line), text[:85], "black", font_size=13)
        saved(page, tmp_path / f"p/page{number}.png")
    for name, colour in (("red", "#c04040"), ("blue", "#4040c0")):
        icon = Image.new("RGB", (100, 100), "white")
        ImageDraw.Draw(icon).pieslice((10, 10, 90, 90), 20, 300, colour)
        saved(icon, tmp_path / f"p/{name}.png")
    covered = PHOTO.copy()
    covered.paste(PHOTO.crop((0, 0, 110, 110)), (330, 250))
    saved(PHOTO, tmp_path / "p/before.png")
    saved(covered, tmp_path / "p/after.png")
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    assert [names(group) for group in photos.duplicates()] == []


def test_a_slow_pan_does_not_chain_into_one_group(tmp_path):
    for step in range(30):
        saved(PHOTO.crop((step * 10, 50, step * 10 + 200, 250)), tmp_path / f"p/{step}.png")
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    steps = [list(map(int, names(group))) for group in photos.duplicates()]
    assert steps
    assert max(abs(step - group[0]) for group in steps for step in group) <= 3


@pytest.mark.parametrize("count", [500, 8000])
def test_candidates_are_found_with_and_without_cells(count):
    random = np.random.default_rng(0)
    outlines = np.stack(
        [
            np.asarray(Image.fromarray(coarse).resize((16, 16)))
            for coarse in random.integers(0, 256, (count, 6, 6), np.uint8)
        ]
    )
    outlines[-100:] = outlines[:100].swapaxes(1, 2) * 0.8
    pairs = set(map(tuple, candidates.similar_pairs(outlines).tolist()))
    assert pairs >= {(number, count - 100 + number) for number in range(100)}
    assert len(pairs) < 110
