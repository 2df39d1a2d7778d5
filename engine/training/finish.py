"""From a trained student to the arrays that ship."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from pixhound.descriptors.scene import DIMENSIONS
from pixhound.training.student import COLOUR_BINS, LAYERS, OUTPUTS, Student

# Both were chosen on the validation photos: the first for precision, the second so that copies find their originals.
_WHITENING = 0.2
_LOOK_SHARE = 0.2


def _whitened_axes(values: NDArray[Any], count: int) -> NDArray[Any]:
    """The main axes, scaled so that the strongest do not drown the rest."""
    variances, axes = np.linalg.eigh(np.cov(values.T))
    return np.asarray(
        axes[:, ::-1][:, :count] * np.maximum(variances[::-1][:count], 1e-6 * variances[-1]) ** -_WHITENING
    )


@torch.no_grad()
def scene_arrays(student: Student, photos: list[Image.Image]) -> dict[str, NDArray[Any]]:
    batches = [student.features(np.stack(photos[at : at + 64])) for at in range(0, len(photos), 64)]
    features, meanings = torch.cat(batches).numpy(), torch.cat([student.head(batch) for batch in batches]).numpy()
    arrays = student.export()
    axes = _whitened_axes(meanings, OUTPUTS)
    axes /= np.abs(axes).max()
    arrays["output"], arrays["output_bias"] = axes.T @ arrays["output"], axes.T @ arrays["output_bias"]

    # The look is the main variation of the colour shares and, at half their weight each, of early and late layers.
    early, late = 2 * (LAYERS[0][2] + LAYERS[1][2]), features.shape[1] - 5 * COLOUR_BINS
    scale = 1 / (features.std(axis=0) + 1e-3)
    scale[:early] *= (0.5 / early) ** 0.5
    scale[early:late] *= (0.5 / (late - early)) ** 0.5
    scale[late:] = features[:, late:].var(axis=0).sum() ** -0.5
    look = (scale[:, None] * _whitened_axes(features * scale, DIMENSIONS - OUTPUTS)).T
    arrays |= {"look": look, "look_bias": -look @ features.mean(axis=0), "look_share": np.array(_LOOK_SHARE)}
    return {
        name: array.astype(np.float16 if name == "hidden" else np.float32) if array.dtype.kind == "f" else array
        for name, array in arrays.items()
    }
