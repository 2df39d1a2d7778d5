import os
import subprocess
import sys

import numpy as np
from PIL import Image

from pixhound import Collection

COMMAND = [sys.executable, "-P", "-m", "pixhound"]


def run(*arguments, status=0, stdin=None, prefix=(), **options):
    done = subprocess.run(
        [*prefix, *COMMAND, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **options
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    assert done.returncode == status, done.stderr.decode()
    return done


# Root ignores permissions unless it gives up these capabilities.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def saved(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def flat(path, colour, size=(60, 40)):
    return saved(Image.new("RGB", size, colour), path)


def noise(path, seed, size=(48, 32)):
    pixels = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    return saved(Image.fromarray(pixels).resize(size), path)


def scene(folder, name):
    return folder / name.partition("-")[0] / f"{name}.jpg"


def names(hits):
    return [hit.path.stem for hit in hits]


def kinds(hits):
    return {hit.path.stem.partition("-")[0] for hit in hits}


def everything(photos):
    return photos.search(limit=0)


def links(photos, image):
    return {k.keyword: (k.weight, k.source) for k in photos.describe(image).keywords if k.source != "guess"}


def contents(photos, scratch):
    """All that an index knows of its photos, for comparing two."""
    photos.export(file := scratch / "contents.npz")
    return {name: array.tolist() for name, array in np.load(file).items()}


def expanded(vectors, row):
    """A scene example's point, as docs/search.md gives it."""
    cosines = vectors @ vectors[row] / 160**2
    near = [at for at in np.argsort(-cosines) if at != row][:10]
    moved = vectors[row] + 0.2 * cosines[near].clip(0) @ vectors[near]
    has_copy = cosines[near[0]] > 0.98 or cosines[near[0]] - cosines[near[1]] > 0.1
    return vectors[row] if has_copy else np.rint(moved * 160 / np.linalg.norm(moved))


class Visual(Collection):
    """Test pictures are named for what they show, so a search that read their names could hardly fail."""

    def search(self, *text, **parameters):
        return super().search(*text, **{"visual": True} | parameters)

    def search_many(self, queries, **shared):
        return super().search_many(queries, **{"visual": True} | shared)
