"""How a kernel is compiled and run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._kernels.program import CompiledProgram, KernelError, KernelWarning, Program

__all__ = ["CompiledProgram", "DistributedConfig", "KernelError", "KernelWarning", "Program", "RunConfig"]

PLATFORMS = ("a2a3", "a2a3sim", "a5", "a5sim")


@dataclass
class DistributedConfig:
    """`pld.world_size()` is the number of devices."""

    device_ids: Sequence[int] = (0,)
    num_sub_workers: int = 0


@dataclass
class RunConfig:
    """PyPTO's options. Whatever the platform, the kernel runs on this CPU: the platform gives the memories' sizes."""

    platform: str = "a2a3sim"
    save_kernels_dir: str | os.PathLike[str] | None = None
    """The build folder, in place of a new one in `PYPTO_PROG_BUILD_DIR` or `build_output`."""
    codegen_only: bool = False
    """A call compiles, and runs nothing."""
    distributed_config: DistributedConfig | None = None
    threads: int | None = None
    """Not one of PyPTO's. Without it, one for each core."""
    rtol: float = 1e-5
    atol: float = 1e-5

    # Snapshots, code, timings, the timeline and the task graph are always written.
    dump_passes: Any = True
    save_kernels: bool = True
    compile_profiling: bool = True
    enable_chip_swimlane: int = 1
    enable_dep_gen: bool = True

    # These are about the device or PyPTO's own passes, and have no effect.
    device_id: int = 0
    strategy: Any = None
    backend_type: Any = None
    memory_planner: Any = None
    diagnostic_phase: Any = None
    disabled_diagnostics: Any = None
    analyze_auto_scopes_for_deps: bool = False
    dump_ptoas_passes: bool = False
    golden_data_dir: str | None = None
    enable_dump_args: int = 0
    enable_pmu: int = 0
    enable_scope_stats: bool = False
    aicpu_thread_num: int | None = None
    ring_task_window: Any = None
    ring_heap: Any = None
    ring_dep_pool: Any = None

    def __post_init__(self) -> None:
        if self.platform not in PLATFORMS:
            raise ValueError(f"there is no platform {self.platform!r}; use one of {', '.join(PLATFORMS)}")
