"""Makes the backbone compute in bytes, which is twice as fast, and tunes it until it gives what it gave before."""

import copy
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrize

from pixhound.training.distil import squares
from pixhound.training.student import Backbone, Block
from pixhound.training.tuning import divergence, tune

# Weights go up to this, not to 127, since processors without VNNI add two products in 16 bits and would overflow.
_LARGEST_WEIGHT = 64
_CLIPPED = 3e-5  # the share of a layer's values that may lie beyond each end of its range
_SAMPLE = 96  # pictures, from which the ranges are taken
_BATCH, _RATE, _MOST_STEPS = 24, 5e-4, 400
_CLASS_LOSS = 0.25  # beside that of the features


class _Channels(NamedTuple):
    """Maps that share their channels: one convolution's output, or the running sum through a stage."""

    writers: list[nn.Conv2d]
    readers: list[nn.Conv2d]


def _blocks(backbone: Backbone) -> list[Block]:
    return [each for each in backbone.modules() if isinstance(each, Block)]


def _convolutions(layers: nn.Sequential) -> list[nn.Conv2d]:
    return [layer for layer in layers if isinstance(layer, nn.Conv2d)]


def _channels(backbone: Backbone) -> list[_Channels]:
    found = [current := _Channels(_convolutions(backbone.stem), [])]
    for block in _blocks(backbone):
        entering, layers = current, _convolutions(block.layers)
        for layer in layers:
            current.readers.append(layer)
            if block.adds_input and layer is layers[-1]:
                (current := entering).writers.append(layer)
            else:
                found.append(current := _Channels([layer], []))
    return found[:-1]  # the last is only averaged, in floats


@torch.no_grad()
def _equalise(backbone: Backbone, pixels: torch.Tensor) -> None:
    """Scales the channels of each map towards one size, since they will share one range. Their readers undo it."""
    sizes: dict[nn.Module, torch.Tensor] = {}

    def measure(reader: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        sizes[reader] = inputs[0].pow(4).mean((0, 2, 3)).pow(0.25)

    groups = _channels(backbone)
    hooks = [group.readers[-1].register_forward_pre_hook(measure) for group in groups]
    backbone(pixels)
    for hook in hooks:
        hook.remove()
    for writers, readers in groups:
        size = sizes[readers[-1]] + 0.05 * sizes[readers[-1]].mean()
        # A reader that mixes channels takes the unevenness into its own weights, so the two share it.
        scale = (size / size.mean()) ** (1 if all(reader.groups > 1 for reader in readers) else 0.5)
        for writer in writers:
            writer.weight /= scale[:, None, None, None]
            writer.get_parameter("bias").div_(scale)
        for reader in readers:
            reader.weight *= scale[:, None, None, None] if reader.groups > 1 else scale[:, None, None]


class _RoundedMaps(nn.Module):
    """Rounds to 256 levels, over the range of the first maps that it sees."""

    def __init__(self, step: float = 0, zero: int = 0) -> None:
        super().__init__()
        self.step, self.zero = step, zero

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        if not self.step:
            values, beyond = maps.flatten(), 1 + int(_CLIPPED * maps.numel())
            low, high = min(0, -(-values).topk(beyond).values[-1].item()), values.topk(beyond).values[-1].item()
            self.step = (high - low) / 255
            self.zero = round(-low / self.step)
        return torch.fake_quantize_per_tensor_affine(maps, self.step, self.zero, 0, 255)


class _RoundedWeights(nn.Module):
    """Each output channel has its own step."""

    steps: torch.Tensor

    def __init__(self, weights: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("steps", weights.detach().abs().amax((1, 2, 3)).clamp(min=1e-5) / _LARGEST_WEIGHT)
        self.register_buffer("zeros", torch.zeros(len(weights), dtype=torch.int32))

    def forward(self, weights: torch.Tensor) -> torch.Tensor:
        if self.training:
            limit = _LARGEST_WEIGHT * self.steps[:, None, None, None]
            weights.data.clamp_(-limit, limit)
        return torch.fake_quantize_per_channel_affine(weights, self.steps, self.get_buffer("zeros"), 0, -128, 127)


def _rounding(layers: nn.Sequential) -> nn.Sequential:
    """With the result of each convolution rounded, after its ReLU if it has one."""
    rounded = nn.Sequential()
    for layer, following in zip(layers, [*layers, None][1:], strict=True):
        if isinstance(layer, nn.Conv2d):
            parametrize.register_parametrization(layer, "weight", _RoundedWeights(layer.weight))
        rounded.extend([layer] if isinstance(following, nn.ReLU) else [layer, _RoundedMaps()])
    return rounded


@torch.no_grad()
def _rounded_copy(backbone: Backbone) -> Backbone:
    rounded = copy.deepcopy(backbone)
    # The pixels are bytes already, but bytes have one zero for all three colours.
    zero = round(rounded.centre.mean().item())
    weights, bias = rounded.stem.parameters()
    bias.add_((weights * (zero - rounded.centre)).sum((1, 2, 3)))
    rounded.centre = torch.tensor(float(zero))
    rounded.stem = nn.Sequential(_RoundedMaps(1, zero), *_rounding(rounded.stem))
    for block in _blocks(rounded):
        block.layers, block.after_sum = _rounding(block.layers), _RoundedMaps()
    return rounded


def in_bytes(backbone: Backbone, images: Sequence[Image.Image], seed: int, checkpoint: Path) -> Backbone:
    """A backbone that exports to ONNX as integer convolutions. Its features are those of `backbone`, rescaled."""
    exact = copy.deepcopy(backbone)
    _equalise(exact, sample := squares(random.Random(seed).choices(images, k=_SAMPLE)))
    rounded = _rounded_copy(exact)
    with torch.no_grad():
        rounded(sample)  # sets the ranges
        spread = exact(sample)[0].std(0)
        spread += 0.05 * spread.mean()

    def loss(step: int) -> Any:
        pixels = squares(random.Random(f"{seed} {step}").choices(images, k=_BATCH))
        with torch.no_grad():
            wanted_features, wanted_classes = exact(pixels)
        features, classes = rounded(pixels)
        of_features = functional.smooth_l1_loss(features / spread, wanted_features / spread)
        return of_features + _CLASS_LOSS * divergence(classes, wanted_classes)

    tune(rounded, loss, _RATE, min(_MOST_STEPS, 1 + len(images) // _BATCH), checkpoint)
    with torch.no_grad():
        rounded(sample[:1])  # brings the weights within their limit after the last step
    return rounded.eval()
