"""The space in which the network and the word table meet: the teacher's, cut down to what tells things apart."""

from typing import NamedTuple

import torch
from torch.nn import functional

from pixhound.descriptors.vocabulary import MEANING_DIMENSIONS

# Each axis is scaled by its variance to these powers. The broadest axes say what kind of picture it is, and would
# otherwise drown those that say what is in it.
_PICTURE_POWER, _TEXT_POWER = -0.3, -0.1
_PREDICTED_POWER = -0.1


def principal_axes(covariance: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The variances and the axes, broadest first."""
    variances, axes = torch.linalg.eigh(covariance)
    return variances.flip(0)[:count], axes.flip(1)[:, :count]


class Projection(NamedTuple):
    mean: torch.Tensor
    matrix: torch.Tensor

    def __call__(self, embeddings: torch.Tensor) -> torch.Tensor:
        return functional.normalize((embeddings - self.mean) @ self.matrix)


def fit_space(pictures: torch.Tensor, words: torch.Tensor) -> tuple[Projection, Projection]:
    """For the teacher's embeddings of pictures, and for those of texts. The two have an equal say in the axes."""
    of_pictures, of_words = pictures.T.cov(), words.T.cov()
    covariance = of_pictures / of_pictures.trace() + of_words / of_words.trace()
    variances, axes = principal_axes(covariance, MEANING_DIMENSIONS)
    return (
        Projection(pictures.mean(0), axes * variances**_PICTURE_POWER),
        Projection(words.mean(0), axes * variances**_TEXT_POWER),
    )


def evening_out(predicted: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Symmetric matrices for the network's vectors and for words. Together they leave every product as it was.

    The network predicts the broad axes best, and shrinks the others. Giving some of that back tells pictures apart,
    and giving more would cost broad words such as "sea".
    """
    variances, axes = principal_axes(predicted.T.cov(), MEANING_DIMENSIONS)
    scales = (variances / variances.mean()).clamp(min=0.01) ** _PREDICTED_POWER
    return axes * scales @ axes.T, axes / scales @ axes.T
