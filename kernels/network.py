"""The layers of the scene network, in 16-bit fixed point.

Integers run twice as fast as floats, and their sums do not depend on order, batch or processor. Numba's vectoriser
cannot keep a tile of sums in registers, so four intrinsics give it a SIMD vector, which LLVM fits to any processor.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model
from numpy.typing import NDArray

from pixhound.kernels.compile import INT, array, intrinsic, kernel

LANES = 32
LARGEST = 16383  # no input or output of a layer is larger in size

_INT32 = ir.IntType(32)
_SUMS = ir.VectorType(_INT32, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="PixhoundLanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _SUMS))


def _address(context: Any, builder: Any, kind: Any, values: Any, offset: Any, of: Any) -> Any:
    data = context.make_array(kind)(context, builder, values).data
    return builder.bitcast(builder.gep(data, [offset]), of.as_pointer())


@intrinsic
def _zeros(_: Any) -> Any:
    return _lanes(), lambda *_: _SUMS(None)


@intrinsic
def _load_pairs(_: Any, weights: Any, offset: Any) -> Any:
    """Two weights for each lane, from weights.flat[offset:]."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, weights, arguments[0], arguments[1], _SUMS), align=2)

    return _lanes(weights, offset), generate


@intrinsic
def _add_products(_: Any, total: Any, pairs: Any, values: Any, offset: Any) -> Any:
    """total + pairs[:, 0] * values.flat[offset] + pairs[:, 1] * values.flat[offset + 1]: one instruction on x86."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        two = builder.load(_address(context, builder, values, arguments[2], arguments[3], _INT32), align=2)
        spread = builder.shuffle_vector(builder.insert_element(_SUMS(None), two, _INT32(0)), _SUMS(None), _SUMS(None))
        wide = ir.VectorType(_INT32, 2 * LANES)
        products = builder.mul(*(builder.sext(builder.bitcast(each, _PAIRS), wide) for each in (spread, arguments[1])))
        halves = (builder.shuffle_vector(products, products, _SUMS(list(range(odd, 2 * LANES, 2)))) for odd in (0, 1))
        return builder.add(arguments[0], builder.add(*halves))

    return _lanes(total, pairs, values, offset), generate


@intrinsic
def _store(_: Any, result: Any, offset: Any, total: Any, finish: Any) -> Any:
    """result.flat[offset:][:LANES] = clip(total * finish[0] + finish[1], finish[2], LARGEST), rounded towards zero."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        scale, bias, least = (
            builder.load(_address(context, builder, finish, arguments[3], _INT32(row * LANES), _FLOATS), align=4)
            for row in range(3)
        )
        value = builder.fadd(builder.fmul(builder.sitofp(arguments[2], _FLOATS), scale), bias)
        for comparison, bound in ((">", least), ("<", _FLOATS([float(LARGEST)] * LANES))):
            value = builder.select(builder.fcmp_ordered(comparison, value, bound), value, bound)
        shorts = ir.VectorType(ir.IntType(16), LANES)
        target = _address(context, builder, result, arguments[0], arguments[1], shorts)
        builder.store(builder.trunc(builder.fptosi(value, _SUMS), shorts), target, align=2)

    return types.void(result, offset, total, finish), generate


def pack_layer(weights: NDArray[Any], bias: NDArray[Any], relu: bool) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    """Real weights (outputs, window, window, inputs) as `convolve` takes them, scaled so that no sum can overflow."""
    outputs, window = weights.shape[:2]
    sizes = np.abs(weights).reshape(outputs, -1) + 1e-12
    scale = np.maximum(sizes.sum(axis=1) / (2**31 / LARGEST - sizes.shape[1]), sizes.max(axis=1) / 32000)
    whole = np.rint(weights.reshape(outputs, -1) / scale[:, None]).reshape(outputs // LANES, LANES, window, -1, 2)
    finish = np.stack([scale, bias + 0.5 * relu, np.full(outputs, 0 if relu else -LARGEST)]).reshape(3, -1, LANES)
    return np.ascontiguousarray(np.moveaxis(whole, 1, 3), np.int16), np.ascontiguousarray(
        finish.swapaxes(0, 1), np.float32
    )


@kernel(array("int16", 4), array("int16", 5), array("float32", 3), INT, INT)
def convolve(
    maps: NDArray[np.int16], weights: NDArray[np.int16], finish: NDArray[np.float32], stride: int, pad: int
) -> NDArray[np.int16]:
    """Convolve square maps (n, side, side, inputs) with a layer from `pack_layer`.

    The result has a border of `pad` zeros, ready for the next layer. With maps of side 1 this is a dense layer.
    """
    images, side, _, inputs = maps.shape
    blocks, window, pairs = weights.shape[:3]
    inner = (side - window) // stride + 1
    outer = inner + 2 * pad
    result = np.zeros((images, outer, outer, blocks * LANES), np.int16)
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
    for block in range(blocks):
        own = finish[block]
        for pixel in range(0, count, 4):
            a = b = c = d = _zeros()
            at_a, at_b, at_c, at_d = reads[pixel], reads[pixel + 1], reads[pixel + 2], reads[pixel + 3]
            for y in range(window):
                row, first = y * side * inputs, (block * window + y) * pairs
                for pair in range(pairs):
                    weight = _load_pairs(weights, (first + pair) * 2 * LANES)
                    a = _add_products(a, weight, maps, at_a + row + 2 * pair)
                    b = _add_products(b, weight, maps, at_b + row + 2 * pair)
                    c = _add_products(c, weight, maps, at_c + row + 2 * pair)
                    d = _add_products(d, weight, maps, at_d + row + 2 * pair)
            _store(result, writes[pixel] + block * LANES, a, own)
            _store(result, writes[pixel + 1] + block * LANES, b, own)
            _store(result, writes[pixel + 2] + block * LANES, c, own)
            _store(result, writes[pixel + 3] + block * LANES, d, own)
    return result


@kernel(array("int16", 4), INT)
def half_means(maps: NDArray[np.int16], pad: int) -> NDArray[np.float32]:
    """Each channel's mean over the top half, then the bottom half, inside the zero border: (n, 2 * channels)."""
    images, side, _, channels = maps.shape
    rows = maps.reshape(2 * images, side // 2, side * channels)
    means = np.empty((2 * images, channels), np.float32)
    columns = np.empty(side * channels, np.int32)
    for half in range(2 * images):
        columns[:] = 0
        for y in range(side // 2):
            for i in range(side * channels):
                columns[i] += rows[half, y, i]
        for channel in range(channels):
            total = 0
            for x in range(side):
                total += columns[np.uint64(x * channels + channel)]
            means[half, channel] = total * (2 / (side - 2 * pad) ** 2)
    return means.reshape(images, 2 * channels)
