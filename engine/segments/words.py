"""An inverted index of the words in a segment's text fields: which of their distinct values hold each word."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from pixhound.common.text import unaccented
from pixhound.query import words
from pixhound.schema.fields import Field
from pixhound.sources.listing import EXTENSIONS
from pixhound.store.arrays import Arrays

Numbers = NDArray[np.uint32]

_LONGEST_NAME = 6  # words, of a place or camera
_CHUNK = 20_000  # values
# Scripts that are written without spaces are indexed a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = rf"[0-9]+|[^\W_0-9{_UNSPACED}]+|[{_UNSPACED}]|\0"
_ASCII_TOKEN = re.compile(r"[0-9]+|[a-z]+|\0")
_POSSESSIVE = re.compile(r"'s\b")
_CAMEL_CASE = re.compile(r"(?<=[a-z][a-z])(?=[A-Z][a-z])")


def tokens(text: str) -> list[str]:
    """Runs of letters and of digits. NULs, which part the values when many are read at once, are kept."""
    plain = _POSSESSIVE.sub("", text.lower() if text.isascii() else unaccented(words.fold(text)))
    return _ASCII_TOKEN.findall(plain) if plain.isascii() else re.findall(_TOKEN, plain)


def without_extension(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return stem if stem and os.fsencode(suffix.lower()) in EXTENSIONS else name


def phrase(parts: Sequence[str], whole: bool = False) -> str:
    """The token for some words that stand together in the name of a place or camera, or are the `whole` of it."""
    return "=" * whole + " ".join(parts) + "."


def hashed(token: str) -> int:
    return xxh3_64_intdigest(words.stem(token).encode())


def _phrases(value: str) -> Iterator[str]:
    for name in value.split(","):
        parts = tokens(name)[:_LONGEST_NAME]
        yield from (phrase(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
        yield phrase(parts, whole=True)


def _postings(field: Field, values: list[str]) -> tuple[NDArray[np.uint64], NDArray[Any]]:
    """The hash of each token in some values, and the position of its value."""
    if field.words in ("place", "camera"):
        found = [token for value in values for token in (*_phrases(value), "\0")]
    else:
        values = list(map(without_extension, values)) if field.name == "name" else values
        text = "\0".join(values) + "\0"
        if field.words == "file" and _CAMEL_CASE.search(text):
            text = "".join(f"{value} {_CAMEL_CASE.sub(' ', value)}\0" for value in values)
        found = tokens(text)
    distinct = {token: hashed(token) for token in set(found)}
    hashes = np.fromiter(map(distinct.__getitem__, found), np.uint64, len(found))
    is_end = hashes == hashed("\0")
    return hashes[~is_end], is_end.cumsum()[~is_end]


def build(columns: dict[Field, list[str]]) -> Arrays:
    """From each field's distinct values, which are numbered through all the fields in turn.

    A folder counts as one value for each depth, so that a search can pass over the parts that lie above its root.
    """
    hashes, numbers, firsts = [np.empty(0, np.uint64)], [np.empty(0, np.uint32)], [0]
    for field, values in columns.items():
        if field.name == "folder":
            paths = [value.split("/") for value in values]
            values = [part for level in zip_longest(*paths, fillvalue="") for part in level]
        for start in range(0, len(values), _CHUNK):
            own, positions = _postings(field, values[start : start + _CHUNK])
            hashes.append(own)
            numbers.append((firsts[-1] + start + positions).astype(np.uint32))
        firsts.append(firsts[-1] + len(values))
    order = np.argsort(joined := np.concatenate(hashes), kind="stable")
    distinct, starts = np.unique(joined[order], return_index=True)
    return {
        "hashes": distinct,
        "starts": np.append(starts, len(order)).astype(np.uint32),
        "values": np.concatenate(numbers)[order],
        "firsts": np.array(firsts, np.uint32),
    }


class WordIndex:
    def __init__(self, arrays: Arrays, fields: list[str]) -> None:
        self._hashes, self._starts = arrays["words.hashes"], arrays["words.starts"]
        self._values, self._firsts, self._fields = arrays["words.values"], arrays["words.firsts"], fields

    def has_each(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        if not len(self._hashes):
            return np.zeros(len(hashes), bool)
        return np.asarray(self._hashes.take(self._hashes.searchsorted(hashes), mode="clip") == hashes)

    def _holding(self, token: str) -> Numbers:
        at = self._hashes.searchsorted(wanted := np.uint64(hashed(token)))
        is_there = at < len(self._hashes) and self._hashes[at] == wanted
        return self._values[self._starts[at] : self._starts[at + 1]] if is_there else self._values[:0]

    def holding_all(self, wanted: Sequence[str]) -> dict[str, Numbers]:
        """For each field that has any, the values that hold all these tokens."""
        rarest, *others = sorted(map(self._holding, wanted), key=len)
        if not len(rarest):
            return {}
        found = reduce(lambda few, many: few[many.take(many.searchsorted(few), mode="clip") == few], others, rarest)
        edges = found.searchsorted(self._firsts).tolist()
        spans = zip(self._fields, self._firsts, edges, edges[1:], strict=False)
        return {name: found[start:end] - first for name, first, start, end in spans if start < end}
