"""Mutable objects that Python and kernels share.

A kernel receives a struct as one pointer, and its arrays without reference counts: Python owns them.
Numba's own containers cost 10 to 140 ns a call in counting, as much as a whole node of the search.
"""

import ctypes
from typing import Any, ClassVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)


class _StructType(types.Type):
    """`layout` gives each field's (name, Numba type, first word). An array is its address, then its shape."""

    def __init__(self, name: str, layout: tuple[tuple[str, Any, int], ...]) -> None:
        self.layout = layout
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, self.layout

    def field(self, name: str) -> tuple[Any, int]:
        return next((kind, word) for field, kind, word in self.layout if field == name)


INTEGER, REAL = types.int64, types.float64


def array(dtype: Any, ndim: int = 1, readonly: bool = False) -> Any:
    """Return the type of a C-contiguous array, for a field or a kernel's argument."""
    return types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C", readonly=readonly)


class Struct:
    """Subclasses annotate fields as `int`, `float` or another struct, or set them to `array(...)`.

    Numbers start as 0 and are shared both ways. Only Python may assign an array or a struct; to a kernel, an array
    that was never assigned is empty.
    """

    _numba_type_: ClassVar[_StructType]
    _words: ClassVar[dict[str, tuple[int, Any]]]
    _memory_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        layout, size, cls._words = [], 0, {}
        for name, annotation in cls.__annotations__.items():
            kind = {int: types.int64, float: types.float64}.get(annotation) or getattr(annotation, "_numba_type_", None)
            kind = kind or getattr(cls, name)
            layout.append((name, kind, size))
            if annotation in (int, float):
                setattr(cls, name, _number(size, "_integers" if annotation is int else "_reals"))
            else:
                is_array = isinstance(kind, types.Array)
                cls._words[name] = size, numba.np.numpy_support.as_dtype(kind.dtype) if is_array else None
            size += 1 + getattr(kind, "ndim", 0)
        cls._numba_type_ = _StructType(cls.__name__, tuple(layout))
        cls._memory_type = ctypes.c_int64 * size

    def __init__(self) -> None:
        memory = self._memory_type()
        raw = memoryview(memory).cast("B")
        self.__dict__.update(_integers=raw.cast("q"), _reals=raw.cast("d"), _address=ctypes.addressof(memory))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._words:
            word, dtype = self._words[name]
            integers = self.__dict__["_integers"]
            if dtype is None:
                integers[word] = value._address
            else:
                if value.dtype != dtype:
                    raise TypeError(f"{name} must hold {dtype}, not {value.dtype}")
                integers[word] = ctypes.addressof(_NO_BYTES.from_buffer(value))  # refuses gaps and read-only arrays
                for axis, length in enumerate(value.shape, start=word + 1):
                    integers[axis] = length
        object.__setattr__(self, name, value)


_NO_BYTES = ctypes.c_char * 0


def _number(word: int, view: str) -> property:
    return property(lambda self: self.__dict__[view][word], lambda self, x: self.__dict__[view].__setitem__(word, x))


@register_model(_StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, struct_type: _StructType) -> None:
        super().__init__(manager, struct_type, _WORD.as_pointer())


@unbox(_StructType)
def _unbox(struct_type: _StructType, instance: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(instance, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _StructFields(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, struct_type: _StructType, name: str) -> Any:
        return struct_type.field(name)[0]


def _pointer(builder: Any, struct: Any, word: int, value_type: Any) -> Any:
    return builder.bitcast(builder.gep(struct, [_WORD(word)]), value_type.as_pointer())


@lower_getattr_generic(_StructType)
def _get_field(context: Any, builder: Any, struct_type: _StructType, struct: Any, name: str) -> Any:
    kind, word = struct_type.field(name)
    if not isinstance(kind, types.Array):
        return builder.load(_pointer(builder, struct, word, context.get_value_type(kind)))
    result = context.make_array(kind)(context, builder)
    item = context.get_data_type(kind.dtype)
    shape = [builder.load(_pointer(builder, struct, word + 1 + axis, _WORD)) for axis in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(item))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.load(_pointer(builder, struct, word, item.as_pointer()))
    populate_array(result, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return result._getvalue()


@lower_setattr_generic(_StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind, word = signature.args[0].field(name)
    value = context.cast(builder, arguments[1], signature.args[1], kind)
    builder.store(value, _pointer(builder, arguments[0], word, context.get_value_type(kind)))
