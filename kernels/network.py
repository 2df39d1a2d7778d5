"""The layers of the scene network.

Numba's vectoriser cannot keep a tile of sums in registers, so three intrinsics give it a SIMD vector. Each output
is summed in one fixed order, which makes a photo's result independent of the batch it is in.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from pixhound.kernels.compile import INT, array, kernel

LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="PixhoundLanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, values: Any, offset: Any, of: Any) -> Any:
    data = context.make_array(kind)(context, builder, values).data
    return builder.bitcast(builder.gep(data, [offset]), of.as_pointer())


@intrinsic
def _load(_: Any, values: Any, offset: Any) -> Any:
    """values.flat[offset : offset + LANES]"""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, values, *arguments, _VECTOR), align=4)

    return _lanes(values, offset), generate


@intrinsic
def _add_scaled(_: Any, total: Any, weights: Any, values: Any, offset: Any) -> Any:
    """total + weights * values.flat[offset]"""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        scalar = builder.load(_address(context, builder, values, *arguments[2:], ir.FloatType()))
        first = builder.insert_element(_VECTOR(None), scalar, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return builder.fadd(arguments[0], builder.fmul(spread, arguments[1], flags=["contract"]), flags=["contract"])

    return _lanes(total, weights, values, offset), generate


@intrinsic
def _store_above(_: Any, values: Any, offset: Any, total: Any, floor: Any) -> Any:
    """values.flat[offset : offset + LANES] = maximum(total, floor)"""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        larger = builder.select(builder.fcmp_ordered(">", *arguments[2:]), *arguments[2:])
        builder.store(larger, _address(context, builder, values, *arguments[:2], _VECTOR), align=4)

    return types.void(values, offset, total, floor), generate


@kernel(array("float32", 4), array("float32", 5), array("float32", 1), INT, INT, INT)
def convolve(
    maps: NDArray[np.float32], weights: NDArray[np.float32], bias: NDArray[np.float32], stride: int, pad: int, relu: int
) -> NDArray[np.float32]:
    """Convolve square maps (n, side, side, inputs) with weights (outputs / LANES, window, window, inputs, LANES).

    The result has a border of `pad` zeros, ready for the next layer. With maps of side 1 this is a dense layer.
    """
    images, side, _, inputs = maps.shape
    blocks, window = weights.shape[:2]
    inner = (side - window) // stride + 1
    outer = inner + 2 * pad
    result = np.zeros((images, outer, outer, blocks * LANES), np.float32)
    count = images * inner * inner
    # Where each output pixel reads and writes. The last is repeated to fill a tile of four.
    reads, writes = np.empty(count + 3, np.int64), np.empty(count + 3, np.int64)
    for image in range(images):
        for y in range(inner):
            for x in range(inner):
                pixel = (image * inner + y) * inner + x
                reads[pixel] = ((image * side + y * stride) * side + x * stride) * inputs
                writes[pixel] = ((image * outer + y + pad) * outer + x + pad) * blocks * LANES
    reads[count:], writes[count:] = reads[count - 1], writes[count - 1]
    floors = np.full(LANES, 0 if relu else -np.inf, np.float32)
    floor = _load(floors, 0)
    for block in range(blocks):
        for pixel in range(0, count, 4):
            a = b = c = d = _load(bias, block * LANES)
            at_a, at_b, at_c, at_d = reads[pixel], reads[pixel + 1], reads[pixel + 2], reads[pixel + 3]
            for y in range(window):
                row, first = y * side * inputs, (block * window + y) * window * inputs
                for i in range(window * inputs):
                    weight = _load(weights, (first + i) * LANES)
                    a = _add_scaled(a, weight, maps, at_a + row + i)
                    b = _add_scaled(b, weight, maps, at_b + row + i)
                    c = _add_scaled(c, weight, maps, at_c + row + i)
                    d = _add_scaled(d, weight, maps, at_d + row + i)
            _store_above(result, writes[pixel] + block * LANES, a, floor)
            _store_above(result, writes[pixel + 1] + block * LANES, b, floor)
            _store_above(result, writes[pixel + 2] + block * LANES, c, floor)
            _store_above(result, writes[pixel + 3] + block * LANES, d, floor)
    return result


@kernel(array("float32", 4), INT)
def half_means(maps: NDArray[np.float32], pad: int) -> NDArray[np.float32]:
    """Each channel's mean over the top half, then the bottom half, inside the border: (n, 2 * channels)."""
    images, side, _, channels = maps.shape
    inner = side - 2 * pad
    means = np.zeros((images, 2 * channels), np.float32)
    part = np.full(1, 2 / inner**2, np.float32)
    floors = np.full(LANES, -np.inf, np.float32)
    for image in range(images):
        for half in range(2):
            for block in range(0, channels, LANES):
                at = (2 * image + half) * channels + block
                total = _load(means, at)
                for y in range(pad + half * inner // 2, pad + (half + 1) * inner // 2):
                    for x in range(pad, side - pad):
                        values = _load(maps, ((image * side + y) * side + x) * channels + block)
                        total = _add_scaled(total, values, part, 0)
                _store_above(means, at, total, _load(floors, 0))
    return means
