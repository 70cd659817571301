"""`@pl.jit` and its family."""

from __future__ import annotations

import functools
import inspect
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import Any, overload

from . import arguments
from .config import RunConfig
from .program import CompiledProgram, DistributedCompiledProgram, Program, lowered
from .server import Source
from .sources import JitFamily, ParsedFunction, source_of


class JITFunction(ParsedFunction):
    """Its body is parsed, and never run by Python. It is compiled once for each set of shapes and types."""

    def __init__(self, function: Callable[..., Any], around: Mapping[str, Any], decorator: str) -> None:
        super().__init__(function, around)
        functools.update_wrapper(self, function)
        self._decorator, self._signature = decorator, inspect.signature(function)
        self._compiled: dict[object, CompiledProgram] = {}

    def __getattr__(self, name: str) -> Any:
        advice = " It lives on the IR: `kernel.compile().program.as_python()`, or `kernel.lower().as_python()`."
        raise AttributeError(f"A `@pl.jit` function has no `{name}`.{advice if name == 'as_python' else ''}")

    def _param_names(self) -> list[str]:
        """pypto-lib's scripts ask for this."""
        return list(self._signature.parameters)

    def _source(self, config: RunConfig) -> Source:
        if self._decorator not in ("jit", "jit.host"):
            raise TypeError(f"`{self._name}` is `@pl.{self._decorator}`, so call it from a `@pl.jit` entry.")
        return source_of(self, config)

    def _compile(self, given: Mapping[str, Any], config: RunConfig) -> CompiledProgram:
        source = self._source(config)
        key = (source, arguments.shape_options(given), config.save_kernels_dir)
        if key not in self._compiled or not self._compiled[key]._owns_folder:
            kind = DistributedCompiledProgram if self._decorator == "jit.host" else CompiledProgram
            self._compiled[key] = kind(source, given, config, self._signature)
        return self._compiled[key]

    def compile(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> CompiledProgram:
        """The tensors' elements are not read. With full annotations it needs no tensors."""
        given = arguments.bound(self._signature, args, kwargs)
        compiled = self._compile(given, config or RunConfig())
        compiled._sample_scalars = arguments.scalars(given)
        return compiled

    def lower(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> Program:
        """The IR after all passes. It leaves no files, and caches nothing."""
        with tempfile.TemporaryDirectory(prefix="tilescope-") as folder:
            return lowered(self._source(config or RunConfig()), arguments.bound(self._signature, args, kwargs), folder)

    def __call__(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> Any:
        """Runs it on this CPU, on PyTorch's or NumPy's arrays."""
        given, config = arguments.bound(self._signature, args, kwargs), config or RunConfig()
        compiled = self._compile(given, config)
        return None if config.codegen_only else compiled._run(given, config)


class _Decorator:
    def __init__(self, name: str) -> None:
        self._name = name

    @overload
    def __call__(self, function: Callable[..., Any], /) -> JITFunction: ...
    @overload
    def __call__(self, /, **options: Any) -> _Decorator: ...
    def __call__(self, function: Callable[..., Any] | None = None, /, **options: Any) -> JITFunction | _Decorator:
        # The options are read from the source, as all else is.
        return JITFunction(function, sys._getframe(1).f_locals, self._name) if function else self


class _Jit(_Decorator, JitFamily):
    """A chip's entry, which submits tasks."""

    incore = _Decorator("jit.incore")
    """A task: its body runs on a core."""
    inline = _Decorator("jit.inline")
    """A helper that is copied into each caller."""
    opaque = _Decorator("jit.opaque")
    """A function of its own, which may hold loops and `pl.at` scopes."""
    extern = _Decorator("jit.extern")
    """A task in C++ for the device. It cannot run here."""
    host = _Decorator("jit.host")
    """A host's entry, which calls one chip's entry for each rank."""


jit = _Jit("jit")
inline = _Decorator("inline")
function = _Decorator("function")
