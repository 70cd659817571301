"""A kernel that is compiled, and can be called."""

from __future__ import annotations

import ctypes
import enum
import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import _call_arguments
from . import arguments, arrays
from .config import DistributedConfig, RunConfig
from .findings import KernelError, KernelWarning, warn_of_ignored
from .server import Server, Source
from .workers import DistributedWorker

# By build folder, for `execute_compiled`.
_programs: dict[Path, CompiledProgram] = {}


class ParamDirection(str, enum.Enum):
    In = "In"
    Out = "Out"
    InOut = "InOut"


class Function(NamedTuple):
    name: str
    func_type: str


class Program:
    """The IR after the last pass."""

    def __init__(self, built: Mapping[str, Any]) -> None:
        self._text = Path(built["out"], "passes_dump", built["snapshots"][-1]).read_text(encoding="utf-8")
        self.functions = {it["name"]: Function(it["name"], it["kind"]) for it in built["functions"]}

    def as_python(self) -> str:
        return self._text

    __str__ = as_python


def _options(shapes: Sequence[str], scalars: Mapping[str, int], threads: int | None) -> list[str]:
    scalar_options = [f"--scalar={name}={value}" for name, value in scalars.items()]
    return [*shapes, *scalar_options, *([f"--threads={threads}"] if threads else [])]


def lowered(source: Source, samples: Mapping[str, Any], folder: str) -> Program:
    options = _options(arguments.shape_options(samples), arguments.integer_scalars(samples), None)
    server = Server(source, [*options, f"--out={folder}"], set())
    server.stop()
    return Program(server.built)


class CompiledProgram:
    """`output_dir` is the build folder, which also gets the timeline of the latest call. `program` is the IR."""

    def __init__(
        self,
        source: Source,
        samples: Mapping[str, Any],
        config: RunConfig,
        signature: inspect.Signature | None = None,
        *,
        keeps_build: bool = False,
    ) -> None:
        self._source, self._config = source, config
        self._warned: set[str] = set()
        shapes = arguments.shape_options(samples)
        options = _options(shapes, arguments.integer_scalars(samples), config.threads)
        options += [f"--out={config.save_kernels_dir}"] if config.save_kernels_dir else []
        server = Server(source, [*options, *(["--keep-build"] if keeps_build else [])], self._warned)
        self.output_dir = Path(config.save_kernels_dir or server.built["out"]).resolve()
        self.program = None if keeps_build else Program(server.built)
        self.platform = config.platform
        self._parameters = server.parameters
        self.param_names = list(signature.parameters) if signature else [it.name for it in server.parameters]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self._signature = signature or inspect.Signature([inspect.Parameter(name, kind) for name in self.param_names])
        self._servers, self._latest = [(config.threads, server)], server
        # Only its arguments suit the snapshots in the build folder.
        self._first_server = None if keeps_build else server
        self._has_samples = bool(shapes)
        self._chosen: dict[object, Server] = {}
        self._sample_scalars: dict[str, int] = {}
        _programs[self.output_dir] = self

    @classmethod
    def from_dir(
        cls,
        output_dir: str | os.PathLike[str],
        *,
        platform: str | None = None,
        distributed_config: DistributedConfig | None = None,
    ) -> CompiledProgram:
        """A build of this process, or any folder with the snapshot `passes_dump/00_frontend.py`."""
        folder = Path(output_dir).resolve()
        if folder in _programs:
            return _programs[folder]
        snapshot = folder / "passes_dump/00_frontend.py"
        if not snapshot.is_file():
            raise KernelError(f"{snapshot} is missing, and that is what runs here; compile with `dump_passes=True`")
        config = RunConfig(platform or "a2a3", folder, distributed_config=distributed_config)
        source = Source(str(snapshot), (), (config.platform_option, config.ranks_option))
        return cls(source, {}, config, keeps_build=True)

    @property
    def _owns_folder(self) -> bool:
        """A later compile into the same `save_kernels_dir` replaces the build."""
        return _programs.get(self.output_dir) is self

    def __fspath__(self) -> str:
        return str(self.output_dir)

    def _get_metadata(self) -> tuple[list[Any], list[int], list[Any]]:
        """pypto-lib's harness asks for this: the parameters, the positions of the outputs, and the returned types."""
        parameters = [it._replace(direction=ParamDirection(it.direction)) for it in self._parameters]
        return parameters, [at for at, it in enumerate(parameters) if it.direction != "In"], []

    def _suits(self, server: Server, given: Mapping[str, Any], scalars: Mapping[str, int]) -> bool:
        for name, parameter in zip(self.param_names, server.parameters):
            own = f"{name}={'x'.join(map(str, parameter.shape or []))}:{parameter.dtype}"
            if arrays.is_array(given.get(name)) and arrays.described(name, given[name]) != own:
                return False
        return server.is_running and server.built["fixed_scalars"].items() <= scalars.items()

    def _server_for(self, given: Mapping[str, Any], threads: int | None) -> Server:
        """Other shapes, or another value of a scalar that a shape depends on, need another compile."""
        scalars = arguments.integer_scalars(given)
        key = (threads, *((name, it.shape, it.dtype) for name, it in given.items() if arrays.is_array(it)))
        server = self._chosen.get(key)
        if not (server and server.is_running and server.built["fixed_scalars"].items() <= scalars.items()):
            suited = (it for own, it in self._servers if own == threads and self._suits(it, given, scalars))
            server = next(suited, None)
        if not server:
            options = _options(arguments.shape_options(given), scalars, threads)
            # Until the first call, the build may be for extents that were only guessed.
            keeps_build = ["--keep-build"] if self._first_server is None or self._has_samples else []
            server = Server(self._source, [*options, f"--out={self.output_dir}", *keeps_build], self._warned)
            if not keeps_build:
                self._first_server, self.program = server, Program(server.built)
            self._servers = [it for it in self._servers if it[1].is_running] + [(threads, server)]
        self._chosen[key] = server
        if server is not self._latest:
            # Its timeline would otherwise be saved later, over that of this call.
            self._latest.save_timeline()
            self._latest = server
        return server

    def _bound(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """As in PyPTO, a call with as many arguments as inputs leaves out the outputs, wherever they stand."""
        inputs = [name for name, it in zip(self.param_names, self._parameters) if it.direction != "Out"]
        has_defaults = any(it.default is not it.empty for it in self._signature.parameters.values())
        if not kwargs and not has_defaults and len(args) == len(inputs):
            return dict(zip(inputs, args))
        return arguments.bound(self._signature, args, kwargs)

    def __call__(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> Any:
        """Outputs that are passed are written in place. Those that are left out are returned."""
        given = self._bound(args, kwargs)
        for name, value in arguments.integer_scalars(given).items() if self._sample_scalars else ():
            if self._sample_scalars.get(name, value) != value:
                sample = self._sample_scalars.pop(name)
                message = f"`{name}` is {value} here, but PyPTO would keep the {sample} that `compile` was given."
                warnings.warn(f"{message} Compile with `{name}=pl.RUNTIME`.", KernelWarning, stacklevel=2)
        return self._run(given, config)

    def _run(self, given: Mapping[str, Any], config: RunConfig | None) -> Any:
        like = next(filter(arrays.is_array, given.values()), None)
        returned = None
        # Another thread's kernels may stop the server before it is called.
        while returned is None:
            server = self._server_for(given, (config or self._config).threads)
            values, results = [], []
            for name, parameter in zip(self.param_names, server.parameters):
                if name not in given and parameter.direction == "Out" and parameter.shape is not None:
                    results.append(arrays.zeros(parameter.shape, parameter.dtype, like))
                    values.append(results[-1])
                else:
                    values.append(arguments.checked(parameter, given.get(name)))
            arguments.refuse_shared_outputs(server.parameters, values)
            if server is self._first_server:
                self._first_server = None
                _call_arguments.save(self.output_dir, {it.name: value for it, value in zip(server.parameters, values)})
            returned = server.call(values)
        for tensor, content in returned:
            results.append(arrays.zeros(tensor["shape"], tensor["dtype"], like))
            arrays.copy_from(ctypes.cast(ctypes.c_char_p(content), ctypes.c_void_p).value or 0, results[-1])
        results = [arrays.for_caller(it) for it in results]
        return (results[0] if len(results) == 1 else tuple(results)) if results else None


class DistributedCompiledProgram(CompiledProgram):
    """A host's entry, which gives work to several ranks."""

    def prepare(
        self, config: RunConfig | None = None, *, extra_compiled: Sequence[CompiledProgram] = (), **options: Any
    ) -> DistributedWorker:
        warn_of_ignored(options)
        return DistributedWorker([self, *extra_compiled], config)
