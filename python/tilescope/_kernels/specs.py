"""How a test script describes its tensors."""

from __future__ import annotations

import dataclasses
import importlib
from collections.abc import Sequence
from typing import Any


@dataclasses.dataclass
class TensorSpec:
    """`init_value` is a number, a tensor, a function that gives one, or a factory such as `torch.randn`."""

    name: str
    shape: Sequence[int]
    dtype: Any
    init_value: Any = None
    is_output: bool = False

    def create_tensor(self) -> Any:
        """One of PyTorch's. Without an `init_value` it holds zeros."""
        torch, start = importlib.import_module("torch"), self.init_value
        if start is None or isinstance(start, (int, float)):
            return torch.full(tuple(self.shape), start or 0, dtype=self.dtype)
        if any(start is factory for factory in (torch.randn, torch.rand, torch.zeros, torch.ones)):
            return start(tuple(self.shape), dtype=self.dtype)
        return torch.as_tensor(start() if callable(start) else start, dtype=self.dtype)
