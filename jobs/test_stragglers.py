"""Runs a job on a tree that two nodes exported, and holds it to what `tilescope` itself says."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

JOBS = Path(__file__).parent
BUILD = JOBS.parent / os.environ.get("CARGO_TARGET_DIR", "target") / os.environ.get("TILESCOPE_BUILD", "debug")
JOB = JOBS / f"stragglers_{os.environ.get('TILESCOPE_ENGINE', 'duckdb')}.py"
RANKS = 8
STRAGGLER = 5


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_job_agrees_with_functions_and_summary(tmp_path: Path) -> None:
    outputs, tree = tmp_path / "dfx_outputs", tmp_path / "tree"
    for rank in range(RANKS):
        for dispatch in range(2):
            slower = ["--scale", "gate_proj=4"] if (rank, dispatch) == (STRAGGLER, 1) else []
            folder = outputs / f"node{rank // 4}/rank{rank}/d{dispatch}"
            output(BUILD / "tilescope-synth", "run", folder, "--slices", 900, "--seed", 2 * rank + dispatch, *slower)
    for node in outputs.iterdir():
        output(BUILD / "tilescope", "export", node, "--format", "parquet", "--out", tree, "--label", "job 1")

    rows = [json.loads(line) for line in output(sys.executable, JOB, tree, "--top", 100_000).splitlines()]

    runs = json.loads(output(BUILD / "tilescope", "functions", outputs, "--json"))["runs"]
    expected = {(run["name"], function["label"]): function for run in runs for function in run["functions"]}
    assert len(runs) == 2 * RANKS
    assert sorted((row["run_name"], row["name"]) for row in rows) == sorted(expected)
    for row in rows:
        function = expected[row["run_name"], row["name"]]
        _, rank, dispatch = row["run_name"].split("/")
        peers = [
            it["total_us"] for (run, name), it in expected.items() if run.endswith(dispatch) and name == row["name"]
        ]
        assert (row["run"], f"rank{row['rank']}") == (f"job 1/{dispatch}", rank)
        assert row["slices"] == function["count"]
        assert row["total_us"] == pytest.approx(function["total_us"], abs=1e-3)
        assert row["median_us"] == pytest.approx(statistics.median(peers), abs=1e-3)

    assert (rows[0]["run_name"], rows[0]["name"]) == (f"node1/rank{STRAGGLER}/d1", "gate_proj")
    first = json.loads(output(BUILD / "tilescope", "summary", outputs, "--json"))["dispatches"][1]["ranks"][0]
    assert (first["name"], first["excess_function"]) == (rows[0]["run_name"], rows[0]["name"])
