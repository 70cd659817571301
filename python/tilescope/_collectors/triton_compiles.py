"""Triton's compilations. Methods are wrapped, so that its hooks stay free for the script."""

from __future__ import annotations

import base64
import functools
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._hooks import around, guarded, note_version
from .._writer import failure
from . import triton_launches, triton_tuning
from .triton_sources import error_place, python_fields
from .triton_values import assumptions_of, constants_of, plain, stack_id

if TYPE_CHECKING:
    from .._recording import Capture

TESTED = ("3.2", "3.3", "3.4", "3.5", "3.6", "3.7", "3.8", "3.9")
# Triton cuts the names of its cache files to this length.
MAX_FILE_STEM = 150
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


def _knobs() -> Any:
    """Triton's settings and hooks, which it has from 3.4 on."""
    return sys.modules.get("triton.knobs")


@guarded
def _listen() -> None:
    knobs = _knobs()
    if knobs and not isinstance(knobs.compilation.listener, _Listener):
        knobs.compilation.listener = _Listener(knobs.compilation.listener)


@guarded
def _time_stages(manager: Any, facts: dict[str, Any]) -> None:
    """Stands in for the listener before Triton 3.4. Each stage ends by putting its result into the cache."""
    put = manager.put
    stages: list[tuple[str, int]] = []
    started = time.perf_counter()

    def put_and_time(data: Any, filename: str, *args: Any, **kwargs: Any) -> Any:
        nonlocal started
        stage = filename.rpartition(".")[2]
        if stage != "json":
            stages.append((stage, round((time.perf_counter() - started) * 1e6)))
            facts.update(cache_hit=False, times={"lowering_stages": stages})
        started = time.perf_counter()
        return put(data, filename, *args, **kwargs)

    manager.put = put_and_time


def _torch_frame() -> dict[str, Any] | None:
    guards = sys.modules.get("torch._guards")
    trace = guards.CompileContext.current_trace_id() if guards else None
    if not trace:
        return None
    names = ("frame_id", "frame_compile_id", "compiled_autograd_id")
    return {"attempt": trace.attempt, **{name: getattr(trace.compile_id, name, None) for name in names}}


@guarded
def _sass(cubin: bytes) -> str:
    import triton

    knobs = _knobs()
    shipped = Path(triton.__file__).parent / "backends/nvidia/bin/nvdisasm"
    nvdisasm = knobs.nvidia.nvdisasm.path if knobs else os.environ.get("TRITON_NVDISASM_PATH", shipped)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.cubin")
        path.write_bytes(cubin)
        # Its warnings must not mix with the script's output.
        return subprocess.check_output([nvdisasm, "-c", "-gp", "-g", "-gi", path], text=True, stderr=subprocess.PIPE)


def _note_version(capture: Capture) -> None:
    import triton

    note_version(capture, "Triton", triton.__version__, *TESTED)
    if capture.passes and triton.__version__.startswith("3.2."):
        message = "Triton 3.2 prints its passes to standard error. Save that to a file, and open it with the capture."
        capture._writer.finding("not-recorded", message)


def write_kernel(capture: Capture, source: Any, metadata: dict[str, Any], files: dict[str, str], **more: Any) -> int:
    """Returns the id of the metadata, by which launches refer to it."""
    _note_version(capture)
    writer = capture._writer
    constants = constants_of(source)
    metadata = {**metadata, "src_constants": constants, "src_attrs": assumptions_of(source)}
    function = getattr(source, "fn", None)
    if hasattr(type(function), "cache_key"):
        metadata["src_cache_key"] = getattr(function, "hash", None)
    known = writer.value(plain(metadata))
    writer.event(
        "kernel",
        time=time.time(),
        metadata=known,
        stack=stack_id(writer),
        files={name: writer.text(text) for name, text in files.items()},
        pt_info=guarded(_torch_frame)(),
        **(function and python_fields(capture, function, constants.values(), files)) or {},
        **more,
    )
    writer.known["kernel", metadata["hash"]] = known
    return known


@guarded
def record_kernel(capture: Capture, kernel: Any, facts: dict[str, Any] | None = None) -> int:
    """Without `facts`, it is one that is launched now but was compiled before the capture or by another process."""
    stem = kernel.name[:MAX_FILE_STEM]
    files = {f"{stem}.{stage}": text for stage, text in kernel.asm.items() if isinstance(text, str)}
    cubin = kernel.asm.get("cubin")
    if cubin and capture.sass:
        files[f"{stem}.sass"] = _sass(cubin) or "<nvdisasm failed>"
    # Only the cubin has the exact number of registers.
    packed = base64.b64encode(zlib.compress(cubin)).decode() if cubin else None
    return write_kernel(capture, kernel.src, {**kernel.metadata._asdict(), **(facts or {})}, files, cubin=packed)


def _finished_stages(folder: str, name: str) -> dict[str, str]:
    files = {}
    for path in sorted(Path(folder).iterdir()):
        if path.stem == name[:MAX_FILE_STEM] and path.suffix not in (*BINARIES, ".json"):
            files[path.name] = path.read_text(errors="replace")
    return files


@guarded
def _record_failure(capture: Capture, source: Any, error: BaseException, facts: dict[str, Any]) -> None:
    folder = facts.pop("folder", None)
    files = _finished_stages(folder, source.name) if folder else {}
    # Whether the cache was hit tells a finished compilation from others of its hash.
    facts.pop("cache_hit", None)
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
    if not _knobs():
        facts.setdefault("cache_hit", True)
    record_kernel(capture, kernel, facts)
    return kernel


def _cache_manager(capture: Capture, original: Callable[..., Any], key: str) -> Any:
    """The stages that a failed build finished are in its cache folder."""
    manager = original(key)
    if _thread.facts is not None and "hash" not in _thread.facts:
        _thread.facts.update(hash=key, folder=getattr(manager, "cache_dir", None))
        if not _knobs():
            _time_stages(manager, _thread.facts)
    return manager


def _jit_run(capture: Capture, original: Callable[..., Any], function: Any, /, *args: Any, **kwargs: Any) -> Any:
    compile = sys.modules["triton"].compile
    # A function that was launched before the first capture still holds the plain `compile`.
    if getattr(function, "compile", None) is getattr(compile, "__wrapped__", ...):
        function.compile = compile
    return triton_launches.watch(capture, original, function, *args, **kwargs)


def _launcher(capture: Capture, original: Callable[..., Any], kernel: Any, grid: Any) -> Any:
    return functools.partial(triton_launches.watch, capture, original(kernel, grid))


def _launch(capture: Capture, original: Callable[..., Any], kernel: Any, grid: Any, stream: Any, *args: Any) -> Any:
    if capture.launches:
        triton_launches.record_compiled(capture, kernel, grid, stream, args, record_kernel)
    return original(kernel, grid, stream, *args)


def install(triton: Any) -> None:
    compiler = sys.modules["triton.compiler.compiler"]
    around(compiler, "compile", _compile)
    triton.compile = triton.compiler.compile = compiler.compile
    around(compiler, "get_cache_manager", _cache_manager)
    around(triton.JITFunction, "run", _jit_run)
    around(triton.runtime.Autotuner, "run", triton_tuning.tune)
    around(compiler.CompiledKernel, "__getitem__", _launcher)
    # The JIT, a compiled kernel's own launcher and Inductor all ask for this just before they launch.
    around(compiler.CompiledKernel, "launch_metadata", _launch)
