"""Queries as people type them, on a seeded library whose folders, dates, cameras, places and subjects are known.

The queries and their right sets are model-written. Those of `typed-later.tsv` were written after the parser.
"""

import random
from pathlib import Path

import pytest
from helpers import saved
from PIL import Image, ImageFilter, ImageOps

from pixhound import Collection, UsageError
from pixhound.demo.pages import draw_page

CAMERAS = {
    "canon": ("Canon", "Canon EOS 5D Mark III", "IMG_{:04}"),
    "nikon": ("NIKON CORPORATION", "NIKON D90", "DSCN{:04}"),
    "iphone": ("Apple", "iPhone 13", "IMG_{:04}"),
    "pixel": ("Google", "Pixel 7", "PXL{:04}"),
    "none": ("", "", "scan{:04}"),
}
PLACES = {
    "nairobi": (-1.29, 36.82), "arusha": (-3.37, 36.68), "istanbul": (41.01, 28.97), "rome": (41.89, 12.49),
    "london": (51.51, -0.12), "rio": (-22.97, -43.19), "zermatt": (46.02, 7.75), "york": (53.96, -1.08),
    "nyc": (40.76, -73.98), "malaga": (36.72, -4.42), "none": None,
}  # fmt: skip
# Each one's name, folder, day, camera, place, subjects and caption.
EVENTS = [
    ("safari", "2008/Kenya Safari", "2008:08:14", "nikon", "nairobi", "elephants buses flowers", ""),
    ("honeymoon", "2015/Honeymoon", "2015:02:03", "canon", "arusha", "elephants beach food", ""),
    ("bosphorus", "Trips/İstanbul", "2019:05:20", "canon", "istanbul", "buildings food buses", ""),
    ("italy", "Trips/Italy 2021", "2021:06:12", "iphone", "rome", "buildings food", "With Giulia"),
    ("work", "Work/Conference", "2021:11:02", "iphone", "london", "buses food", ""),
    ("brazil", "Trips/Brasil", "2023:01:15", "pixel", "rio", "beach mountains", ""),
    ("alps", "2012/SkiWeek", "2012:12:27", "nikon", "zermatt", "mountains food", "Tom's 40th"),
    ("farm", "Family/Grandma's farm", "2019:07:06", "canon", "york", "horses flowers", "Bramble in the paddock"),
    ("museum", "Family/Noah", "2023:04:09", "pixel", "nyc", "dinosaurs buses", ""),
    ("spain", "Trips/summer_holiday", "2021:08:21", "iphone", "malaga", "beach horses flowers", ""),
    ("scans", "Scans", "1987:03:01", "none", "none", "horses buildings", ""),
]
LOOKS = {
    "grey": ImageOps.grayscale,
    "sepia": lambda image: ImageOps.colorize(image.convert("L"), (38, 24, 10), (250, 235, 205), (155, 118, 78)),
    "blurry": lambda image: image.filter(ImageFilter.GaussianBlur(4)),
    "wide": lambda image: image.crop((0, image.height // 3, image.width, image.height // 3 + image.width // 4)),
}


def exif_for(day, camera, place, caption):
    exif = Image.Exif()
    exif.update({271: CAMERAS[camera][0], 272: CAMERAS[camera][1], 270: caption})
    exif.get_ifd(0x8769)[36867] = f"{day} 12:00:00"
    if position := PLACES[place]:
        north, east = position
        exif.get_ifd(0x8825).update({1: "NS"[north < 0], 2: abs(north), 3: "EW"[east < 0], 4: abs(east)})
    return exif


@pytest.fixture(scope="module")
def library(data, tmp_path_factory):
    """A collection, and the labels of each of its photos."""
    top, chance, labels = tmp_path_factory.mktemp("typed") / "Pictures", random.Random(0), {}
    unused = {
        folder.name: chance.sample(sorted(folder.iterdir()), 60) for folder in sorted((data / "corel1k").iterdir())
    }
    for event, folder, day, camera, place, subjects, caption in EVENTS:
        for subject in subjects.split():
            for look in ["grey", "sepia"] * 3 if event == "scans" else ["plain"] * 6 + ["blurry", "wide"]:
                name = CAMERAS[camera][2].format(len(labels) + 1)
                image = LOOKS.get(look, lambda image: image)(Image.open(unused[subject].pop()).convert("RGB"))
                path = saved(
                    image, top / folder / f"{name}.JPG", exif=exif_for(day, camera, place, caption), quality=90
                )
                labels[path] = {event, camera, subject, look, name.lower(), day[:4]}
    for number in range(5):
        name = f"Phone/Screenshot_2022030{number + 1}-101500.png"
        labels[saved(draw_page("screenshot", number), top / name)] = {"screenshot", "2022"}
    (photos := Collection(top.parent / "index")).index(top)
    return photos, labels


def is_right(labels, wanted):
    """`wanted` has alternatives parted by ";", each of labels that must all be there, or with "-" not. "|" means or."""
    return any(
        all(labels.isdisjoint(part.lstrip("-").split("|")) == part.startswith("-") for part in each.split())
        for each in wanted.split(";")
    )


@pytest.mark.parametrize("file", ["typed-first.tsv", "typed-later.tsv"])
def test_the_right_photos_come_first(library, file):
    """The first five hits are all right, or as many as there are right photos."""
    photos, labels = library
    queries, wrong = [line.split("\t") for line in (Path(__file__).parent / file).read_text().splitlines()], {}
    for text, wanted in queries:
        right = {path for path, own in labels.items() if is_right(own, wanted)}
        assert right, text
        try:
            hits = photos.search(text, limit=min(5, len(right)))
        except UsageError as error:
            pytest.fail(f"{text}: {error}")
        if len(right.intersection(hit.path for hit in hits)) < min(5, len(right)):
            wrong[text] = (
                hits.reading,
                hits.notes,
                [sorted(labels[hit.path]) for hit in hits if hit.path not in right][:1],
            )
    print(f"{len(queries) - len(wrong)} of {len(queries)}", *wrong.items(), sep="\n")
    assert (len(queries) >= 75, len(wrong) <= 0.05 * len(queries)) == (True, True)
