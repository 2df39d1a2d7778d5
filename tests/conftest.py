import os
import shutil
from pathlib import Path

import pytest
from helpers import Visual
from hypothesis import settings

from pixhound import Collection
from pixhound.demo.scenes import draw_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_default_index(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXHOUND_INDEX", str(tmp_path / "default-index"))


@pytest.fixture(scope="session")
def data():
    """Other people's photos, laid out as docs/development.md says."""
    if not (folder := os.environ.get("PIXHOUND_TEST_DATA")):
        pytest.skip("PIXHOUND_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Six drawn scenes of each of six kinds. Tests must not change them."""
    draw_folder(folder := tmp_path_factory.mktemp("scenes"), 6, (240, 160))
    return folder


@pytest.fixture(scope="session")
def prepared(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    Collection(folder / "default").index(scenes)
    Collection(folder / "paper", preset="paper").index(scenes)
    return folder


@pytest.fixture
def photos(prepared, tmp_path):
    """A default index of the scenes, of this test's own."""
    return Visual(shutil.copytree(prepared / "default", tmp_path / "index"))


@pytest.fixture
def paper(prepared, tmp_path):
    return Collection(shutil.copytree(prepared / "paper", tmp_path / "paper"))


@pytest.fixture
def library(scenes, tmp_path):
    """A copy of the scenes that a test may change."""
    return Path(shutil.copytree(scenes, tmp_path / "library"))


@pytest.fixture
def indexed(library, tmp_path):
    (collection := Collection(tmp_path / "library-index")).index(library)
    return collection


@pytest.fixture
def decodes(monkeypatch):
    """The names of the files that indexing decodes from now on."""
    from pixhound.indexing import extract

    names, decode = [], extract.decode
    monkeypatch.setattr(
        extract, "decode", lambda f, name, size: names.append(Path(os.fsdecode(name)).name) or decode(f, name, size)
    )
    return names
