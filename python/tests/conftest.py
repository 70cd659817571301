import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / os.environ.get("TILESCOPE_BUILD", "debug")
BINARY = os.environ.get("TILESCOPE") or str(BUILD / "tilescope")


class Lab:
    """A scratch folder with caches of its own, in which scripts are written, captured and asked about."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT / "python/tests"), os.environ.get("PYTHONPATH")])),
            "PYTHONDONTWRITEBYTECODE": "1",
            "TILELANG_CACHE_DIR": str(folder / ".tilelang"),
            "TRITON_CACHE_DIR": str(folder / ".triton"),
            "TRITON_DEFAULT_FP_FUSION": "1",
            "TILESCOPE": BINARY,
        }

    def write(self, name, *texts):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text("\n\n".join(textwrap.dedent(text).lstrip("\n") for text in texts))

    def line_of(self, name, text):
        return next(at for at, line in enumerate((self.folder / name).read_text().split("\n"), 1) if text in line)

    def run(self, *command, status=0, cwd=None, input=None, **variables):
        environment = {**self.environment, **variables}
        options = {"cwd": cwd or self.folder, "input": input, "text": True, "capture_output": True, "timeout": 600}
        done = subprocess.run(list(map(str, command)), env=environment, **options)
        assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def python(self, *args, **options):
        return self.run(sys.executable, *args, **options)

    def with_package(self, *args, **options):
        """As for a user who has installed the Python package."""
        path = os.pathsep.join([str(ROOT / "python"), self.environment["PYTHONPATH"]])
        return self.python(*args, PYTHONPATH=path, **options)

    def capture(self, *args, out="out", **options):
        return self.run(BINARY, "capture", "--python", sys.executable, "--out", out, *args, **options)

    def ask(self, *args):
        return json.loads(self.run(BINARY, *args, "--json").stdout)

    def query(self, **query):
        request = json.dumps({"type": "query", "id": 1, "query": query})
        return json.loads(self.run(BINARY, "serve", "--stdio", "out", input=request).stdout)["answer"]["value"]

    def source_lines(self, compilation, stage):
        """Each line of a stage that has a source, with that line's number."""
        at = {"build": "out", "compilation": compilation, "stage": stage}
        focus = {"function": None, "ignores_numbering": False}
        rows = self.query(kind="text", at=at, baseline="nothing", focus=focus)["rows"]
        links = self.query(kind="source_map", at=at, side="output")
        return [(rows[line - 1]["text"], links["chains"][chain][-1]["line"]) for line, chain, _ in links["lines"]]


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def codes(reply):
    return sorted(finding["code"] for finding in reply["findings"])
