"""A Triton kernel's source, with all that it calls and each global that they use, as the running script has them."""

from __future__ import annotations

import ast
import inspect
import linecache
import re
import textwrap
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .._hooks import guarded
from .._inspecting import dotted_names
from .triton_values import describe, function_id, is_function

if TYPE_CHECKING:
    from .._recording import Capture

# A reproducer imports from these instead of copying.
LIBRARIES = ("triton", "torch", "math")


def _lines(function: Any) -> tuple[list[str], int]:
    if hasattr(function, "raw_src"):
        return function.raw_src, function.starting_line_number
    return inspect.getsourcelines(function.fn)


def _in_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in LIBRARIES


def _globals_used(function: Any) -> Iterator[tuple[str, Any]]:
    """`helpers.swish` is followed through the user's modules; `tl.load` stops at `tl`."""
    python = function.fn
    definition: Any = ast.parse(textwrap.dedent("".join(_lines(function)[0]))).body[0]
    definition.decorator_list = []
    scope = {**python.__globals__, **inspect.getclosurevars(python).nonlocals}
    for name, *attributes in dotted_names(definition):
        if name in scope and name not in python.__code__.co_varnames:
            value = scope[name]
            while attributes and not _in_library(getattr(value, "__name__", None)) and not is_function(value):
                if not isinstance(value, (ModuleType, type)) or not hasattr(value, attributes[0]):
                    break
                name, value = f"{name}.{attributes[0]}", getattr(value, attributes.pop(0))
            yield name, value


def _functions_in(values: Iterable[Any]) -> list[Any]:
    found = []
    for value in values:
        value = value.value if type(value).__name__ == "constexpr" else value
        found += _functions_in(value) if isinstance(value, tuple) else [value] * is_function(value)
    return found


def _reachable(functions: list[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    while functions:
        function = functions.pop(0)
        if found.setdefault(function_id(function), function) is function and not _in_library(function.fn.__module__):
            called = _functions_in(value for _, value in _globals_used(function))
            functions += [it for it in called if function_id(it) not in found]
    return found


def _use(value: Any) -> dict[str, Any]:
    if isinstance(value, ModuleType):
        return {"type": "import", "module": value.__name__}
    if not is_function(value) and callable(value) and _in_library(getattr(value, "__module__", None)):
        name = getattr(value, "__name__", None)
        if name:
            return {"type": "import", "module": value.__module__, "name": name}
    return describe(value)


def _definition(function: Any, is_kernel: bool) -> dict[str, Any]:
    python = function.fn
    if _in_library(python.__module__) and not is_kernel:
        return {"module": python.__module__, "name": python.__name__}
    given = getattr(function, "kwargs", None) or vars(function)
    names = ("noinline", "do_not_specialize", "do_not_specialize_on_alignment")
    return {
        "name": python.__name__,
        "code": "".join(_lines(function)[0]),
        "decorator": type(function).__name__,
        "options": {name: given[name] for name in names if given.get(name)},
        "uses": {name: _use(value) for name, value in _globals_used(function)},
    }


def _fields_from_file(capture: Capture, kernel: Any, stages: dict[str, str]) -> dict[str, Any]:
    """Inductor's workers strip a kernel of its function and globals. The whole file is recorded in their place."""
    ttir = next((text for name, text in stages.items() if name.endswith(".ttir")), "")
    paths = re.findall(r'^#loc\d* = loc\("([^"]+)":', ttir, re.MULTILINE)
    path = getattr(kernel, "file_name", None) or next(iter(paths), "")
    first = kernel.starting_line_number
    lines = linecache.getlines(path)
    if len(lines) < first:
        # The file is gone. The kernel keeps its own text, from `def` on.
        source = {"file_path": path, "start_line": getattr(kernel, "def_file_line_number", first)}
        return {"source": source, "code": capture._writer.text(kernel.src)}
    last = first + len(inspect.getblock(lines[first - 1 :])) - 1
    source = {"file_path": path, "start_line": 1, "end_line": len(lines)}
    source.update(function_start_line=first, function_end_line=last)
    capture._writer.source(path)
    return {"source": source, "code": capture._writer.text("".join(lines))}


@guarded
def python_fields(capture: Capture, kernel: Any, constants: Iterable[Any], stages: dict[str, str]) -> dict[str, Any]:
    if kernel.fn is None:
        return _fields_from_file(capture, kernel, stages)
    writer, path = capture._writer, kernel.fn.__code__.co_filename
    lines, first = _lines(kernel)
    source = {"file_path": path, "start_line": first, "end_line": first + len(lines) - 1}
    if capture._whole_source:
        source.update(function_start_line=first, function_end_line=source["end_line"], start_line=1)
        lines = linecache.getlines(path)
        source["end_line"] = len(lines)
    functions = _reachable([kernel, *_functions_in(constants)])
    for function in functions.values():
        writer.source(function.fn.__code__.co_filename)
    definitions = {key: _definition(function, function is kernel) for key, function in functions.items()}
    return {"source": source, "code": writer.text("".join(lines)), "definitions": writer.value(definitions)}


@guarded
def error_place(error: BaseException | None, kernel: Any) -> tuple[str, int, str] | None:
    """The innermost of the user's lines that a `CompilationError` points to, and its first cause."""
    functions = [it for it in _reachable([kernel] if kernel else []).values() if not _in_library(it.fn.__module__)]
    place, reason = None, ""
    while error:
        function = next((it for it in functions if it.src == getattr(error, "src", None)), None)
        line = getattr(getattr(error, "node", None), "lineno", None)
        if function and line:
            lines, first = _lines(function)
            heading = next(at for at, text in enumerate(lines) if text.lstrip().startswith("def "))
            place = (function.fn.__code__.co_filename, first + heading + line - 1)
        reason = str(getattr(error, "error_message", error) or reason)
        error = error.__cause__
    return (*place, reason) if place else None
