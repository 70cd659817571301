"""PyTorch's and NumPy's arrays, to and from raw memory. Neither library is imported unless the caller has."""

from __future__ import annotations

import ctypes
import importlib
import math
import sys
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from .._inspecting import is_torch
from .resident import RESIDENT

# The language's name, by the name that both libraries use.
TYPES = {
    "float32": "FP32",
    "float16": "FP16",
    "bfloat16": "BF16",
    "float8_e4m3fn": "FP8E4M3FN",
    "float8_e5m2": "FP8E5M2",
    "float8_e8m0fnu": "FP8E8M0",
    "float4_e2m1fn_x2": "FP4",
    "bool": "BOOL",
    **{f"{sign}int{bits}": f"{sign.upper()}INT{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
LIBRARY_NAMES = {kind: name for name, kind in TYPES.items()} | {"INDEX": "int64"}


def is_array(value: Any) -> bool:
    shape = getattr(value, "shape", ())
    return isinstance(shape, tuple) and len(shape) > 0 and hasattr(value, "dtype")


def described(name: str, array: Any) -> str:
    """As `--shape` takes it."""
    own = str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")
    if own not in TYPES:
        raise TypeError(f"`{name}` holds {own}, which a kernel cannot take. Convert it, to float32 for instance.")
    shape = list(array.shape)
    if TYPES[own] == "FP4":
        shape[-1] *= 2
    return f"{name}={'x'.join(map(str, shape))}:{TYPES[own]}"


def size_of(array: Any) -> int:
    return math.prod(array.shape) * int(array.dtype.itemsize)


def _address_of(array: Any) -> int:
    return int(array.data_ptr() if is_torch(array) else array.ctypes.data)


def _byte_strides(array: Any) -> list[int]:
    return [stride * array.element_size() for stride in array.stride()] if is_torch(array) else list(array.strides)


def span(array: Any) -> tuple[int, int]:
    """Its least address, and the one after its greatest."""
    if isinstance(array, RESIDENT):
        return min(it.data_ptr for it in array.shards), max(it.data_ptr + it.nbytes for it in array.shards)
    first = _address_of(array)
    if 0 in array.shape:
        return first, first
    reaches = [(extent - 1) * stride for extent, stride in zip(array.shape, _byte_strides(array))]
    below, above = sum(it for it in reaches if it < 0), sum(it for it in reaches if it > 0)
    return first + below, first + above + array.dtype.itemsize


def overlap(first: Any, second: Any) -> bool:
    """For two whose spans overlap. Without NumPy, tensors whose rows interleave count as overlapping too."""
    if isinstance(first, RESIDENT) or isinstance(second, RESIDENT):
        pieces = [[span(shard) for shard in getattr(array, "shards", [array])] for array in (first, second)]
        return any(own[0] < other[1] and other[0] < own[1] for own in pieces[0] for other in pieces[1])
    numpy = sys.modules.get("numpy")
    if not numpy:
        return True

    def seen(array: Any) -> Any:
        interface = {
            "version": 3,
            "typestr": f"|V{array.dtype.itemsize}",
            "shape": tuple(array.shape),
            "strides": tuple(_byte_strides(array)),
            "data": (_address_of(array), True),
        }
        return numpy.asarray(SimpleNamespace(__array_interface__=interface))

    return bool(numpy.shares_memory(seen(first), seen(second)))


def _packed(array: Any) -> Any:
    """The array itself if its bytes lie row by row in this machine's memory, and else a copy that does."""
    if is_torch(array):
        return array.cpu().resolve_neg().contiguous()
    return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)


def copy_to(address: int, array: Any) -> None:
    if isinstance(array, RESIDENT):
        for rank, shard in enumerate(array.shards):
            ctypes.memmove(address + rank * shard.nbytes, shard.data_ptr, shard.nbytes)
    else:
        packed = _packed(array)
        ctypes.memmove(address, _address_of(packed), size_of(array))


def copy_from(address: int, array: Any) -> None:
    if isinstance(array, RESIDENT):
        for rank, shard in enumerate(array.shards):
            ctypes.memmove(shard.data_ptr, address + rank * shard.nbytes, shard.nbytes)
        return
    packed = _packed(array)
    ctypes.memmove(_address_of(packed), address, size_of(array))
    if packed is array:
        return
    if is_torch(array):
        array.detach().copy_(packed)
    else:
        array[...] = packed


def is_writable(array: Any) -> bool:
    """One that is broadcast has a single place for many elements."""
    if isinstance(array, RESIDENT):
        return True
    is_broadcast = any(extent > 1 and stride == 0 for extent, stride in zip(array.shape, _byte_strides(array)))
    return not (is_broadcast and 0 not in array.shape) and (is_torch(array) or bool(array.flags.writeable))


def zeros(shape: Sequence[int], kind: str, like: Any) -> Any:
    """In the library of `like`, or if that is in neither, in whichever is imported."""
    name = LIBRARY_NAMES.get(kind, kind)
    if kind == "FP4":
        shape = [*shape[:-1], shape[-1] // 2]
    torch = sys.modules.get("torch") if like is None or isinstance(like, RESIDENT) or is_torch(like) else None
    if torch and hasattr(torch, name):
        return torch.zeros(list(shape), dtype=getattr(torch, name))
    numpy = importlib.import_module("numpy")
    if kind == "BF16":
        return numpy.zeros(shape, dtype=[("bfloat16", "u2")])
    if not hasattr(numpy, name):
        raise TypeError(f"the kernel gives {kind}, which NumPy does not have; pass that output, or use PyTorch")
    return numpy.zeros(shape, dtype=name)


def for_caller(array: Any) -> Any:
    """NumPy has no BF16, so what `zeros` made for that becomes float32."""
    if getattr(array.dtype, "names", None):
        return (array["bfloat16"].astype("u4") << 16).view("f4")
    return array
