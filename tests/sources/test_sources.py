"""Photos that are not files: a source is one class and one entry in a list."""

import io
import stat

import pytest
from helpers import links, scene
from PIL import Image

from pixhound import Collection
from pixhound.sources.access import SOURCES
from pixhound.sources.base import Item, Source


class Memory(Source):
    def __init__(self):
        self.files, self.is_online = {}, True

    def claims(self, key):
        return key.startswith(b"memory://")

    def _below(self, folder):
        if not self.is_online:
            raise OSError(0, "the connection is down")
        return {key[len(folder) + 1 :].partition(b"/")[0] for key in self._keys() if key.startswith(folder + b"/")}

    def _keys(self):
        return [name.encode() for name in self.files]

    def list(self, folder):
        return [self.stat(folder + b"/" + name) for name in self._below(folder)]

    def stat(self, key, follow_links=True):
        name = key.rpartition(b"/")[2]
        if self._below(key):
            return Item(name, stat.S_IFDIR)
        if (data := self.files.get(key.decode())) is None:
            raise FileNotFoundError(2, "no such photo")
        return Item(name, stat.S_IFREG, len(data), st_ctime_ns=hash(data))

    def open(self, key):
        status = self.stat(key)
        return io.BytesIO(self.files[key.decode()]), status


@pytest.fixture
def memory(scenes):
    SOURCES.insert(0, source := Memory())
    for name in ("snow-01", "snow-02", "desert-01", "forest-01"):
        source.files[f"memory://album/{name[:-3]}/{name}.jpg"] = scene(scenes, name).read_bytes()
    yield source
    SOURCES.remove(source)


@pytest.fixture
def album(memory, tmp_path):
    photos = Collection(tmp_path / "i")
    assert photos.index("memory://album").added == 4
    return photos


SNOW = "memory://album/snow/snow-01.jpg"


def test_it_is_searched_described_and_drawn(album, memory, tmp_path):
    (hit,) = album.search(like=SNOW, limit=1)
    assert (hit.key, hit.path, hit.metadata["name"]) == ("memory://album/snow/snow-02.jpg", None, "snow-02.jpg")
    assert len(album.search(under="memory://album/snow")) == 2
    assert album.describe(SNOW).shares == album.describe(memory.files[SNOW]).shares
    album.search("green", limit=1).sheet(tmp_path / "sheet.png")
    red, green, blue = Image.open(tmp_path / "sheet.png").getpixel((100, 130))[:3]
    assert green > max(red, blue) + 10


def test_tags_follow_moves_and_outlast_an_outage(album, memory):
    album.tag("mine", SNOW)
    memory.files[moved := "memory://album/best/one.jpg"] = memory.files.pop(SNOW)
    del memory.files["memory://album/snow/snow-02.jpg"]
    report = album.index()
    assert (report.moved, report.removed, report.unchanged) == (1, 1, 2)
    assert links(album, moved) == {"mine": (1, "tag")}
    memory.is_online = False
    assert (album.index().removed, album.search("mine")[0].key, len(album)) == (0, moved, 3)


def test_copies_are_found_across_sources(album, memory, scenes):
    Image.open(io.BytesIO(memory.files[SNOW])).resize((180, 120)).save(small := io.BytesIO(), "JPEG", quality=85)
    memory.files["memory://album/small.jpg"] = small.getvalue()
    album.index("memory://album", local := scene(scenes, "desert-01"))
    groups = {frozenset(copy.key for copy in group) for group in album.duplicates()}
    assert groups == {
        frozenset([SNOW, "memory://album/small.jpg"]),
        frozenset([str(local), "memory://album/desert/desert-01.jpg"]),
    }


def test_thumbnails_are_served(album):
    from fastapi.testclient import TestClient

    from pixhound.web.api import create_app

    answer = TestClient(create_app(album)).get(f"/api/photos/{album.photo(SNOW).id}/thumbnail?size=120")
    assert Image.open(io.BytesIO(answer.content)).size == (120, 80)
