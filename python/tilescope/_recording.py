"""A capture's options, and its start and end."""

from __future__ import annotations

import atexit
import contextlib
import fnmatch
import json
import os
import tempfile
import time
from collections.abc import Sequence
from types import TracebackType

from . import _hooks
from ._writer import Writer, failure

GIB = 1 << 30


class Capture:
    """Records for as long as its `with` block lasts. The options are those of `tilescope capture`.

    `out` is the folder to write; without one, a new temporary folder. `kernels` are patterns such as `"matmul*"`.
    """

    def __init__(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        kernels: Sequence[str] = (),
        no_cache: bool = False,
        passes: bool = False,
        sass: bool = False,
        launches: bool = True,
        statistics: bool = False,
        tensors: bool = False,
        tensor_quota: int = GIB,
    ) -> None:
        self.path = os.path.abspath(tempfile.mkdtemp(prefix="tilescope-") if out is None else out)
        self.kernels = [kernels] if isinstance(kernels, str) else list(kernels)
        self.no_cache, self.passes, self.sass, self.launches = no_cache, passes, sass, launches
        self.statistics, self.tensors, self.tensor_quota = statistics, tensors, tensor_quota
        # Only TritonParse's interface sets these.
        self._largest_tensor = tensor_quota
        self._saved_runs = range(1 << 62)
        self._only_while_profiling = self._whole_source = False

        self._writer = Writer(self.path)
        self._outer: Capture | None = None
        self._replaced: dict[str, str | None] = {}

    def _wants(self, name: str) -> bool:
        return not self.kernels or any(fnmatch.fnmatchcase(name, pattern) for pattern in self.kernels)

    def _new_pass_log(self) -> str:
        """Triton truncates the file, and in a container an earlier process may have had our id."""
        path = os.path.join(self.path, f"triton-passes-{os.getpid()}-{os.urandom(4).hex()}.log")
        # Triton would make it readable by all, so in a folder that others can enter we make it first.
        with contextlib.suppress(OSError):
            if os.stat(self.path).st_mode & 0o077:
                os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        return path

    def _start(self) -> None:
        settings: dict[str, str] = {}
        if self.no_cache:
            settings.update(TILELANG_DISABLE_CACHE="1", TRITON_ALWAYS_COMPILE="1")
        if self.passes:
            settings.update(MLIR_ENABLE_DUMP="1", MLIR_DUMP_PATH=self._new_pass_log(), TRITON_ALWAYS_COMPILE="1")
        if self.launches:
            # Inductor's own launcher goes around Triton, where no hook sees it.
            settings.update(TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER="0")
        self._replaced = {name: os.environ.get(name) for name in settings}
        os.environ.update(settings)
        self._outer, _hooks.active = _hooks.active, self
        if self._outer:
            self._outer._writer.finding("not-recorded", f"The script recorded a part of itself into {self.path}.")
        _hooks.install()

    def _stop(self, error: BaseException | None = None) -> None:
        if _hooks.active is not self:
            return
        _hooks.active = self._outer
        for name, value in self._replaced.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        self._writer.event("finish", time=time.time(), **failure(error, "script"))
        self._writer.close()

    def __enter__(self) -> Capture:
        os.makedirs(self.path, mode=0o700, exist_ok=True)
        self._writer.open()
        self._start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._stop(error)

    def _keep_until_exit(self) -> None:
        self.__enter__()
        atexit.register(self._stop)


capture = Capture


def start_from_environment() -> None:
    """A process that compiles nothing writes no file. The runner records how the script ended."""
    options = os.environ.get("TILESCOPE_CAPTURE")
    if options:
        settings = json.loads(options)
        is_host = settings.pop("host", False)
        Capture(**settings)._start()
        if is_host:
            from ._kernels import standing_in

            standing_in.install()
