"""Triton's launches. This runs for each one, so whatever repeats is written once and looked up after that."""

from __future__ import annotations

import ctypes
import hashlib
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._hooks import guarded
from .._writer import encode
from .triton_values import describe, is_tensor, plain, stack_id, tensor_fields

if TYPE_CHECKING:
    from .._recording import Capture


@guarded
def record_compiled(
    capture: Capture, kernel: Any, grid: Any, stream: Any, args: tuple[Any, ...], record_kernel: Callable[..., Any]
) -> None:
    known, key = capture._writer.known, ("launched", kernel.hash, len(args))
    if key not in known:
        metadata = known.get(("kernel", kernel.hash))
        if metadata is None and capture._wants(kernel.name):
            metadata = record_kernel(capture, kernel)
        names = getattr(getattr(kernel.src, "fn", None), "arg_names", [f"arg{at}" for at in range(len(args))])
        if len(names) != len(args):
            # Inductor may leave out what was compiled in.
            names = [name for at, name in enumerate(names) if (at,) not in kernel.src.constants]
        known[key] = (metadata, tuple(names))
    metadata, names = known[key]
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
        elif inspect is None and is_tensor(argument):
            key = (argument.shape, argument.stride(), argument.dtype, argument.device, argument.storage_offset())
            layout = known.get(key)
            if layout is None:
                layout = known[key] = writer.value(tensor_fields(argument))
            parts.append(f"[{layout},{argument.data_ptr()}]")
        else:
            parts.append(encode(describe(argument, inspect)))
    extents, arguments = ",".join([str(int(extent)) for extent in grid]), ",".join(parts)
    writer.write(f'{{"event":"launch","site":{site},"time":{time.time():.3f},"grid":[{extents}],"args":[{arguments}]}}')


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
    writer.finding("not-recorded", f"Some tensors were not saved: the quota is {capture.tensor_quota:,} bytes.")
    return {}
