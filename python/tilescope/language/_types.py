"""The types that a kernel's annotations are written in."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from .._kernels.words import Word, spelt

__all__ = [
    "BF16", "BOOL", "FP16", "FP32", "INDEX", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
    "InOut", "Out", "Scalar", "Tensor", "Tile", "dynamic",
]  # fmt: skip

BOOL, INDEX = Word("pl.BOOL"), Word("pl.INDEX")
FP16, BF16, FP32 = Word("pl.FP16"), Word("pl.BF16"), Word("pl.FP32")
INT8, INT16, INT32, INT64 = Word("pl.INT8"), Word("pl.INT16"), Word("pl.INT32"), Word("pl.INT64")
UINT8, UINT16, UINT32, UINT64 = Word("pl.UINT8"), Word("pl.UINT16"), Word("pl.UINT32"), Word("pl.UINT64")


class _Annotation:
    def __class_getitem__(cls, fields: Any) -> Any:
        return Word(f"pl.{cls.__name__}")[fields]


class _Grid(_Annotation):
    if TYPE_CHECKING:
        shape: tuple[int, ...]
        dtype: Word

        def __getitem__(self, window: Any) -> Any: ...
        def __setitem__(self, window: Any, value: _Grid) -> None: ...
        def bind_dynamic(self, axis: int, extent: Word) -> None: ...


class Tensor(_Grid):
    """An array in global memory: `pl.Tensor[[128, 64], pl.FP32]`. A bare `pl.Tensor` takes its argument's shape."""


class Tile(_Grid):
    """An array in a core's own memory: `pl.Tile[[16, 64], pl.FP32]`."""


class Scalar(_Annotation):
    """One number: `pl.Scalar[pl.INDEX]`."""


if TYPE_CHECKING:
    _Type = TypeVar("_Type")
    Out = Annotated[_Type, "The kernel writes it."]
    InOut = Annotated[_Type, "The kernel reads and writes it."]
else:
    Out, InOut = Word("pl.Out"), Word("pl.InOut")


def dynamic(name: str) -> Word:
    """An extent that each call decides."""
    return Word(f"pl.dynamic({spelt(name)})")
