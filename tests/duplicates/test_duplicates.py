import io
import os
import shutil

import numpy as np
import pytest
from helpers import flat, links, names, run, saved, scene
from PIL import Image, ImageDraw, ImageFilter, PngImagePlugin
from skimage import data as skimage_data

from pixhound import Collection
from pixhound.bench.duplicates import EDITS
from pixhound.bench.formats import write_dng
from pixhound.demo.pages import PAGE_KINDS, draw_page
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
    assert {copy.path.stem: (copy.relation, copy.spare_of == group[0].id) for copy in group} == {
        "original": ("original", False),
        "same": ("identical", True),
        "resized": ("smaller copy", True),
        "recompressed": ("other format", True),
        "converted": ("other format", True),
        **dict.fromkeys(["brightened", "cropped", "mirrored", "turned"], ("edit", False)),
    }
    assert [names(each) for each in indexed.duplicates(threshold=1)] == [["original", "same"]]
    assert set(names(indexed.duplicates(of=original)[0])) == {"same", *EDITS}
    assert len(indexed.duplicates(of=PHOTO.rotate(180).resize((300, 200)))[0]) == len(group)
    assert indexed.duplicates(of=scene(library, "snow-01")) == indexed.duplicates(glob="*.webp") == []
    listed = run("duplicates", "-0", "--index", indexed.path).stdout.split(b"\0")[:-1]
    assert listed == [os.fsencode(copy.path) for copy in group if copy.spare]


def test_the_only_copy_is_never_called_a_duplicate(indexed, library, tmp_path):
    photo = scene(library, "snow-01")
    (library / "soft.jpg").symlink_to(photo)
    (library / "hard.jpg").hardlink_to(photo)
    shutil.copytree(library / "coast", drive := tmp_path / "drive")
    indexed.index(library, drive)
    assert len(indexed.duplicates()) == 6
    drive.rename(tmp_path / "unplugged")
    assert indexed.duplicates() == indexed.duplicates(of=photo) == []
    assert not any(copy.spare for copy in indexed.duplicates(of=photo.read_bytes())[0])
    (note,) = indexed.duplicates().notes
    assert note.startswith("6 files were not compared, being offline")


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


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "p").mkdir()
    return tmp_path / "p"


def verdicts(folder, **options):
    """Each group as its files' names, with a star on the spare ones."""
    (photos := Collection(folder.parent / "i")).index(folder)
    return [[copy.path.name + "*" * copy.spare for copy in group] for group in photos.duplicates(**options)]


def encoded(image, kind="JPEG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def dated(second, **tags):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({36867: f"2021:05:01 10:00:{second:02}", **{int(k[1:]): v for k, v in tags.items()}})
    return exif


@pytest.mark.parametrize("kind", PAGE_KINDS)
def test_one_changed_digit_makes_another_picture(folder, kind):
    page, other = draw_page(kind, 7), draw_page(kind, 7, "digit")
    half = page.width // 2, page.height // 2
    saved(page, folder / "page.png")
    saved(page.resize(half), folder / "page-small.jpg", quality=80)
    saved(other, folder / "other.png")
    saved(other.resize(half), folder / "other-small.jpg", quality=80)
    assert verdicts(folder) == [["other.png", "other-small.jpg*"], ["page.png", "page-small.jpg*"]]


def test_other_exposures_and_other_frames_are_not_copies(folder):
    saved(PHOTO, folder / "first.jpg", exif=dated(0), quality=90)
    grain = np.random.default_rng(0).normal(0, 2, (*PHOTO.size[::-1], 1))
    saved(Image.fromarray((PHOTO + grain).clip(0, 255).astype(np.uint8)), folder / "next.jpg", exif=dated(1))
    saved(PHOTO.point(lambda value: value * 0.7), folder / "darker.jpg", exif=dated(2))
    for name, angle in (("a.tif", 90), ("b.tif", 180), ("clip.gif", 270)):
        saved(PHOTO, folder / name, save_all=True, append_images=[PHOTO.rotate(angle)])
    assert verdicts(folder) == []


LESSER = {
    "grey.jpg": lambda image: encoded(image.convert("L").convert("RGB"), quality=100),
    "enlarged.jpg": lambda image: encoded(image.resize((1024, 800)), quality=95),
    "sharpened.jpg": lambda image: encoded(image.resize((900, 703)).filter(ImageFilter.UnsharpMask(2, 60, 0))),
    "thumbnail.jpg": lambda image: encoded(image.resize((256, 200)).resize((1024, 800)), quality=95),
    "cut.jpg": lambda image: encoded(image, quality=98)[:-9000],
    "finer.jpg": lambda image: encoded(image, quality=100),
    "lossless.png": lambda image: encoded(image, "PNG"),
    "palette.gif": lambda image: encoded(image, "GIF"),
}


@pytest.mark.parametrize("name", LESSER)
def test_the_original_wins_whatever_the_others_pixels_bytes_and_age(folder, name):
    original = saved(PHOTO, folder / "original.jpg", quality=88)
    (folder / name).write_bytes(LESSER[name](Image.open(original)))
    if name != "sharpened.jpg":  # sharpening can pass for detail, and then only its age tells
        os.utime(folder / name, (0, 0))
    assert [group[0] for group in verdicts(folder)] == ["original.jpg"]


def test_camera_formats_are_never_the_spares_of_their_exports(folder):
    import pillow_heif
    import rawpy

    pillow_heif.from_pillow(PHOTO).save(heic := folder / "phone.heic", quality=60)
    saved(pillow_heif.open_heif(heic).to_pillow(), folder / "phone.jpg", quality=95)
    write_dng(Image.fromarray(skimage_data.coffee()), raw := folder / "camera.dng")
    saved(Image.fromarray(rawpy.imread(str(raw)).postprocess(use_camera_wb=True)), folder / "camera.jpg", exif=dated(0))
    assert verdicts(folder) == [["camera.dng", "camera.jpg"], ["phone.heic", "phone.jpg*"]]


def with_text(image):
    (info := PngImagePlugin.PngInfo()).add_text("Description", "Grandma at eighty")
    return encoded(image, "PNG", pnginfo=info)


XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a:Rating xmlns:a="http://ns.adobe.com/xap/1.0/">5</a:Rating></x:xmpmeta>'
EXTRAS = {
    "date": lambda image: encoded(image, exif=dated(0)),
    "rating": lambda image: encoded(image, xmp=XMP),
    "comment": lambda image: encoded(image, comment=b"Grandma at eighty"),
    "video": lambda image: encoded(image) + b"\0\0\0\x18ftypmp42",
    "text": with_text,
    "transparency": lambda image: encoded(
        Image.merge("RGBA", [*image.split(), Image.new("L", image.size, 254)]), "PNG"
    ),
}


@pytest.mark.parametrize("extra", [*EXTRAS, "small.xmp", "small.MOV"])
def test_a_copy_that_holds_something_more_is_not_spare(folder, extra):
    saved(PHOTO, folder / "original.png")
    small = PHOTO.resize((256, 200))
    (folder / "small.jpg").write_bytes(EXTRAS.get(extra, encoded)(small))
    if extra not in EXTRAS:
        (folder / extra).write_bytes(XMP)
    assert verdicts(folder) == [["original.png", "small.jpg"]]


def test_a_copy_is_spare_of_one_with_all_its_metadata(folder):
    saved(PHOTO, folder / "original.jpg", exif=dated(0, _37510=b"note"), xmp=XMP, quality=95)
    saved(Image.open(folder / "original.jpg").resize((256, 200)), folder / "small.jpg", exif=dated(0), xmp=XMP)
    saved(PHOTO, folder / "stripped.jpg", quality=95)
    assert verdicts(folder) == [["original.jpg", "small.jpg*", "stripped.jpg*"]]


@pytest.mark.parametrize("name", ["E (copy).jpg", "Copy of E.jpg", "E 2.jpg", "E - Kopia.jpg", "backup/E.jpg"])
def test_of_identical_files_the_plain_name_is_kept(folder, name):
    os.utime(saved(PHOTO, folder / name), (0, 0))
    saved(PHOTO, folder / "E.jpg")
    (photos := Collection(folder.parent / "i")).index(folder)
    assert [(copy.path, copy.spare) for copy in photos.duplicates()[0]] == [
        (folder / "E.jpg", False),
        (folder / name, True),
    ]


@pytest.mark.parametrize("threshold", [0.9, 1])
def test_only_the_bytes_on_disk_count(folder, threshold):
    first, second = (saved(PHOTO, folder / name) for name in ("a.bmp", "b.bmp"))
    (photos := Collection(folder.parent / "i")).index(folder)
    before = first.stat()
    saved(PHOTO.point(lambda value: 255 - value), first)
    os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert photos.duplicates(threshold=threshold) == photos.duplicates(of=second, threshold=threshold) == []
    said = run("duplicates", "--index", photos.path).stderr.decode()
    assert "No copies found" not in said
    assert "1 file was not compared, being changed since indexing: run `pixhound index`" in said


def test_the_copies_of_a_copy_never_list_the_original(folder, tmp_path):
    saved(PHOTO, folder / "original.png")
    small = saved(PHOTO.resize((256, 200)), folder / "small.jpg")
    saved(PHOTO.resize((300, 234)), folder / "other.jpg")
    assert verdicts(folder, of=small) == [["original.png", "other.jpg*"]]
    outside = shutil.copy(folder / "original.png", tmp_path)
    assert verdicts(folder, of=outside) == [["original.png", "other.jpg*", "small.jpg*"]]


@pytest.mark.parametrize("own_root", [False, True])
def test_the_kept_file_inherits_the_tags_of_deleted_spares(folder, tmp_path, own_root):
    elsewhere = tmp_path / "downloads" if own_root else folder
    original = saved(PHOTO, folder / "a.png")
    small, same = saved(PHOTO.resize((256, 200)), elsewhere / "small.jpg"), saved(PHOTO, elsewhere / "b.png")
    (photos := Collection(tmp_path / "i")).index(folder, elsewhere)
    photos.tag("grandma", small)
    assert [copy.spare for copy in Collection(photos.path, readonly=True).duplicates()[0]] == [False, True, False]
    spares = [copy.path for copy in photos.duplicates()[0] if copy.spare]
    photos.feedback("grandma", good=[same])
    photos.feedback("beach", bad=[small])
    for path in spares:
        path.unlink()
    assert photos.index().waiting == 0
    assert (links(photos, original), photos.describe(original).rejected) == ({"grandma": (2, "tag")}, ["beach"])
