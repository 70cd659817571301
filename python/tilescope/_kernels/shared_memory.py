"""The memory that Python shares with the kernels' processes: one file with no name, from which blocks are mapped."""

from __future__ import annotations

import ctypes
import functools
import mmap
import os
import sys
import tempfile
import threading
import weakref


class SharedFile:
    """It only grows. The pages of a block go back to the system when the block is dropped."""

    def __init__(self) -> None:
        if sys.platform == "linux":
            self._file = os.fdopen(os.memfd_create("tilescope"), "r+b", buffering=0)
        else:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.descriptor = self._file.fileno()
        self._end = 0
        self._lock = threading.Lock()

    def allocate(self, size: int) -> Block:
        length = rounded_up(max(size, 1), mmap.ALLOCATIONGRANULARITY)
        with self._lock:
            offset, self._end = self._end, self._end + length
            self._file.truncate(self._end)
        return Block(self, offset, length)


class Block:
    """It starts as zeros."""

    def __init__(self, file: SharedFile, offset: int, length: int) -> None:
        flags = mmap.MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0)
        pages = mmap.mmap(file.descriptor, length, flags=flags, offset=offset)
        self.file, self.offset, self.length = file, offset, length
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
        weakref.finalize(self, _release, pages, os.getpid()).atexit = False


def _release(pages: mmap.mmap, owner: int) -> None:
    if sys.platform == "linux" and os.getpid() == owner:
        pages.madvise(mmap.MADV_REMOVE)
    pages.close()


def rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def shared_file() -> SharedFile:
    """A forked process gets one of its own."""
    return _file_of(os.getpid())


@functools.cache
def _file_of(process: int) -> SharedFile:
    return SharedFile()
