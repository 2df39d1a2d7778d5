"""Gives a method the parameters of a request type, for callers, type checkers and `help` alike."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from pixhound.query.parameters import parameters_of, refuse_unknown

Parameters = ParamSpec("Parameters")
Request = TypeVar("Request")
Result = TypeVar("Result")


def takes(
    request_type: Callable[Parameters, Request],
) -> Callable[[Callable[[Any, Request], Result]], Callable[Concatenate[Any, Parameters], Result]]:
    """The method receives one request. `{parameters}` in its docstring becomes the list of them."""

    def decorate(method: Callable[[Any, Request], Result]) -> Callable[Concatenate[Any, Parameters], Result]:
        @functools.wraps(method)
        def call(self: Any, /, *arguments: Parameters.args, **named: Parameters.kwargs) -> Result:
            refuse_unknown(request_type, named)
            return method(self, request_type(*arguments, **named))

        own, offered = inspect.signature(method), inspect.signature(request_type).parameters.values()
        cast(Any, call).__signature__ = own.replace(parameters=[own.parameters["self"], *offered])
        listed = "\n    ".join(f"{name}: {each.help}" for name, each in parameters_of(request_type).items())
        call.__doc__ = inspect.cleandoc(method.__doc__ or "").replace("{parameters}", listed)
        return call

    return decorate
