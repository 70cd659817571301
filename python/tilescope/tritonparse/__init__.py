"""TritonParse's tracing interface. Put `tilescope.` before its name in an import."""

from . import context_manager, structured_logging

__all__ = ["context_manager", "structured_logging"]
