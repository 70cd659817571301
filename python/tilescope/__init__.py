"""Records what TileLang, Triton and PyPTO compile, and what Triton launches, for tilescope to show.

`tilescope.language` and `tilescope.runtime` compile and run PyPTO kernels on this CPU.
"""

from ._recording import Capture, capture

__all__ = ["Capture", "capture"]
