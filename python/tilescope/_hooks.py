"""Hooks each compiler once it is imported, and keeps the collectors' own failures from the script.

Hooks stay for good, and do nothing while no capture is active.
"""

from __future__ import annotations

import functools
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from ._recording import Capture

Result = TypeVar("Result")

active: Capture | None = None

# A compiler's module, and the collector that needs it.
_waiting = {
    "triton": "triton_compiles",
    "triton.runtime.interpreter": "triton_interpreter",
    "torch._inductor.runtime.triton_heuristics": "inductor",
    "torch.cuda.graphs": "cuda_graphs",
    "tilelang": "tilelang",
    "pypto.ir.compile": "pypto",
    "pypto.runtime": "pypto_calls",
}


def guarded(function: Callable[..., Result]) -> Callable[..., Result | None]:
    """Turns a collector's failure into a finding."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Result | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if active:
                place = traceback.extract_tb(error.__traceback__)[-1]
                message = f"Recording failed in `{function.__qualname__}`, so something is missing: {error!r:.300}"
                active._writer.finding("collector-fault", message, file=place.filename, line=place.lineno)
            return None

    return call


@guarded
def around(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """While a capture is active, calls to `owner.name` go to `hook(capture, original, *args, **kwargs)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        return hook(active, original, *args, **kwargs) if active else original(*args, **kwargs)

    setattr(owner, name, call)


def note_version(capture: Capture, compiler: str, version: str, *tested: str) -> None:
    """`tested` has the versions that recording was tested with, the oldest first."""
    if capture._writer.is_new(compiler):
        capture._writer.event("compiler", name=compiler, version=version)
        release = version.partition("+")[0] + "."
        if not any(release.startswith(f"{known}.") for known in tested):
            span = tested[0] if len(tested) == 1 else f"{tested[0]} to {tested[-1]}"
            message = f"Recording was tested with {compiler} {span}, and this is {version}."
            capture._writer.finding("unknown-version", message)


@guarded
def _attach(module: ModuleType) -> None:
    collector = _waiting.pop(module.__name__, None)
    if collector:
        importlib.import_module(f"{__package__}._collectors.{collector}").install(module)


class _ImportWatcher:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _waiting and name != "pypto":
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if name == "pypto" and spec is None and active:
            advice = "`tilescope capture --host` compiles and runs the script's kernels on this CPU without it."
            active._writer.finding("missing-pypto", f"PyPTO is not installed. {advice}")
        loader: Any = spec and spec.loader
        if name in _waiting and hasattr(loader, "exec_module"):
            execute = loader.exec_module

            def execute_and_attach(module: ModuleType) -> None:
                execute(module)
                _attach(module)

            loader.exec_module = execute_and_attach
        return spec


def _after_fork() -> None:
    capture = active
    while capture:
        capture._writer.restart()
        capture = capture._outer


def install() -> None:
    if not any(isinstance(finder, _ImportWatcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, _ImportWatcher())
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=_after_fork)
    for name in list(_waiting):
        if name in sys.modules:
            _attach(sys.modules[name])
