"""A call's arguments."""

from __future__ import annotations

import ctypes
import inspect
import struct
from collections.abc import Mapping, Sequence
from typing import Any

from . import arrays
from .server import Parameter
from .words import Word


def bound(signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    try:
        arguments = signature.bind_partial(*args, **kwargs)
    except TypeError as error:
        advice = "These are the kernel's own arguments; the compiler's options go in `config=RunConfig(...)`."
        raise TypeError(f"{error}. {advice}") from None
    arguments.apply_defaults()
    return {name: value for name, value in arguments.arguments.items() if value is not None}


def shape_options(given: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(f"--shape={arrays.described(name, value)}" for name, value in given.items() if arrays.is_array(value))


def number(name: str, value: Any, kind: str = "") -> int | float:
    """From Python's, NumPy's, PyTorch's or ctypes'. As in PyPTO, a `c_uint16` holds the bits of a 16-bit float."""
    if isinstance(value, Word):
        raise TypeError(f"`{name}` needs a number when the kernel runs, and is {value}")
    if isinstance(value, ctypes.c_uint16) and kind in ("FP16", "BF16"):
        layout, bits = (
            ("<e", struct.pack("<H", value.value)) if kind == "FP16" else ("<f", struct.pack("<I", value.value << 16))
        )
        return float(struct.unpack(layout, bits)[0])
    plain = value.item() if hasattr(value, "item") else getattr(value, "value", value)
    if not isinstance(plain, (int, float)):
        raise TypeError(f"`{name}` must be a tensor or a number")
    return float(plain) if isinstance(plain, float) else int(plain)


def scalars(given: Mapping[str, Any]) -> dict[str, int | float]:
    others = {name: value for name, value in given.items() if not arrays.is_array(value)}
    return {name: number(name, value) for name, value in others.items() if not isinstance(value, Word)}


def integer_scalars(given: Mapping[str, Any]) -> dict[str, int]:
    return {name: value for name, value in scalars(given).items() if isinstance(value, int)}


def checked(parameter: Parameter, value: Any) -> Any:
    if value is None:
        raise TypeError(f"the kernel needs `{parameter.name}`")
    if arrays.is_array(value) != (parameter.shape is not None):
        raise TypeError(f"`{parameter.name}` must be a {'number' if arrays.is_array(value) else 'tensor'}")
    if parameter.shape is None:
        return number(parameter.name, value, parameter.dtype)
    if parameter.direction != "In" and not arrays.is_writable(value):
        raise ValueError(f"`{parameter.name}` is read-only or broadcast, and the kernel writes it")
    return value


def refuse_shared_outputs(parameters: Sequence[Parameter], values: Sequence[Any]) -> None:
    """The kernel takes its arguments to lie apart, so an input would miss what is written to an output."""
    spans = sorted((*arrays.span(values[at]), at) for at, it in enumerate(parameters) if it.shape is not None)
    for index, (_, end, own) in enumerate(spans):
        for start, other_end, other in spans[index + 1 :]:
            if start >= end:
                break
            is_written = parameters[own].direction != "In" or parameters[other].direction != "In"
            if is_written and start < other_end and arrays.overlap(values[own], values[other]):
                first, second = (parameters[position].name for position in sorted([own, other]))
                raise ValueError(
                    f"`{first}` and `{second}` share memory, and the kernel writes it. "
                    "Pass a copy for one of them, or use one `pl.InOut` parameter for both."
                )
