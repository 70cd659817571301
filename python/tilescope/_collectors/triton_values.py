"""Python values as JSON: arguments, in TritonParse's shape where it has one, and stacks."""

from __future__ import annotations

import linecache
import math
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from .._inspecting import is_torch
from .._writer import Writer

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def is_function(value: Any) -> bool:
    return type(value).__module__.startswith("triton.") and hasattr(getattr(value, "fn", None), "__code__")


def function_id(function: Any) -> str:
    """A factory makes many functions from the same lines."""
    code = function.fn.__code__
    return f"{code.co_filename}:{code.co_firstlineno}" + (f":{id(function):x}" if function.fn.__closure__ else "")


def plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, (int, str)):
        return value
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return plain(vars(value))
    if type(value).__name__ == "dtype" and type(value).__module__.startswith("triton."):
        # As TritonParse spells it, so that its trace and a capture compare as equal.
        return f"triton.language.core.dtype('{value}')"
    return plain(value.value) if type(value).__name__ == "constexpr" else str(value)


def constants_of(source: Any) -> dict[tuple[int, ...], Any]:
    """What was compiled in, by the parameter's position. Triton 3.2 goes by its name."""
    constants = {}
    for key, value in getattr(source, "constants", {}).items():
        constants[(source.fn.arg_names.index(key),) if isinstance(key, str) else key] = value
    return constants


def assumptions_of(source: Any) -> Any:
    """What the compiler may assume, by the parameter's position. Triton 3.2 has a class for this."""
    attrs: Any = getattr(source, "attrs", {})
    if not hasattr(attrs, "get_fn_attrs"):
        return attrs
    constants = constants_of(source)
    return {(at,): assumed for at, assumed in attrs.get_fn_attrs().items() if (at,) not in constants}


def tensor_fields(tensor: Any) -> dict[str, Any]:
    return {
        "type": "tensor",
        "shape": list(tensor.shape),
        "dtype": str(tensor.dtype),
        "device": str(tensor.device),
        "stride": list(tensor.stride()),
        "numel": tensor.numel(),
        "is_contiguous": tensor.is_contiguous(),
        "element_size": tensor.element_size(),
        "storage_offset": tensor.storage_offset(),
        "memory_usage": tensor.numel() * tensor.element_size(),
    }


def describe(value: Any, inspect: Callable[[Any], dict[str, Any]] | None = None) -> dict[str, Any]:
    kind = type(value).__name__
    for scalar in (bool, int, float, str):
        if isinstance(value, scalar):
            return {"type": scalar.__name__, "value": plain(scalar(value))}
    if is_torch(value):
        return {**tensor_fields(value), "data_ptr": hex(value.data_ptr()), **(inspect(value) if inspect else {})}
    if isinstance(value, (tuple, list)):
        names = getattr(value, "_fields", range(len(value)))
        return {"type": "tuple", "items": {str(name): describe(item, inspect) for name, item in zip(names, value)}}
    if kind == "constexpr":
        return {"type": kind, "of": describe(value.value)}
    if kind == "TensorDescriptor":
        fields = {name: plain(item) for name, item in vars(value).items() if name != "base"}
        return {"type": kind, "base": describe(value.base, inspect), **fields}
    if kind == "TensorWrapper":
        return {"type": kind, "base": describe(value.base, inspect), "dtype": repr(value.dtype)}
    if is_function(value):
        return {"type": "function", "repr": value.fn.__name__, "id": function_id(value)}
    if kind.endswith("Layout") and type(value).__module__.startswith("triton."):
        # A reproducer builds a Gluon layout from this text, so it must be whole.
        return {"type": kind, "repr": repr(value)}
    return {"type": kind, "repr": str(value) if kind == "dtype" else repr(value)[:200]}


def stack_id(writer: Writer) -> int:
    """Of the callers outside this package, the outermost first."""
    frames: list[FrameType] = []
    key: list[int] = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        frames.append(frame)
        # Hashing a code object would hash all that it holds.
        key += (id(frame.f_code), frame.f_lasti)
        frame = frame.f_back
    known = writer.known.get(tuple(key))
    if known is None:
        places = [(it.f_code.co_filename, it.f_lineno or 0, it.f_code.co_name) for it in reversed(frames)]
        stack = [
            {"filename": path, "line": line, "name": name, "loc": linecache.getline(path, line).strip()}
            for path, line, name in places
            if not path.startswith(PACKAGE)
        ]
        # The code objects are kept, so that no others get their ids.
        known = writer.known[tuple(key)] = (writer.value(stack), [it.f_code for it in frames])
        if any(name == "_bench" and path.endswith("autotuner.py") for path, _, name in places):
            writer.known["benchmark", known[0]] = True
    return int(known[0])
