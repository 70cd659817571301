"""TileLang: passes and code generation through its public hooks; caches and the native build by wrapping."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from .. import _hooks
from .._hooks import around, guarded
from . import tilelang_spans
from .compilation import Compilation

if TYPE_CHECKING:
    from .._recording import Capture

TESTED = "0.1.15"


class _Thread(threading.local):
    request: Request | None = None
    requests = 0


_thread = _Thread()


class Request:
    """One call for a kernel. It starts on record once its name is known, and is TileLang's pass observer."""

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.record: Compilation | None = None
        self.is_named = False
        self.cache: dict[str, str] = {"cache": "not-applicable"}
        self.codes: list[str] = []
        self._last: tuple[list[Any], int] | None = None

    @guarded
    def start(self, program: Any) -> None:
        import tilelang

        if self.is_named:
            return
        self.is_named = True
        is_module = hasattr(program, "functions")
        name = next(iter(program.functions)).name_hint if is_module else str(program.attrs["global_symbol"])
        if self.capture._wants(name):
            _hooks.note_version(self.capture, "TileLang", tilelang.__version__, TESTED)
            self.record = Compilation(self.capture._writer, "tilelang", name)
            self.record.add("frontend", "Frontend IR", self.text(program))

    @guarded
    def text(self, program: Any) -> int:
        """Most passes hand back the very functions that they were given, which need no second printing."""
        parts = [*getattr(program, "functions", {None: program}).values(), *filter(None, [program.attrs])]
        last, writer = self._last, self.capture._writer
        if last and len(parts) == len(last[0]) and all(a.same_as(b) for a, b in zip(parts, last[0])):
            return last[1]
        printed = str(program)
        text = writer.text(printed)
        self._last = (parts, text)
        if writer.is_new(("spans", text)):
            writer.spans(text, tilelang_spans.of_ir(program, printed) or [])
        return text

    @guarded
    def pass_started(self, module: Any, event: Any) -> None:
        self.start(module)
        if self.record:
            self.record.begin("pass", event.name, self.text(module), event.phase)

    @guarded
    def pass_finished(self, module: Any, event: Any, state: None) -> None:
        if self.record:
            ms = self.record.elapsed_ms()
            self.record.done(self.text(module), ms)

    def _ignore(self, *args: Any) -> None:
        """A pass that throws stays open, and the exception comes later."""

    enter_pass_context = exit_pass_context = passes_incomplete = callback_mismatch = _ignore

    @guarded
    def generated(self, record: Compilation, event: Any, result: Any) -> None:
        ms, code = record.elapsed_ms(), self.code_of(result)
        text = record.writer.text(code) if code else None
        record.done(text, ms)
        if code and text is not None:
            self.codes.append(code)
            if record.writer.is_new(("spans", text)):
                record.writer.spans(text, tilelang_spans.of_code(event, code) or [])

    @guarded
    def code_of(self, module: Any) -> str:
        return str(module.inspect_source())

    @guarded
    def check(self, kernel: Any) -> None:
        if not self.record:
            return
        if self.cache["cache"] == "hit":
            self.record.add("cache", f"cache_{self.cache['layer']}", None)
        elif self.codes and kernel.get_kernel_source().strip() not in map(str.strip, self.codes):
            name = kernel.prim_func.attrs["global_symbol"]
            message = f"The code recorded for `{name}` is not what its `get_kernel_source()` gives."
            self.record.writer.finding("code-mismatch", message)
            self.record.add("jit", "get_kernel_source", self.record.writer.text(kernel.get_kernel_source()))

    def end(self, error: BaseException | None) -> None:
        if self.record:
            self.record.end(error, **self.cache)


class Tool:
    """TileLang makes one for each lowering. Outside a request, as in `tilelang.lower`, it is a compilation itself."""

    pass_instrument_priority = 0

    def __init__(self) -> None:
        self.is_alone = _thread.request is None
        self.request = _thread.request or (Request(_hooks.active) if _hooks.active else None)

    @guarded
    def create_pass_instrument(self) -> Any:
        from tilelang.instrumentation import StackedPassInstrument

        return self.request and StackedPassInstrument(self.request)

    def pipeline_scope(self, phase: str) -> nullcontext[None]:
        return nullcontext()

    def run_codegen(self, event: Any, generate: Callable[[], Any]) -> Any:
        if not (self.request and self.request.record):
            return generate()
        record = self.request.record
        target = event.name.rpartition(".")[2].removeprefix("tilelang_").removesuffix("_without_compile")
        record.begin("codegen", f"codegen_{target}", self.request.text(event.mod))
        result = generate()
        self.request.generated(record, event, result)
        return result

    def finish(self, error: BaseException | None) -> None:
        if self.request and self.is_alone:
            if error:
                self.request.record = self.request.record or self._unnamed(self.request)
            self.request.end(error)

    def _unnamed(self, request: Request) -> Compilation | None:
        return None if request.is_named else Compilation(request.capture._writer, "tilelang", "kernel")


def _cached(capture: Capture, original: Callable[..., Any], cache: Any, *args: Any, **kwargs: Any) -> Any:
    outer, request = _thread.request, Request(capture)
    request.cache = {"cache": "hit", "layer": "memory"}
    request.start(args[0] if args else kwargs.get("func"))
    _thread.request, _thread.requests = request, _thread.requests + 1
    try:
        kernel = original(cache, *args, **kwargs)
    except BaseException as error:
        request.end(error)
        raise
    finally:
        _thread.request = outer
    request.check(kernel)
    request.end(None)
    return kernel


@guarded
def _note_layer(request: Request, is_from_disk: bool) -> None:
    from tilelang import env

    missed = {"cache": "miss" if env.is_cache_enabled() else "disabled"}
    request.cache = {"cache": "hit", "layer": "disk"} if is_from_disk else missed


def _new_kernel(capture: Capture, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if _thread.request:
        _note_layer(_thread.request, kwargs.get("from_database", False))
    return original(*args, **kwargs)


def _decorated_call(capture: Capture, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    before = _thread.requests
    kernel = original(*args, **kwargs)
    # A loop may ask for the same kernel a million times.
    if _thread.requests == before and hasattr(kernel, "prim_func") and capture._writer.is_new(("hit", id(kernel))):
        request = Request(capture)
        request.cache = {"cache": "hit", "layer": "decorator"}
        request.start(kernel.prim_func)
        request.check(kernel)
        request.end(None)
    return kernel


def _native(name: str) -> Callable[..., Any]:
    def hook(capture: Capture, original: Callable[..., Any], library: Any, *args: Any, **kwargs: Any) -> Any:
        record = _thread.request.record if _thread.request else None
        if not record:
            return original(library, *args, **kwargs)
        code = getattr(library, "lib_code", None) if name == "native_compile" else None
        with record.step("jit", name, record.writer.text(code) if isinstance(code, str) else None):
            return original(library, *args, **kwargs)

    return hook


def install(tilelang: Any) -> None:
    from tilelang.instrumentation import register_pass_instrumentation_tool

    register_pass_instrumentation_tool("tilescope", Tool)

    from tilelang.cache.kernel_cache import KernelCache
    from tilelang.jit import JITImpl, JITKernel
    from tilelang.jit.adapter.libgen import LibraryGenerator

    around(KernelCache, "cached", _cached)
    around(JITKernel, "__init__", _new_kernel)
    around(JITImpl, "__call__", _decorated_call)
    around(LibraryGenerator, "compile_lib", _native("native_compile"))
    around(LibraryGenerator, "load_lib", _native("module_load"))
    tilelang_spans.install()
