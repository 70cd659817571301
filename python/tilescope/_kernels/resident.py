"""Tensors that stay on the "device" between calls. They lie in shared memory, so a call does not copy them."""

from __future__ import annotations

import math
import weakref
from collections.abc import Sequence
from typing import Any

from .shared_memory import Block, shared_file

# By address. The worker that allocated a block keeps it alive.
blocks: weakref.WeakValueDictionary[int, Block] = weakref.WeakValueDictionary()


def offset_of(address: int, size: int) -> int:
    """Where those bytes lie in the shared file."""
    for block in [blocks[address]] if address in blocks else list(blocks.values()):
        if block.address <= address <= block.address + block.length - size and block.file is shared_file():
            return block.offset + address - block.address
    raise ValueError("this is not memory that a worker of this process has allocated, or it was freed")


class DeviceTensor:
    def __init__(self, data_ptr: int, shape: Sequence[int], dtype: Any) -> None:
        self.data_ptr, self.shape, self.dtype = data_ptr, tuple(shape), dtype

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * int(self.dtype.itemsize)

    @property
    def shards(self) -> tuple[DeviceTensor, ...]:
        return (self,)


class StackedDeviceTensor:
    """One tensor for each rank, which a host's entry sees as one with a further first axis."""

    def __init__(self, shards: Sequence[DeviceTensor], full_shape: Sequence[int], worker_ids: Sequence[int]) -> None:
        self.shards, self.worker_ids = tuple(shards), tuple(worker_ids)
        self.shape = self.full_shape = tuple(full_shape)
        if len(self.shards) != self.shape[0] or any(shard.shape != self.shape[1:] for shard in self.shards):
            raise ValueError(f"the shards do not make a tensor of the shape {self.shape}")
        self.dtype = self.shards[0].dtype

    def __getitem__(self, rank: int) -> DeviceTensor:
        return self.shards[rank]


RESIDENT = (DeviceTensor, StackedDeviceTensor)


def offset_in_one_piece(tensor: DeviceTensor | StackedDeviceTensor) -> int | None:
    """`None` if its shards lie apart."""
    offsets = [offset_of(shard.data_ptr, shard.nbytes) for shard in tensor.shards]
    size = tensor.shards[0].nbytes
    return offsets[0] if offsets == [offsets[0] + rank * size for rank in range(len(offsets))] else None
