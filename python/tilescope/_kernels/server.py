"""The binary, as a process that has compiled one kernel for some shapes and stays to run its calls."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from .. import _binary
from . import arrays, findings, resident
from .shared_memory import Block, rounded_up, shared_file

# Each holds two processes and a copy of its arguments. One that was stopped starts again when it is called.
MOST_SERVERS = 8
ALIGNMENT = 64


class Source(NamedTuple):
    file: str
    modules: tuple[tuple[str, tuple[str, str]], ...]
    """By name, each module's path and text. With none, the file is read."""
    options: tuple[str, ...]


class Parameter(NamedTuple):
    name: str
    direction: str
    shape: list[int] | None
    """A scalar has none."""
    dtype: str


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    assert process.stdin and process.stdout
    if os.getpid() != owner:
        return
    with contextlib.suppress(OSError):
        process.stdin.write(b'"save_timeline"\n')
        process.stdin.flush()
        process.stdout.readline()
    # A forked process may hold the pipe open too, so closing it is not enough.
    process.terminate()
    process.communicate()


class Server:
    _latest_used: ClassVar[list[weakref.ref[Server]]] = []
    _list_lock = threading.RLock()

    def __init__(self, source: Source, options: Sequence[str], warned: set[str]) -> None:
        self._warned, self._file = warned, shared_file()
        self._lock = threading.RLock()
        self._staging: Block | None = None
        with tempfile.TemporaryDirectory(prefix="tilescope-") as folder:
            memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
            line = [_binary.find(), "serve-kernel", f"--shared-file={self._file.descriptor}", f"--max-memory={memory}"]
            if source.modules:
                modules = Path(folder, "modules.json")
                modules.write_text(json.dumps(dict(source.modules)), encoding="utf-8")
                line.append(f"--modules={modules}")
            # In a session of its own, it outlives a Ctrl+C that comes between two calls.
            self._process = subprocess.Popen(
                [*line, *source.options, *options, "--", source.file],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[self._file.descriptor],
                start_new_session=True,
            )
            self._stop = weakref.finalize(self, _stop, self._process, os.getpid())
            reply, _ = self._ask(None)
        self.built: dict[str, Any] = reply["built"]
        self.parameters = [Parameter(**{**it, "dtype": it["dtype"].upper()}) for it in reply["parameters"]]
        self._note_use()

    @property
    def is_running(self) -> bool:
        return self._stop.alive and self._file is shared_file()

    def can_take(self, scalars: Mapping[str, int]) -> bool:
        """A scalar that a shape depends on must have the value that it was compiled for."""
        return self.is_running and bool(self.built["fixed_scalars"].items() <= scalars.items())

    def stop(self) -> None:
        with self._lock:
            self._stop()
            self._staging = None

    def _note_use(self) -> None:
        with Server._list_lock:
            others = [it for it in Server._latest_used if it() not in (None, self)]
            Server._latest_used = [weakref.ref(self), *others[: MOST_SERVERS - 1]]
        for oldest in filter(None, (it() for it in others[MOST_SERVERS - 1 :])):
            if oldest.is_running:
                oldest.stop()

    def _ask(self, request: object) -> tuple[dict[str, Any], list[bytes]]:
        """Gives the reply, and the bytes of each tensor that it returns."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            if request is not None:
                requests.write(json.dumps(request).encode() + b"\n")
                requests.flush()
            reply = json.loads(replies.readline())
            contents = [replies.read(it["bytes"]) for it in reply.get("returned", [])]
        except BaseException as error:
            # After a Ctrl+C the kernel must not go on, and its reply must not be taken for the next one's.
            self._process.terminate()
            self._process.wait()
            self.stop()
            if isinstance(error, (OSError, json.JSONDecodeError)):
                raise findings.KernelError(f"tilescope has stopped, with status {self._process.returncode}") from None
            raise
        findings.report(reply, self._warned)
        return reply, contents

    def save_timeline(self) -> None:
        with self._lock:
            if self.is_running:
                self._ask("save_timeline")

    def _stage(self, arguments: Sequence[Any]) -> tuple[list[Any], dict[int, int]]:
        """Gives the request's values, and by position the address of each argument that had to be copied."""
        values = [repr(it) if isinstance(it, float) else it for it in arguments]
        starts, end = {}, 0
        for position, argument in enumerate(arguments):
            if isinstance(argument, resident.RESIDENT):
                values[position] = resident.offset_in_one_piece(argument)
            if not isinstance(values[position], (int, str)):
                starts[position] = end
                end += rounded_up(arrays.size_of(argument), ALIGNMENT)
        if not self._staging or self._staging.length < end:
            self._staging = self._file.allocate(end)
        for position, start in starts.items():
            values[position] = self._staging.offset + start
            arrays.copy_to(self._staging.address + start, arguments[position])
        return values, {position: self._staging.address + start for position, start in starts.items()}

    def call(self, arguments: Sequence[Any], dumps: bool) -> list[tuple[Mapping[str, Any], bytes]] | None:
        """Writes the outputs in place. Gives what the entry returned besides, or `None` if this was stopped."""
        self._note_use()
        with self._lock:
            if not self.is_running:
                return None
            values, addresses = self._stage(arguments)
            reply, contents = self._ask({"dumped_call" if dumps else "call": values})
            for position, address in addresses.items():
                # As on the device, an input is not copied back.
                if self.parameters[position].direction != "In":
                    arrays.copy_from(address, arguments[position])
            return list(zip(reply["returned"], contents))
