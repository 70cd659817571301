"""Runs this build's last snapshot on this CPU, with each tile at the address that the snapshot gives it.

Options go to `tilescope run`, such as `--inputs FOLDER`, `--expect FOLDER` or `--engine interpreter`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

build = Path(__file__).resolve().parent.parent
snapshot = max((build / "passes_dump").glob("[0-9][0-9]_*.py"))
platform = json.loads((build / "report" / "tilescope_build.json").read_text(encoding="utf-8"))["platform"]
engine = [] if any(it.startswith("--engine") for it in sys.argv) else ["--engine", "compiled"]
command = [os.environ.get("TILESCOPE", "tilescope"), "run", str(snapshot), "--platform", platform, *engine]
try:
    sys.exit(subprocess.call([*command, *sys.argv[1:]]))
except FileNotFoundError:
    sys.exit(f"`{command[0]}` was not found; put it on PATH, or name it in TILESCOPE")
