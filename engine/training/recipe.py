"""The steps from pictures and words to the shipped files. The slow ones are kept in a cache folder."""

import random
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn import functional
from xxhash import xxh3_64_hexdigest

from pixhound.common.files import replacing
from pixhound.common.settings import PRESETS
from pixhound.descriptors.base import Batch
from pixhound.descriptors.texture import Codebook, sample_windows
from pixhound.descriptors.vocabulary import Spellings
from pixhound.query.words import fold, split
from pixhound.training.distil import Outputs, backbone_outputs, distil, fit_head, squares
from pixhound.training.export import MEANING_SHARE, Shipped
from pixhound.training.photos import SIDE, Example, degraded
from pixhound.training.rounding import in_bytes
from pixhound.training.space import evening_out, fit_space
from pixhound.training.student import Student
from pixhound.training.table import Labelled, fit_clauses, fit_levels
from pixhound.training.teacher import Teacher
from pixhound.training.wordlist import WordList

_VALIDATION = 12  # one picture in this many is held back
# The weights that ship lie this far from the backbone's own towards the tuned ones, which keeps more of what it knew.
_TUNED_SHARE = 0.5
# How much of the teacher's vector for a class's name is added to a picture that is surely of that class. Most classes
# have too few pictures here for the head to learn them.
_CLASS_NAME_SHARE = 0.25
# The teacher is taken to see a thing in a picture at this cosine, with each vector less the mean of its kind, if that
# is also this share of the best cosine there. A lesser one is often only a thing that looks alike.
_SHOWN, _SHARE_OF_BEST = 0.15, 0.7
# If captions name a thing in 40% of their photos, at least 40% times this of all pictures are taken to show it.
_COMMON_SHARE = 0.25
# How much of its direction in captions a word takes on when it stands alone.
_CAPTIONS_SHARE = 0.5
_MOST_COPIED = 4000  # pictures, from which the network learns what a copy is

Captions = dict[str, list[list[str]]]  # the words of each caption of each photo, by file name


def read_captions(file: Path) -> Captions:
    """Lines of a file name, perhaps with #number, a tab and a caption."""
    captions: Captions = {}
    for line in file.read_text().splitlines():
        name, _, text = line.partition("\t")
        captions.setdefault(name.partition("#")[0], []).append(split(fold(text)))
    return captions


def frequent_words(captions: Captions, photos: Sequence[Example]) -> list[str]:
    counts = Counter(word for photo in photos for caption in captions.get(photo.name, ()) for word in caption)
    return [word for word, count in counts.items() if count >= 3]


def _digest(*tensors: torch.Tensor) -> str:
    return xxh3_64_hexdigest(b"".join(tensor.detach().contiguous().numpy().tobytes() for tensor in tensors))


class Recipe:
    """Making one asks the teacher about every picture and word."""

    def __init__(
        self, examples: list[Example], word_list: WordList, classes: list[str], cache: Path, seed: int
    ) -> None:
        self._word_list, self._cache, self._seed = word_list, cache, seed
        self._images, teacher = [example.image for example in examples], Teacher(cache)
        self._is_held_back = torch.tensor([zlib.crc32(each.name.encode()) % _VALIDATION == 0 for each in examples])
        self._training = (~self._is_held_back).nonzero().ravel()
        print(f"{len(self._training)} pictures to train on, {self._is_held_back.sum()} to validate with")

        def asked(names: list[str]) -> torch.Tensor:
            return torch.from_numpy(teacher.texts([f"a photo of {name}." for name in names]))

        names = [*classes, *sorted(word_list.concrete)]
        pictures, things = torch.from_numpy(teacher.pictures(self._images)), asked(names)
        self._names = names
        self._fits = functional.normalize(pictures - pictures.mean(0)) @ functional.normalize(things - things.mean(0)).T
        for_pictures, for_words = fit_space(pictures[self._training], things)
        self._targets, self._things = for_pictures(pictures), for_words(things)
        self._classes, self._words = self._things[: len(classes)], for_words(asked(word_list.entries))

    def _outputs(self, student: Student, images: Sequence[Image.Image]) -> Outputs:
        pictures = xxh3_64_hexdigest("".join(xxh3_64_hexdigest(image.tobytes()) for image in images).encode())
        if not (path := self._cache / f"outputs-{_digest(*student.backbone.parameters())}-{pictures}.pt").exists():
            with replacing(path) as file:
                torch.save(backbone_outputs(student.backbone, images), file)
        outputs: Outputs = torch.load(path)
        return outputs

    def _training_outputs(self, student: Student) -> Outputs:
        features, classes = self._outputs(student, self._images)
        return features[self._training], classes[self._training]

    def train(self, epochs: float) -> Shipped:
        student, images, targets = Student(), [self._images[at] for at in self._training], self._targets[self._training]
        fit_head(student, outputs := self._training_outputs(student), targets)
        checkpoint = self._cache / f"student-{_digest(self._targets)}-{epochs}-{self._seed}.pt"
        distil(student, images, targets, outputs[1], self._things, epochs, self._seed, checkpoint)
        with torch.no_grad():
            for tuned, first in zip(student.backbone.parameters(), Student().backbone.parameters(), strict=True):
                tuned.lerp_(first, 1 - _TUNED_SHARE)
        checkpoint = self._cache / f"rounded-{_digest(*student.backbone.parameters())}-{self._seed}.pt"
        student.backbone = in_bytes(student.backbone, images, self._seed, checkpoint)
        with torch.no_grad():
            outputs, some = self._training_outputs(student), slice(None, None, 1 + len(images) // _MOST_COPIED)
            chance = random.Random(self._seed)
            copies = [degraded(image, chance) for image in images[some]]
            features = outputs[0][some], self._outputs(student, copies)[0]
            fit_head(student, outputs, targets, changes=features[0] - features[1])
            student.from_classes.weight[:, : len(self._classes)] += _CLASS_NAME_SHARE * self._classes.T
            for_pictures, for_words = evening_out(functional.normalize(student.meaning(*outputs)))
            for layer in (*student.from_features.parameters(), student.from_classes.weight):
                layer.copy_(for_pictures @ layer)
            self._words = functional.normalize(self._words @ for_words)
        return Shipped(student, features, (squares(images[some]), squares(copies)))

    @torch.no_grad()
    def _meanings(self, network: Shipped, images: Sequence[Image.Image]) -> torch.Tensor:
        return functional.normalize(network.student.meaning(*self._outputs(network.student, images)))

    def _labels(self, photos: list[Example], captions: Captions) -> torch.Tensor:
        """Which pictures show each of the word list's kinds, as the teacher sees it."""
        spellings = self._word_list.spellings
        said = ({spellings.get(word) for text in captions.get(photo.name, ()) for word in text} for photo in photos)
        mentions = Counter(entry for entries in said for entry in entries)
        # A common thing, such as a man, is seldom a picture's main subject, so it falls short of the usual cosine.
        shares = [_COMMON_SHARE * mentions[name] / len(photos) for name in self._names]
        cuts = torch.stack([fits.quantile(1 - share) for fits, share in zip(self._fits.T, shares, strict=True)])
        least = (_SHARE_OF_BEST * self._fits.amax(1, keepdim=True)).clamp(min=_SHOWN)
        is_seen = (self._fits >= least) | (self._fits > cuts)
        is_of_kind = torch.tensor([[name in kind for kind in self._word_list.kinds.values()] for name in self._names])
        return is_seen.float() @ is_of_kind.float() > 0

    def write_vocabulary(self, network: Shipped, photos: list[Example], captions: Captions, out: Path) -> None:
        """`out` must hold the network already, since the vocabulary names it by its fingerprint."""
        words = self._word_list
        number, spelt = {entry: at for at, entry in enumerate(words.entries)}, sorted(words.spellings)
        arrays: dict[str, Any] = {
            "spellings": np.array(spelt, bytes),
            "entries": np.array([number[words.spellings[spelling]] for spelling in spelt], np.uint16),
            "concrete": np.array(sorted(words.concrete), bytes),
            "colours": np.array(sorted(words.colours), bytes),
            "scene_model": xxh3_64_hexdigest((out / "scene.onnx").read_bytes()),
        }
        read = Spellings(arrays["spellings"], arrays["entries"]).entries_in
        pairs = [(read(text), at) for at, photo in enumerate(photos) for text in captions.get(photo.name, ())]
        described = self._meanings(network, [photo.image for photo in photos])
        used, in_clause, weights = fit_clauses(self._words, [pair for pair in pairs if pair[0]], described, self._seed)
        alone = functional.normalize(self._words.index_add(0, used, _CAPTIONS_SHARE * in_clause))

        labelled = torch.tensor([number[word] for word in words.kinds])
        cosines = self._meanings(network, self._images) @ alone[labelled].T
        labels = self._labels(photos, captions)
        seen, unseen = (Labelled(cosines[at], labels[at]) for at in (self._training[::2], self._is_held_back))
        steepness, levels = fit_levels(alone, labelled, seen, unseen)

        directions, rows = torch.cat([alone, in_clause]), np.arange(len(alone), dtype=np.uint16)
        rows[used] = len(alone) + np.arange(len(used))
        arrays |= {"clause_rows": rows, "weights": weights.half().numpy(), "levels": levels.half().numpy()}
        arrays["steepness"] = steepness / MEANING_SHARE**0.5
        np.save(out / "words.npy", (127 * functional.normalize(directions, torch.inf)).round().to(torch.int8).numpy())
        np.savez(out / "vocabulary.npz", allow_pickle=False, **arrays)


def fit_codebook(photos: Sequence[Example], seed: int) -> Codebook:
    """On windows of the photos as indexing would see them."""
    settings = PRESETS["default"]
    chosen = np.random.default_rng(seed).permutation(len(photos))[: settings.sample_photos].tolist()
    thumbnails = Batch([photos[at].image.resize((SIDE, SIDE), Image.Resampling.BILINEAR) for at in chosen]).thumbnails
    windows = [sample_windows(each, settings.sample_windows, [seed, at]) for at, each in enumerate(thumbnails)]
    return Codebook.fit(windows, settings)
