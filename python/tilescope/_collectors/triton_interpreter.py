"""Launches under `TRITON_INTERPRET=1`, where nothing is compiled and none of Triton's hooks fires."""

from __future__ import annotations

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
    options = {name: value for name, value in kwargs.items() if name not in signature.parameters}
    code = function.fn.__code__
    # There is no compiler's hash, so kernels are told apart by what one would depend on.
    digest = hashlib.sha256(repr((code.co_filename, code.co_firstlineno, constants, options)).encode()).hexdigest()
    metadata = capture._writer.known.get(("kernel", digest))
    if metadata is None:
        fields = {**options, "name": function.__name__, "hash": digest, "interpreted": True}
        metadata = write_kernel(capture, SimpleNamespace(fn=function, constants=constants), fields, {})
    if capture.launches:
        triton_launches.record(capture, metadata, tuple(bound.arguments), grid, None, tuple(bound.arguments.values()))


def _run(capture: Capture, original: Callable[..., Any], function: Any, *args: Any, **kwargs: Any) -> Any:
    grid, warmup = kwargs.pop("grid"), kwargs.pop("warmup")

    # The interpreter asks for the grid once, just before it runs.
    def recording_grid(arguments: dict[str, Any]) -> Any:
        extents = grid(arguments) if callable(grid) else grid
        _record(capture, function, extents, args, kwargs)
        return extents

    own_grid = recording_grid if capture._wants(function.__name__) else grid
    return original(function, *args, grid=own_grid, warmup=warmup, **kwargs)


def install(module: Any) -> None:
    around(module.InterpretedFunction, "run", _run)
