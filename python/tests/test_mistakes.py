"""`check` calls an error only what the real PyPTO refuses. The cases are those of the command's own tests."""

import importlib.util
import re
import textwrap
from pathlib import Path

import pytest

pytest.importorskip("pypto.language", reason="PyPTO has no wheel; build it, and put it on PYTHONPATH")

HEAD, *CASES = (Path(__file__).parents[2] / "crates/cli/tests/fixtures/mistakes.diff").read_text().split("\n@@ ")


def is_refused(folder, heading, lines):
    text = "".join(line[1:] + "\n" for line in lines)
    if "@pl." not in text:
        body = "CORE:\n" + textwrap.indent(text, "    ") if heading.endswith("on a core") else text
        frame = textwrap.dedent(HEAD[HEAD.index("    @pl.jit") :])
        text = frame.replace("    BODY\n", textwrap.indent(body, "    "))
    text = re.sub(r"\bF\b", "pl.Tensor[[16, 64], pl.FP32]", text)
    folder.mkdir()
    (folder / "k.py").write_text(
        "import pypto.language as pl\n" + text.replace("CORE:", "with pl.at(level=pl.Level.CORE_GROUP):")
    )
    spec = importlib.util.spec_from_file_location("k", folder / "k.py")
    module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        module.main.compile()
    except Exception as error:
        return str(error)
    return None


@pytest.mark.parametrize("case", CASES, ids=[case.split()[1] for case in CASES])
def test_pypto_refuses_the_errors_and_nothing_else(case, tmp_path, monkeypatch):
    monkeypatch.setenv("PYPTO_PROG_BUILD_DIR", str(tmp_path))
    heading, *lines = case.splitlines()
    refusal = is_refused(tmp_path / "faulty", heading, [line for line in lines if line[0] != "+"])
    assert bool(refusal) == heading.startswith("error"), refusal
    assert is_refused(tmp_path / "twin", heading, [line for line in lines if line[0] != "-"]) is None
