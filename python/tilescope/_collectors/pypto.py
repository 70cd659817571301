"""PyPTO: each pass through a `CallbackInstrument`, and the folder that a build goes to."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._hooks import around, guarded, note_version
from .compilation import Compilation

if TYPE_CHECKING:
    from .._recording import Capture

TESTED = "0.1"
# Printed lines that no statement stands for, such as a heading's, come in runs no longer than this.
LOOK_AHEAD = 8


class _Thread(threading.local):
    # That whose passes have run, and whose code is still to be generated.
    lowered: Compilation | None = None


_thread = _Thread()


def _statements(statement: Any) -> Iterator[Any]:
    """In the order in which they are printed."""
    if not hasattr(statement, "stmts"):
        yield statement
    blocks = [getattr(statement, name, None) for name in ("body", "then_body", "else_body")]
    for inner in [*getattr(statement, "stmts", []), *filter(None, blocks)]:
        yield from _statements(inner)


def _start_of(statement: Any) -> str:
    """A pattern for how a statement's first line starts."""
    kind = type(statement).__name__
    if kind == "AssignStmt":
        return re.escape(str(statement.var.name_hint)) + r"(_\d+)?(:| =)"
    return {
        "EvalStmt": r"(?!pl\.(yield_|func_attr))[\w.]+\(",
        "YieldStmt": r".*pl\.yield_\(",
        "ReturnStmt": r"return\b",
        "ForStmt": "for ",
        "WhileStmt": "for |while ",
        "IfStmt": "if ",
    }.get(kind, r"with |for .* in pl\.spmd" if kind.endswith("ScopeStmt") else "(?!)")


@guarded
def _places(program: Any, printed: str) -> list[tuple[int, str, int]]:
    lines, places = [line.strip() for line in printed.split("\n")], []
    headings = {line[4:].partition("(")[0]: at for at, line in enumerate(lines) if line.startswith("def ")}
    for function in program.functions.values():
        at = headings.get(function.name, len(lines)) + 1
        for statement in _statements(function.body):
            start, span = re.compile(_start_of(statement)), statement.span
            reach = range(at, min(at + (LOOK_AHEAD if hasattr(statement, "var") else 3), len(lines)))
            found = next((line for line in reach if start.match(lines[line])), None)
            if found is not None:
                at = found + 1
                if span.filename and span.begin_line > 0:
                    places.append((at, span.filename, span.begin_line))
    return places


class _Passes:
    def __init__(self, record: Compilation) -> None:
        self.record = record
        self._last: tuple[Any, int] | None = None

    @guarded
    def text(self, program: Any) -> int:
        if self._last is None or self._last[0] is not program:
            printed, writer = program.as_python(format=False), self.record.writer
            self._last = (program, writer.text(printed))
            if writer.is_new(("spans", self._last[1])):
                writer.spans(self._last[1], _places(program, printed) or [])
        return self._last[1]

    @guarded
    def before(self, running: Any, program: Any) -> None:
        self.record.begin("pass", running.get_name(), self.text(program))

    @guarded
    def after(self, running: Any, program: Any) -> None:
        ms = self.record.elapsed_ms()
        self.record.done(self.text(program), ms)


@guarded
def _begin(capture: Capture, program: Any, options: dict[str, Any]) -> Compilation | None:
    import pypto
    from pypto.pypto_core import passes

    if not capture._wants(program.name) and not capture._wants(program.name.removeprefix("_jit_")):
        return None
    note_version(capture, "PyPTO", getattr(pypto, "__version__", "unknown"), TESTED)
    observer = _Passes(Compilation(capture._writer, "pypto", program.name.removeprefix("_jit_")))
    observer.record.add("frontend", "frontend", observer.text(program))
    instrument = passes.CallbackInstrument(before_pass=observer.before, after_pass=observer.after, name="tilescope")
    options["extra_instruments"] = [instrument, *options.get("extra_instruments", ())]
    return observer.record


def _pipeline(capture: Capture, original: Callable[..., Any], program: Any, **options: Any) -> Any:
    record = _thread.lowered = _begin(capture, program, options)
    platform = options.get("platform")
    try:
        result = original(program, **options)
    except BaseException as error:
        if record:
            record.end(error, platform=platform)
        raise
    if record:
        record.end(None, platform=platform)
    return result


@guarded
def _link_build(capture: Capture, record: Compilation, folder: str) -> None:
    """Opening the capture then opens the build too, with the runs that go to its `dfx_outputs`."""
    capture._writer.event("folder", of=record.id, path=os.path.abspath(folder))
    target, links = Path(folder).resolve(), Path(capture.path, "builds")
    links.mkdir(exist_ok=True)
    taken = {link.name: link.resolve() for link in links.iterdir()}
    if target not in taken.values():
        with contextlib.suppress(OSError):
            name = f"{target.name}-{len(taken)}" if target.name in taken else target.name
            (links / name).symlink_to(target, target_is_directory=True)


@guarded
def _add_code(record: Compilation, files: dict[str, str]) -> None:
    record.done(None, record.elapsed_ms())
    for name in sorted(files, key=lambda name: not name.endswith(".pto")):
        if name.endswith((".pto", ".cpp")):
            record.add("codegen", os.path.basename(name), record.writer.text(files[name]))


def _generate(capture: Capture, original: Callable[..., Any], program: Any, folder: str, **options: Any) -> Any:
    record, _thread.lowered = _thread.lowered, None
    if not record:
        return original(program, folder, **options)
    _link_build(capture, record, folder)
    record.begin("codegen", "codegen")
    try:
        files = original(program, folder, **options)
    except BaseException as error:
        record.end(error)
        raise
    _add_code(record, files)
    return files


def install(module: Any) -> None:
    around(module, "_run_pass_pipeline", _pipeline)
    around(module, "generate", _generate)
