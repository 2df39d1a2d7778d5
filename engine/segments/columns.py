"""A field's values for the rows of a segment."""

import bisect
import math
import operator
import os
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.text import unaccented
from pixhound.store.arrays import Arrays
from pixhound.vectors.index import Rows

Mask = NDArray[np.bool_]

_FEW_VALUES = 6  # to compare each row with each is quicker than a table
_OPERATORS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def fold(text: str) -> bytes:
    """The form in which text is compared, which is without regard to case or accents."""
    return os.fsencode(unaccented(text.casefold()))


class NumberColumn:
    def __init__(self, arrays: Arrays, name: str, is_time: bool) -> None:
        values, self._is_time = arrays[f"{name}.values"], is_time
        self.values = values if len(values) > 1 else np.broadcast_to(values, len(arrays["ids"]))

    @staticmethod
    def pack(values: Sequence[float | None]) -> Arrays:
        """NaN stands for none. It uses the smallest type that holds them, and keeps just one if all are none."""
        numbers = np.array(values, np.float64)
        if np.isnan(numbers).all():
            return {"values": numbers[:1]}
        with np.errstate(invalid="ignore", over="ignore"):
            narrowed = (numbers.astype(type) for type in (np.int16, np.int32, np.float32))
            return {"values": next((each for each in narrowed if np.array_equal(each, numbers, True)), numbers)}

    def compare(self, symbol: str, other: "float | range | NumberColumn") -> Mask:
        """A range is a period of time: all of it is equal, and only what follows its end is greater."""
        values = self.values.astype(np.float64) if self.values.dtype == np.float32 else self.values
        if isinstance(other, range):
            if symbol in ("==", "!="):
                within = (values >= other.start) & (values < other.stop)
                return np.asarray(within if symbol == "==" else ~within & ~np.isnan(values))
            other = other.start if symbol in ("<", ">=") else other.stop - 1
        bound = other.values if isinstance(other, NumberColumn) else other
        return np.asarray((values < bound) | (values > bound) if symbol == "!=" else _OPERATORS[symbol](values, bound))

    def order(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """Numbers that sort these rows, with NaN for those that lack the field."""
        return self.values[rows].astype(np.float64)

    sort_keys = order  # which also sort the rows of several segments together

    def show(self, row: int) -> Any:
        if math.isnan(value := float(self.values[row])):
            return None
        if self._is_time:
            return str(np.datetime64(int(value), "s"))
        return int(value) if value.is_integer() else value


class _Strings:
    """Strings end to end, with a NUL before and after each."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self.bytes, self.separators = arrays[name], arrays[f"{name}.separators"]

    def __len__(self) -> int:
        return len(self.separators) - 1

    def __getitem__(self, number: int) -> bytes:
        return self.bytes[self.separators[number] + 1 : self.separators[number + 1]].tobytes()

    def take(self, numbers: NDArray[Any]) -> list[memoryview]:
        text, starts, ends = self.bytes.data, self.separators.take(numbers), self.separators[1:].take(numbers)
        return [text[start + 1 : end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def holding(self, part: bytes) -> Mask:
        """Which strings hold some bytes. A NUL before or after them ties them to the start or the end."""
        if part.startswith(b"\0"):
            starts = self.separators.astype(np.intp)
        elif part.endswith(b"\0"):
            starts = self.separators.astype(np.intp) - (len(part) - 1)
        else:
            starts = np.flatnonzero(self.bytes == part[0])
        starts = starts[slice(*starts.searchsorted([0, len(self.bytes) - max(2, len(part)) + 1]))]
        for offset, byte in enumerate(part):
            starts = starts[self.bytes[offset:].take(starts) == byte]
        found = np.zeros(len(self), bool)
        found[self.separators.searchsorted(starts.astype(np.uint32), "right") - 1] = True
        return found


class TextColumn:
    """Each row holds a code for one of the distinct values, which are in alphabetical order. Empty text is none."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self.codes, self._ties = arrays[f"{name}.codes"], arrays[f"{name}.ties"]
        self.exact, self.folded = _Strings(arrays, f"{name}.exact"), _Strings(arrays, f"{name}.folded")

    @staticmethod
    def pack(values: Sequence[bytes | str | None]) -> Arrays:
        exact = {value: os.fsencode(value or b"") for value in dict.fromkeys(values)}
        folded = dict(zip(exact, fold(os.fsdecode(b"\0".join(exact.values()))).split(b"\0"), strict=False))
        codes = {value: code for code, value in enumerate(sorted(exact, key=folded.__getitem__))}
        code_type = np.min_scalar_type(len(codes))
        arrays: Arrays = {"codes": np.fromiter(map(codes.__getitem__, values), code_type, len(values))}
        in_order = np.array(list(map(folded.__getitem__, codes)), object)
        arrays["ties"] = np.flatnonzero(in_order[1:] == in_order[:-1]) + 1  # each equals the one before, but for case
        for name, strings in {"exact": exact, "folded": folded}.items():
            arrays[name] = np.frombuffer(b"\0".join([b"", *map(strings.__getitem__, codes), b""]), np.uint8)
            arrays[f"{name}.separators"] = np.flatnonzero(arrays[name] == 0).astype(np.uint32)
        return arrays

    def rows_with(self, values: Mask, rows: Rows = slice(None)) -> Mask:
        """Which rows have any of some distinct values. These often form a run, which is quicker to test for."""
        first, count = int(values.argmax()), np.count_nonzero(values)
        if values[first : first + count].all():
            return np.asarray(self.codes[rows] - self.codes.dtype.type(first) < count)
        return values.take(self.codes[rows])

    def rows_among(self, codes: NDArray[Any], rows: Rows) -> Mask:
        """The same for the ascending codes of some values."""
        own = self.codes[rows]
        if len(codes) <= _FEW_VALUES:
            return reduce(np.logical_or, (own == code for code in codes.tolist()), np.zeros(len(own), bool))
        if len(own) < len(codes) // 16:
            return np.asarray(codes.take(codes.searchsorted(own), mode="clip") == own)
        values = np.zeros(len(self.exact), bool)
        values[codes] = True
        return self.rows_with(values, rows)

    def starting(self, start: bytes) -> slice:
        """The distinct values whose folded form begins so."""
        return slice(*(bisect.bisect_left(self.folded, start + end) for end in (b"", b"\xff" * 4)))

    def compare(self, symbol: str, text: str) -> Mask:
        """A row that has no text fails every comparison."""
        if symbol in ("contains", "lacks"):
            passing = self.folded.holding(fold(text) or b"\0") == (symbol == "contains")
        else:
            equal, greater = bisect.bisect_left(self.folded, fold(text)), bisect.bisect_right(self.folded, fold(text))
            signs = np.repeat(np.array([-1, 0, 1], np.int8), [equal, greater - equal, len(self.folded) - greater])
            passing = _OPERATORS[symbol](signs, 0)
        passing[: self._empty_values] = False
        return self.rows_with(passing)

    @property
    def _empty_values(self) -> int:
        return bisect.bisect_right(self.folded, b"")

    def order(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        codes = self.codes[rows]
        return np.where(codes < self._empty_values, np.nan, codes - self._ties.searchsorted(codes, "right"))

    def sort_keys(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        return np.array([bytes(each) for each in self.folded.take(self.codes[rows])], object)

    def show(self, row: int) -> Any:
        return os.fsdecode(self.exact[int(self.codes[row])]) or None
