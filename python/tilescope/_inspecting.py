"""What the collectors and the kernels' runner both need to know of the user's code and values."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any


def is_torch(value: Any) -> bool:
    """Whether it is a tensor of PyTorch, without importing that."""
    return hasattr(value, "untyped_storage")


def dotted_names(node: ast.AST) -> Iterator[tuple[str, ...]]:
    """Each name, with the attributes that are taken of it."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        yield (node.id, *attributes)
    for child in ast.iter_child_nodes(node):
        yield from dotted_names(child)
