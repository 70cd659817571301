"""Records what TileLang, Triton and PyPTO compile, and what Triton launches, for tilescope to show."""

from ._recording import Capture, capture

__all__ = ["Capture", "capture"]
