"""The neural extra, with the real model. These tests run only when PIXHOUND_TEST_NEURAL is set."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import contents, kinds, names, run, saved, scene
from PIL import Image
from skimage import data as skimage_data

from pixhound import Collection, PixhoundError
from pixhound.descriptors.neural import DEFAULT_MODEL, Neural
from pixhound.neural import files
from pixhound.schema.schema import read_schema

real_model = pytest.mark.skipif(not os.environ.get("PIXHOUND_TEST_NEURAL"), reason="PIXHOUND_TEST_NEURAL is not set")
THINGS = {"astronaut": "a woman in a space suit", "chelsea": "a tabby kitten", "coffee": "an espresso on a saucer"}


def test_without_the_extra_one_line_says_how_to_get_it(scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(PixhoundError, match=r'pip install ".\[neural\]"'):
        Collection(tmp_path / "i").index(scenes, neural=True)


@pytest.fixture(scope="module")
def built(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("neural")
    for name in THINGS:
        saved(Image.fromarray(getattr(skimage_data, name)()), folder / "photos" / f"{name}.png")
    for name in ("snow-01", "snow-02", "coast-01"):
        shutil.copy(scene(scenes, name), folder / "photos")
    assert Collection(folder / "index").index(folder / "photos", neural=True).embedded == 6
    return folder


@pytest.fixture
def neural(built, tmp_path):
    return Collection(shutil.copytree(built / "index", tmp_path / "neural"))


@real_model
def test_free_text_joins_colours_filters_and_marks(neural, built):
    for name, text in THINGS.items():
        assert names(neural.search(text))[0] == name
    assert kinds(neural.search("a painted landscape, white bottom", limit=2)) == {"snow"}
    assert names(neural.search("a tabby kitten", glob="*.jpg", good=[built / "photos/coast-01.jpg"]))[0] == "coast-01"
    assert neural.search(like=1) == neural.search(like=1, by="neural") != neural.search(like=1, by="scene")
    assert neural.search(like=(built / "photos/chelsea.png").read_bytes())[0].score == pytest.approx(1, abs=1e-3)


@real_model
def test_embeddings_agree_with_transformers(neural, tmp_path):
    import torch
    import transformers

    from pixhound.neural.gpu import TorchEncoder

    source, exported = files.fetch(DEFAULT_MODEL), contents(neural, tmp_path)
    stock, images = transformers.AutoModel.from_pretrained(source), [Image.open(path) for path in exported["paths"]]
    pixels = transformers.SiglipImageProcessorPil.from_pretrained(source)(images, return_tensors="pt")["pixel_values"]
    tokens = transformers.AutoTokenizer.from_pretrained(source)(
        [text := "A Dog's hat, well-worn!"], padding="max_length", return_tensors="pt"
    )
    with torch.no_grad():
        expected = stock(input_ids=tokens["input_ids"], pixel_values=pixels)
    with neural._folder.store.read() as tables:
        model = read_schema(tables)[Neural]
    assert (np.array(exported["neural"]) * expected.image_embeds.numpy()).sum(axis=1).mean() >= 0.98
    on_device = TorchEncoder(model.model_name, model.spec.fingerprint, "cpu")
    assert (on_device.embed_images(images) * expected.image_embeds.numpy()).sum(axis=1).min() >= 0.995
    assert model.encoder.embed_text(text) @ expected.text_embeds[0].numpy() >= 0.99


@real_model
def test_queries_need_no_torch_and_plain_ones_no_model(neural):
    code = "import sys, pixhound; pixhound.Collection(sys.argv[1]).search(sys.argv[2]); print(*sys.modules)"
    for text, expected in (("red, blue top", set()), ("a tabby kitten", {"onnxruntime"})):
        loaded = subprocess.run(
            [sys.executable, "-P", "-c", code, neural.path, text], capture_output=True, text=True, check=True
        )
        assert {"torch", "transformers", "huggingface_hub", "onnxruntime"} & set(loaded.stdout.split()) == expected


@real_model
def test_an_interrupted_pass_hides_no_photo_and_resumes(neural, scenes, monkeypatch):
    from pixhound.neural.runtime import Encoder

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Encoder, "embed_images", interrupt)
        neural.index(scene(scenes, "desert-01"))
    assert "so scene was used" in neural.search("a tabby kitten").notes[0]
    hits = neural.search("a tabby kitteh")
    assert (len(hits), names(hits)[-1]) == (7, "desert-01")
    assert "the neural vector is missing for 1 photo" in hits.notes[0]
    assert "so scene was used" in neural.search(like=1).notes[0]
    assert json.loads(run("index", "--index", neural.path, "--format", "json").stdout)["embedded"] == 1
    assert neural.search("cat").notes == ()


@real_model
def test_a_clip_model_from_a_folder_replaces_the_embeddings(neural, tmp_path, monkeypatch):
    import transformers

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    letters = [*"abcdefghijklmnopqrstuvwxyz"]
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    small = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = small | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53}
    for part in (
        transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=small, projection_dim=16)),
        transformers.CLIPTokenizer({token: number for number, token in enumerate(tokens)}, []),
        transformers.CLIPImageProcessorPil(),
    ):
        part.save_pretrained(tmp_path / "clip")
    assert neural.index(model=tmp_path / "clip").embedded == 6
    assert np.shape(contents(neural, tmp_path)["neural"]) == (6, 16)
    assert len(neural.search("a tabby kitten")) == 6


@real_model
def test_the_larger_model_answers_known_words_too_and_can_be_taught(neural, built):
    scene_only = Collection(built / "scene-only")
    scene_only.index(built / "photos")
    assert names(neural.search("kitten"))[0] == "chelsea"
    assert neural.search("kitten")[0].score != scene_only.search("kitten")[0].score
    neural.feedback("kitten", good=[built / "photos/coffee.png"], bad=[built / "photos/chelsea.png"])
    assert (names(neural.search("kitten"))[0], len(neural.search("kitten"))) == ("coffee", 5)


@real_model
def test_siglip_2_reads_other_languages(neural):
    assert neural.index(model="google/siglip2-base-patch16-224").embedded == 6
    for name, texts in {
        "chelsea": ["eine getigerte Katze", "子猫"],
        "coffee": ["una taza de café", "чашка кофе"],
    }.items():
        assert [names(neural.search(text))[0] for text in texts] == [name] * 2
