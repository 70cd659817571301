"""`check` calls an error only what the real PyPTO refuses. The cases are those of the command's own tests.

Those tests compare `check` with mistakes.verdicts, since PyPTO has no wheel. This file checks that record against
PyPTO. After a change to the cases, renew it by running this file as a script, with PyPTO's commit as its argument.
"""

import importlib.util
import os
import re
import sys
import tempfile
import textwrap
import zlib
from pathlib import Path

import pytest

pytest.importorskip("pypto.language", reason="PyPTO has no wheel; build it, and put it on PYTHONPATH")

FIXTURES = Path(__file__).parents[2] / "crates/cli/tests/fixtures"
RECORD = FIXTURES / "mistakes.verdicts"
HEAD, *CASES = (FIXTURES / "mistakes.diff").read_text().split("\n@@ ")


def kernel(case, left_out):
    """The file that a case stands for, without the lines that start with `left_out`."""
    heading, *lines = case.splitlines()
    text = "".join(line[1:] + "\n" for line in lines if line[0] != left_out)
    if "@pl." not in text:
        body = "CORE:\n" + textwrap.indent(text, "    ") if heading.endswith("on a core") else text
        frame = textwrap.dedent(HEAD[HEAD.index("    @pl.jit") :])
        text = frame.replace("    BODY\n", textwrap.indent(body, "    "))
    text = re.sub(r"\bF\b", "pl.Tensor[[16, 64], pl.FP32]", text)
    return "import pypto.language as pl\n" + text.replace("CORE:", "with pl.at(level=pl.Level.CORE_GROUP):")


def checksum(text):
    return f"{zlib.crc32(text.encode()):08x}"


def verdict(text, folder):
    path = folder / f"kernel_{checksum(text)}.py"
    path.write_text(text)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        module.main.compile()
    except Exception as error:
        print(error)
        return "refused"
    return "accepted"


@pytest.mark.parametrize("case", CASES, ids=[case.split()[1] for case in CASES])
def test_pypto_refuses_the_errors_and_nothing_else(case, tmp_path, monkeypatch):
    monkeypatch.setenv("PYPTO_PROG_BUILD_DIR", str(tmp_path))
    recorded = dict(line.split() for line in RECORD.read_text().splitlines() if not line.startswith("#"))
    faulty, twin = kernel(case, "+"), kernel(case, "-")
    wanted = "refused" if case.startswith("error") else "accepted"
    assert verdict(faulty, tmp_path) == recorded.get(checksum(faulty)) == wanted
    assert verdict(twin, tmp_path) == recorded.get(checksum(twin)) == "accepted"


def renew(commit):
    lines = [
        f"# What PyPTO at commit {commit} does with each kernel of mistakes.diff on a2a3, by the CRC-32 of its text.",
        "# python/tests/test_mistakes.py writes this file.",
    ]
    texts = dict.fromkeys(kernel(case, left_out) for case in CASES for left_out in "+-")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYPTO_PROG_BUILD_DIR"] = folder
        lines += [f"{checksum(text)} {verdict(text, Path(folder))}" for text in texts]
    RECORD.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    renew(*sys.argv[1:])
