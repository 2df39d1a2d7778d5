"""A search's parameters, checked before any work is done."""

import operator
from typing import Any, NamedTuple

from pixhound.errors import UsageError
from pixhound.query.filters import NO_FILTERS, FilterOptions, Filters, read_filters, several

MAX_MARKS = 500
DESCRIPTORS = ("scene", "colour", "texture", "neural")
REFINEMENTS = ("kernel", "rocchio")


class Request(NamedTuple):
    text: str
    like: Any
    by: str | None
    good: list[Any]
    bad: list[Any]
    refine: str | None
    rocchio: tuple[float, float, float]
    limit: int
    offset: int
    min_score: float
    exact: bool
    explain: bool
    filters: Filters


def read_request(
    text: Any = None,
    like: Any = None,
    by: Any = None,
    good: Any = None,
    bad: Any = None,
    refine: Any = None,
    alpha: Any = 1.0,
    beta: Any = 0.75,
    gamma: Any = 0.25,
    limit: Any = 20,
    offset: Any = 0,
    min_score: Any = None,
    exact: Any = False,
    explain: Any = False,
    **filter_options: Any,
) -> Request:
    if text is not None and not isinstance(text, str):
        raise UsageError(f"text is a string, not a {type(text).__name__}: pass an image as like=")
    options: FilterOptions = filter_options  # type: ignore[assignment]
    request = Request(
        (text or "").strip(),
        like,
        _choice("by", "colour" if by == "color" else by, DESCRIPTORS),
        several(good),
        several(bad),
        _choice("refine", refine, REFINEMENTS),
        (_number("alpha", alpha, 100), _number("beta", beta, 100), _number("gamma", gamma, 100)),
        _count("limit", limit),
        _count("offset", offset),
        _number("min_score", min_score or 0, 1),
        bool(exact),
        bool(explain),
        read_filters(options),
    )
    if not (request.text or like is not None or request.good or request.bad or request.filters != NO_FILTERS):
        raise UsageError("the query is empty: give some words, an example image or a filter")
    if len(request.good) + len(request.bad) > MAX_MARKS:
        raise UsageError(f"a query takes at most {MAX_MARKS} good and bad marks")
    return request


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str | None:
    if value is not None and value not in choices:
        raise UsageError(f"{name} is one of {', '.join(choices)}, not {value!r}")
    return value  # type: ignore[no-any-return]


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise UsageError(f"{name} is a whole number, 0 or more, not {value!r}")
    return operator.index(value)


def _number(name: str, value: Any, most: float) -> float:
    if not hasattr(value, "__float__") or not 0 <= value <= most:
        raise UsageError(f"{name} is a number from 0 to {most}, not {value!r}")
    return float(value)
