"""Fits each candidate word to the scene vectors, and keeps those that the network can tell on validation photos."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from pixhound.descriptors.scene import LENGTH
from pixhound.vectors.index import Vectors

CANDIDATES = [line.split(",") for line in (Path(__file__).parent / "words.txt").read_text("utf-8").splitlines()]

# The teacher sees a word in a photo if the word is among the photo's best few. Broad words such as "sky" rarely are,
# so it also sees a word in the photos that fit it best of all, if it ranks fairly high there.
_BEST_WORDS, _FAIR_WORDS, _BEST_PHOTOS = 8, 30, 0.015
_LEAST_COSINE = 0.03
# What a word must reach on validation photos, against the teacher's labels.
LEAST_EXAMPLES, LEAST_AUC, LEAST_PRECISION = 8, 0.88, 0.4
_TOP = 10


class Fitted(NamedTuple):
    names: list[str]
    point: NDArray[np.int8]
    slope: float
    intercept: float
    examples: int
    auc: float
    precision: float  # among the ten validation photos that score best

    @property
    def kept(self) -> bool:
        return self.examples >= LEAST_EXAMPLES and self.auc >= LEAST_AUC and self.precision >= LEAST_PRECISION


def teacher_labels(photos: NDArray[np.float32], words: NDArray[np.float32]) -> NDArray[np.bool_]:
    cosines = photos @ words.T
    ranks = (-cosines).argsort(axis=1).argsort(axis=1)
    among_its_best = (cosines >= np.quantile(cosines, 1 - _BEST_PHOTOS, axis=0)) & (ranks < _FAIR_WORDS)
    return np.asarray(
        (((ranks < _BEST_WORDS) & (cosines >= 1.5 * _LEAST_COSINE)) | among_its_best) & (cosines >= _LEAST_COSINE)
    )


def fit_words(
    vectors: NDArray[np.int8], labels: NDArray[np.bool_], training: NDArray[Any], validation: NDArray[Any]
) -> list[Fitted]:
    """A word's direction is learned on the training photos. Its probabilities are set on the validation photos,
    because the network is surer of the photos that it was trained on than it will ever be again.
    """
    fitted = []
    for names, shown in zip(CANDIDATES, labels.T, strict=True):
        truth = shown[validation]
        if not (shown[training].any() and truth.any()):
            continue
        direction = LogisticRegression(C=0.3).fit(vectors[training] / LENGTH, shown[training]).coef_[0]
        point = (direction * LENGTH / np.linalg.norm(direction)).round().clip(-127, 127)
        distances = Vectors.of(vectors[validation].astype(float)).distances(point[None])[0]
        curve = LogisticRegression(C=100).fit(distances[:, None] / LENGTH**2, truth)
        slope, intercept = -curve.coef_.item() / LENGTH**2, curve.intercept_.item()
        quality = roc_auc_score(truth, -distances), truth[np.argsort(distances)[:_TOP]].mean()
        fitted.append(Fitted(names, point.astype(np.int8), slope, intercept, int(truth.sum()), *quality))
    return fitted
