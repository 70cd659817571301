"""PyPTO's workers. Here they only own resident tensors: a compiled kernel keeps its processes by itself."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from . import arrays, resident
from .config import RunConfig
from .findings import warn_of_ignored
from .resident import DeviceTensor, StackedDeviceTensor
from .shared_memory import Block, shared_file

_Self = TypeVar("_Self", bound="Worker")


class Worker:
    """All ranks share this machine's memory, so a `worker_id` chooses nothing."""

    def __init__(self, config: RunConfig | None = None, **options: Any) -> None:
        warn_of_ignored(options)
        self._config = config
        self._blocks: dict[int, Block] = {}

    def malloc(self, nbytes: int, *, worker_id: int = 0) -> int:
        block = shared_file().allocate(nbytes)
        self._blocks[block.address] = resident.blocks[block.address] = block
        return block.address

    def free(self, ptr: int, *, worker_id: int = 0) -> None:
        if self._blocks.pop(ptr, None) is None:
            raise ValueError("this worker has not allocated that address, or has freed it already")

    def copy_to(self, dst_dev_ptr: int, src_host_ptr: int, nbytes: int, *, worker_id: int = 0) -> None:
        resident.offset_of(dst_dev_ptr, nbytes)
        ctypes.memmove(dst_dev_ptr, src_host_ptr, nbytes)

    def copy_from(self, dst_host_ptr: int, src_dev_ptr: int, nbytes: int, *, worker_id: int = 0) -> None:
        resident.offset_of(src_dev_ptr, nbytes)
        ctypes.memmove(dst_host_ptr, src_dev_ptr, nbytes)

    def alloc_tensor(self, shape: Sequence[int], dtype: Any, *, init: Any = None, worker_id: int = 0) -> DeviceTensor:
        tensor = DeviceTensor(0, shape, dtype)
        if init is not None:
            _require_alike(tensor, init)
        tensor.data_ptr = self.malloc(tensor.nbytes)
        if init is not None:
            arrays.copy_to(tensor.data_ptr, init)
        return tensor

    def free_tensor(self, tensor: DeviceTensor, *, worker_id: int = 0) -> None:
        self.free(tensor.data_ptr)

    def run(self, compiled: Callable[..., Any], *args: Any, config: RunConfig | None = None) -> Any:
        return compiled(*args, config=config or self._config)

    def register(self, compiled: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(self.run, compiled)

    def close(self) -> None:
        self._blocks.clear()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _require_alike(tensor: Any, array: Any) -> None:
    if (tuple(array.shape), array.dtype) != (tensor.shape, tensor.dtype):
        raise ValueError(
            f"the tensor is {tensor.shape} of {tensor.dtype}, and not {tuple(array.shape)} of {array.dtype}"
        )


class ChipWorker(Worker):
    def init(self) -> None:
        """There is no device to start."""


class DistributedWorker(Worker):
    def __init__(self, compiled: Any, config: RunConfig | None = None, **options: Any) -> None:
        super().__init__(config, **options)
        self._first = compiled[0] if isinstance(compiled, Sequence) else compiled

    def __call__(self, *args: Any, config: RunConfig | None = None) -> Any:
        return self.run(self._first, *args, config=config)

    def alloc_stacked_tensor(self, host: Any, *, worker_ids: Sequence[int] | None = None) -> StackedDeviceTensor:
        whole, ranks = self.alloc_tensor(host.shape, host.dtype, init=host), range(host.shape[0])
        starts = [whole.data_ptr + rank * whole.nbytes // len(ranks) for rank in ranks]
        shards = [DeviceTensor(start, whole.shape[1:], whole.dtype) for start in starts]
        return StackedDeviceTensor(shards, whole.shape, worker_ids or ranks)

    def free_stacked_tensor(self, stacked: StackedDeviceTensor) -> None:
        for shard in stacked.shards:
            self._blocks.pop(shard.data_ptr, None)

    def copy_stacked_from(self, stacked: StackedDeviceTensor, host: Any) -> None:
        _require_alike(stacked, host)
        for rank, shard in enumerate(stacked.shards):
            resident.offset_of(shard.data_ptr, shard.nbytes)
            arrays.copy_from(shard.data_ptr, host[rank])
