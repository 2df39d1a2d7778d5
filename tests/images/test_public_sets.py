"""The formats' public test files, and labelled photo sets."""

import io
import os

import numpy as np
import pytest
from helpers import everything

from pixhound import Collection
from pixhound.images.decode import inside, load, square


@pytest.fixture
def formats(data):
    return data / "formats"


def pixels(path, side=48):
    return np.asarray(load(path, square(side)).image, float)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_all_files_are_indexed_but_those_no_decoder_has(formats, tmp_path, preset):
    report = Collection(tmp_path / "i", preset=preset).index(formats)
    lacking = {"rgb32bf.bmp", "testorig12.jpg", "rgb32f_bw.tiff", "rgb32f_color.tiff", "hpredict_cmyk.tiff"}
    assert {path.name for path, _ in report.skipped} == lacking
    assert report.added == 250


@pytest.mark.parametrize(
    ("pattern", "count", "tolerance"),
    [
        ("exif-orientation/*", 4, 4),
        ("jpeg-variants/pil_sample_*", 2, 12),
        ("*/hopper.[Lj]*", 2, 6),
        ("webp/hopper*", 8, 4),
        ("avif/rot*mir*", 8, 3),
        ("avif/seine_*", 2, 25),
        ("high-depth/g4_orientation_*", 2, 3),
    ],
)
def test_files_that_show_the_same_picture(formats, pattern, count, tolerance):
    first, *others = map(pixels, sorted(formats.glob(pattern)))
    assert len(others) == count - 1
    assert max(np.abs(first - other).mean() for other in others) < tolerance


def test_deep_greys_keep_their_picture(formats):
    for path in [*formats.glob("pngsuite/*0g16.png"), *formats.glob("high-depth/16bit.*")]:
        assert pixels(path).std() > 10, path
    ramp = pixels(formats / "high-depth/L_16__128x128.png")[..., 0]
    assert np.ptp(ramp) > 200
    assert max(np.abs(np.diff(ramp, axis=axis)).max() for axis in (0, 1)) < 12


def test_heic_is_upright_and_whole(formats):
    arrow, huge = (load(formats / "heic" / name, inside(100)) for name in ("arrow.heic", "200MP.heic"))
    assert (arrow.width, arrow.height, arrow.image.size) == (3024, 4032, (75, 100))
    assert huge.width * huge.height > 199e6
    import pillow_heif

    upright = pillow_heif.open_heif(formats / "heic/arrow.heic").to_pillow().resize((75, 100))
    assert np.abs(np.asarray(arrow.image, float) - np.asarray(upright)).mean() < 15


def test_animations_give_their_first_frame(formats):
    from PIL import Image

    for path in (formats / "animated").iterdir():
        first = np.asarray(Image.open(path).convert("RGBA"))
        opaque = first[..., 3] == 255
        assert np.abs(np.asarray(load(path, inside(9999)).image, float) - first[..., :3])[opaque].mean() < 2


def test_a_colour_profile_is_applied(formats):
    from PIL import Image

    path = formats / "icc/rgb-to-gbr-test.jpg"
    raw = np.asarray(Image.open(path).resize((48, 48), Image.Resampling.BILINEAR), float)
    assert min(np.abs(pixels(path) - np.roll(raw, shift, axis=2)).mean() for shift in (1, 2)) < 8
    assert np.abs(pixels(path) - raw).mean() > 30


def test_raw_is_the_picture_not_its_thumbnail(formats, tmp_path):
    source = next((formats / "raw").iterdir())
    for name in ("a.kdc", "misnamed.jpg"):
        os.symlink(source, tmp_path / name)
        picture = load(tmp_path / name, inside(2000))
        assert picture.image.size == (picture.width, picture.height) == (768, 512)


@pytest.mark.parametrize(
    ("name", "preset", "by", "low", "high"),
    [
        ("corel1k", "paper", "colour", 0.45, 0.51),
        ("corel1k", "paper", "texture", 0.36, 0.45),
        ("scene8", "paper", "colour", 0.30, 0.36),
        ("corel1k", "default", "scene", 0.96, 1),
        ("scene8", "default", "scene", 0.88, 1),
    ],
)
def test_precision_at_twenty(data, tmp_path, name, preset, by, low, high):
    (photos := Collection(tmp_path / "i", preset=preset)).index(data / name)
    queries = everything(photos)
    found = photos.search_many([{"like": query} for query in queries], by=by)
    same = [hit.path.parent == query.path.parent for query, hits in zip(queries, found, strict=True) for hit in hits]
    assert low <= np.mean(same) <= high


def test_a_smaller_recompressed_copy_finds_its_original_first(data, tmp_path):
    (photos := Collection(tmp_path / "i")).index(data / "corel1k/horses", data / "corel1k/flowers")
    for hit in everything(photos)[::4]:
        load(hit.path, inside(288)).image.save(copy := io.BytesIO(), "JPEG", quality=60)
        assert photos.search(like=copy.getvalue(), limit=1)[0].id == hit.id
