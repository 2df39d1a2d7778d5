"""Finds where each block of a baseline JPEG starts, and reads its mean, without decoding its other coefficients.

One table look-up passes over several Huffman codes. Each look-up must wait for the one before it, so several stretches
of the file are walked side by side, in lanes. Only a rare branch depends on the data.

Nothing here checks bounds, and the bytes are untrusted. These are the reasons why every index is in range:

- `unstuff` reads only below `len(data)`. It writes at most one byte for each that it reads, into a buffer that it has
  made `_PADDING` longer than that, and it stops when its list of restarts is full.
- `tables` gives up on a code that does not fit its length, so it fills no slot past the end. Its caller gives it 16
  counts and 256 symbols for each table, and it refuses counts that add up to more.
- A look-up's index is `_BITS` bits of the data, in a table whose start comes from the caller's `kinds`.
- A step moves on by at most `_LONGEST_STEP` bits and one block. Before each `BURST` of steps, `walk` checks that the
  position is within its stretch, and the block below its limit. The padding and the caller's slack cover one burst.
- `means` reads only at positions that `walk` gave, and writes only to an array that it sizes itself.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from pixhound.kernels.compile import INT, array, helper, kernel, output

U: Any = np.uint64  # Numba tests every signed index for being negative
Signed: Any = np.int64
LANES = 4
BURST = 32  # steps
_BITS = 12
_LOOK_UPS = 3
_LONGEST_ENTRY = (57 - _BITS) // (_LOOK_UPS - 1)  # bits, so that one read of the data serves them all
_LONGEST_STEP = _LOOK_UPS * _LONGEST_ENTRY
_PADDING = BURST * _LONGEST_STEP // 8 + 16
_RUN = 64  # bytes that are copied at once

# A walk's state holds its position in bits, and below that how many of its block's coefficients are done. An entry of
# a table is what to add to it.
_SHIFT = 9
_DONE = (1 << _SHIFT) - 1
_OVER = _DONE - 63  # one of these bits is set once a block is done
_END_OF_BLOCK = 256  # is added to the coefficients
_UNKNOWN = 128  # coefficients, which no block has room for: the code is longer than the look-up
# Each component has these tables. The first two pass over several codes, within a block and from its start.
_WITHIN, _AT_START, _ONE_AC, _ONE_DC, _DC_SIZE = range(0, 5 << _BITS, 1 << _BITS)
ENTRIES_EACH = 5 << _BITS


def _address(context: Any, builder: Any, signature: Any, values: Any, argument: int, of: Any) -> Any:
    """Of the element of an intrinsic's array argument that the next argument numbers, as a pointer to some type."""
    bytes = context.make_array(signature.args[argument])(context, builder, values[argument]).data
    return builder.bitcast(builder.gep(bytes, [values[argument + 1]]), of.as_pointer())


# These two read many bytes with one instruction, where Numba would take each alone. Their callers also index the last
# of those bytes. That costs nothing, and lets a run with Numba's bounds checks cover them.


@intrinsic  # type: ignore[untyped-decorator]
def _copy_run(_: Any, source: Any, start: Any, target: Any, to: Any) -> Any:
    """Copies `_RUN` bytes, and returns how many come before the first 0xFF."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run = ir.VectorType(ir.IntType(8), _RUN)
        loaded = builder.load(_address(context, builder, signature, values, 0, run), align=1)
        builder.store(loaded, _address(context, builder, signature, values, 2, run), align=1)
        flags = builder.bitcast(builder.icmp_unsigned("==", loaded, run([0xFF] * _RUN)), ir.IntType(_RUN))
        return builder.cttz(flags, ir.IntType(1)(0))

    return types.uint64(source, start, target, to), generate


@intrinsic  # type: ignore[untyped-decorator]
def _eight_bytes(_: Any, source: Any, start: Any) -> Any:
    """As one number with the first at the top, on a little-endian processor, which is all that Numba runs on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bswap(builder.load(_address(context, builder, signature, values, 0, ir.IntType(64)), align=1))

    return types.uint64(source, start), generate


@kernel(array("uint8", 1), INT)
def unstuff(data: NDArray[np.uint8], most_stretches: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """A scan's bytes without their escapes, and the edges of its restart intervals, in bits. Empty if it is damaged."""
    plain, edges = np.empty(len(data) + _PADDING, np.uint8), np.zeros(most_stretches + 1, np.int64)
    read, written, stretches = U(0), U(0), 0
    while read + U(1) < U(len(data)):
        while read + U(_RUN + 1) < U(len(data)):
            _ = plain[written + U(_RUN - 1)], data[read + U(_RUN - 1)]
            clear = _copy_run(data, read, plain, written)
            if clear < U(_RUN):
                read, written = read + clear, written + clear
                break
            read, written = read + U(_RUN), written + U(_RUN)
        plain[written], following = data[read], data[read + U(1)]
        if data[read] != 0xFF:
            read, written = read + U(1), written + U(1)
        elif following == 0:
            read, written = read + U(2), written + U(1)
        elif following == 0xD9 or following == 0xD0 + stretches % 8:
            read, stretches = read + U(2), stretches + 1
            edges[stretches] = 8 * written
            if following == 0xD9:
                plain[written : written + U(_PADDING)] = 0
                return plain, edges[: stretches + 1]
            if stretches == most_stretches:
                break
        else:
            break
    return plain, edges[:0]


@helper
def _entry(length: int, symbol: int, is_dc: bool) -> int:
    size, zeros = symbol & 15, symbol >> 4
    covered = 1 if is_dc else zeros + 1 if size or zeros == 15 else _END_OF_BLOCK + 1
    return length + size << _SHIFT | covered


@kernel(array("uint8", 3))
def tables(codes: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """From AC and DC codes (components, 2, 16 + 256), each component's look-up tables. Empty if they are damaged."""
    found = np.full(len(codes) * ENTRIES_EACH, _UNKNOWN, np.uint16)
    lengths = np.zeros((2, 1 << _BITS), np.uint8)
    for component in range(len(codes)):
        own = found[component * ENTRIES_EACH :]
        lengths[:] = _BITS + 1
        for is_dc in range(2):
            code, number = 0, 0
            for length in range(1, 17):
                for _ in range(codes[component, is_dc, length - 1]):
                    if number == 256 or code + 1 >= 1 << length:
                        return found[:0]
                    symbol = int(codes[component, is_dc, 16 + number])
                    if is_dc and symbol > 11:
                        return found[:0]
                    for bits in range(code << _BITS >> length, code + 1 << _BITS >> length if length <= _BITS else 0):
                        lengths[is_dc, bits] = length
                        own[(_ONE_DC if is_dc else _ONE_AC) + bits] = _entry(length, symbol, is_dc == 1)
                        if is_dc:
                            own[_DC_SIZE + bits] = length << _SHIFT | symbol
                    code, number = code + 1, number + 1
                code <<= 1
        for at_start in range(2):
            for bits in range(1 << _BITS):
                entry = Signed(own[(_ONE_DC if at_start else _ONE_AC) + bits])
                while entry & _DONE < 40 and entry >> _SHIFT < _BITS:
                    rest = bits << (entry >> _SHIFT) & (1 << _BITS) - 1
                    if (entry >> _SHIFT) + lengths[0, rest] > _BITS:
                        break
                    entry += Signed(own[_ONE_AC + rest])
                if entry >> _SHIFT <= _LONGEST_ENTRY:
                    own[(_AT_START if at_start else _WITHIN) + bits] = entry
    return found


@helper
def _peek(data: Any, position: Any) -> Any:
    """The bits from a position on, of which the top 57 are real."""
    _ = data[(position >> U(3)) + U(7)]
    return _eight_bytes(data, position >> U(3)) << (position & U(7))


@helper
def _long_code(codes: Any, component: Any, is_dc: Any, bits: Any) -> Any:
    """The length and symbol of the code that starts some bits. The length is 0 if there is no such code."""
    first, number, length, symbol = 0, 0, 0, 0
    for tried in range(1, 17):
        count, beyond = Signed(codes[component, is_dc, tried - 1]), Signed(bits >> U(64 - tried)) - first
        if length == 0 and 0 <= beyond < count:
            length, symbol = tried, Signed(codes[component, is_dc, 16 + number + beyond])
        first, number = first + count << 1, number + count
    return length, symbol


@helper
def _overruns(state: Any) -> Any:
    return state & U(_END_OF_BLOCK - 1) > U(64)


@helper
def _after_one(state: Any, bits: Any, first_table: Any, looked_up: Any, codes: Any) -> Any:
    """The state after a single code, or the same state if there is no such code."""
    is_dc = state & U(_DONE) == 0
    entry = looked_up[first_table + U(_ONE_DC if is_dc else _ONE_AC) + (bits >> U(64 - _BITS))]
    if entry != _UNKNOWN:
        return state + entry
    length, symbol = _long_code(codes, first_table // U(ENTRIES_EACH), U(is_dc), bits)
    return state + U(_entry(length, symbol, is_dc) if length else 0)


@helper
def _step(state: Any, block: Any, data: Any, looked_up: Any, codes: Any, kinds: Any, faults: Any) -> Any:
    """The state after `_LOOK_UPS` look-ups, or at the end of the block if that comes first."""
    bits, table = _peek(data, state >> U(_SHIFT)), U(kinds[block])
    entry = U(looked_up[table + (U(_AT_START) if state & U(_DONE) == 0 else U(0)) + (bits >> U(64 - _BITS))])
    first = reached = state + entry
    rest = bits
    for _ in range(_LOOK_UPS - 1):
        rest <<= entry >> U(_SHIFT)
        entry = U(looked_up[table + (rest >> U(64 - _BITS))])
        reached = reached + (entry & U(reached & U(_OVER) != 0) - U(1))
    if not _overruns(reached):
        return reached
    # This is rare: a code is long, or the block's last coefficient is not zero and so has no code for its end.
    reached = _after_one(state, bits, table, looked_up, codes) if _overruns(first) else first
    if reached == state:
        faults[block], reached = 1, state + U(1 << _SHIFT | _END_OF_BLOCK)
    return reached


@kernel(
    array("uint8", 1), array("uint16", 1), array("uint8", 3), array("uint16", 1), output("int64", 2),
    output("uint32", 1), output("uint8", 1),
)  # fmt: skip
def walk(
    data: NDArray[np.uint8],
    looked_up: NDArray[np.uint16],
    codes: NDArray[np.uint8],
    kinds: NDArray[np.uint16],
    stretches: NDArray[np.int64],
    starts: NDArray[np.uint32],
    faults: NDArray[np.uint8],
) -> None:
    """Fills in where each block `starts`, and `faults` for those that hold an impossible code.

    A stretch is its first and last bit, and its first block and the one at which to stop. That is replaced by the one
    that was reached. `kinds` holds where each block's tables begin, and ends with room for an idle lane's burst.
    """
    states, blocks, owners = np.zeros(LANES, np.uint64), np.zeros(LANES, np.uint64), np.full(LANES, -1)
    idle, waiting = len(kinds) - BURST - 1, 0
    while True:
        busy = 0
        for lane in range(LANES):
            own, position, block = owners[lane], Signed(states[lane] >> U(_SHIFT)), Signed(blocks[lane])
            if own >= 0 and (position > stretches[own, 1] or block >= stretches[own, 3]):
                stretches[own, 3], own = block, -1
            if own < 0:
                own, waiting = (waiting, waiting + 1) if waiting < len(stretches) else (-1, waiting)
                position, block = (stretches[own, 0], stretches[own, 2]) if own >= 0 else (0, idle)
                states[lane], blocks[lane], owners[lane], starts[block] = position << _SHIFT, block, own, position
            busy += own >= 0
        if not busy:
            return
        for _ in range(BURST):
            for lane in range(LANES):
                at = blocks[lane]
                state = _step(states[lane], at, data, looked_up, codes, kinds, faults)
                starts[at + U(1)] = state >> U(_SHIFT)
                is_over = state & U(_OVER) != 0
                states[lane], blocks[lane] = state & ~U(_DONE) if is_over else state, at + U(is_over)


@kernel(array("uint8", 1), array("uint16", 1), array("uint8", 3), array("uint32", 2), *[INT] * 5)
def means(
    data: NDArray[np.uint8],
    looked_up: NDArray[np.uint16],
    codes: NDArray[np.uint8],
    starts: NDArray[np.uint32],
    first: int,
    last: int,
    component: int,
    step: int,
    interval: int,
) -> NDArray[np.uint8]:
    """The means of one component, whose blocks in each unit are from `first` up to `last`. Empty if one is absurd.

    `step` is the size of one step of its means, and they start again from grey after each `interval` of units.
    """
    found, table = np.empty((len(starts), last - first), np.int32), U(ENTRIES_EACH * component + _DC_SIZE)
    for restart in range(0, len(starts), interval):
        total = 0
        for unit in range(restart, min(restart + interval, len(starts))):
            for block in range(last - first):
                bits = _peek(data, U(starts[U(unit), U(first + block)]))
                entry = U(looked_up[table + (bits >> U(64 - _BITS))])
                bits, size = bits << (entry >> U(_SHIFT)), entry & U(_DONE)
                if size == U(_UNKNOWN):
                    length, symbol = _long_code(codes, component, 1, bits)
                    bits, size = bits << U(length), U(symbol)
                value, most = Signed(bits >> U(1) >> U(63) - size), (1 << Signed(size)) - 1
                total += value - (most & (Signed(bits >> U(63)) - 1))  # a first bit of 0 means a negative value
                found[U(unit), U(block)] = total
    totals, levels, largest = found.reshape(-1), np.empty(found.size, np.uint8), np.int32(0)
    for at in range(len(totals)):
        largest = max(largest, np.int32(abs(totals[at])))
        levels[at] = min(max(np.int32((np.int32(totals[at] * step) + 4 >> 3) + 128), np.int32(0)), np.int32(255))
    return levels if Signed(largest) * step < 4000 else levels[:0]
