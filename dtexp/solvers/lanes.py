"""Arithmetic on eight floats at once, so that a kernel weighs eight tests in the time of one.

`Lanes` is a Numba value type that LLVM maps to whatever vector registers the machine has. In a kernel it
takes `+ - * /`, also with plain floats, and is passed to formulas. A `@formula` is branch-free Python that runs
once, at compile time: its loops unroll and its arithmetic becomes vector instructions.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from dtexp.checks import Floats
from dtexp.solvers.jit import Function, inlined

WIDTH = 8
HUGE = 1e300  # stands for "no such thing"; unlike infinity it survives a product with 0
TINY = 1e-300

_REAL, _WORD = ir.DoubleType(), ir.IntType(64)
_REALS, _WORDS = ir.VectorType(_REAL, WIDTH), ir.VectorType(_WORD, WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023

Lanes = Any  # in annotations: eight floats in a kernel, a `_Traced` in a formula


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: _LanesType) -> None:
        super().__init__(manager, lanes_type, _REALS)


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[["_Traced", Any], "_Traced"]:
    def emit(self: "_Traced", other: Any) -> "_Traced":
        operands = [self.value, self.wrap(other).value]
        return self.wrap(getattr(self.builder, instruction)(*operands[:: -1 if reflected else 1], flags=["contract"]))

    return emit


class _Traced:
    """A value inside a formula: arithmetic on it emits instructions."""

    def __init__(self, builder: Any, value: Any) -> None:
        if value.type == _REAL:
            value = builder.insert_element(_REALS(None), value, _WORD(0))
            value = builder.shuffle_vector(value, value, _INDICES(None))
        self.builder, self.value = builder, value

    def wrap(self, other: Any) -> "_Traced":
        if isinstance(other, _Traced):
            return other
        return _Traced(self.builder, other if isinstance(other, ir.Value) else _REALS([float(other)] * WIDTH))

    __add__ = __radd__ = _arithmetic("fadd")
    __mul__ = __rmul__ = _arithmetic("fmul")
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)

    def __lt__(self, other: Any) -> Any:
        return self.builder.fcmp_ordered("<", self.value, self.wrap(other).value)

    def __gt__(self, other: Any) -> Any:
        return self.wrap(other) < self


class _TracedArray:
    """An array inside a formula, indexed by constants: a vector of floats, or a matrix whose rows are lanes."""

    def __init__(self, builder: Any, data: Any, ndim: int) -> None:
        self.builder, self.data = builder, builder.bitcast(data, (_REAL if ndim == 1 else _REALS).as_pointer())

    def __getitem__(self, index: int) -> _Traced:
        return _Traced(self.builder, self.builder.load(self.builder.gep(self.data, [_WORD(index)]), align=8))


def _trace(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        return [
            _trace(context, builder, *item) for item in zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        ]
    if isinstance(kind, types.Array):
        return _TracedArray(builder, context.make_array(kind)(context, builder, value).data, kind.ndim)
    return _Traced(builder, value if kind == _LANES else context.cast(builder, value, kind, types.float64))


def _untrace(context: Any, builder: Any, kind: Any, result: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [item.value for item in result])
    return result.value if kind == _LANES else builder.extract_element(result.value, _WORD(0))


def _register(function: Any, result_type: Callable[..., Any], *patterns: tuple[Any, ...]) -> None:
    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            result = result_type(*arguments)
            return result and signature(result, *map(types.unliteral, arguments))

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        traced = [_trace(context, builder, *argument) for argument in zip(call.args, values, strict=True)]
        return _untrace(context, builder, call.return_type, function(*traced))

    infer_global(function, types.Function(Typing))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(emit)


def formula(function: Function) -> Function:
    """Let kernels call a formula. Given plain numbers alone it returns a float, and otherwise lanes."""
    _register(function, lambda *kinds: types.float64 if all(isinstance(k, types.Number) for k in kinds) else _LANES)
    return function


def formula_returning(result: Any) -> Callable[[Function], Function]:
    """Like `formula`, for a result that is `float` (the first lane), `Lanes`, or a tuple of so many lanes."""
    kind = types.float64 if result is float else _LANES if result is Lanes else types.UniTuple(_LANES, result)

    def decorate(function: Function) -> Function:
        _register(function, lambda *_: kind)
        return function

    return decorate


for _name in ("add", "iadd", "sub", "isub", "mul", "imul", "truediv"):
    _register(
        getattr(operator, _name),
        lambda *kinds: _LANES if _LANES in kinds else None,
        (_LanesType, _LanesType),
        (_LanesType, types.Number),
        (types.Number, _LanesType),
    )


def where(condition: Any, chosen: Lanes, otherwise: Lanes) -> Lanes:
    traced = chosen if isinstance(chosen, _Traced) else otherwise
    return traced.wrap(traced.builder.select(condition, traced.wrap(chosen).value, traced.wrap(otherwise).value))


@formula_returning(Lanes)
def spread(value: float) -> Lanes:
    """Return a number in every lane."""
    return value


@formula
def minimum(*values: Lanes) -> Lanes:
    while len(values) > 1:  # pairing keeps the chain of dependent instructions short
        values = (*values[2:], where(values[0] < values[1], values[0], values[1]))
    return values[0]


@formula
def maximum(*values: Lanes) -> Lanes:
    return reduce(lambda a, b: where(a > b, a, b), values)


@formula
def if_less(left: Lanes, right: Lanes, chosen: Lanes, otherwise: Lanes) -> Lanes:
    return where(left < right, chosen, otherwise)


@formula_returning(float)
def least_lane(lanes: Lanes) -> float:
    for shift in range(int(math.log2(WIDTH))):
        partners = _INDICES([lane ^ (1 << shift) for lane in range(WIDTH)])
        lanes = minimum(lanes, lanes.wrap(lanes.builder.shuffle_vector(lanes.value, lanes.value, partners)))
    return lanes


@formula_returning(Lanes)
def counting_from(first: float) -> Lanes:
    """Return first, first + 1, and so on."""
    lanes: Lanes = first
    return lanes + _REALS([float(lane) for lane in range(WIDTH)])


def binade(positive: Lanes) -> tuple[Lanes, Lanes]:
    """Return (e, 2^e) for the whole number e with 2^e <= positive < 2^(e + 1)."""
    builder, shift = positive.builder, _WORDS([_MANTISSA_BITS] * WIDTH)
    biased = builder.lshr(builder.bitcast(positive.value, _WORDS), shift)
    exponent = positive.wrap(builder.sitofp(builder.trunc(biased, _INDICES), _REALS)) - _EXPONENT_BIAS
    return exponent, positive.wrap(builder.bitcast(builder.shl(biased, shift), _REALS))


@formula
def x_log_x(x: Lanes) -> Lanes:
    """Return x log2(x), and 0 at 0, to within a few units of rounding."""
    positive = maximum(x, TINY)
    exponent, power = binade(positive * math.sqrt(2))
    ratio = (positive - power) / (positive + power)  # at most 0.172, so the series of atanh needs nine terms
    square = ratio * ratio
    series = reduce(lambda total, k: total * square + 2 / (math.log(2) * k), range(17, 0, -2), 2 / (math.log(2) * 19))
    return x * (exponent + ratio * series)


def _row_pointer(context: Any, builder: Any, kind: Any, matrix: Any, row: Any) -> Any:
    view = context.make_array(kind)(context, builder, matrix)
    if context.enable_boundscheck or cgutils.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, row, builder.extract_value(view.shape, 0))
    return builder.gep(builder.bitcast(view.data, _REALS.as_pointer()), [row])


@intrinsic
def load(typing_context: Any, matrix: Any, row: Any) -> Any:
    """Return a row of a matrix that is WIDTH wide."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return builder.load(_row_pointer(context, builder, matrix, *values), align=8)

    return _LANES(matrix, types.int64), emit


@intrinsic
def store(typing_context: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    """Overwrite a row of a matrix that is WIDTH wide."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        builder.store(values[2], _row_pointer(context, builder, matrix, *values[:2]), align=8)

    return types.void(matrix, types.int64, lanes), emit


@inlined
def least_of(matrix: Floats, n_rows: int) -> tuple[int, float]:
    """Return the first flat position of the least value in the first rows of a matrix, and that value."""
    least, positions = spread(HUGE), spread(0.0)
    for row in range(n_rows):
        values = load(matrix, row)
        positions = if_less(values, least, counting_from(row * WIDTH), positions)
        least = minimum(values, least)
    value = least_lane(least)
    return int(least_lane(if_less(value, least, HUGE, positions))), value


def empty_rows(*shape: int) -> Floats:
    """Return an array of this shape, times WIDTH, in which no row of lanes straddles two cache lines."""
    size = math.prod(shape) * WIDTH
    memory = np.empty(size + WIDTH)
    start = -memory.ctypes.data // 8 % WIDTH
    return memory[start : start + size].reshape(*shape, WIDTH)
