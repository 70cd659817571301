"""PyPTO's options."""

from __future__ import annotations

import enum
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .findings import warn_of_ignored

PLATFORMS = ("a2a3", "a2a3sim", "a5", "a5sim")


class BackendType(enum.Enum):
    """Its value is the platform."""

    Ascend910B = "a2a3"
    Ascend950 = "a5"


class OptimizationStrategy(enum.Enum):
    Default = "Default"


@dataclass
class DistributedConfig:
    """`pld.world_size()` is the number of devices."""

    device_ids: Sequence[int] = (0,)
    num_sub_workers: int = 0
    runtime: str = "tensormap_and_ringbuffer"
    aicpu_thread_num: int = 0

    def __post_init__(self) -> None:
        runtime = self.runtime != DistributedConfig.runtime
        warn_of_ignored(
            {"num_sub_workers": self.num_sub_workers, "runtime": runtime, "aicpu_thread_num": self.aicpu_thread_num}
        )


@dataclass
class DfxOptions:
    """What a run records. The timeline and the task graph are always written."""

    enable_chip_swimlane: int = 1
    enable_dep_gen: bool = True
    enable_dump_args: int = 0
    enable_pmu: int = 0
    enable_scope_stats: bool = False

    def __post_init__(self) -> None:
        warn_of_ignored({name: getattr(self, name) for name in _DEVICE_RECORDS})


_DEVICE_RECORDS = ("enable_pmu", "enable_scope_stats")


@dataclass
class RunConfig:
    """Whatever the platform and the device, the kernel runs on this CPU: the platform gives the memories' sizes."""

    platform: str = "a2a3sim"
    save_kernels_dir: str | os.PathLike[str] | None = None
    """The build folder, in place of a new one in `PYPTO_PROG_BUILD_DIR` or `build_output`."""
    codegen_only: bool = False
    """A call compiles, and runs nothing."""
    distributed_config: DistributedConfig | None = None
    threads: int | None = None
    """Not one of PyPTO's. Without it, one for each core."""
    enable_dump_args: int = 0
    """Any level dumps all arguments of all tasks, for `tilescope dump`."""

    # As in PyPTO, a call compares nothing. A script reads these for its own comparison.
    rtol: float = 1e-5
    atol: float = 1e-5

    # Snapshots, code, timings, the timeline and the task graph are always written.
    dump_passes: Any = True
    save_kernels: bool = True
    compile_profiling: bool = True
    enable_chip_swimlane: int = 1
    enable_dep_gen: bool = True

    # There is one device and one strategy here. As in PyPTO, the platform decides the backend.
    device_id: int = 0
    strategy: Any = None
    backend_type: Any = None

    # These do nothing here, and warn if they are set.
    memory_planner: Any = None
    diagnostic_phase: Any = None
    disabled_diagnostics: Any = None
    analyze_auto_scopes_for_deps: bool = False
    dump_ptoas_passes: bool = False
    golden_data_dir: str | None = None
    enable_pmu: int = 0
    enable_scope_stats: bool = False
    aicpu_thread_num: int | None = None
    ring_task_window: Any = None
    ring_heap: Any = None
    ring_dep_pool: Any = None

    def __post_init__(self) -> None:
        if self.platform not in PLATFORMS:
            raise ValueError(f"there is no platform {self.platform!r}; use one of {', '.join(PLATFORMS)}")
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise ValueError(f"`threads` is from 1 to 1024, and not {self.threads}")
        options = list(vars(self).items())
        warn_of_ignored(dict(options[list(vars(self)).index("memory_planner") :]))

    @property
    def ranks_option(self) -> str:
        return f"--constant=world_size={len(self.distributed_config.device_ids) if self.distributed_config else 1}"

    @property
    def platform_option(self) -> str:
        return f"--platform={self.platform.removesuffix('sim')}"
