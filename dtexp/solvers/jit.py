"""Compile kernels with Numba, and cache them so that they can never be stale.

Numba checks only the file that defines a cached function, so it misses a change to a callee or a
constant elsewhere. Here the cache is stamped with a digest of every source file that a kernel can reach.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

_SOLVERS = Path(__file__).parent
# Sums may be reordered, which vectorises them. Infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "nnan", "arcp"}
_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# The search allocates nothing, so it can do without reference counts, which would cost more than its bounds.
_SEARCH = {**_COMMON, "_nrt": False}
_search_kernels: list[tuple[Any, tuple[Any, ...]]] = []


@cache
def _digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *_SOLVERS.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _cached(function: Function, **options: Any) -> Function:
    compiled = numba.njit(cache=True, **options)(function)
    compiled._cache._cache_file._source_stamp = _digest(Path(function.__code__.co_filename).parent)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may use kernels and constants of its own folder and of this one."""
    return _cached(function, fastmath=_FAST_MATH, **_COMMON)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as a part of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, fastmath=_FAST_MATH, **_COMMON)(function))


def search_kernel(*argument_types: Any) -> Callable[[Function], Function]:
    """Like `kernel`, for a function that allocates nothing and takes just these types: Numba's, or struct classes."""

    def decorate(function: Function) -> Function:
        compiled = _cached(function, **_SEARCH)
        _search_kernels.append((compiled, tuple(getattr(kind, "_numba_type_", kind) for kind in argument_types)))
        return compiled

    return decorate


def inlined(function: Function) -> Function:
    """Like `helper`, for a function that allocates nothing; it is inlined into its callers."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_SEARCH)(function))


def view(function: Function) -> Function:
    """Like `inlined`, for a function that returns part of an array, which needs inlining before types are checked."""
    return cast(Function, numba.njit(inline="always")(function))


def is_cache_current() -> bool:
    return all(compiled._cache._cache_file._load_index() for compiled, _ in _search_kernels)


def load_search_kernels() -> None:
    """Compile or load every search kernel, so that none does so against a time limit."""
    with global_compiler_lock:
        for compiled, argument_types in _search_kernels:
            if argument_types not in compiled.signatures:  # another thread, or an interrupted call, may have got here
                compiled.compile(argument_types)
            compiled.disable_compile()
