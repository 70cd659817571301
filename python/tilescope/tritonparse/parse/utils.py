from __future__ import annotations

import json
import os
import subprocess
import sys
from typing import Any

from ... import _binary


def unified_parse(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    overwrite: bool | None = False,
    rank: int | None = None,
    all_ranks: bool = False,
    verbose: bool = False,
    split_inductor_compilations: bool = True,
    skip_logger: bool = False,
    torch_trace_dir: str | None = None,
    procedure_checks_file: str | None = None,
    no_pre_init_attribution: bool = False,
    kernel_allowlist: str | None = None,
    **unused: Any,
) -> str:
    """Runs `tilescope parse`, and returns the folder that it wrote. `TILESCOPE` may name the binary."""
    binary = _binary.find()
    values = {
        "out": out,
        "rank": rank,
        "kernel-allowlist": kernel_allowlist,
        "torch-trace-dir": torch_trace_dir,
        "procedure-checks": procedure_checks_file,
    }
    switches = {
        "overwrite": overwrite,
        "all-ranks": all_ranks,
        "no-pre-init-attribution": no_pre_init_attribution,
        "no-split": not split_inductor_compilations,
    }
    options = [f"--{name}={value}" for name, value in values.items() if value is not None]
    options += [f"--{name}" for name, is_on in switches.items() if is_on]
    done = subprocess.run([binary, "parse", "--json", *options, "--", source], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
    reply = json.loads(done.stdout)
    for finding in reply["findings"]:
        if verbose or finding["severity"] != "note":
            print(f"{finding['severity']}: {finding['message']}", file=sys.stderr)
    print(f"tritonparse log file list: {reply['file_list']}")
    return os.path.dirname(str(reply["file_list"]))
