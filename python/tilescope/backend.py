"""The kinds of chip."""

from ._kernels.config import BackendType

__all__ = ["BackendType", "set_backend_type"]


def set_backend_type(backend_type: BackendType) -> None:
    """PyPTO needs this before some of its own passes. Here, as there, a compile goes by its own platform."""
    BackendType(backend_type)
