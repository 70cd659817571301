from __future__ import annotations

import inspect
import shutil
import tempfile
from typing import Any

from .parse.utils import unified_parse
from .structured_logging import clear_logging_config, init


class TritonParseManager:
    """Traces its `with` block and then parses. It takes the options of `init` and of `unified_parse`."""

    def __init__(
        self, enable_trace_launch: bool = False, *, log_dir: str | None = None, keep_logs: bool = False, **options: Any
    ) -> None:
        of_init = inspect.signature(init).parameters
        self._tracing = {name: options.pop(name) for name in list(options) if name in of_init}
        self._tracing["enable_trace_launch"] = enable_trace_launch
        self._parsing, self._log_dir, self._keeps_logs = options, log_dir, keep_logs or bool(log_dir)
        self.dir_path = ""
        self.output_link: str | None = None

    def __enter__(self) -> TritonParseManager:
        self.dir_path = self._log_dir or tempfile.mkdtemp(prefix="tilescope-")
        init(self.dir_path, **self._tracing)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        clear_logging_config()
        try:
            self.output_link = unified_parse(self.dir_path, **{"overwrite": True, **self._parsing})
        except RuntimeError:
            # The block's own error is the one to see.
            if error is None:
                raise
        if not self._keeps_logs:
            shutil.rmtree(self.dir_path)
