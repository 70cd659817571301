"""Triton's compilations and tunings. Methods are wrapped, so that its hooks stay free for the script."""

from __future__ import annotations

import math
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._hooks import around, guarded, note_version
from .._writer import failure
from . import triton_launches
from .triton_sources import error_place, python_fields
from .triton_values import plain, stack_id

if TYPE_CHECKING:
    from .._recording import Capture

TESTED = "3.9"
BINARIES = (".cubin", ".hsaco", ".so", ".npubin", ".spv", ".bc", ".o")


class _Thread(threading.local):
    # What is learnt in the course of one compilation.
    facts: dict[str, Any] | None = None


_thread = _Thread()


class _Listener:
    """Only the listener is told the times. It has one slot, so the script's own is called from here."""

    def __init__(self, previous: Callable[..., None] | None) -> None:
        self.previous = previous

    def __call__(self, **report: Any) -> None:
        if _thread.facts is not None:
            _thread.facts.update(times=report.get("times"), cache_hit=report.get("cache_hit"))
        if self.previous:
            self.previous(**report)


@guarded
def _listen() -> None:
    from triton import knobs

    if not isinstance(knobs.compilation.listener, _Listener):
        knobs.compilation.listener = _Listener(knobs.compilation.listener)


def _torch_frame() -> dict[str, Any] | None:
    guards = sys.modules.get("torch._guards")
    trace = guards.CompileContext.current_trace_id() if guards else None
    if not trace:
        return None
    names = ("frame_id", "frame_compile_id", "compiled_autograd_id")
    return {"attempt": trace.attempt, **{name: getattr(trace.compile_id, name, None) for name in names}}


@guarded
def _sass(cubin: str) -> str:
    from triton import knobs

    return subprocess.check_output([knobs.nvidia.nvdisasm.path, "-c", "-gp", "-g", "-gi", cubin], text=True)


def write_kernel(capture: Capture, source: Any, metadata: dict[str, Any], files: dict[str, str], **more: Any) -> int:
    """Returns the id of the metadata, by which launches refer to it."""
    import triton

    note_version(capture, "Triton", triton.__version__, TESTED)
    writer, constants = capture._writer, getattr(source, "constants", {})
    metadata = {**metadata, "src_constants": constants, "src_attrs": getattr(source, "attrs", {})}
    function = getattr(source, "fn", None)
    if hasattr(function, "cache_key"):
        metadata["src_cache_key"] = guarded(getattr)(function, "hash")
    known = writer.value(plain(metadata))
    writer.event(
        "kernel",
        time=time.time(),
        metadata=known,
        stack=stack_id(writer),
        files={name: writer.text(text) for name, text in files.items()},
        pt_info=guarded(_torch_frame)(),
        **(function and python_fields(capture, function, constants.values())) or {},
        **more,
    )
    writer.known["kernel", metadata["hash"]] = known
    return known


def _texts(capture: Capture, paths: list[str]) -> dict[str, str]:
    files = {}
    for path in map(Path, paths):
        if path.suffix == ".cubin" and capture.sass:
            files[f"{path.stem}.sass"] = _sass(str(path)) or "<nvdisasm failed>"
        elif path.suffix not in (*BINARIES, ".json") and path.exists():
            files[path.name] = path.read_text(errors="replace")
    return files


@guarded
def record_kernel(capture: Capture, kernel: Any, facts: dict[str, Any] | None = None) -> int:
    """Without `facts`, it is one that is launched now but was compiled before the capture or by another process."""
    paths = list(kernel.metadata_group.values())
    return write_kernel(capture, kernel.src, {**kernel.metadata._asdict(), **(facts or {})}, _texts(capture, paths))


@guarded
def _record_failure(capture: Capture, source: Any, error: BaseException, facts: dict[str, Any]) -> None:
    folder = facts.pop("folder", None)
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder))] if folder else []
    files = _texts(capture, [path for path in paths if os.path.basename(path).startswith(f"{source.name[:150]}.")])
    metadata = {"name": source.name, "hash": None, **facts}
    ending, place = failure(error, "compile"), error_place(error, getattr(source, "fn", None))
    if "error" in ending:
        # Triton puts the cause last, after an excerpt of the source or all of ptxas's output.
        reason = place and place[2]
        reason = reason or next(iter(re.findall(r"line \d+; (?:error|fatal).*", str(error))), None)
        if reason:
            ending["error"]["message"] = f"{type(error).__name__}: {reason}\n\n{error}"
    write_kernel(capture, source, metadata, files, place=place and place[:2], **ending)


def _compile(capture: Capture, original: Callable[..., Any], src: Any, *args: Any, **kwargs: Any) -> Any:
    if not capture._wants(getattr(src, "name", str(src))):
        return original(src, *args, **kwargs)
    _listen()
    outer = _thread.facts
    facts = _thread.facts = {}
    try:
        kernel = original(src, *args, **kwargs)
    except BaseException as error:
        _record_failure(capture, src, error, {**(kwargs.get("options") or {}), "target": kwargs.get("target"), **facts})
        raise
    finally:
        _thread.facts = outer
    facts.pop("folder", None)
    record_kernel(capture, kernel, facts)
    return kernel


def _cache_manager(capture: Capture, original: Callable[..., Any], key: str) -> Any:
    """The stages that a failed build finished are in its cache folder."""
    manager = original(key)
    if _thread.facts is not None and "hash" not in _thread.facts:
        _thread.facts.update(hash=key, folder=getattr(manager, "cache_dir", None))
    return manager


def _jit_compile(capture: Capture, original: Callable[..., Any], function: Any, *args: Any, **kwargs: Any) -> Any:
    import triton

    # A function that was launched before the first capture still holds the plain `compile`.
    if getattr(function, "compile", None) is getattr(triton.compile, "__wrapped__", ...):
        function.compile = triton.compile
    return original(function, *args, **kwargs)


@guarded
def _record_tuning(capture: Capture, tuner: Any, seconds_before: float | None) -> None:
    key, seconds = next(reversed(tuner.cache)), getattr(tuner, "bench_time", None)
    timings, was_timed = getattr(tuner, "configs_timings", {}), seconds is not seconds_before
    if capture._wants(tuner.base_fn.__name__):
        fields = {
            "kernel_name": tuner.base_fn.__name__,
            "autotune_key": str(key),
            "best_config": str(tuner.cache[key]),
            "configs_timings": {str(config): times for config, times in timings.items()},
            "duration": seconds if was_timed and math.isfinite(seconds or 0) else None,
            "cache_hit": not was_timed,
        }
        capture._writer.event("tuning", fields=plain(fields))


def _tune(capture: Capture, original: Callable[..., Any], tuner: Any, *args: Any, **kwargs: Any) -> Any:
    keys, seconds = len(getattr(tuner, "cache", ())), getattr(tuner, "bench_time", None)
    try:
        return original(tuner, *args, **kwargs)
    finally:
        if len(getattr(tuner, "cache", ())) > keys:
            _record_tuning(capture, tuner, seconds)


def install(triton: Any) -> None:
    compiler = sys.modules["triton.compiler.compiler"]
    around(compiler, "compile", _compile)
    triton.compile = triton.compiler.compile = compiler.compile
    around(compiler, "get_cache_manager", _cache_manager)
    around(triton.JITFunction, "_do_compile", _jit_compile)
    around(triton.runtime.Autotuner, "run", _tune)

    def launch(capture: Capture, original: Callable[..., Any], kernel: Any, grid: Any, stream: Any, *args: Any) -> Any:
        if capture.launches:
            triton_launches.record_compiled(capture, kernel, grid, stream, args, record_kernel)
        return original(kernel, grid, stream, *args)

    # The JIT, a compiled kernel's own launcher and Inductor all ask for this just before they launch.
    around(compiler.CompiledKernel, "launch_metadata", launch)
