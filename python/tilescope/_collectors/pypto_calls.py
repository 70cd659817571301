"""PyPTO's calls. Their arguments are saved before the device is asked for, so that also works where there is none."""

from __future__ import annotations

import json
import re
import sys
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _call_arguments
from .._hooks import around, guarded

if TYPE_CHECKING:
    from .._recording import Capture


def _on_host(capture: Capture, argument: Any) -> Any:
    """For a tensor that lives on the device, the one that it was uploaded from, if the script still has that."""
    handle, source = capture._writer.known.get(("upload", id(argument)), (None, None))
    uploaded = source() if handle and handle() is argument else None
    return argument if uploaded is None else uploaded


@guarded
def _note_upload(capture: Capture, handle: Any, source: Any) -> None:
    if source is not None:
        capture._writer.known["upload", id(handle)] = (weakref.ref(handle), weakref.ref(source))


def _save(capture: Capture, folder: Any, names: Sequence[str], arguments: Sequence[Any]) -> None:
    # PyPTO itself refuses a call with another number of arguments.
    if len(names) == len(arguments):
        plain_names = [re.sub(r"__ssa_v\d+$", "", name) for name in names]
        _call_arguments.save(folder, {name: _on_host(capture, it) for name, it in zip(plain_names, arguments)})


@guarded
def _save_for_folder(capture: Capture, folder: Any, arguments: Sequence[Any]) -> None:
    meta = Path(folder, "compiled_meta.json")
    if capture._writer.is_new(meta) and meta.is_file():
        _save(capture, folder, [parameter["name"] for parameter in json.loads(meta.read_text())["params"]], arguments)


@guarded
def _save_for_program(capture: Capture, compiled: Any, arguments: Sequence[Any]) -> None:
    parameters, outputs, _ = compiled._get_metadata()
    names = [parameter.name for parameter in parameters]
    # A call that returns its outputs is not given them.
    if len(arguments) < len(names):
        names = [name for position, name in enumerate(names) if position not in outputs]
    _save(capture, compiled.output_dir, names, arguments)


def _execute(capture: Capture, original: Callable[..., Any], work_dir: Any, args: Any, **options: Any) -> Any:
    _save_for_folder(capture, work_dir, args)
    return original(work_dir, args, **options)


def _execute_distributed(
    capture: Capture, original: Callable[..., Any], compiled: Any, coerced_args: Any, *rest: Any, **options: Any
) -> Any:
    _save_for_program(capture, compiled, coerced_args)
    return original(compiled, coerced_args, *rest, **options)


def _submit(
    capture: Capture, original: Callable[..., Any], worker: Any, compiled: Any, *args: Any, **options: Any
) -> Any:
    _save_for_program(capture, compiled, args)
    return original(worker, compiled, *args, **options)


def _dispatch(
    capture: Capture, original: Callable[..., Any], worker: Any, compiled: Any, args: Any, *rest: Any, **options: Any
) -> Any:
    _save_for_program(capture, compiled, args)
    return original(worker, compiled, args, *rest, **options)


def _allocate(capture: Capture, original: Callable[..., Any], *args: Any, **options: Any) -> Any:
    handle = original(*args, **options)
    _note_upload(capture, handle, options.get("init"))
    return handle


def _allocate_stacked(capture: Capture, original: Callable[..., Any], worker: Any, host: Any, **options: Any) -> Any:
    handle = original(worker, host, **options)
    _note_upload(capture, handle, host)
    return handle


def install(runtime: Any) -> None:
    # What stands in for PyPTO under `--host` saves its own calls.
    if "pypto.pypto_core" not in sys.modules:
        return
    # A `CompiledProgram` and a `@pl.jit` function end up in the first of these.
    around(runtime.runner, "execute_compiled", _execute)
    around(runtime, "execute_compiled", _execute)
    around(runtime.distributed_runner, "execute_distributed", _execute_distributed)
    around(runtime.ChipWorker, "_dispatch", _dispatch)
    around(runtime.DistributedWorker, "_submit_compiled", _submit)
    around(runtime.Worker, "alloc_tensor", _allocate)
    around(runtime.DistributedWorker, "alloc_stacked_tensor", _allocate_stacked)
