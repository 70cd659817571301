"""The events of one compilation that goes stage by stage."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._hooks import guarded
from .._writer import Writer, failure


class Compilation:
    def __init__(self, writer: Writer, compiler: str, name: str) -> None:
        self.writer, self.id = writer, next(writer.ids)
        # Those that have begun and not ended, the innermost last: id, name and start.
        self._open: list[tuple[int, str, float]] = []
        writer.event("begin", id=self.id, compiler=compiler, name=name, time=time.time())

    def begin(self, kind: str, name: str, input: int | None = None, phase: str | None = None) -> None:
        stage, depth = next(self.writer.ids), len(self._open) or None
        self.writer.event("stage", id=stage, of=self.id, kind=kind, name=name, depth=depth, phase=phase, input=input)
        self._open.append((stage, name, time.perf_counter()))

    def elapsed_ms(self) -> float:
        return round((time.perf_counter() - self._open[-1][2]) * 1e3, 3)

    def done(self, output: int | None, ms: float | None) -> None:
        self.writer.event("done", id=self._open.pop()[0], output=output, ms=ms)

    def add(self, kind: str, name: str, output: int | None) -> None:
        self.begin(kind, name)
        self.done(output, None)

    @contextmanager
    def step(self, kind: str, name: str, input: int | None = None) -> Iterator[None]:
        """A stage without a text of its own. If it fails, it stays open for `end` to blame."""
        self.begin(kind, name, input)
        yield
        self.done(None, self.elapsed_ms())

    @guarded
    def end(self, error: BaseException | None, **fields: Any) -> None:
        self.writer.event("end", of=self.id, **fields, **failure(error, self._open[-1][1] if self._open else "compile"))
