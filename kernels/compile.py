"""The one way kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numba.extending

Function = TypeVar("Function", bound=Callable[..., Any])


def array(dtype: str, dimensions: int) -> Any:
    """A C-ordered input array. Declaring it read-only lets one compilation serve writable arrays too."""
    return numba.types.Array(getattr(numba.types, dtype), dimensions, "C", readonly=True)


INT = numba.types.int64
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic


def kernel(*arguments: Any, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compile a function for exactly these argument types, caching the machine code where a folder is writable."""

    def compile_function(function: Function) -> Function:
        options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
        try:
            compiled = numba.njit([arguments], cache=True, **options)(function)
        except (RuntimeError, OSError):  # a read-only install with no home folder, or a full disk
            compiled = numba.njit([arguments], **options)(function)
        return cast(Function, compiled)

    return compile_function
