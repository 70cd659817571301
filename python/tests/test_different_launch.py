"""The first launch whose numbers differ, between two captures under Triton's interpreter."""

from conftest import codes

MODEL = """
    import json
    import os
    import sys

    import torch
    import triton
    import triton.language as tl

    options = json.loads(sys.argv[1])


    @triton.jit
    def scale(x, out, factor):
        at = tl.arange(0, 32)
        target = out + at
        tl.store(target, (tl.load(x + at) * factor).to(out.dtype.element_ty))


    @triton.jit
    def bump(x, STEP: tl.constexpr):
        at = tl.arange(0, 32)
        tl.store(x + at, tl.load(x + at) + tl.where(at == 5, STEP, 0.0))


    def left_over():
        return torch.full((2, 32), float(os.getpid()))


    # Only the first row of each output is ever written.
    x, first, second = torch.arange(32.0), left_over(), left_over()
    scale[(1,)](x, first, 2.0)
    state = first[0].clone() + options.get("shift", 0)
    bump[(1,)](state, options.get("step", 1.0))
    scale[(1,)](state, second.T[:, 0], options.get("factor", 3.0))
    for _ in range(options.get("more", 0)):
        bump[(1,)](state, 1.0)
"""


def capture(lab, name, options, *flags):
    lab.capture("--tensors", *flags, "main.py", options, out=name, TRITON_INTERPRET="1")
    return name


def test_the_first_launch_that_writes_other_numbers_is_named_with_its_cause(lab):
    lab.write("main.py", MODEL)
    capture(lab, "before", "{}")

    def first(name, options, *flags):
        reply = lab.ask("compare", "before", capture(lab, name, options), *flags)
        found = reply["first_different_launch"]
        keys = ("position", "argument", "inputs_equal", "different_input")
        return found and (*map(found.get, keys), found["difference"]["wrong"]), codes(reply)

    assert first("same", "{}") == (None, [])
    assert first("factor", '{"factor": 4.0}') == ((2, "out", False, "factor", 31), [])
    # A tensor that is updated in place is an input too.
    assert first("shift", '{"shift": 1}') == ((1, "x", False, "x", 32), [])
    assert first("near", '{"factor": 3.0001}', "--rtol", "1e-3") == (None, [])
    assert first("longer", '{"more": 1}') == (None, ["unchecked-output"])

    lab.write("main.py", MODEL.replace("at == 5", "at == 6"))
    assert first("edited", "{}") == ((1, "x", True, None, 2), [])


def test_launches_whose_tensors_were_not_saved_are_not_called_equal(lab):
    lab.write("main.py", MODEL)
    reply = lab.ask("compare", capture(lab, "before", "{}"), capture(lab, "after", "{}", "--tensor-quota", "300"))
    assert (reply["first_different_launch"], reply["equal_launches"]) == (None, 0)
    assert "unchecked-output" in codes(reply)
