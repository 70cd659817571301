"""Compiles a `@pl.program`."""

from __future__ import annotations

import os
from typing import Any

from ._kernels.config import BackendType, DistributedConfig, OptimizationStrategy, RunConfig
from ._kernels.findings import warn_of_ignored
from ._kernels.program import CompiledProgram, DistributedCompiledProgram, ParamDirection
from ._kernels.sources import ParsedProgram, source_of

__all__ = [
    "CompiledProgram", "DistributedCompiledProgram", "DistributedConfig", "OptimizationStrategy", "ParamDirection",
    "compile",
]  # fmt: skip

# What these ask for always holds here.
_ALWAYS = ("strategy", "dump_passes", "profiling", "skip_ptoas", "emit_source_loc")


def compile_with(program: ParsedProgram, config: RunConfig) -> CompiledProgram:
    if not isinstance(program, ParsedProgram):
        raise TypeError("this takes a `@pl.program`; a `@pl.jit` function has its own `compile`")
    is_for_host = config.distributed_config or ("pl", "Level", "HOST") in program._paths
    kind = DistributedCompiledProgram if is_for_host else CompiledProgram
    return kind(source_of(program, config), {}, config)


def compile(
    program: ParsedProgram,
    output_dir: str | os.PathLike[str] | None = None,
    *,
    backend_type: BackendType = BackendType.Ascend910B,
    platform: str | None = None,
    distributed_config: DistributedConfig | None = None,
    **options: Any,
) -> CompiledProgram:
    warn_of_ignored({name: value for name, value in options.items() if name not in _ALWAYS})
    config = RunConfig(platform or backend_type.value, output_dir, distributed_config=distributed_config)
    return compile_with(program, config)
