"""`tilescope capture` puts this first on PYTHONPATH, so that every Python process of a script records itself."""

import importlib.machinery
import importlib.util
import os
import sys


def _start_recording() -> None:
    if sys.version_info >= (3, 9):  # noqa: UP036
        from tilescope._recording import start_from_environment

        start_from_environment()


def _run_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(__name__, [entry for entry in sys.path if entry != here])
    if spec and spec.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


_start_recording()
_run_hidden_sitecustomize()
