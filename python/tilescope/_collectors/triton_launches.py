"""Triton's launches. This runs for each one, so whatever repeats is written once and looked up after that."""

from __future__ import annotations

import ctypes
import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._hooks import guarded
from .._inspecting import is_torch
from .._writer import encode
from .triton_values import constants_of, describe, plain, stack_id, tensor_fields

if TYPE_CHECKING:
    from .._recording import Capture

# With these, a kernel's own fault is raised by the call that launched it.
BLOCKING = ("CUDA_LAUNCH_BLOCKING", "HIP_LAUNCH_BLOCKING")


class _Thread(threading.local):
    # How many launches have come by, recorded or not.
    seen = 0
    # The site and the time of the launch that was just recorded, and that may still be refused.
    pending: tuple[int, float] | None = None
    # Its arguments by name, if its tensors were saved.
    saved: dict[str, Any] | None = None


thread = _Thread()


def watch(capture: Capture, launch: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A launch is recorded before it is made, in case it never returns. Its refusal or its result follows."""
    thread.pending = thread.saved = None
    try:
        result = launch(*args, **kwargs)
        record_result(capture)
        return result
    except Exception as error:
        _record_refusal(capture, error)
        raise
    finally:
        thread.pending = thread.saved = None


def record_result(capture: Capture) -> None:
    if thread.pending and thread.saved:
        _record_tensors(capture, *thread.pending, thread.saved)
    thread.saved = None


@guarded
def _record_tensors(capture: Capture, site: int, launch_time: float, arguments: dict[str, Any]) -> None:
    """Copying a tensor to the host waits for the kernel. One that has not changed takes no more room."""
    torch = sys.modules["torch"]
    described = {
        name: describe(it, lambda tensor: _save(capture, torch, tensor) or {}) for name, it in arguments.items()
    }
    capture._writer.event("result", site=site, time=launch_time, args=described)


@guarded
def _record_refusal(capture: Capture, error: Exception) -> None:
    may_have_run = isinstance(error, RuntimeError) and any(os.environ.get(name) == "1" for name in BLOCKING)
    if thread.pending and not may_have_run:
        site, launch_time = thread.pending
        capture._writer.event("refusal", site=site, time=launch_time, message=f"{type(error).__name__}: {error}")


def _left_out(source: Any, count: int) -> dict[int, Any]:
    """The constants that are not among a launch's `count` arguments, by position.

    Triton 3.2 leaves out the `tl.constexpr` parameters, and Inductor may leave out all that was compiled in.
    """
    constants = {path[0]: value for path, value in constants_of(source).items() if len(path) == 1}
    declared = {at: value for at, value in constants.items() if at in source.fn.constexprs}
    for left_out in ({}, declared, constants):
        if count + len(left_out) == len(source.fn.arg_names):
            return dict(sorted(left_out.items()))
    raise ValueError(f"{count} arguments do not fit the parameters of {source.name}")


@guarded
def record_compiled(
    capture: Capture, kernel: Any, grid: Any, stream: Any, args: tuple[Any, ...], record_kernel: Callable[..., Any]
) -> None:
    thread.seen += 1
    known, key = capture._writer.known, ("launched", kernel.hash, len(args))
    if key not in known:
        metadata = known.get(("kernel", kernel.hash))
        if metadata is None and capture._wants(kernel.name):
            metadata = record_kernel(capture, kernel)
        left_out = guarded(_left_out)(kernel.src, len(args)) if hasattr(kernel.src, "fn") else None
        if left_out is None:
            known[key] = (metadata, tuple(f"arg{at}" for at in range(len(args))), {})
        else:
            known[key] = (metadata, tuple(kernel.src.fn.arg_names), left_out)
    metadata, names, left_out = known[key]
    for at, value in left_out.items():
        args = (*args[:at], value, *args[at:])
    if metadata is not None:
        record(capture, metadata, names, grid, stream, args)


def record(capture: Capture, kernel: int, names: tuple[str, ...], grid: Any, stream: Any, args: Any) -> None:
    if capture._only_while_profiling and not _is_profiling():
        return
    writer = capture._writer
    known, stack = writer.known, stack_id(writer)
    site = known.get((kernel, stack, stream, len(names)))
    if site is None:
        fields = {"kernel": kernel, "stack": stack, "stream": plain(stream), "names": names}
        site = known[kernel, stack, stream, len(names)] = writer.value(fields)
    inspect = _inspector(capture, kernel, stack) if capture.statistics or capture.tensors else None
    parts = []
    for argument in args:
        if type(argument) is int:
            parts.append(str(argument))
        elif inspect is None and is_torch(argument):
            key = (argument.shape, argument.stride(), argument.dtype, argument.device, argument.storage_offset())
            layout = known.get(key)
            if layout is None:
                layout = known[key] = writer.value(tensor_fields(argument))
            parts.append(f"[{layout},{argument.data_ptr()}]")
        else:
            parts.append(encode(describe(argument, inspect)))
    extents, arguments = ",".join([str(int(extent)) for extent in grid]), ",".join(parts)
    now = round(time.time(), 3)
    writer.write(f'{{"event":"launch","site":{site},"time":{now},"grid":[{extents}],"args":[{arguments}]}}')
    thread.pending = (site, now)
    is_saved = inspect is not None and any('"contents"' in part for part in parts)
    thread.saved = dict(zip(names, args)) if is_saved else None


def _is_profiling() -> bool:
    return bool(getattr(sys.modules.get("torch.autograd.profiler"), "_is_profiler_enabled", False))


def _inspector(capture: Capture, kernel: int, stack: int) -> Callable[[Any], dict[str, Any]] | None:
    """What to add to the description of each of this launch's tensors."""
    torch, known = sys.modules.get("torch"), capture._writer.known
    # Reading a tensor would break the graph that is being recorded, and upset the autotuner's timing.
    if not torch or ("benchmark", stack) in known:
        return None
    if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        return None
    run = known["runs", kernel] = known.get(("runs", kernel), -1) + 1
    saves = capture.tensors and run in capture._saved_runs
    return lambda tensor: {
        **((capture.statistics and _statistics(tensor)) or {}),
        **((saves and _save(capture, torch, tensor)) or {}),
    }


@guarded
def _statistics(tensor: Any) -> dict[str, Any]:
    if tensor.numel() == 0 or tensor.is_complex():
        return {}
    values = tensor.detach().float() if tensor.is_floating_point() else tensor.detach().double()
    spread = values.std().item() if tensor.numel() > 1 else 0.0
    found = {"min": values.min().item(), "max": values.max().item(), "mean": values.mean().item(), "std": spread}
    return {name: plain(value) for name, value in found.items()}


@guarded
def _save(capture: Capture, torch: Any, tensor: Any) -> dict[str, Any]:
    """The bytes of its whole storage, since a kernel may reach past the view that it was given."""
    storage, writer = tensor.untyped_storage(), capture._writer
    size, used = storage.nbytes(), writer.known.get("saved bytes", 0)
    if size <= min(capture._largest_tensor, capture.tensor_quota):
        copy = torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(storage).cpu()
        contents = memoryview((ctypes.c_ubyte * size).from_address(copy.data_ptr())) if size else memoryview(b"")
        name = hashlib.blake2b(contents, digest_size=16).hexdigest() + ".bin"
        path = os.path.join(capture.path, "tensors", name)
        if not os.path.exists(path) and used + size <= capture.tensor_quota:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            partial = f"{path}.{os.urandom(4).hex()}"
            with open(partial, "wb") as file:
                file.write(contents)
            os.replace(partial, path)
            writer.known["saved bytes"] = used + size
        if os.path.exists(path):
            return {"contents": name}
    if capture._largest_tensor < size <= capture.tensor_quota:
        limit = f"one tensor may have {capture._largest_tensor:,} bytes"
    else:
        limit = f"the quota is {capture.tensor_quota:,} bytes"
    writer.finding("not-recorded", f"Some tensors were not saved: {limit}.")
    return {}
