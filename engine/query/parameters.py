"""How a request's parameter is declared: once, with all that Python, the command line and HTTP need to offer it."""

import dataclasses
import operator
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from pixhound.errors import UsageError

Check = Callable[[str, Any], Any]  # from a parameter's name and value to the value to use; raises UsageError


class Image:
    """The type of a parameter that names an image: a file on the command line, and a photo's id over HTTP."""


class Parameter(NamedTuple):
    default: Any  # an empty tuple if it can be given several times
    type: type  # of one value on the command line and over HTTP
    help: str
    metavar: str | None = None
    short: str | None = None  # a one-letter option
    check: Check | None = None
    condition: Callable[[Any], Any] | None = None  # for a filter: from its value to the condition that it means

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)


def parameter(default: Any, type: type, help: str, **more: Any) -> Any:
    """A field of a request's dataclass."""
    return dataclasses.field(default=default, metadata={Parameter: Parameter(default, type, help, **more)})


@cache
def parameters_of(request_type: type) -> dict[str, Parameter]:
    """In the order of the class's own, then those that it inherits."""
    fields = sorted(dataclasses.fields(request_type), key=lambda field: field.name not in request_type.__annotations__)
    return {field.name: field.metadata[Parameter] for field in fields if field.metadata}


def refuse_unknown(request_type: Any, names: Iterable[str]) -> None:
    for name in names:
        if name not in parameters_of(request_type):
            raise UsageError(f"unknown parameter {name!r}")


def several(value: Any) -> list[Any]:
    """None, one value or a collection of them, as a list. Text, bytes, arrays and named tuples are one value."""
    if value is None or type(value) in (list, tuple):
        return list(value or ())
    single = isinstance(value, str | bytes | bytearray | memoryview | dict) or hasattr(value, "_fields")
    return list(value) if isinstance(value, Iterable) and not single and not hasattr(value, "shape") else [value]


def whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise UsageError(f"{name} is a whole number, 0 or more, not {value!r}")
    return operator.index(value)


def between(least: float, most: float) -> Check:
    def check(name: str, value: Any) -> float:
        if not hasattr(value, "__float__") or not least <= value <= most:
            raise UsageError(f"{name} is a number from {least} to {most}, not {value!r}")
        return float(value)

    return check


def one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if value not in choices:
            raise UsageError(f"{name} is one of {', '.join(choices)}, not {value!r}")
        return value

    return check
