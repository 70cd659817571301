"""How a kernel is run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ._kernels.config import DfxOptions, DistributedConfig, RunConfig
from ._kernels.findings import KernelError, KernelWarning, warn_of_ignored
from ._kernels.program import CompiledProgram, Program
from ._kernels.resident import DeviceTensor, StackedDeviceTensor
from ._kernels.sources import ParsedProgram
from ._kernels.specs import TensorSpec
from ._kernels.workers import ChipWorker, DistributedWorker
from .ir import compile_with

__all__ = [
    "ChipWorker", "CompiledProgram", "DeviceTensor", "DistributedConfig", "DistributedWorker", "KernelError",
    "KernelWarning", "Program", "RunConfig", "StackedDeviceTensor", "TensorSpec", "configure_log", "execute_compiled",
    "run",
]  # fmt: skip

# pypto-lib's harness imports it by this name.
_DfxOpts = DfxOptions


def run(program: ParsedProgram, *tensors: Any, config: RunConfig | None = None) -> CompiledProgram:
    """Compiles a `@pl.program`, and calls it if there are tensors."""
    config = config or RunConfig()
    compiled = compile_with(program, config)
    if tensors and not config.codegen_only:
        compiled(*tensors)
    return compiled


def execute_compiled(
    work_dir: str | os.PathLike[str],
    args: Sequence[Any],
    *,
    platform: str | None = None,
    device_id: int = 0,
    dfx: DfxOptions | None = None,
    **options: Any,
) -> None:
    """Calls the kernel that was compiled into that folder."""
    warn_of_ignored(options)
    config = RunConfig(enable_dump_args=dfx.enable_dump_args) if dfx and dfx.enable_dump_args else None
    CompiledProgram.from_dir(work_dir, platform=platform)(*args, config=config)


def configure_log(level: object) -> None:
    warn_of_ignored({"log_level": level})
