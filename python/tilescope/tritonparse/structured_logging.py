from __future__ import annotations

import os

from .._recording import GIB, Capture

_current: Capture | None = None


def _is_set(name: str) -> bool:
    return os.environ.get(name) in ("1", "true", "True")


def _tensor_setting(name: str, given: int | None, default: int) -> int:
    return int(os.environ.get(f"TRITONPARSE_TENSOR_{name}", default)) if given is None else given


def init(
    trace_folder: str | os.PathLike[str] | None = None,
    enable_trace_launch: bool = False,
    enable_trace_launch_within_profiling: bool = False,
    enable_more_tensor_information: bool = False,
    enable_sass_dump: bool | None = False,
    enable_full_python_source: bool | None = None,
    enable_tensor_blob_storage: bool = False,
    tensor_storage_quota: int | None = None,
    compression: str | None = None,
    tensor_save_skip_runs: int | None = None,
    tensor_save_max_runs: int | None = None,
) -> None:
    """Records a capture until `clear_logging_config` or the end. `compression` does nothing: the format is compact."""
    global _current
    clear_logging_config()
    folder = trace_folder or os.environ.get("TRITON_TRACE")
    if not folder:
        return
    always = enable_trace_launch or _is_set("TRITON_TRACE_LAUNCH")
    while_profiling = enable_trace_launch_within_profiling or _is_set("TRITON_TRACE_LAUNCH_WITHIN_PROFILING")
    derived = os.environ.get("TRITONPARSE_DERIVED_ARTIFACTS", "").replace(" ", "").split(",")
    _current = Capture(
        folder,
        kernels=[it.strip() for it in os.environ.get("TRITONPARSE_KERNEL_ALLOWLIST", "").split(",") if it.strip()],
        sass=bool(enable_sass_dump or _is_set("TRITONPARSE_DUMP_SASS") or {"sass", "all"} & {*derived}),
        launches=always or while_profiling,
        statistics=enable_more_tensor_information or _is_set("TRITONPARSE_MORE_TENSOR_INFORMATION"),
        tensors=enable_tensor_blob_storage or _is_set("TRITONPARSE_SAVE_TENSOR_BLOBS"),
        tensor_quota=_tensor_setting("STORAGE_QUOTA", tensor_storage_quota, 100 * GIB),
    )
    skipped = _tensor_setting("SAVE_SKIP_RUNS", tensor_save_skip_runs, 0)
    most = _tensor_setting("SAVE_MAX_RUNS", tensor_save_max_runs, 0)
    _current._saved_runs = range(skipped, skipped + (most or 1 << 62))
    _current._largest_tensor = _tensor_setting("SIZE_LIMIT", None, 10 * GIB)
    _current._only_while_profiling = not always
    whole = enable_full_python_source
    _current._whole_source = _is_set("TRITON_FULL_PYTHON_SOURCE") if whole is None else whole
    _current._keep_until_exit()


def init_with_env() -> None:
    init()


def clear_logging_config() -> None:
    global _current
    if _current:
        _current._stop()
    _current = None
