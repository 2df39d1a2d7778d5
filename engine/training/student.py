"""The scene network in torch."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from pixhound.colour.spaces import cube_cells, oklab
from pixhound.kernels.colour import region_shares

# Window, stride and channels of each convolution. Channels are multiples of 32, as the kernel needs.
LAYERS = ((4, 4, 32), (3, 2, 64), (3, 2, 96), (3, 1, 96), (1, 1, 256))
HIDDEN = 512
OUTPUTS = 96
COLOUR_BINS = 68
_DROPOUT = 0.2


def colour_table() -> NDArray[np.uint8]:
    """A colour grid in Oklab: four lightnesses, each with a neutral bin and eight hues at two strengths."""
    lightness, a, b = oklab(cube_cells(5))
    hue = np.floor(np.arctan2(b, a) / (2 * np.pi) * 8) % 8
    strength = np.digitize(np.hypot(a, b), [0.022, 0.08])
    tint = np.where(strength == 0, 0, 1 + (strength - 1) * 8 + hue)
    return np.asarray(np.digitize(lightness, [0.35, 0.57, 0.78]) * 17 + tint, np.uint8)


class Convolution(nn.Module):
    """Its weights are a matrix (outputs, window * window * inputs), which is what Muon optimises."""

    def __init__(self, inputs: int, window: int, stride: int, outputs: int) -> None:
        super().__init__()
        self.shape, self.stride, self.pad = (outputs, window, window, inputs), stride, int(window == 3)
        self.weight = nn.Linear(window * window * inputs, outputs).weight
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return functional.relu(self.norm(functional.conv2d(maps, weight, None, self.stride, self.pad)))


class Student(nn.Module):
    """Convolutions; the mean of each one's output over the top and the bottom half; colour shares; a small head."""

    def __init__(self) -> None:
        super().__init__()
        self.table = colour_table()
        channels = [3, *(layer[2] for layer in LAYERS)]
        self.layers = [Convolution(inputs, *layer) for inputs, layer in zip(channels, LAYERS, strict=False)]
        self.convolutions = nn.ModuleList(self.layers)
        features = 2 * sum(channels[1:]) + 5 * COLOUR_BINS
        self.standardise = nn.BatchNorm1d(features, affine=False, eps=1e-3)
        self.hidden = nn.Linear(features, HIDDEN)
        self.output = nn.Linear(HIDDEN, OUTPUTS)

    def features(self, pixels: NDArray[np.uint8]) -> torch.Tensor:
        maps = (torch.from_numpy(pixels).permute(0, 3, 1, 2).float() - 128) / 64
        pooled = []
        for layer in self.layers:
            maps = layer(maps)
            halves = maps.permute(0, 2, 3, 1).reshape(len(maps), 2, -1, maps.shape[1])
            pooled.append(halves.mean(2).flatten(1).float())
        colours = torch.from_numpy(np.sqrt(region_shares(pixels, self.table, COLOUR_BINS, 2)))
        return torch.cat([*pooled, colours.flatten(1)], 1)

    def head(self, features: torch.Tensor) -> torch.Tensor:
        hidden = self.hidden(functional.dropout(self.standardise(features), _DROPOUT, self.training))
        return functional.normalize(self.output(functional.dropout(hidden.relu(), _DROPOUT, self.training)).float())
