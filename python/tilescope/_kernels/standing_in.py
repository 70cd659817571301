"""Under `tilescope capture --host`, `import pypto` gives this package's API."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# A package with nothing of its own has no module here.
MODULES = {
    "pypto": None,
    "pypto.language": "tilescope.language",
    "pypto.language.distributed": "tilescope.language.distributed",
    "pypto.runtime": "tilescope.runtime",
    "pypto.ir": None,
    "pypto.ir.distributed_compiled_program": "tilescope.runtime",
}


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if name.startswith("pypto."):
            reason = "`tilescope capture --host` gives only `pypto.language` and `pypto.runtime.RunConfig`"
            raise ModuleNotFoundError(f"No module named {name!r}: {reason}", name=name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        own = MODULES[module.__name__]
        if own:
            sys.modules[module.__name__] = importlib.import_module(own)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
