"""A kernel and all that it names, as modules for the binary to parse.

Each function keeps its file and its lines. What it names gets the value that it has now, so a kernel may be made in a
function or in a notebook, from constants that only running could tell.
"""

from __future__ import annotations

import ast
import enum
import inspect
import linecache
import math
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from types import FrameType, ModuleType
from typing import Any

from .._inspecting import dotted_names
from .config import RunConfig
from .server import Source
from .words import spelt

MISSING = object()
LANGUAGE = __name__.partition(".")[0] + ".language"


class JitFamily:
    """The type of `pl.jit`, which a kernel's file may have imported under any name."""


class Parsed:
    """A decorated function or class, whose text is read at once: its file may change later."""

    def __init__(self, name: str, file: str, lines: Sequence[str], first_line: int) -> None:
        self._name, self._file, self._first_line = name, file, first_line
        indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
        self._lines = [line.removeprefix(indent).rstrip("\r\n") for line in lines]
        self._paths = sorted(set(dotted_names(ast.parse("\n".join(self._lines)))))
        self._has_own_constants = True

    def _value_of(self, name: str) -> Any:
        raise NotImplementedError


class ParsedFunction(Parsed):
    def __init__(self, function: Callable[..., Any], around: Mapping[str, Any]) -> None:
        try:
            lines, first_line = inspect.getsourcelines(function)
        except OSError as error:
            raise OSError(f"`{function.__name__}` is parsed from its source, which cannot be found.") from error
        super().__init__(function.__name__, function.__code__.co_filename, lines, first_line)
        self._function = function
        self._paths = [path for path in self._paths if path[0] not in function.__code__.co_varnames]
        # One factory's functions share their lines, but not their constants.
        self._has_own_constants = "<locals>" in function.__qualname__
        # What only an annotation names is in no closure.
        is_nested = around is not function.__globals__
        self._around = {path[0]: around[path[0]] for path in self._paths if is_nested and path[0] in around}

    def _value_of(self, name: str) -> Any:
        code = self._function.__code__
        cell = dict(zip(code.co_freevars, self._function.__closure__ or ())).get(name)
        try:
            return cell.cell_contents if cell else self._around.get(name, self._function.__globals__.get(name, MISSING))
        except ValueError:
            return MISSING


class ParsedProgram(Parsed):
    """A `@pl.program`. As in PyPTO, its names have the values that they had when it was defined."""

    def __init__(self, cls: type, frame: FrameType) -> None:
        file = frame.f_code.co_filename
        lines = linecache.getlines(file, frame.f_globals)
        # `inspect` finds a class by its name, which two in one factory may share.
        classes = [
            it for it in ast.walk(ast.parse("".join(lines))) if isinstance(it, ast.ClassDef) and it.decorator_list
        ]
        own = next((it for it in classes if it.decorator_list[0].lineno <= frame.f_lineno <= it.lineno), None)
        if not own:
            raise OSError(f"`{cls.__name__}` is parsed from its source, which cannot be found.")
        first_line = own.decorator_list[0].lineno
        super().__init__(cls.__name__, file, lines[first_line - 1 : own.end_lineno], first_line)
        self.name = cls.__name__
        names = {**frame.f_globals, **frame.f_locals}
        self._values = {path[0]: names[path[0]] for path in self._paths if path[0] in names and path[0] != self.name}

    def _value_of(self, name: str) -> Any:
        return self._values.get(name, MISSING)


def program(cls: type | None = None, /, **options: Any) -> Any:
    """A class of `@pl.function`s. The options are read from the source, as all else is."""
    return ParsedProgram(cls, sys._getframe(1)) if cls else program


def source_of(entry: Parsed, config: RunConfig) -> Source:
    options = (f"--entry={entry._name}", config.platform_option, config.ranks_option)
    return Source(entry._file, tuple(Modules(entry).texts().items()), options)


class _Module:
    def __init__(self, name: str, path: str) -> None:
        self.name, self.path = name, path
        self.functions: list[Parsed] = []
        self.bindings: dict[str, str] = {}

    def bind(self, name: str, statement: str) -> None:
        if self.bindings.setdefault(name, statement) != statement:
            raise ValueError(f"{self.path}: `{name}` means two things to the functions of one kernel; rename one.")

    def text(self) -> str:
        lines = [""] * max((it._first_line + len(it._lines) for it in self.functions), default=1)
        for function in self.functions:
            lines[function._first_line - 1 : function._first_line - 1 + len(function._lines)] = function._lines
        # The language's name must be known before the first decorator.
        imports = [it for it in self.bindings.values() if it.startswith(("import pypto", "from pypto"))]
        lines[0] = lines[0] or "; ".join(imports)
        return "\n".join([*lines, *self.bindings.values(), ""])


class Modules:
    def __init__(self, entry: Parsed) -> None:
        self._modules: dict[object, _Module] = {}
        self._add(entry)

    def texts(self) -> dict[str, tuple[str, str]]:
        return {it.name: (it.path, it.text()) for it in self._modules.values()}

    def _module(self, key: object, path: str = "") -> _Module:
        name = f"module_{len(self._modules)}"
        return self._modules.setdefault(key, _Module(name, path or name))

    def _add(self, kernel: Parsed) -> _Module:
        module = self._module(kernel if kernel._has_own_constants else kernel._file, kernel._file)
        if kernel not in module.functions:
            module.functions.append(kernel)
            module.bind(kernel._name, f"# Line {kernel._first_line}, at {id(kernel):x}")
            for name, *attributes in kernel._paths:
                self._bind(module, name, kernel._value_of(name), attributes)
        return module

    def _bind(self, module: _Module, name: str, value: Any, attributes: list[str]) -> None:
        # A named tuple or an enum's member has a spelling, but that has none of its fields.
        fields = ("name", "value") if isinstance(value, enum.Enum) else getattr(type(value), "_fields", ())
        spelling = None if attributes and attributes[0] in fields else spelt(value)
        if value is MISSING:
            return
        if isinstance(value, Parsed):
            home, own = self._add(value), value._name
            if (home, own) != (module, name):
                module.bind(name, f"from {home.name} import {own} as {name}")
        elif isinstance(value, ModuleType) and (value is math or value.__name__.startswith(LANGUAGE)):
            module.bind(name, f"import {value.__name__.replace(LANGUAGE, 'pypto.language')} as {name}")
        elif isinstance(value, JitFamily):
            module.bind(name, f"from pypto.language import jit as {name}")
        elif spelling and re.fullmatch(r"pl\.\w+", spelling):
            module.bind(name, f"from pypto.language import {spelling.removeprefix('pl.')} as {name}")
        elif spelling:
            module.bind(name, f"{name} = {spelling}")
        elif attributes:
            inner = self._module(id(value))
            module.bind(name, f"import {inner.name} as {name}")
            self._bind(inner, attributes[0], getattr(value, attributes[0], MISSING), attributes[1:])
        else:
            module.bind(name, f"{name} = not_a_constant()")
