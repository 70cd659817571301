"""Where the lines of TileLang's IR and generated code come from. Both are printed a second time, with marks."""

from __future__ import annotations

import re
from typing import Any

from .._hooks import guarded

Places = list[tuple[int, str, int]]

MARK = re.compile(r"\s*# @tilescope (\d+)$")
DIRECTIVE = re.compile(r'\s*#line (\d+) "(.*)"$')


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
    places, lines, at, span = [], printed.split("\n"), 0, None
    for line in program.script(obj_to_annotate=marks).split("\n") if marks else []:
        mark = MARK.search(line)
        if mark:
            line, span = line[: mark.start()], spans[int(mark[1])]
        # A block's mark stands on the line before it.
        if at < len(lines) and line == lines[at] and (line or not mark):
            at += 1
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
