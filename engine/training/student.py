"""The scene network in torch: MobileNetV4, and a head that places a picture where the teacher would."""

from itertools import groupby

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from pixhound.descriptors.vocabulary import MEANING_DIMENSIONS

BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_MEAN, _SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # of the pixels that it was trained on

Weights = dict[str, torch.Tensor]


def _convolution(weights: Weights, name: str, norm: str, stride: int = 1) -> nn.Conv2d:
    """With its batch norm folded in. Our few and often blurred photos would give worse statistics than it has."""
    kernel = weights[f"{name}.weight"]
    outputs, inputs, side, _ = kernel.shape
    groups = outputs if inputs == 1 else 1
    scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
    layer = nn.Conv2d(inputs * groups, outputs, side, stride, side // 2, groups=groups)
    bias = weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"]
    layer.load_state_dict({"weight": kernel * scale[:, None, None, None], "bias": bias})
    return layer


class Block(nn.Module):
    """One convolution; or an inverted bottleneck, which widens its input, may filter it, and narrows it again."""

    def __init__(self, weights: Weights, name: str, stride: int) -> None:
        super().__init__()
        self.layers, self.adds_input = nn.Sequential(), False
        self.after_sum: nn.Module = nn.Identity()
        if f"{name}.conv.weight" in weights:
            self.layers.extend([_convolution(weights, f"{name}.conv", f"{name}.bn1", stride), nn.ReLU()])
            return
        self.adds_input = stride == 1
        for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj"):
            if f"{name}.{part}.conv.weight" in weights:
                own_stride = stride if part == "dw_mid" else 1
                self.layers.append(_convolution(weights, f"{name}.{part}.conv", f"{name}.{part}.bn", own_stride))
                self.layers.extend([nn.ReLU()] if part in ("pw_exp", "dw_mid") else [])

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self.after_sum(maps + self.layers(maps)) if self.adds_input else self.layers(maps)


class Backbone(nn.Module):
    """From pixels (photos, side, side, 3) to features, which are each stage's mean and the last layer, and classes."""

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
        self.centre = torch.tensor(_MEAN)[:, None, None]
        first = _convolution(weights, "conv_stem", "bn1", stride=2)
        first.weight.data /= torch.tensor(_SPREAD)[:, None, None]
        self.stem = nn.Sequential(first, nn.ReLU())
        names = sorted({name[: len("blocks.0.0")] for name in weights if name.startswith("blocks.")})
        stages = [list(stage) for _, stage in groupby(names, lambda name: name[:-2])]
        self.stages = nn.ModuleList(
            nn.Sequential(*(Block(weights, name, 2 if name == stage[0] != names[-1] else 1) for name in stage))
            for stage in stages
        )
        self.hidden = _convolution(weights, "conv_head", "norm_head")
        self.classes = nn.Linear(*weights["classifier.weight"].shape[::-1])
        self.classes.load_state_dict({name: weights[f"classifier.{name}"] for name in ("weight", "bias")})

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        maps, means = self.stem(pixels.permute(0, 3, 1, 2).float() - self.centre), []
        for stage in self.stages:
            maps = stage(maps)
            means.append(maps.mean((2, 3)))
        hidden = functional.relu(functional.linear(means[-1], self.hidden.weight.flatten(1), self.hidden.bias))
        return torch.cat([*means, hidden], 1), self.classes(hidden)


class Student(nn.Module):
    """The meaning of a picture is a linear map of its features, plus a vector for each class that it may be of."""

    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        features, classes = (each.shape[1] for each in self.backbone(torch.zeros(1, 64, 64, 3)))
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.from_features = nn.Linear(features, MEANING_DIMENSIONS)
        self.from_classes = nn.Linear(classes, MEANING_DIMENSIONS, bias=False)

    def standardised(self, features: torch.Tensor) -> torch.Tensor:
        return (features - self.mean) / self.spread

    def meaning(self, features: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        return self.from_features(self.standardised(features)) + self.from_classes(classes.softmax(1))
