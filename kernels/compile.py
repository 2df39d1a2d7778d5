"""The one way kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def array(dtype: str, dimensions: int) -> Any:
    """A C-ordered input array. Declaring it read-only lets one compilation serve writable arrays too."""
    return numba.types.Array(getattr(numba.types, dtype), dimensions, "C", readonly=True)


def output(dtype: str, dimensions: int) -> Any:
    """A C-ordered array that the kernel writes."""
    return numba.types.Array(getattr(numba.types, dtype), dimensions, "C")


INT = numba.types.int64


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing Numba's whole compiler and SciPy, a third of a cold search by file."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # these two calls are Numba's internals, so pyproject.toml bounds its version
        return self._load_overload(signature, context)


def kernel(*arguments: Any, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compile a function for exactly these argument types, caching the machine code where a folder is writable."""

    def compile_function(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
        # These two mean a read-only install with no home folder, and a full disk while saving.
        with contextlib.suppress(RuntimeError, OSError):
            compiled._cache = _QuickCache(function)
            compiled.compile(arguments)
        compiled.compile(arguments)
        compiled.disable_compile()
        return cast(Function, compiled)

    return compile_function


def helper(function: Function) -> Function:
    """For a function that kernels call in an inner loop, where counting references to arrays would be most of it."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))
