"""Dates, keywords and positions, in files that ExifTool has written."""

import json
import os
import shutil
import subprocess

import pillow_heif
import pytest
from helpers import links, noise
from PIL import Image

from pixhound import Collection
from pixhound.bench.formats import write_dng

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not on the PATH")

WHEN = "2011:05:06 07:08:09"
POSITION = ["-{}:GPSLatitude=33.8568", "-{}:GPSLatitudeRef=S", "-{}:GPSLongitude=151.2153", "-{}:GPSLongitudeRef=E"]
WRITTEN = {
    "exif": [f"-EXIF:DateTimeOriginal={WHEN}", "-XPKeywords=Zürich;東京", *(each.format("GPS") for each in POSITION)],
    "xmp": [
        *(f"-XMP:DateCreated={WHEN}+02:00", "-XMP:Subject=Zürich", "-XMP:HierarchicalSubject=Zürich|東京"),
        *("-XMP:GPSLatitude=33.8568 S", "-XMP:GPSLongitude=151.2153 E"),
    ],
    "iptc": [
        *("-charset", "iptc=UTF8", "-IPTC:DateCreated=2011:05:06", "-IPTC:TimeCreated=07:08:09+02:00"),
        *("-IPTC:Keywords=Zürich", "-IPTC:Keywords=東京"),
    ],
}
CASES = [(suffix, "xmp") for suffix in "jpg png webp avif heic gif tif dng".split()]
CASES += [(suffix, "exif") for suffix in "jpg png webp avif heic tif dng".split()]
CASES += [(suffix, "iptc") for suffix in "jpg png tif dng".split()] + [("bmp", "sidecar")]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, commands = tmp_path_factory.mktemp("written"), []
    for number, (suffix, kind) in enumerate(CASES):
        image, path = Image.open(noise(folder / "source.png", number, (96, 64))), folder / f"photos/{kind}.{suffix}"
        path.parent.mkdir(exist_ok=True)
        if suffix == "heic":
            pillow_heif.from_pillow(image).save(path)
        else:
            write_dng(image, path) if suffix == "dng" else image.save(path)
        target = f"{path}.xmp" if kind == "sidecar" else path
        commands += ["-m", "-overwrite_original", *WRITTEN.get(kind, WRITTEN["xmp"]), target, "-execute"]
    subprocess.run(["exiftool", *commands[:-1]], check=True, capture_output=True, env=os.environ | {"LANG": "C.UTF-8"})
    (photos := Collection(folder / "index")).index(folder / "photos")
    return photos, folder / "photos"


@pytest.mark.parametrize(("suffix", "kind"), CASES)
def test_what_exiftool_wrote_is_read(written, suffix, kind):
    photos, path = written[0], written[1] / f"{kind}.{suffix}"
    fields = photos.describe(path).metadata
    assert (fields["taken"], fields["dated_by"], fields.get("metadata_error")) == ("2011-05-06T07:08:09", kind, None)
    assert links(photos, path).keys() == {"zürich", "東京"}
    if kind != "iptc":
        command = ["exiftool", "-json", "-n", "-Composite:GPSPosition", f"{path}.xmp" if kind == "sidecar" else path]
        theirs = json.loads(subprocess.run(command, capture_output=True).stdout)[0]["GPSPosition"].split()
        assert [fields["latitude"], fields["longitude"]] == pytest.approx(list(map(float, theirs)), abs=1e-6)
        assert (fields["city"], fields["region"], fields["country"]) == ("Sydney", "New South Wales", "Australia")
