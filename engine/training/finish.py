"""From a trained student to the arrays that ship."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from pixhound.descriptors.scene import DIMENSIONS
from pixhound.kernels.network import pack_layer
from pixhound.training.student import COLOUR_BINS, LAYERS, OUTPUTS, Student

# Both were chosen on the validation photos: the first for precision, the second so that copies find their originals.
_WHITENING = 0.2
_LOOK_SHARE = 0.2
_ONE = 512  # in fixed point
_TYPICAL = 1.0


def _whitened_axes(values: NDArray[Any], count: int) -> NDArray[Any]:
    """The main axes, scaled so that the strongest do not drown the rest."""
    variances, axes = np.linalg.eigh(np.cov(values.T))
    return np.asarray(
        axes[:, ::-1][:, :count] * np.maximum(variances[::-1][:count], 1e-6 * variances[-1]) ** -_WHITENING
    )


def _array(tensor: Any) -> NDArray[np.float64]:
    return np.asarray(tensor.detach().numpy(), np.float64)


def _look(standard: NDArray[Any], deviations: NDArray[Any]) -> NDArray[Any]:
    """The main variation of the colour shares and, at half their weight each, of the early and the late layers."""
    early, late = 2 * (LAYERS[0][2] + LAYERS[1][2]), standard.shape[1] - 5 * COLOUR_BINS
    scale = deviations / np.linalg.norm(deviations[late:])
    scale[:early], scale[early:late] = (0.5 / early) ** 0.5, (0.5 / (late - early)) ** 0.5
    return np.asarray(scale[:, None] * _whitened_axes(standard * scale, DIMENSIONS - OUTPUTS))


@torch.no_grad()
def scene_arrays(student: Student, photos: list[Image.Image]) -> dict[str, NDArray[Any]]:
    """The network in fixed point, with its normalisations folded into its weights."""
    features = torch.cat([student.features(np.array(photos[at : at + 64])) for at in range(0, len(photos), 64)])
    standard = _array(student.standardise(features))
    deviations = np.sqrt(_array(student.standardise.running_var) + student.standardise.eps)
    hidden = (standard @ _array(student.hidden.weight).T + _array(student.hidden.bias)).clip(0)
    output, output_bias = _array(student.output.weight).T, _array(student.output.bias)
    whitening, look = _whitened_axes(_array(student.head(features)), OUTPUTS), _look(standard, deviations)
    # Only the directions of these two count, so they are scaled to fit the fixed point.
    whitening *= _TYPICAL / ((hidden @ output + output_bias) @ whitening).std()
    look *= _TYPICAL / (standard @ look).std()

    layers = {}
    for number, layer in enumerate(student.layers):
        scale = _array(layer.norm.weight) / np.sqrt(_array(layer.norm.running_var) + layer.norm.eps)
        weights = _array(layer.weight) * scale[:, None]
        bias = _array(layer.norm.bias) - scale * _array(layer.norm.running_mean)
        if number == 0:  # from raw pixel values
            weights, bias = weights * _ONE / 64, bias - 2 * weights.sum(axis=1)
        layers[str(number)] = pack_layer(weights.reshape(layer.shape), bias * _ONE, relu=True)
    for name, weights, bias in (
        ("hidden", _array(student.hidden.weight), _array(student.hidden.bias)),
        ("meaning", (output @ whitening).T, output_bias @ whitening),
        ("look", look.T, -standard.mean(axis=0) @ look),
    ):
        layers[name] = pack_layer(weights[:, None, None], bias * _ONE, relu=name == "hidden")
    units = np.where(np.arange(len(deviations)) < len(deviations) - 5 * COLOUR_BINS, _ONE, 1)
    return {
        **{
            f"{name}.{part}": array
            for name, packed in layers.items()
            for part, array in zip(("weights", "finish"), packed, strict=True)
        },
        "strides": np.array([layer.stride for layer in student.layers]),
        "pads": np.array([*(layer.pad for layer in student.layers[1:]), 0]),
        "colour_table": student.table,
        "colour_bins": np.array(COLOUR_BINS),
        "mean": (_array(student.standardise.running_mean) * units).astype(np.float32),
        "scale": (_ONE / (deviations * units)).astype(np.float32),
        "shares": np.array([1 - _LOOK_SHARE, _LOOK_SHARE]),
    }
