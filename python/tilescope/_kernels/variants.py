"""One kernel, compiled for each set of shapes that it is called with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import arguments, arrays
from .config import RunConfig
from .server import Server, Source

FIRST_SNAPSHOT = "passes_dump/00_frontend.py"


def compile_options(given: Mapping[str, Any], threads: int | None) -> list[str]:
    scalars = [f"--scalar={name}={value}" for name, value in arguments.integer_scalars(given).items()]
    return [*arguments.shape_options(given), *scalars, *([f"--threads={threads}"] if threads else [])]


def _has_shapes(server: Server, names: Sequence[str], given: Mapping[str, Any]) -> bool:
    for name, parameter in zip(names, server.parameters):
        own = f"{name}={'x'.join(map(str, parameter.shape or []))}:{parameter.dtype}"
        if arrays.is_array(given.get(name)) and arrays.described(name, given[name]) != own:
            return False
    return True


class Variants:
    """They share one build folder. It holds the snapshots of `builder`, and the timeline of the latest call."""

    def __init__(self, source: Source, samples: Mapping[str, Any], config: RunConfig, keeps_build: bool) -> None:
        self._source = source
        self._warned: set[str] = set()
        options = compile_options(samples, config.threads)
        options += [f"--out={config.save_kernels_dir}"] if config.save_kernels_dir else []
        self.first = Server(source, [*options, *(["--keep-build"] if keeps_build else [])], self._warned)
        self.folder = Path(config.save_kernels_dir or self.first.built["out"]).resolve()
        self.builder = None if keeps_build else self.first
        # Until the first call, a build without samples may be for extents that were only guessed.
        self._is_build_final = keeps_build or bool(arguments.shape_options(samples))
        self._servers, self._latest = [(config.threads, self.first)], self.first
        self._chosen: dict[object, Server] = {}
        self._built_at = self._snapshot_time()

    def _snapshot_time(self) -> int | None:
        snapshot = self.folder / FIRST_SNAPSHOT
        return snapshot.stat().st_mtime_ns if snapshot.is_file() else None

    def is_replaced(self) -> bool:
        """Whether another process has compiled a kernel into the folder since."""
        return self._snapshot_time() not in (None, self._built_at)

    def for_call(self, names: Sequence[str], given: Mapping[str, Any], threads: int | None) -> Server:
        """Other shapes, or another value of a scalar that a shape depends on, need another compile."""
        scalars = arguments.integer_scalars(given)
        key = (threads, *((name, it.shape, it.dtype) for name, it in given.items() if arrays.is_array(it)))
        server = self._chosen.get(key)
        if not (server and server.can_take(scalars)):
            usable = (it for own, it in self._servers if own == threads and it.can_take(scalars))
            server = next((it for it in usable if _has_shapes(it, names, given)), None) or self._start(given, threads)
            self._chosen[key] = server
        self._is_build_final = True
        if server is not self._latest:
            # Its timeline would otherwise be saved later, over that of this call.
            self._latest.save_timeline()
            self._latest = server
        return server

    def _start(self, given: Mapping[str, Any], threads: int | None) -> Server:
        options = [*compile_options(given, threads), f"--out={self.folder}"]
        server = Server(self._source, [*options, *(["--keep-build"] if self._is_build_final else [])], self._warned)
        if not self._is_build_final:
            self.builder, self._built_at = server, self._snapshot_time()
        self._servers = [it for it in self._servers if it[1].is_running] + [(threads, server)]
        return server
