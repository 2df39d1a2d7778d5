"""The one decoder."""

import io
import struct
import subprocess
import threading
import time
import zlib

import numpy as np
import pillow_heif
import pytest
from helpers import saved
from PIL import Image, ImageDraw

from pixhound import Collection, ImageError
from pixhound.demo.scenes import draw
from pixhound.images.budget import Budget
from pixhound.images.decode import inside, load, square
from pixhound.images.sheet import thumbnail

PICTURE = draw("coast", 1, (240, 160))


def pixels(source):
    return np.asarray(load(source, square(64)).image, float)


def difference(first, second):
    return np.abs(pixels(first) - pixels(second)).mean()


def encoded(image, format, **options):
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(buffer := io.BytesIO(), **options)
    else:
        image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def test_every_format_is_read_whatever_its_extension_says(tmp_path):
    (folder := tmp_path / "p").mkdir()
    extensions = ["PNG", "heic", "JpG", "gif", "Tif", "nef", "webp", "avif"]
    for format, extension in zip(
        ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF"], extensions, strict=True
    ):
        (path := folder / f"{format}.{extension}").write_bytes(encoded(PICTURE, format))
        assert difference(path, PICTURE) < 4
    assert Collection(tmp_path / "i").index(folder).added == 8


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize(("orientation", "undo"), [(2, 0), (3, 3), (4, 1), (5, 5), (6, 2), (7, 6), (8, 4)])
def test_a_photo_is_turned_upright_exactly_once(format, orientation, undo):
    (exif := Image.Exif())[274] = orientation
    data = encoded(PICTURE.transpose(undo), format, exif=exif)
    assert difference(data, PICTURE) < 4
    assert difference(Image.open(io.BytesIO(data)), PICTURE) < 4
    picture = load(data, inside(120))
    assert (picture.image.size, picture.width, picture.height) == ((120, 80), 240, 160)


@pytest.mark.parametrize("ink", ["black", "white"])
def test_drawings_on_clear_backgrounds_differ(ink):
    first, second = (Image.new("RGBA", (64, 64), (0, 0, 0, 0)) for _ in range(2))
    ImageDraw.Draw(first).ellipse((4, 4, 40, 40), ink)
    ImageDraw.Draw(second).rectangle((30, 30, 60, 60), ink)
    assert difference(encoded(first, "PNG"), encoded(second, "PNG")) > 40


def test_high_bit_depth_is_scaled():
    ramp = np.tile(np.linspace(0, 1, 64, dtype=np.float32), (64, 1))
    for data in (
        encoded(Image.fromarray((ramp * 65535).astype(np.uint16)), "PNG"),
        encoded(Image.fromarray(ramp), "TIFF"),
    ):
        np.testing.assert_allclose(pixels(data)[..., 0], ramp * 255, atol=1)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_slightly_cut_off_jpeg_is_read_without_a_grey_band(progressive):
    data = encoded(
        Image.effect_noise((400, 400), 20).convert("RGB").point(lambda value: value // 4),
        "JPEG",
        progressive=progressive,
    )
    assert pixels(data[: len(data) * 9 // 10])[-1].mean() < 50


def test_a_jpeg_that_is_mostly_missing_is_refused():
    data = encoded(Image.effect_noise((400, 400), 60).convert("RGB"), "JPEG")
    with pytest.raises(ImageError, match="cut off"):
        pixels(data[: len(data) // 5])


def test_past_the_pixel_limit_a_file_is_refused_from_its_header():
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 2, 0, 0, 0)
    data = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    with pytest.raises(ImageError, match="20000 x 20000 pixels is outside the limit"):
        pixels(data)


def test_200_megapixels_and_a_panorama_are_indexed(tmp_path):
    limit = Image.MAX_IMAGE_PIXELS
    huge = Image.new("L", (16320, 12240), 200)
    saved(huge, tmp_path / "p/huge.jpg")
    saved(huge, tmp_path / "p/huge.tif", compression="tiff_adobe_deflate")
    saved(PICTURE.resize((40_000, 60)), tmp_path / "p/panorama.jpg")
    assert Collection(tmp_path / "i").index(tmp_path / "p").added == 3
    assert limit == Image.MAX_IMAGE_PIXELS


def test_postscript_named_jpg_starts_no_program(monkeypatch):
    data = encoded(PICTURE, "EPS")
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a program was started"))
    with pytest.raises(ImageError, match="not an image in a supported format"):
        pixels(data)


def test_huge_decodes_take_turns():
    budget, running, most = Budget(100 << 20), [], []

    def decode(size):
        with budget.reserve(size << 20):
            running.append(size)
            most.append((sum(running), len(running)))
            time.sleep(0.02)
            running.remove(size)

    threads = [threading.Thread(target=decode, args=[size]) for size in (40, 40, 40, 500, 40)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(most) == 5
    assert all(total <= 100 or count == 1 for total, count in most)


@pytest.mark.parametrize(("previews", "side", "expected"), [([320], 480, 312), ([320], 600, 600), ([], 480, 480)])
def test_a_heic_thumbnail_shrinks_only_to_use_its_preview(tmp_path, previews, side, expected):
    pillow_heif.from_pillow(draw("coast", 1).resize((900, 600))).save(path := tmp_path / "a.heic", thumbnails=previews)
    assert max(thumbnail(str(path), side).size) == expected
