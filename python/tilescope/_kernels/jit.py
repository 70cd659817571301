"""`@pl.jit` and its family."""

from __future__ import annotations

import functools
import inspect
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, overload

from ..runtime import RunConfig
from . import arrays
from .program import CompiledProgram, Program, Specialisation, bound
from .sources import Modules, Parsed


class JITFunction(Parsed):
    """Its body is parsed, and never run by Python. It is compiled once for each set of shapes and types."""

    def __init__(self, function: Callable[..., Any], around: Mapping[str, Any], decorator: str) -> None:
        super().__init__(function, around)
        functools.update_wrapper(self, function)
        self._decorator, self._signature = decorator, inspect.signature(function)
        self._compiled: dict[object, CompiledProgram] = {}

    def __getattr__(self, name: str) -> Any:
        advice = " It lives on the IR: `kernel.compile().program.as_python()`, or `kernel.lower().as_python()`."
        raise AttributeError(f"A `@pl.jit` function has no `{name}`.{advice if name == 'as_python' else ''}")

    def _specialised(self, args: tuple[Any, ...], kwargs: Mapping[str, Any], config: RunConfig) -> Specialisation:
        name = self._function.__name__
        if self._decorator not in ("jit", "jit.host"):
            raise TypeError(f"`{name}` is `@pl.{self._decorator}`, so call it from a `@pl.jit` entry.")
        given = bound(self._signature, args, kwargs)
        shapes = [f"--shape={arrays.described(key, it)}" for key, it in given.items() if arrays.is_array(it)]
        ranks = len(config.distributed_config.device_ids) if config.distributed_config else 1
        options = [f"--entry={name}", f"--platform={config.platform.removesuffix('sim')}", *shapes]
        return Specialisation(self._file, Modules(self, ranks).texts(), options)

    def compile(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> CompiledProgram:
        """Only the shapes and types of the kernel's arguments are read. With full annotations it needs none."""
        config = config or RunConfig()
        specialisation = self._specialised(args, kwargs, config)
        key = (specialisation.key, config.save_kernels_dir)
        if key not in self._compiled:
            self._compiled[key] = CompiledProgram(specialisation, self._signature, config)
        return self._compiled[key]

    def lower(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> Program:
        """The IR after all passes. It leaves no files, and caches nothing."""
        with tempfile.TemporaryDirectory(prefix="tilescope-") as folder:
            return self._specialised(args, kwargs, config or RunConfig()).compile(Path(folder))[1]

    def __call__(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> Any:
        """Runs it on this CPU, on PyTorch's or NumPy's arrays."""
        compiled = self.compile(*args, config=config, **kwargs)
        return None if config and config.codegen_only else compiled(*args, config=config, **kwargs)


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


class _Jit(_Decorator):
    """A chip's entry, which submits tasks."""

    incore = _Decorator("jit.incore")
    """A task: its body runs on a core."""
    inline = _Decorator("jit.inline")
    """A helper that is copied into each caller."""
    opaque = _Decorator("jit.opaque")
    """A function of its own, which may hold loops and `pl.at` scopes."""
    host = _Decorator("jit.host")
    """A host's entry, which calls one chip's entry for each rank."""


jit = _Jit("jit")
inline = _Decorator("inline")
