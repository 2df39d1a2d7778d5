"""A very small run of the training command, with the real teacher and backbone."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from pixhound.demo.scenes import draw_folder
from pixhound.descriptors.scene import scene_vectors
from pixhound.descriptors.texture import Codebook
from pixhound.descriptors.vocabulary import Vocabulary

pytestmark = pytest.mark.skipif(not os.environ.get("PIXHOUND_TEST_NEURAL"), reason="PIXHOUND_TEST_NEURAL is not set")


def test_it_makes_models_that_run_and_the_same_ones_again(tmp_path):
    paths = draw_folder(tmp_path / "photos", 8, (128, 128))
    kinds = [path.parent.name for path in paths]
    (tmp_path / "captions.txt").write_text("".join(f"{path.name}\ta {path.parent.name} view\n" for path in paths))
    for folder in ("classes", "wordnet", "scowl"):
        (tmp_path / folder).mkdir()
    shutil.copy(paths[0], tmp_path / "classes/n01440764_tench.jpg")
    for name in ("data.noun", "index.noun", "index.verb", "index.adj", "noun.exc", "verb.exc", "adj.exc"):
        (tmp_path / "wordnet" / name).touch()  # so that the words are only the project's own and the captions'
    options = "--classes classes --captioned photos --captions captions.txt --wordnet wordnet --scowl scowl --drawn 12"
    for out in ("models", "again"):
        command = [sys.executable, "-P", "-m", "pixhound.training", "photos:60", *options.split(), "--out", out]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    for name in ("scene.onnx", "words.npy"):
        assert (tmp_path / "models" / name).read_bytes() == (tmp_path / "again" / name).read_bytes()

    squares = np.array([Image.open(path).resize((224, 224)) for path in paths])
    vectors, vocabulary = scene_vectors(squares, tmp_path / "models").astype(float), Vocabulary(tmp_path / "models")
    assert (
        np.mean(
            [kinds[other] == kind for kind, other in zip(kinds, np.argsort(-vectors @ vectors.T)[:, 1], strict=True)]
        )
        > 0.9
    )
    for kind in ("snow", "sunset", "desert"):
        assert kinds[np.argmax(vectors @ vocabulary.guess([kind]).point)] == kind
    assert Codebook.from_bytes((tmp_path / "models/codebook.npz").read_bytes()).photos == 48
