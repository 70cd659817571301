"""Where the lines of TileLang's IR and generated code come from. Both are printed a second time, with marks."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._hooks import around, guarded

if TYPE_CHECKING:
    from .._recording import Capture

Places = list[tuple[int, str, int]]

MARK = re.compile(r"\s*# @tilescope (\d+)$")
DIRECTIVE = re.compile(r'\s*#line (\d+) "(.*)"$')
# With marks, some statements are printed in another form and at another depth. So many such lines are passed over.
LOOKAHEAD = 16


class _Thread(threading.local):
    def __init__(self) -> None:
        # For each line of TileLang's own macros, the user's line that last led to it.
        self.callers: dict[tuple[str, int], tuple[str, int] | None] = {}


_thread = _Thread()


@guarded
def _note_caller(builder: Any, file: str, line: int) -> None:
    import tilelang

    library = os.path.dirname(tilelang.__file__) + os.sep
    if file.startswith(library):
        callers = [(path, number) for path, number, _ in builder.macro_fileline_stack if not path.startswith(library)]
        _thread.callers[file, line] = callers[-1] if callers and callers[-1][1] > 0 else None


def _set_fileline(capture: Capture, original: Callable[..., Any], builder: Any, file: str, line: int, name: str) -> Any:
    result = original(builder, file, line, name)
    _note_caller(builder, file, line)
    return result


def _set_span(capture: Capture, original: Callable[..., Any], statement: Any, span: Any) -> Any:
    """A statement that TileLang writes itself, as for `T.reduce_max`, gets the line of the user's call.

    That of a `T.gemm` is written during a pass, and gets no line here. The pass then gives it the call's.
    """
    from tilelang.ir import make_span

    place = (str(span.source_name.name), int(span.line))
    if place not in _thread.callers:
        return original(statement, span)
    caller = _thread.callers[place]
    return caller and original(statement, make_span(*caller))


def install() -> None:
    import tilelang.ir
    from tilelang.language.eager.builder import Builder

    around(Builder, "set_fileline", _set_fileline)
    around(tilelang.ir, "set_stmt_span", _set_span)


@guarded
def of_ir(program: Any, printed: str) -> Places:
    from tilelang.ir import get_stmt_span
    from tvm import tirx

    marks: dict[Any, str] = {}
    spans: list[Any] = []

    def visit(node: Any) -> None:
        span = get_stmt_span(node) if isinstance(node, tirx.Stmt) and not isinstance(node, tirx.SeqStmt) else None
        if span:
            marks[node] = f"@tilescope {len(spans)}"
            spans.append(span)

    for function in getattr(program, "functions", {None: program}).values():
        if isinstance(function, tirx.PrimFunc):
            tirx.stmt_functor.post_order_visit(function.body, visit)
    places, lines, at, span = [], [line.strip() for line in printed.split("\n")], 0, None
    for line in program.script(obj_to_annotate=marks).split("\n") if marks else []:
        mark = MARK.search(line)
        if mark:
            line, span = line[: mark.start()], spans[int(mark[1])]
        # A block's mark stands on the line before it.
        if not line.strip():
            continue
        near = lines[at : at + LOOKAHEAD]
        if line.strip() in near:
            at += near.index(line.strip()) + 1
            if span:
                places.append((at, str(span.source_name.name), int(span.line)))
        span = None
    return places


@guarded
def of_code(event: Any, code: str) -> Places:
    import tvm

    def registered(name: str) -> Any:
        return tvm.ffi.get_global_func(name, allow_missing=True)

    generate = registered(f"{event.name}_without_compile")
    if event.name.endswith(("_without_compile", "tilelang_c")):
        generate = registered(event.name)
    # A script's own callback must not be called twice.
    has_callback = any(registered(f"tilelang_callback_{kind}_postproc") for kind in ("c", "cuda", "hip"))
    if not generate or has_callback or "#line " in code:
        return []
    config = {**tvm.transform.PassContext.current().config, "tl.emit_line_directives": True}
    with tvm.transform.PassContext(config=config):
        marked = str(generate(event.mod, event.target).inspect_source())
    places, lines, directive = [], [], None
    for line in marked.split("\n"):
        found = DIRECTIVE.match(line)
        if not found:
            lines.append(line)
            if directive:
                places.append((len(lines), directive[2], int(directive[1])))
        directive = found
    return places if list(map(str.strip, lines)) == list(map(str.strip, code.split("\n"))) else []
