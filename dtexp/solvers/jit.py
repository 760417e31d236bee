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

Function = TypeVar("Function", bound=Callable[..., Any])

_SOLVERS = Path(__file__).parent
# Sums may be reordered, which vectorises them. Infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "nnan", "arcp"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH, "no_cfunc_wrapper": True}


@cache
def _digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *_SOLVERS.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may use kernels and constants of its own folder and of this one."""
    compiled = numba.njit(cache=True, **_OPTIONS)(function)
    compiled._cache._cache_file._source_stamp = _digest(Path(function.__code__.co_filename).parent)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as a part of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
