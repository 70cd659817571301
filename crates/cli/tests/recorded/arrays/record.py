"""Writes the files beside it. It needs PyTorch and NumPy, and pypto-lib on `PYTHONPATH`."""

import contextlib
import fractions
import io
import json
import re
from pathlib import Path

import numpy
import torch
from golden import validation

HERE = Path(__file__).parent
GATES = [
    "ratio_allclose(atol=1e-4,rtol=1/128)",
    "ratio_allclose(atol=1e-3,rtol=0.03,max_error_ratio=0.02)",
    "ratio_allclose(atol=1e-3,rtol=0.03,max_error_ratio=0.2)",
    "ratio_allclose(atol=1e-4,rtol=0.01,max_error_ratio=0,valid_rows=5,valid_axis=1)",
    "ratio_allclose(atol=1,rtol=1,valid_rows=7,valid_axis=1,zero_tail=True)",
    "ratio_allclose(atol=1,rtol=1,valid_rows=6,valid_axis=-2,zero_tail=True)",
    "ratio_reldiff()",
    "ratio_reldiff(diff_thd=0.05)",
    "ratio_reldiff(diff_thd=0.003,pct_thd=0.1,valid_rows=1)",
    "ratio_reldiff(diff_thd=0.05,max_diff_hd=0.06)",
    "ratio_reldiff(diff_thd=0.03,max_diff_hd=0.04)",
]


def record_kinds() -> None:
    grid = torch.arange(48.0).reshape(6, 8) / 4 - 3
    kinds = {
        "transposed": grid.T,
        "window": grid.to(torch.bfloat16)[1:5:2, 2:7],
        "rows": grid.half()[2:4],
        "expanded": grid[1].expand(3, 8),
        "permuted": grid.int().reshape(2, 3, 8).permute(2, 0, 1),
        "e4m3": grid.to(torch.float8_e4m3fn)[1:],
        "e5m2": grid.to(torch.float8_e5m2).T,
        "e8m0": (2 ** grid.floor()).to(torch.float8_e8m0fnu),
        "int8": (grid * 4).to(torch.int8),
        "uint16": (grid + 40_000).to(torch.uint16),
        "int64": grid.long() << 40,
        "weight": torch.nn.Parameter(grid),
    }
    widened = {name: it.float() if it.is_floating_point() else it.long() for name, it in kinds.items()}
    values = {name: it.detach().numpy() for name, it in widened.items()}
    kinds["fp4"] = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    values["fp4"] = numpy.array([[0.5, 1, 6, -6]], dtype="float32")
    torch.save({**kinds, "note": "text", "layers": [torch.nn.Linear(1, 1).state_dict()]}, HERE / "kinds.pt")
    torch.save(kinds, HERE / "kinds-protocol-5.pt", pickle_protocol=5)
    numpy.savez_compressed(HERE / "values.npz", **values)
    torch.save({"x": fractions.Fraction(1, 3)}, HERE / "object.pt")
    torch.save(grid, HERE / "old.pt", _use_new_zipfile_serialization=False)
    numpy.savez(HERE / "objects.npz", x=numpy.array([{}]))


def record_call() -> None:
    """As pypto-lib's harness saves one."""
    x, by = torch.arange(16.0).reshape(2, 8), torch.tensor(0.5)
    for name, tensor in {"in/x": x, "in/by": by, "out/y": x * by + 1}.items():
        (HERE / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        torch.save(tensor, HERE / "data" / f"{name}.pt")
    torch.save({"x": x, "by": 0.5}, HERE / "call.pt")
    numpy.savez(HERE / "call.npz", x=numpy.asfortranarray(x.numpy()), by=0.5)


def record_verdicts() -> None:
    torch.manual_seed(0)
    expected = torch.randn(2, 8, 32) * torch.logspace(-3, 1, 32)
    found = expected * (1 + 0.025 * torch.randn(2, 8, 32)) + 1e-4 * torch.randn(2, 8, 32)
    found[:, 7] = expected[:, 7] = 0
    numpy.savez(HERE / "found.npz", x=found.numpy())
    numpy.savez(HERE / "expected.npz", x=expected.numpy())
    context = {"actual_outputs": {}, "expected_outputs": {}, "inputs": {}, "rtol": 0, "atol": 0}
    gates = []
    for gate in GATES:
        passes, text = eval(gate, vars(validation))(found, expected, **context)
        count = re.search(r"error_count=(\d+)/(\d+)", text)
        gates.append({"gate": gate, "passes": passes, "counts": count and [int(it) for it in count.groups()]})
    with contextlib.redirect_stdout(io.StringIO()) as report:
        validation.error_distribution()(found, expected)
    percent, cosine, *shares = map(float, re.findall(r"(?:L2 = |cosine = |frac>thd=)([\d.]+)", report.getvalue()))
    verdicts = {"gates": gates, "l2_percent": percent, "cosine": cosine, "percent_over": shares}
    (HERE / "verdicts.json").write_text(json.dumps(verdicts, indent=1) + "\n")


record_kinds()
record_call()
record_verdicts()
