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
from .variants import FIRST_SNAPSHOT, Variants, compile_options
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


def lowered(source: Source, samples: Mapping[str, Any], folder: str) -> Program:
    server = Server(source, [*compile_options(samples, None), f"--out={folder}"], set())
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
        self._config, self._variants = config, Variants(source, samples, config, keeps_build)
        server = self._variants.first
        self.output_dir, self.platform = self._variants.folder, config.platform
        self.program = None if keeps_build else Program(server.built)
        self._parameters = server.parameters
        self.param_names = list(signature.parameters) if signature else [it.name for it in server.parameters]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self._signature = signature or inspect.Signature([inspect.Parameter(name, kind) for name in self.param_names])
        self._has_saved_arguments = False
        self._sample_scalars: dict[str, int | float] = {}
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
        if folder in _programs and not _programs[folder]._variants.is_replaced():
            return _programs[folder]
        snapshot = folder / FIRST_SNAPSHOT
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
        for name, value in arguments.scalars(given).items() if self._sample_scalars else ():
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
            server = self._variants.for_call(self.param_names, given, (config or self._config).threads)
            values, results = [], []
            for name, parameter in zip(self.param_names, server.parameters):
                if name not in given and parameter.direction == "Out" and parameter.shape is not None:
                    results.append(arrays.zeros(parameter.shape, parameter.dtype, like))
                    values.append(results[-1])
                else:
                    values.append(arguments.checked(parameter, given.get(name)))
            arguments.refuse_shared_outputs(server.parameters, values)
            # Only the builder's arguments suit the snapshots in the build folder.
            if server is self._variants.builder and not self._has_saved_arguments:
                self._has_saved_arguments = True
                if server is not self._variants.first:
                    self.program = Program(server.built)
                _call_arguments.save(self.output_dir, {it.name: value for it, value in zip(server.parameters, values)})
            returned = server.call(values, dumps=bool((config or self._config).enable_dump_args))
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
