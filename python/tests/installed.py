"""Uses an installed tilescope from an empty folder, with nothing on PATH. `scripts/test-packages` runs this."""

from __future__ import annotations

import argparse
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

SOURCE = Path(__file__).resolve().parents[1] / "tilescope"

KERNEL = """
import torch, triton, triton.language as tl

@triton.jit
def double(x, N: tl.constexpr):
    at = tl.arange(0, N)
    tl.store(x + at, tl.load(x + at) * 2)

double[(1,)](torch.ones(8), 8)
"""


class Installation:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        # Without a PATH, nothing can lean on Rust or Node.
        self.environment = {**os.environ, "PATH": "", "PYTHONPATH": "", "TRITON_INTERPRET": "1"}

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True, timeout=600)

    def ask(self, command: str, *arguments: str) -> Any:
        return json.loads(self.output(self.binary, command, "--json", *arguments))

    def check_demo(self) -> None:
        command = [self.binary, "demo", "--no-browser", "--json"]
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                reply = json.loads(server.stdout.readline())
                assert not [it for it in reply["findings"] if it["severity"] == "error"], reply
                url = urlsplit(reply["url"])
                for name, expected in [("", b"app.js"), ("app.js", b"WebSocket"), ("app.css", b".table-row")]:
                    connection = http.client.HTTPConnection(url.netloc, timeout=60)
                    connection.request("GET", url.path + name)
                    assert expected in connection.getresponse().read(), name
            finally:
                server.terminate()

    def check_capture(self) -> None:
        script = "import sys; print('is recorded:', sys.modules['tilescope._hooks'].active is not None)"
        (self.folder / "plain.py").write_text(script)
        assert self.ask("capture", "--python", sys.executable, "--out", "plain", "plain.py")["exit_status"] == 0
        events = [json.loads(line) for line in (self.folder / "plain/run.tscap").read_text().splitlines()]
        assert "is recorded: True" in "".join(it["text"] for it in events if it["event"] == "log")

    def check_kernel_capture(self, python: str) -> None:
        (self.folder / "double.py").write_text(KERNEL)
        self.ask("capture", "--python", python, "--out", "double", "double.py")
        assert [(it["name"], it["launches"]) for it in self.ask("kernels", "double")["kernels"]] == [("double", 1)]

    def check_package(self) -> None:
        script = "import tilescope\nwith tilescope.capture('own'): print(tilescope.__path__[0])"
        installed = Path(self.output(sys.executable, "-c", script).strip())
        assert installed != SOURCE and files_of(installed) == files_of(SOURCE), files_of(installed) ^ files_of(SOURCE)
        assert len(self.ask("summary", "own")["builds"]) == 1


def files_of(package: Path) -> set[Path]:
    return {it.relative_to(package) for it in package.rglob("*") if it.is_file() and "__pycache__" not in it.parts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", help="the folder that holds the binary")
    parser.add_argument("--with-package", action="store_true", help="this Python has the package too")
    options = parser.parse_args()
    binary = shutil.which("tilescope", path=options.programs)
    assert binary, f"{options.programs} holds no tilescope"
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(binary, Path(folder))
        installation.check_demo()
        installation.check_capture()
        if options.with_package:
            installation.check_package()
        if python := os.environ.get("PYTHON"):
            installation.check_kernel_capture(python)
        else:
            print("Skipped capturing a kernel: PYTHON names no interpreter with Triton.")


if __name__ == "__main__":
    main()
