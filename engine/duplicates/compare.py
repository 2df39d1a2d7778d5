"""The close look that decides whether two decoded photos are one picture."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.outline import SIDE, turn
from pixhound.images.decode import load, square
from pixhound.kernels.copies import agreement, align, block_greys, warp
from pixhound.settings import THUMBNAIL_SIDE

_SIDES = (SIDE, 32, 64)
_COLOUR_SIDE = 8


class CloseUp(NamedTuple):
    greys: list[NDArray[np.uint8]]  # coarse to fine
    tints: NDArray[np.float32]  # red less green, and blue less green, (2, 8, 8)


def close_up(source: Any) -> CloseUp:
    picture = load(source, square(THUMBNAIL_SIDE))
    pixels = np.asarray(picture.image)[None]
    red, green, blue = np.asarray(picture.image.reduce(THUMBNAIL_SIDE // _COLOUR_SIDE), np.float32).transpose(2, 0, 1)
    greys = [block_greys(pixels, side)[0] for side in _SIDES]
    return CloseUp(greys, np.stack([red - green, blue - green]))


def _plane(values: NDArray[Any], turned: int = 0) -> NDArray[np.float32]:
    return np.ascontiguousarray(turn(values, turned), np.float32)


def _softened(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """Resizing and recompressing change the finest detail, so it is left out."""
    padded = np.pad(grey, 1, "edge")
    rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    return np.asarray((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16, np.float32)


def likeness(first: CloseUp, second: CloseUp) -> float:
    """0..1: how well their detail agrees, overall and in the worst part, under the best turn and crop."""
    fixed = _plane(first.greys[0])
    fits = [(moving := _plane(second.greys[0], turned), align(fixed, moving, np.zeros(4), 8)) for turned in range(8)]
    overall = [agreement(fixed, moving, fit)[0] for moving, fit in fits]
    # A symmetrical picture fits two turns alike at this size.
    close = [turned for turned in range(8) if overall[turned] >= max(0.7, max(overall) - 0.05)]
    return max((_likeness_turned(first, second, turned, fits[turned][1]) for turned in close), default=0.0)


def _likeness_turned(first: CloseUp, second: CloseUp, turned: int, fit: NDArray[np.float64]) -> float:
    for ours, theirs in zip(first.greys[1:], second.greys[1:], strict=True):
        fixed, moving = _softened(_plane(ours)), _softened(_plane(theirs, turned))
        fit = align(fixed, moving, fit, 6)
    overall, worst = agreement(fixed, moving, fit)
    tints = np.stack([warp(_plane(tint, turned), fit)[0] for tint in second.tints])
    if not _same_colours(first.tints, tints):
        return 0.0
    return max(0.0, min(overall, 1 - worst / 2.5))


def _same_colours(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> bool:
    """Stronger, weaker or no colour is an edit. Other hues are another picture."""
    strengths = sorted(float(np.sqrt(np.mean(tints**2))) for tints in (ours, theirs))
    return strengths[0] < 4 or float(np.mean(ours * theirs)) > 0.8 * strengths[0] * strengths[1]
