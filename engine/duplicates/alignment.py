"""The first look at two decoded photos: how one lies on the other, and how alike they are at a small size."""

import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pixhound.common.settings import THUMBNAIL_SIDE
from pixhound.descriptors.outline import SIDE, turn
from pixhound.images.decode import decode, square
from pixhound.kernels.copies import align, correlation, gradients, warp
from pixhound.kernels.outline import block_greys

_SIDES = (SIDE, 32, 64)
_FINER_SIDES = (128, 256, 512)
_RESAMPLING = Image.Resampling.LANCZOS
_COLOUR_SIDE = 8
_BLOCKS = 6  # to a side


class CloseUp(NamedTuple):
    greys: list[NDArray[np.uint8]]  # coarse to fine
    tints: NDArray[np.float32]  # red less green, and blue less green, (2, 8, 8)


class Alignment(NamedTuple):
    """How to lay the second of two upright pictures on the first."""

    likeness: float  # 0..1
    turned: int  # as `turn` numbers them
    fit: NDArray[np.float64]  # zoom and shift, as `warp` takes them


def close_up(data: bytes, name: bytes) -> CloseUp:
    picture = decode(io.BytesIO(data), name, square(THUMBNAIL_SIDE))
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


def best_alignment(first: CloseUp, second: CloseUp) -> Alignment:
    """The turn and crop under which their detail agrees best, overall and in the worst part."""
    fixed = _plane(first.greys[0])
    fits = [(moving := _plane(second.greys[0], turned), align(fixed, moving, np.zeros(4), 8)) for turned in range(8)]
    overall = [correlation(fixed, moving, fit) for moving, fit in fits]
    # A symmetrical picture fits two turns alike at this size.
    close = [turned for turned in range(8) if overall[turned] >= max(0.7, max(overall) - 0.05)]
    found = [_aligned_under(first, second, turned, fits[turned][1]) for turned in close]
    return max(found, key=lambda each: each.likeness - 0.01 * bool(each.turned), default=Alignment(0, 0, np.zeros(4)))


def _aligned_under(first: CloseUp, second: CloseUp, turned: int, fit: NDArray[np.float64]) -> Alignment:
    for ours, theirs in zip(first.greys[1:], second.greys[1:], strict=True):
        fixed, moving = _softened(_plane(ours)), _softened(_plane(theirs, turned))
        fit = align(fixed, moving, fit, 6)
    tints = np.stack([warp(_plane(tint, turned), fit)[0] for tint in second.tints])
    if not _same_colours(first.tints, tints):
        return Alignment(0, turned, fit)
    likeness = min(correlation(fixed, moving, fit), 1 - worst_mismatch(fixed, moving, fit) / 2.5)
    return Alignment(max(0.0, likeness), turned, fit)


def overlap(first: Image.Image, second: Image.Image, alignment: Alignment) -> tuple[Image.Image, Image.Image]:
    """The part that two upright grey pictures share: the first's own pixels, and the second resampled onto them."""
    second, fit = Image.fromarray(turn(np.asarray(second), alignment.turned)), alignment.fit
    for side in (side for side in _FINER_SIDES if side <= 1.5 * max(first.size)):
        fixed, moving = (_plane(np.asarray(each.resize((side, side), _RESAMPLING))) for each in (first, second))
        fit = align(_softened(fixed), _softened(moving), fit, 6)
    own_edges, other_edges = [], []
    for axis, (zoom, shift) in enumerate([fit[2:], fit[:2]]):
        scale = (1 + zoom) * second.size[axis] / first.size[axis]
        offset = (shift - zoom / 2) * second.size[axis]  # a position in the second is offset + scale * the first's
        edges = np.clip([np.ceil(-offset / scale), (second.size[axis] - offset) // scale], 0, first.size[axis])
        own_edges.append(edges)
        other_edges.append((offset + scale * edges).clip(0, second.size[axis]))
    own = first.crop(tuple(np.transpose(own_edges).ravel().astype(int).tolist()))
    return own, second.resize(own.size, _RESAMPLING, tuple(np.transpose(other_edges).ravel().tolist()))


def worst_mismatch(fixed: NDArray[np.float32], moving: NDArray[np.float32], fit: NDArray[np.float64]) -> float:
    """In the worst block, the gradient energy that no change of contrast explains, over its own and a typical one's."""
    ours, theirs = gradients(fixed, moving, fit)
    inside = warp(moving, fit)[1, 1:-1]
    sums = np.stack([ours * ours, theirs * theirs, ours * theirs]).sum(axis=1)
    for axis in (1, 2):
        lines = np.flatnonzero(inside.any(axis=2 - axis))
        sums = np.add.reduceat(sums, lines[0] + np.arange(_BLOCKS) * len(lines) // _BLOCKS, axis, np.float64)
    first, second = sums[0].sum() + 1, sums[1].sum() + 1
    a, b, shared = sums[0] / first, sums[1] / second, np.maximum(sums[2], 0) / np.sqrt(first * second)
    larger = np.maximum(a, b)
    return float((larger * (1 - shared**2 / (a * b + 1e-12)) / (larger + 1 / _BLOCKS**2)).max())


def _same_colours(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> bool:
    """Stronger, weaker or no colour is an edit. Other hues are another picture."""
    strengths = sorted(float(np.sqrt(np.mean(tints**2))) for tints in (ours, theirs))
    return strengths[0] < 4 or float(np.mean(ours * theirs)) > 0.8 * strengths[0] * strengths[1]
