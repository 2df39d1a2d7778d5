"""A descriptor is one class and one entry in the registry, and its model can be swapped for another."""

import numpy as np
import pytest
from helpers import contents, flat, kinds, links, names, scene
from PIL import Image

from pixhound import Collection, StoreError
from pixhound.descriptors.base import Descriptor
from pixhound.descriptors.registry import DESCRIPTORS
from pixhound.descriptors.scene import scene_vectors
from pixhound.indexing import completion
from pixhound.store.codec import FeatureSpec


def bands(called, count):
    """A descriptor of the mean colour of each of `count` horizontal bands."""

    class Bands(Descriptor):
        name, spec = called, FeatureSpec(f"bands-{count}", "float32", [3 * count], length=1)

        def extract(self, batch):
            photos = len(batch.images)
            means = batch.thumbnails.reshape(photos, count, -1, 3).mean(axis=2).reshape(photos, -1) - 127.5
            return means / np.linalg.norm(means, axis=1, keepdims=True)

    return Bands


@pytest.fixture
def install():
    """Stands for a release that has another descriptor, or another model for one."""
    before = list(DESCRIPTORS)

    def install(kind):
        DESCRIPTORS[:] = [*(each for each in DESCRIPTORS if each.name != kind.name), kind]

    yield install
    DESCRIPTORS[:] = before


def test_a_new_descriptor_is_filled_in_searched_and_exported(indexed, library, install, tmp_path, decodes):
    install(bands("bands", 4))
    photos = Collection(indexed.path)
    assert (len(photos.search("blue")), photos.info().incomplete) == (20, 36)
    report = photos.index()
    assert (report.unchanged, report.completed, report.incomplete, len(decodes)) == (36, 36, 0, 36)
    vectors = np.array(contents(photos, tmp_path)["bands"])
    assert [hit.id - 1 for hit in photos.search(like=8, by="bands")] == np.argsort(-vectors @ vectors[7])[1:21].tolist()
    assert kinds(photos.search(like=scene(library, "forest-01").read_bytes(), by="bands", limit=3)) == {"forest"}
    assert photos.info().descriptors["bands"]["shape"] == [12]
    assert (photos.check().photos, photos.index().completed) == (36, 0)


def test_an_interrupted_pass_goes_on_where_it_stopped(indexed, install, monkeypatch):
    def commit_then_stop(*arguments):
        commit(*arguments)
        raise KeyboardInterrupt

    install(bands("bands", 4))
    photos, commit = Collection(indexed.path), completion._commit
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(completion, "COMMIT_EVERY", 0)
        patch.setattr(completion, "_commit", commit_then_stop)
        photos.index()
    assert 0 < (left := photos.info().incomplete) < 36
    assert photos.index().completed == left


def test_a_model_of_another_size_with_one_root_offline(indexed, library, install, tmp_path):
    away = flat(tmp_path / "drive/red.png", "red")
    indexed.index(away.parent)
    indexed.tag("mine", away)
    away.parent.rename(tmp_path / "unplugged")
    install(bands("scene", 8))

    photos = Collection(indexed.path)
    assert photos.check().photos == 37
    assert kinds(photos.search(like=scene(library, "snow-01"), limit=3)) == {"snow"}  # old vectors, with each other
    with pytest.raises(StoreError, match="another scene model"):
        photos.search(like=scene(library, "snow-01").read_bytes())

    flat(library / "new.png", "blue")
    report = photos.index()
    assert (report.added, report.completed, report.incomplete, report.offline) == (1, 36, 1, [away.parent])
    assert photos.info().descriptors["scene"]["shape"] == [24]
    hits = photos.search(like=scene(library, "forest-01").read_bytes(), limit=0)
    assert (names(hits)[0], names(hits)[-1], hits[-1].score) == ("forest-01", "red", 0)
    assert "the scene vector is missing for 1 photo" in hits.notes[0]
    for query in ({"text": "red"}, {"text": "mine"}, {"glob": "*red*"}, {"where": "name == 'red.png'"}):
        assert photos.search(**query)[0].path == away
    assert photos.check().photos == 38

    (tmp_path / "unplugged").rename(away.parent)
    assert (photos.index().incomplete, photos.search(like=away).notes) == (0, ())
    assert links(photos, away)["mine"] == (1, "tag")


def test_a_scene_vector_does_not_depend_on_its_batch(scenes):
    batch = np.array([Image.open(path).resize((224, 224)) for path in sorted(scenes.rglob("*1.jpg"))])
    assert (scene_vectors(batch) == np.vstack([scene_vectors(square[None]) for square in batch])).all()
