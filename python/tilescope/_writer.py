"""One process's file of a capture. `docs/reference/stored-formats.md` defines the format."""

from __future__ import annotations

import itertools
import json
import linecache
import os
import sys
import threading
import time
import traceback
from collections.abc import Hashable, Iterable
from typing import Any

VERSION = 2
LARGEST_SOURCE = 4 << 20

encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def failure(error: BaseException | None, phase: str) -> dict[str, Any]:
    """The fields that say how something ended."""
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return {"status": "succeeded"}
    if isinstance(error, KeyboardInterrupt):
        return {"status": "cancelled"}
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    message = f"{type(error).__name__}: {error}"
    return {"status": "failed", "error": {"phase": phase, "message": message, "traceback": "".join(lines)}}


def _rank() -> int | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed and getattr(distributed, "is_initialized", bool)():
        return int(distributed.get_rank())
    return int(os.environ["RANK"]) if os.environ.get("RANK", "").isdigit() else None


class Writer:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._file: int | None = None
        self.restart()

    def restart(self) -> None:
        """Goes on in a new file, as a forked child must."""
        if self._file is not None:
            os.close(self._file)
        self._file, self._is_broken = None, False
        self._lock = threading.RLock()
        self._lines: dict[str, int] = {}
        self._texts: dict[int, int] = {}
        self._values: dict[str, int] = {}
        self.ids = itertools.count()
        # What collectors know to be in this file already.
        self.known: dict[Hashable, Any] = {}

    def close(self) -> None:
        with self._lock:
            self.restart()

    def open(self) -> None:
        """The file holds the user's source, so nobody else may read it."""
        name = f"process-{os.getpid()}-{os.urandom(4).hex()}.tscap"
        self._file = os.open(os.path.join(self.folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        python = sys.version.split()[0]
        self.event("capture", version=VERSION, time=time.time(), pid=os.getpid(), rank=_rank(), python=python)

    def write(self, line: str) -> None:
        """Nothing is buffered, so a kill loses at most this line."""
        with self._lock:
            if self._is_broken:
                return
            try:
                if self._file is None:
                    self.open()
                rest = (line + "\n").encode()
                while rest and self._file is not None:
                    rest = rest[os.write(self._file, rest) :]
            except OSError as error:
                self._is_broken = True
                print(f"tilescope: recording has stopped: {error}", file=sys.stderr)

    def event(self, event: str, **fields: Any) -> None:
        self.write(encode({"event": event, **{key: value for key, value in fields.items() if value is not None}}))

    def is_new(self, key: Hashable) -> bool:
        mark = object()
        return self.known.setdefault(key, mark) is mark

    def finding(self, code: str, message: str, **place: Any) -> None:
        if self.is_new((code, *place.values()) if place else message):
            self.event("finding", code=code, message=message, **place)

    def value(self, value: object) -> int:
        text = encode(value)
        with self._lock:
            if text not in self._values:
                self._values[text] = next(self.ids)
                self.write(f'{{"event":"value","id":{self._values[text]},"value":{text}}}')
            return self._values[text]

    def text(self, text: str) -> int:
        """Each distinct line is spelt out once, and is a number from then on."""
        import hashlib

        digest = int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest(), "big")
        with self._lock:
            if digest not in self._texts:
                first = len(self._lines)
                parts: list[Any] = []
                for line in text.encode(errors="replace").decode().split("\n"):
                    number = self._lines.get(line)
                    if number is None:
                        self._lines[line] = len(self._lines)
                        parts.append(line)
                    elif parts and isinstance(parts[-1], list) and sum(parts[-1]) == number:
                        parts[-1][1] += 1
                    else:
                        parts.append([number, 1])
                self._texts[digest] = next(self.ids)
                self.event("text", id=self._texts[digest], first=first, lines=parts)
            return self._texts[digest]

    def source(self, path: str) -> None:
        # This has a notebook's cells too.
        text = "".join(linecache.getlines(path)) if self.is_new(("source", path)) else ""
        if 0 < len(text) <= LARGEST_SOURCE:
            self.event("source", path=path, text=self.text(text))

    def spans(self, text: int, places: Iterable[tuple[int, str, int]]) -> None:
        """Each place is a line of the text from 1, and the file and line that it comes from."""
        by_file: dict[str, list[int]] = {}
        for line, path, source_line in places:
            by_file.setdefault(path, []).extend((line, source_line))
        for path in by_file:
            self.source(path)
        if by_file:
            self.event("spans", text=text, files=by_file)
