"""The network as it ships: the student, with a part for how a picture looks, in one ONNX file."""

import torch
from torch import nn
from torch.nn import functional

from pixhound.common.settings import SCENE_SIDE
from pixhound.descriptors.vocabulary import LOOK_DIMENSIONS
from pixhound.training.space import principal_axes
from pixhound.training.student import Student

# The shares of a vector's squared length. Its look has two parts: one from the backbone's features, which a crop keeps,
# and a coarse layout of colours, which compression keeps.
MEANING_SHARE, _FEATURES_SHARE, _LAYOUT_SHARE = 0.77, 0.15, 0.08
_LAYOUT_DIMENSIONS = 24

Pair = tuple[torch.Tensor, torch.Tensor]


def _layout(pixels: torch.Tensor) -> torch.Tensor:
    """The mean colour in each cell of a grid of 7 x 7."""
    return functional.avg_pool2d(pixels[:, 2::4, 2::4].float().permute(0, 3, 1, 2), SCENE_SIDE // 28).flatten(1) / 255


def _telling_axes(originals: torch.Tensor, copies: torch.Tensor, count: int, noise: float) -> nn.Linear:
    """The directions in which pictures differ most, for how little a picture and its copy do.

    `noise` times the mean variance between the two is added in every direction, so that few pairs do not mislead.
    """
    within = (originals - copies).T.cov()
    within += noise * within.diagonal().mean() * torch.eye(len(within))
    whitening = torch.linalg.inv(torch.linalg.cholesky(within)).T
    variances, axes = principal_axes((originals @ whitening).T.cov(), count)
    matrix, layer = whitening @ axes * variances**-0.4, nn.Linear(len(within), count)
    layer.load_state_dict({"weight": matrix.T, "bias": -originals.mean(0) @ matrix})
    return layer


class Shipped(nn.Module):
    """Making one fits the look, which keeps a copy next to its original among the many photos that mean the same.

    Each pair holds that of some pictures, and that of their copies.
    """

    def __init__(self, student: Student, features: Pair, pixels: Pair) -> None:
        super().__init__()
        self.student, (own, of_copies) = student, map(student.standardised, features)
        self.of_features = _telling_axes(own, of_copies, LOOK_DIMENSIONS - _LAYOUT_DIMENSIONS, noise=0.5)
        self.of_layout = _telling_axes(_layout(pixels[0]), _layout(pixels[1]), _LAYOUT_DIMENSIONS, noise=5)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        features, classes = self.student.backbone(pixels)
        parts = (
            (self.student.meaning(features, classes), MEANING_SHARE),
            (self.of_features(self.student.standardised(features)), _FEATURES_SHARE),
            (self.of_layout(_layout(pixels)), _LAYOUT_SHARE),
        )
        return torch.cat([functional.normalize(part) * share**0.5 for part, share in parts], 1)
