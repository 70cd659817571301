from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from .._kernels.words import Word

class Level:
    CORE_GROUP: Word
    CHIP: Word
    HOST: Word

class Mem:
    Vec: Word
    Mat: Word
    Left: Word
    Right: Word
    Acc: Word
    Bias: Word

MemorySpace = Mem

class PadValue:
    zero: Word
    min: Word
    max: Word

class AtomicType:
    Add: Word

class SplitMode:
    NONE: Word
    UP_DOWN: Word
    LEFT_RIGHT: Word

def at(
    level: Word, *, name_hint: str = ..., optimizations: Sequence[Any] = ..., **options: Any
) -> AbstractContextManager[Any]:
    """With `pl.Level.CORE_GROUP`, its body is one task on a core."""

def split(mode: Word) -> Any:
    """In `optimizations`: each of the two vector lanes takes half of the work."""

def spmd(blocks: Any, *, name_hint: str = ..., **options: Any) -> Any:
    """One task whose blocks run side by side."""

def range(*bounds: Any, init_values: Sequence[Any] = ...) -> Iterator[Any]:
    """A loop, with the bounds of Python's `range`."""

def parallel(*bounds: Any, init_values: Sequence[Any] = ...) -> Iterator[Any]:
    """A loop whose trips do not depend on each other."""

def unroll(*bounds: int) -> Iterator[int]:
    """A loop that is written out when it compiles."""

def pipeline(*bounds: Any, stage: int, init_values: Sequence[Any] = ...) -> Iterator[Any]:
    """A loop whose trips overlap on the device."""

def yield_(*values: Any) -> Any:
    """The next values of a loop's carries, or the results of a branch."""

def const(value: float, dtype: Word) -> Any:
    """A scalar of that type."""

def min(a: Any, b: Any) -> Any:
    """The lesser of two scalars."""

def max(a: Any, b: Any) -> Any:
    """The greater of two scalars."""
