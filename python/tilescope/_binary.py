"""Finds the `tilescope` program."""

import os
import shutil
import sysconfig


def find() -> str:
    """`TILESCOPE` may name it. A wheel puts it beside the interpreter, which need not be on PATH."""
    beside = shutil.which("tilescope", path=sysconfig.get_path("scripts"))
    binary = os.environ.get("TILESCOPE") or beside or shutil.which("tilescope")
    if not binary:
        raise FileNotFoundError("`tilescope` is not on PATH; install it, or set TILESCOPE to its path")
    return binary
