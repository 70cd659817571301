"""The binary's findings, as Python's errors and warnings."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any


class KernelError(Exception):
    """A kernel cannot be compiled or run. `findings` are those of `tilescope check --json`."""

    def __init__(self, message: str, findings: Sequence[Mapping[str, Any]] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class KernelWarning(UserWarning):
    """A kernel has a fault that does not stop it, or an option does nothing."""


def _explained(finding: Mapping[str, Any]) -> str:
    return " ".join(filter(None, [finding["message"], finding.get("remedy"), f"[{finding['code']}]"]))


def _for_python(reason: str) -> str:
    """The binary speaks of its flags."""
    reason = reason.replace("--shape gives", "the argument is").replace(" (--max-memory)", "")
    return re.sub(r"give --shape .*", "pass sample tensors, as in `kernel.compile(a, b, out)`", reason)


def _place(finding: Mapping[str, Any]) -> tuple[str, int]:
    location = finding["location"] or {}
    return location.get("file", "kernel"), location.get("line") or 0


def report(reply: Mapping[str, Any], warned: set[str]) -> None:
    """Raises the reply's errors, and warns of what is not in `warned` yet."""
    findings = reply["findings"]
    errors = ["{}:{}: {}".format(*_place(it), _explained(it)) for it in findings if it["severity"] == "error"]
    if reply.get("error") or errors:
        raise KernelError(_for_python(reply.get("error") or "\n".join(errors)), findings)
    for finding in findings:
        if finding["severity"] == "warning" and finding["message"] not in warned:
            warned.add(finding["message"])
            warnings.warn_explicit(_explained(finding), KernelWarning, *_place(finding))


def warn_of_ignored(options: Mapping[str, Any]) -> None:
    """Names each option that is set."""
    for name, value in options.items():
        if value:
            message = f"`{name}` does nothing here: it is for PyPTO's own compiler, or for the device."
            warnings.warn(message, KernelWarning, stacklevel=3)
