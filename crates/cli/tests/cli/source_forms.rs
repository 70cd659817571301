//! `check` on the forms that production kernels are written in. PyPTO compiles each kernel that is called sound here.

use serde_json::{Value, json};

use crate::checking::{kernel, reply};
use crate::support::{Folder, assert_contains, items};

fn findings_in(folder: &Folder, text: &str) -> Value {
    reply(folder.write("k.py", kernel(text)), "check case/k.py").1["findings"].clone()
}

/// Each finding's code and line.
fn codes(findings: &Value) -> Value {
    items(findings).iter().map(|finding| json!([finding["code"], finding["location"]["line"]])).collect()
}

/// `text` must raise nothing, not even a note. With `right` replaced by `wrong` it must raise `code`, which shows that
/// it was understood and not passed over.
fn assert_understood(folder: &Folder, text: &str, [right, wrong]: [&str; 2], code: &str) {
    assert_eq!(findings_in(folder, text), json!([]), "{text}");
    let findings = findings_in(folder, &text.replace(right, wrong));
    assert_eq!(Vec::from_iter(items(&findings).iter().map(|finding| &finding["code"])), [code], "{findings:#}");
}

#[test]
fn the_functions_of_an_imported_file_are_read_however_its_lines_are_laid_out() {
    let text = "from sizes import COLUMNS
@pl.jit
def k(x: F, y: pl.Out[F]):
    CORE:
        y[:] = pl.add(x, x[:, 0:COLUMNS])
    return y
";
    let half = "def half(\n    whole,\n):\n    return whole // 2\n";
    let folder = Folder::new();
    for before in [
        "",
        "def unused():\n    return 1 +\n",
        "NOTE = \"\"\"\ndef half(whole):\n    return 0\n\"\"\"\n",
        "def usage():\n    return \"\"\"\nCOLUMNS = 8\n\"\"\"\n",
    ] {
        for (whole, expected) in [(128, json!([])), (64, json!([["shape-mismatch", 6]]))] {
            folder.write("sizes.py", format!("{before}{half}COLUMNS = half({whole})\n"));
            assert_eq!(codes(&findings_in(&folder, text)), expected, "{before}");
        }
    }
}

#[test]
fn constants_come_from_dataclasses_properties_and_sibling_modules() {
    let folder = Folder::new();
    let config = "
from dataclasses import dataclass, replace
@dataclass(frozen=True)
class Model:
    heads: int
    head_width: int = 16
    @property
    def width(self):
        return self.heads * self.head_width
PRESETS = {'small': Model(heads=2)}
PRESETS['large'] = replace(PRESETS['small'], heads=4)
TOKENS = 1
";
    folder.write("config.py", config).write("sizes.py", "from config import TOKENS\nROWS = TOKENS * 2\n");
    let text = "
import config
config.TOKENS = 8
from sizes import ROWS
WIDTH = config.PRESETS['large'].width
@pl.jit
def main(a: F, out: pl.Out[F]):
    CORE:
        out[:] = pl.exp(a[0:ROWS, 0:WIDTH])
    return out
";
    assert_understood(&folder, text, ["['large']", "['small']"], "shape-mismatch");
    assert_understood(&folder, text, ["config.TOKENS = 8", ""], "shape-mismatch");
}

#[test]
fn a_comprehension_lists_the_tasks_to_wait_for() {
    let text = "
@pl.jit
def main(a: F, at: pl.Tensor[[8], pl.INT32], out: pl.Out[F]):
    halves = pl.create_tensor([16, 64], dtype=pl.FP32)
    done = pl.array.create(2, pl.TASK_ID)
    for half in pl.range(2):
        with pl.at(level=pl.Level.CORE_GROUP) as task:
            halves[half * 8 : half * 8 + 8, :] = pl.exp(a[half * 8 : half * 8 + 8, :])
        done[half] = task
    with pl.at(level=pl.Level.CORE_GROUP, deps=[done[i] for i in range(2)]):
        out[:] = pl.neg(halves)
    return out
";
    assert_understood(&Folder::new(), text, ["done[i] for", "at[i] for"], "type-mismatch");
}

#[test]
fn an_inline_helper_under_spmd_runs_on_a_core() {
    let text = "
@pl.jit.inline
def negate(a: F, out: pl.Out[F], row: pl.Scalar[pl.INDEX]):
    out[row : row + 8, :] = pl.neg(a[row : row + 8, :])
    return out
@pl.jit
def main(a: F, out: pl.Out[F]):
    with pl.spmd(2):
        block = pl.tile.get_block_idx()
        out = negate(a, out, block * 8)
    return out
";
    assert_understood(
        &Folder::new(),
        text,
        ["pl.neg(a[row : row + 8, :])", "pl.neg(a[row : row + 4, :])"],
        "shape-mismatch",
    );
}

#[test]
fn a_valid_shape_may_be_empty() {
    let text = "
@pl.jit
def main(a: F, out: pl.Out[F]):
    CORE:
        out[:] = pl.exp(a)
        nothing = pl.slice(a, [16, 64], [0, 0], valid_shape=[0, 64])
        out = pl.assemble(out, pl.exp(nothing), [0, 0])
        out[:] = pl.exp(pl.slice(a, [16, 64], [0, 0], valid_shape=[]))
    return out
";
    assert_understood(&Folder::new(), text, ["pl.exp(nothing)", "pl.row_sum(nothing)"], "shape-mismatch");
}

#[test]
fn a_jit_function_submits_a_helper_through_self() {
    let text = "
@pl.jit.incore
def negate(a: F, out: pl.Out[F]):
    row = pl.tile.get_block_idx() * 8
    out[row : row + 8, :] = pl.neg(a[row : row + 8, :])
    return out
@pl.jit
def main(a: F, out: pl.Out[F]):
    if False:
        out = negate(a, out)
    out, task = pl.spmd_submit(self.negate, a, out, core_num=2)
    return out
";
    assert_understood(&Folder::new(), text, ["self.negate", "self.negated"], "undefined-name");
}

#[test]
fn a_name_may_change_its_type_where_jit_renames_it() {
    let text = "
@pl.jit
def main(a: F, out: pl.Out[F]):
    CORE:
        rows = pl.load(a, [0, 0], [8, 64])
        pl.store(rows, [0, 0], out)
    CORE:
        rows = a[8:16, :]
        out[8:16, :] = pl.exp(rows)
    return out
";
    let deeper = "if True:\n            rows = a[8:16, :]\n        out[8:16, :] = pl.exp(a[8:16, :])";
    assert_understood(
        &Folder::new(),
        text,
        ["rows = a[8:16, :]\n        out[8:16, :] = pl.exp(rows)", deeper],
        "type-mismatch",
    );
}

#[test]
fn an_empty_window_is_allowed_under_a_condition_that_is_never_true() {
    let text = "
USED = 64
@pl.jit
def main(a: F, out: pl.Out[F]):
    CORE:
        out[:, 0:USED] = pl.exp(a[:, 0:USED])
        if USED < 64:
            out[:, USED:64] = pl.full([16, 64 - USED], dtype=pl.FP32, value=0.0)
    return out
";
    assert_understood(&Folder::new(), text, ["USED < 64", "USED <= 64"], "shape-mismatch");
}

#[test]
fn a_factory_that_needs_no_arguments_is_followed() {
    let text = "
def build(rows=16):
    @pl.program
    class Exponential:
        @pl.function
        def main(self, a: F, out: pl.Out[F]) -> F:
            CORE:
                out[:] = pl.exp(a[0:rows, :])
            return out
    return Exponential
";
    assert_understood(&Folder::new(), text, ["rows=16", "rows=8"], "shape-mismatch");
}

#[test]
fn one_unknown_value_is_one_note() {
    let text = "
from solver import solve
LIMITS = solve()
LOW, HIGH = [float(limit) for limit in LIMITS]
@pl.jit
def main(a: F, out: pl.Out[F]):
    CORE:
        out[:] = pl.minimum(pl.maximum(a, LOW), HIGH)
    return out
";
    assert_eq!(codes(&findings_in(&Folder::new(), text)), json!([["not-checked", 9]]));
}

#[test]
fn ranks_that_wait_for_each_other_are_a_deadlock() {
    let text = "
import pypto.language.distributed as pld
@pl.jit
def meet(a: F, out: pl.Out[F], flag: pl.InOut[pld.DistributedTensor[[1, 1], pl.INT32]], peer: pl.Scalar[pl.INT32]):
    CORE:
        SIGNAL
        WAIT
        out[:] = pl.exp(a)
    return out
@pl.jit.host
def main(a: pl.Tensor[[2, 16, 64], pl.FP32], out: pl.Out[pl.Tensor[[2, 16, 64], pl.FP32]]):
    flags = pld.alloc_window_buffer(4)
    for rank in pl.range(2):
        flag = pld.window(flags, [1, 1], dtype=pl.INT32)
        meet(a[rank], out[rank], flag, 1 - rank, device=rank)
    return out
";
    let signal = "pld.system.notify(target=flag, peer=peer, offsets=[0, 0], value=1, op=pld.NotifyOp.AtomicAdd)";
    let wait = "pld.system.wait(signal=flag, offsets=[0, 0], expected=1, cmp=pld.WaitCmp.Ge)";
    let folder = Folder::new();
    assert_eq!(findings_in(&folder, &text.replace("SIGNAL", signal).replace("WAIT", wait)), json!([]));
    let findings = findings_in(&folder, &text.replace("SIGNAL", wait).replace("WAIT", signal));
    assert_eq!(codes(&findings), json!([["deadlock", 7]]), "{findings:#}");
    assert_contains(&findings[0]["message"], "rank");
}

#[test]
fn the_limit_on_inlining_is_named() {
    let helper = |level: usize| format!("@pl.jit.inline\ndef f{level}(a: F):\n    return f{}(a)\n", level + 1);
    let last = "@pl.jit.inline\ndef f30(a: F):\n    return a\n@pl.jit\ndef main(a: F):\n    return f0(a)\n";
    let findings = findings_in(&Folder::new(), &(String::from_iter((0..30).map(helper)) + last));
    assert_eq!(findings[0]["code"], "unsupported-operation");
    assert_contains(&findings[0]["message"], "calls nest past the limit of 24");
}

#[test]
fn constants_have_the_values_that_python_gives_them() {
    let text = "import os
SETUP
@pl.jit
def k(x: F, y: pl.Out[F]):
    CORE:
        y[:] = pl.add(x, x[:, 0:COLUMNS])
    return y
";
    let folder = Folder::new();
    for (setup, right, wrong) in [
        ("os.environ['WIDE'] = 'yes'\nCOLUMNS = 64 if os.environ.get('WIDE') == 'yes' else 8", "= 'yes'\n", "= 'no'\n"),
        ("os.environ['WIDE'] = 'yes'\nCOLUMNS = 64 if os.getenv('WIDE', 'no') == 'yes' else 8", "'] = ", "R'] = "),
        ("os.environ.pop('NARROW', None)\nCOLUMNS = 8 if os.getenv('NARROW') else 64", "else 64", "else 32"),
        // 0.1 is a little more than a tenth.
        ("COLUMNS = 55 + int(1.0 // 0.1)", "55", "54"),
        ("COLUMNS = 64 if 1.0 % 0.1 > 0.09 and -1.0 % 4.0 == 3.0 else 8", "3.0", "-1.0"),
    ] {
        assert_understood(&folder, &text.replace("SETUP", setup), [right, wrong], "shape-mismatch");
    }
}
