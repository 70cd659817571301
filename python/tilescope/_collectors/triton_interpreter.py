"""Launches under `TRITON_INTERPRET=1`, where nothing is compiled and none of Triton's hooks fires."""

from __future__ import annotations

import copy
import hashlib
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from .._hooks import around, guarded
from . import triton_launches
from .triton_compiles import write_kernel

if TYPE_CHECKING:
    from .._recording import Capture


@guarded
def _record(capture: Capture, function: Any, grid: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    signature = inspect.signature(function.fn)
    bound = signature.bind(*args, **{name: value for name, value in kwargs.items() if name in signature.parameters})
    bound.apply_defaults()
    parameters = zip(signature.parameters.values(), bound.arguments.values())
    constants = {(at,): value for at, (it, value) in enumerate(parameters) if "constexpr" in str(it.annotation)}
    options = {name: value for name, value in kwargs.items() if name not in (*signature.parameters, "grid", "warmup")}
    code = function.fn.__code__
    # There is no compiler's hash, so kernels are told apart by what one would depend on.
    digest = hashlib.sha256(repr((code.co_filename, code.co_firstlineno, constants, options)).encode()).hexdigest()
    metadata = capture._writer.known.get(("kernel", digest))
    if metadata is None:
        fields = {**options, "name": function.__name__, "hash": digest, "interpreted": True}
        metadata = write_kernel(capture, SimpleNamespace(fn=function, constants=constants), fields, {})
    if capture.launches:
        triton_launches.record(capture, metadata, tuple(bound.arguments), grid, None, tuple(bound.arguments.values()))


def _rewrite(capture: Capture, original: Callable[..., Any], function: Any) -> Any:
    """Each launch asks for the rewritten function, which is all that its executor knows of the kernel."""
    rewritten = original(function)
    capture._writer.known["rewritten", rewritten] = function
    return rewritten


def _execute(capture: Capture, original: Callable[..., Any], executor: Any, /, *args: Any, **kwargs: Any) -> Any:
    triton_launches.thread.seen += 1
    function = capture._writer.known.get(("rewritten", executor.fn))
    if function is None or not capture._wants(function.__name__):
        return original(executor, *args, **kwargs)

    # The interpreter asks for the grid once, just before it runs.
    def recording_grid(arguments: dict[str, Any]) -> Any:
        extents = executor.grid(arguments) if callable(executor.grid) else executor.grid
        _record(capture, function, extents, args, kwargs)
        return extents

    recording = copy.copy(executor)
    recording.grid = recording_grid
    triton_launches.thread.saved = None
    result = original(recording, *args, **kwargs)
    triton_launches.record_result(capture)
    return result


def install(module: Any) -> None:
    around(module.InterpretedFunction, "rewrite", _rewrite)
    around(module.GridExecutor, "__call__", _execute)
