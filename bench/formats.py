"""Indexing and thumbnails for each file format, beside the format's own decoder doing the least that it can."""

import os
import shutil
from collections import defaultdict
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from PIL import Image, TiffImagePlugin, TiffTags

from pixhound.bench import http, measure, peers, samples
from pixhound.bench.report import Results, Row, bars
from pixhound.collection import Collection

_CONVERTED = 2  # photos; encoding HEIC and AVIF takes seconds
_SECONDS = 10  # of decoding, for each format
_MOST_BYTES = 2 << 30
_THUMBNAILS = 9


def write_dng(image: Image.Image, path: Path) -> None:
    """A bare Bayer mosaic with no preview, which is the slowest kind of RAW file."""
    linear = (np.asarray(image)[: image.height // 2 * 2, : image.width // 2 * 2] / np.float32(255)) ** 2.2 * 65535
    mosaic = linear[..., 1].astype(np.uint16)
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    # Photometric interpretation, make, the mosaic's size and pattern, and the DNG version.
    tags.update({262: 32803, 271: "pixhound", 33421: (2, 2), 33422: bytes([0, 1, 1, 2]), 50706: bytes([1, 4, 0, 0])})
    tags.tagtype[50728] = TiffTags.RATIONAL
    tags[50728] = (1.0, 1.0, 1.0)  # the white balance
    Image.fromarray(mosaic).save(path, "TIFF", tiffinfo=tags)


def _converted(sources: list[Path], folder: Path) -> list[Path]:
    folder.mkdir()
    for number, source in enumerate(sources):
        image, stem = Image.open(source).convert("RGB"), folder / str(number)
        image.save(stem.with_suffix(".jpg"), quality=90)
        image.save(stem.with_suffix(".png"), compress_level=3)
        image.save(stem.with_suffix(".tif"), compression="tiff_lzw")
        image.save(stem.with_suffix(".webp"), method=1)
        image.save(stem.with_suffix(".avif"), speed=10)
        image.save(stem.with_suffix(".heic"), thumbnails=[320], enc_params={"preset": "ultrafast"})  # as phones do
        write_dng(image, stem.with_suffix(".dng"))
    return samples.photos_in(folder)


def _time_format(sources: list[Path], scratch: Path, most: int) -> Row:
    each = min(measure.seconds(partial(peers.on_all_cores, peers.decode_only, sources[:16])) for _ in range(2))
    size = np.mean([source.stat().st_size for source in sources])
    count = max(1, int(min(_SECONDS * len(sources[:16]) / each, _MOST_BYTES / size, most)))
    paths, index = samples.repeated(sources, folder := scratch / "timed", count), scratch / os.urandom(4).hex()
    floor = measure.seconds(partial(peers.on_all_cores, peers.decode_only, paths))
    ours = measure.seconds(partial(measure.command, "index", folder, "--index", index, "--quiet", "--strict"))
    urls = [f"/api/photos/{Collection(index).photo(path).id}/thumbnail" for path in paths[:_THUMBNAILS]]
    with http.serving(index) as (port, _):
        first, again = (measure.each(partial(http.get, HTTPConnection("127.0.0.1", port)), urls) for _ in range(2))
    shutil.rmtree(folder)
    return {
        "files": count,
        "MB each": float(size / 1e6),
        "photos/s": count / ours,
        "over decoding alone": floor / ours,
        "thumbnail ms": float(np.median(first)),
        "cached ms": float(np.median(again)),
    }


def run(scratch: Path, images: Path | None, convert: bool, most: int) -> Results:
    import pillow_heif

    pillow_heif.register_heif_opener()
    paths = samples.photos_in(images) if images else samples.camera_sized(scratch)
    if convert or not images:
        paths = _converted(paths[:_CONVERTED], scratch / "converted")
    by_format = defaultdict(list)
    for path in paths:
        by_format[path.suffix.lower()].append(path)
    measure.command("index", paths[0], "--index", scratch / "first")  # compiles the kernels, if this is the first run
    rows = [{"format": suffix, **_time_format(sources, scratch, most)} for suffix, sources in sorted(by_format.items())]
    notes = ["pixhound is timed as a whole command, decoding inside a warm process, and thumbnails over HTTP."]
    return Results({"Formats": rows}, [bars("Indexing", rows, "format", ["photos/s"], "photos per second")], notes)
