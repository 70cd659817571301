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
    "pypto.backend": "tilescope.backend",
    "pypto.ir": "tilescope.ir",
    "pypto.ir.compiled_program": "tilescope.ir",
    "pypto.ir.distributed_compiled_program": "tilescope.ir",
    "pypto.ir.pass_manager": "tilescope.ir",
    "pypto.language": "tilescope.language",
    "pypto.language.distributed": "tilescope.language.distributed",
    "pypto.runtime": "tilescope.runtime",
    "pypto.runtime.log_config": "tilescope.runtime",
    "pypto.runtime.runner": "tilescope.runtime",
}


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if name.startswith("pypto."):
            reason = "`tilescope capture --host` gives only what compiles and runs kernels"
            raise ModuleNotFoundError(f"No module named {name!r}: {reason}", name=name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        own = MODULES[module.__name__]
        if own and own.startswith("tilescope.language"):
            # A kernel's source is bound to the language by this module's own name.
            sys.modules[module.__name__] = importlib.import_module(own)
        elif own:
            names = vars(importlib.import_module(own))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("__")})


def install() -> None:
    sys.meta_path.insert(0, _Finder())
