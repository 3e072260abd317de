"""The decorators that compile kernels, and the few machine operations that Numba does not offer.

All use of Numba's private modules is here, and is why pyproject.toml bounds its version.
"""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import caching, event, types
from numpy.typing import NDArray

from tok.base import progress
from tok.kernels.cache_key import cache_key

Function = TypeVar("Function", bound=Callable[..., Any])
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Words = NDArray[np.uint64]

# Numba's own annotations leave out private options, and count an intrinsic's typing context as an argument.
_njit: Any = numba.njit
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic

WORD = 8  # `word_at` and `copy_eight` reach this many items, so their arrays end in as much padding
LANES = 64  # the number of items that a vector operation reads


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        key = cache_key(Path(function.__code__.co_filename))
        self._cache_file._source_stamp = key
        # Numba compares the version before it unpickles an index, which fails if a named tuple was since renamed.
        self._cache_file._version = f"{numba.__version__} {key}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load a kernel without importing Numba's whole compiler first, which takes a quarter of a second."""
        return self._load_overload(signature, context)


def leaf(function: Function) -> Function:
    """Compile a kernel on first use, and cache it on disk. It releases the GIL, and cannot allocate memory.

    Call each kernel with one set of types: Numba's cache can mix up signatures that two processes save at once.
    """
    dispatcher = _njit(nogil=True, error_model="numpy", _nrt=False)(function)
    try:
        dispatcher._cache = _Cache(function)  # beside the source, else in the user's cache folder
    except RuntimeError:
        progress.note("No folder is writable for compiled code, so each run compiles it. Set NUMBA_CACHE_DIR.")
    return dispatcher


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it. Python cannot call it."""
    return _njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, error_model="numpy")(function)


class _CompilationNotice(event.Listener):
    """Tells the user, once in a process, why the first run is slow."""

    def __init__(self) -> None:
        self._once = threading.Lock()

    def on_start(self, _: Any) -> None:
        if self._once.acquire(blocking=False):
            progress.note("Compiling for this machine. That takes some seconds, the first time only.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())


def _address(context: Any, builder: Any, signature: Any, arguments: Any, first: int = 0) -> Any:
    """Return the address of an item. The argument at `first` is the array, and the next one is the index."""
    array = context.make_array(signature.args[first])(context, builder, arguments[first])
    index = context.cast(builder, arguments[first + 1], signature.args[first + 1], types.int64)
    return builder.gep(array.data, [index])


@intrinsic
def item_at(_: Any, array: Any, index: Any) -> Any:
    """Return `array[index]` as int64, without Numba's test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = builder.load(_address(context, builder, signature, arguments))
        return context.cast(builder, item, array.dtype, types.int64)

    return types.int64(array, index), generate


@intrinsic
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Set `array[index] = value`, without Numba's test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.cast(builder, arguments[2], value, array.dtype)
        builder.store(item, _address(context, builder, signature, arguments))
        return context.get_dummy_value()

    return types.void(array, index, value), generate


@intrinsic
def copy_eight(_: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    """Set `target[at : at + 8] = source[start : start + 8]` in one move."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        eight = ir.VectorType(context.get_data_type(source.dtype), WORD).as_pointer()
        read = builder.bitcast(_address(context, builder, signature, arguments, first=0), eight)
        written = builder.bitcast(_address(context, builder, signature, arguments, first=2), eight)
        builder.store(builder.load(read, align=1), written, align=1)
        return context.get_dummy_value()

    return types.void(source, start, target, at), generate


@intrinsic
def word_at(_: Any, array: Any, index: Any) -> Any:
    """Return the eight bytes from `array[index]` on, as one little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, index), generate


@intrinsic
def bits_between(_: Any, data: Any, index: Any, first: Any, last: Any) -> Any:
    """Return a mask for 64 bytes, whose bit i says whether `first <= data[index + i] <= last`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.IntType(8), LANES)
        first_lane = ir.VectorType(ir.IntType(32), LANES)(None)
        address = builder.bitcast(_address(context, builder, signature, arguments), row.as_pointer())
        limits = (builder.bitcast(builder.zext(limit, ir.IntType(8 * LANES)), row) for limit in arguments[2:])
        first, last = (builder.shuffle_vector(limit, limit, first_lane) for limit in limits)
        above_first = builder.sub(builder.load(address, align=1), first)
        span = builder.sub(last, first)
        return builder.bitcast(builder.icmp_unsigned("<=", above_first, span), ir.IntType(LANES))

    return types.uint64(data, index, types.int64, types.int64), generate


@intrinsic
def least_of_lanes(_: Any, array: Any, index: Any) -> Any:
    """Return `min(array[index : index + 64])` for an array of int32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.IntType(32), LANES)
        kind = ir.FunctionType(row.element, [row])
        function = builder.module.declare_intrinsic(f"llvm.vector.reduce.smin.v{LANES}i32", [], kind)
        address = builder.bitcast(_address(context, builder, signature, arguments), row.as_pointer())
        return builder.sext(builder.call(function, [builder.load(address, align=4)]), ir.IntType(64))

    return types.int64(array, index), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]`, so that the cache miss overlaps other work."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(_address(context, builder, signature, arguments), pointer)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, keep close, data
        return context.get_dummy_value()

    return types.void(array, index), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.uint64), generate
