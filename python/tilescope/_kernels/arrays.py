"""PyTorch's and NumPy's arrays, to and from `.npy` files. Neither library is imported unless the caller has."""

from __future__ import annotations

import ast
import ctypes
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# By the name that both libraries use: the language's, and that of `.npy`. BF16 travels as FP32.
TYPES = {
    "float32": ("FP32", "<f4"),
    "float16": ("FP16", "<f2"),
    "bfloat16": ("BF16", "<f4"),
    "bool": ("BOOL", "|b1"),
    **{
        f"{sign}int{bits}": (f"{sign.upper()}INT{bits}", f"{'|' if bits == 8 else '<'}{sign or 'i'}{bits // 8}")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}
MAGIC = b"\x93NUMPY\x01\x00"


def is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and len(getattr(value, "shape", ())) > 0


def _is_torch(array: Any) -> bool:
    return hasattr(array, "data_ptr")


def _type_of(name: str, array: Any) -> tuple[str, str]:
    own = str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")
    if own not in TYPES:
        raise TypeError(f"`{name}` holds {own}, which a kernel cannot take. Convert it, to float32 for instance.")
    return TYPES[own]


def _span(tensor: Any) -> range:
    """The addresses from a PyTorch tensor's first byte to its last."""
    last = sum((extent - 1) * stride for extent, stride in zip(tensor.shape, tensor.stride()))
    return range(tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size() * bool(tensor.numel()))


def overlap(first: Any, second: Any) -> bool:
    """Without NumPy, tensors whose rows interleave count as overlapping too."""
    numpy = sys.modules.get("numpy")
    if not numpy:
        spans = _span(first), _span(second)
        return max(span.start for span in spans) < min(span.stop for span in spans)

    def seen(array: Any) -> Any:
        if not _is_torch(array):
            return array
        size = array.element_size()
        strides, data = tuple(it * size for it in array.stride()), (array.data_ptr(), True)
        interface = {
            "version": 3,
            "typestr": f"|V{size}",
            "shape": tuple(array.shape),
            "strides": strides,
            "data": data,
        }
        return numpy.asarray(SimpleNamespace(__array_interface__=interface))

    return bool(numpy.shares_memory(seen(first), seen(second)))


def described(name: str, array: Any) -> str:
    """As `--shape` takes it."""
    return f"{name}={'x'.join(map(str, array.shape))}:{_type_of(name, array)[0]}"


def save(path: Path, array: Any) -> None:
    kind, descr = _type_of(path.stem, array)
    if _is_torch(array):
        packed = (array.float() if kind == "BF16" else array).detach().cpu().contiguous()
        content = bytes((ctypes.c_char * (packed.numel() * packed.element_size())).from_address(packed.data_ptr()))
    else:
        content = array.astype(descr, copy=False).tobytes()
    header = f"{ {'descr': descr, 'fortran_order': False, 'shape': tuple(array.shape)} }\n".encode()
    path.write_bytes(MAGIC + len(header).to_bytes(2, "little") + header + content)


def load(path: Path, kind: str, like: Any) -> Any:
    """In the library of `like`, or without one in whichever is imported."""
    torch = sys.modules.get("torch") if like is None or _is_torch(like) else None
    if not torch:
        return __import__("numpy").load(path)
    content = memoryview(path.read_bytes())[len(MAGIC) :]
    end = 2 + int.from_bytes(content[:2], "little")
    header = ast.literal_eval(bytes(content[2:end]).decode())
    stored = next(name for name, it in TYPES.items() if it[1] == header["descr"])
    array = torch.frombuffer(bytearray(content[end:]), dtype=getattr(torch, stored)).reshape(header["shape"])
    return array.bfloat16() if kind == "BF16" else array


def assign(array: Any, values: Any) -> None:
    if _is_torch(array):
        array.detach().copy_(values)
    else:
        array[...] = values
