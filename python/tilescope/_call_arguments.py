"""Saves the arguments of a build's first call in its folder, where `verify` finds them.

`docs/guides/capture.md` defines the format.
"""

from __future__ import annotations

import ctypes
import io
import json
import os
import shutil
import struct
import tempfile
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

from . import _hooks
from ._inspecting import is_torch

FOLDER = "call_arguments"
LISTING = "arguments.json"
VERSION = 1


class _Argument(NamedTuple):
    name: str
    value: Any
    size: int
    is_float: bool


def _measured(name: str, value: Any) -> _Argument | None:
    """`None` if its content is out of reach, as that of a tensor which lives on the device."""
    if isinstance(value, ctypes._SimpleCData):
        value = value.value
    if is_torch(value):
        return _Argument(name, value, value.numel() * value.element_size(), value.is_floating_point())
    if hasattr(value, "__array_interface__"):
        return _Argument(name, value, value.nbytes, value.dtype.kind not in "biu")
    if isinstance(value, (int, float)):
        return _Argument(name, value, 8, isinstance(value, float))
    return None


def _write_number(file: BinaryIO, number: float) -> None:
    """As a `.npy` with no axes, for which the script need not have NumPy."""
    kind, code = ("f8", "d") if isinstance(number, float) else ("u8", "Q") if number >> 63 > 0 else ("i8", "q")
    header = f"{{'descr': '<{kind}', 'fortran_order': False, 'shape': (), }}".ljust(117) + "\n"
    file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
    file.write(struct.pack(f"<{code}", number))


def _create(folder: str, name: str) -> io.BufferedWriter:
    return open(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")


def _write(folder: str, argument: _Argument) -> None:
    value = argument.value
    with _create(folder, argument.name + (".pt" if is_torch(value) else ".npy")) as file:
        if is_torch(value):
            import torch

            value = value.detach().cpu()
            # PyTorch saves the whole storage of a view.
            torch.save(value if value.untyped_storage().nbytes() == argument.size else value.clone(), file)
        elif hasattr(value, "__array_interface__"):
            import numpy

            # The types that other packages add to NumPy, such as BF16, have no name in a file.
            numpy.save(file, value if value.dtype.isbuiltin != 2 else value.astype("float32"), allow_pickle=False)
        else:
            _write_number(file, value)


def _fill(folder: str, arguments: Mapping[str, Any], room: int) -> int:
    """Gives the bytes that it saved."""
    measured = [_measured(name, value) for name, value in arguments.items() if name.isidentifier()]
    saved: set[str] = set()
    used = 0
    # Indices and lengths come first, since random ones cannot stand in for them.
    for argument in sorted(filter(None, measured), key=lambda it: (it.is_float or it.size > room // 8, it.size)):
        if used + argument.size <= room:
            _write(folder, argument)
            saved.add(argument.name)
            used += argument.size
    left_out = {name: value for name, value in arguments.items() if name not in saved}
    shapes = {name: [int(extent) for extent in getattr(value, "shape", ())] for name, value in left_out.items()}
    with _create(folder, LISTING) as file:
        file.write(json.dumps({"version": VERSION, "left_out": shapes}).encode())
    return used


@_hooks.guarded
def save(build_folder: str | os.PathLike[str], arguments_by_name: Mapping[str, Any]) -> None:
    """Takes PyTorch's and NumPy's arrays, and numbers. Call it before the kernel changes them.

    It does nothing outside a capture, or after the build's first call.
    """
    capture = _hooks.active
    if not capture or not capture.tensor_quota:
        return
    target = os.path.join(os.path.realpath(build_folder), FOLDER)
    if not capture._writer.is_new(target):
        return
    # An earlier capture's arguments are replaced, and anything else of that name is the user's.
    if os.path.lexists(target) and not os.path.isfile(os.path.join(target, LISTING)):
        capture._writer.finding("not-recorded", f"{target} is there already, so the call's arguments are not saved.")
        return
    staged = tempfile.mkdtemp(prefix=f".{FOLDER}-", dir=os.path.dirname(target))
    try:
        used = capture._writer.known.get(FOLDER, 0)
        capture._writer.known[FOLDER] = used + _fill(staged, arguments_by_name, capture.tensor_quota - used)
        if os.path.lexists(target):
            shutil.rmtree(target)
        os.rename(staged, target)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
