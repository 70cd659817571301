//! Kernels in which two names stand for the same bytes, or a value outlives its task. Each is right, or refused.

use fastrand::Rng;

use crate::checking::reply;
use crate::compiling::{assert_engines_agree, with_kernel};
use crate::support::assert_contains;

const HELPER: &str = "@pl.jit.incore
def twice(a: F, b: pl.Out[F]):
    b[:] = pl.add(a, 1.0)
    b[:] = pl.mul(a, a)
    return b
";

fn entry(body: &str) -> String {
    let heading = "def main(x: F, flag: pl.Scalar[pl.INDEX], y: pl.InOut[F], z: pl.Out[F]):";
    format!("{HELPER}@pl.jit\n{heading}{body}\n    return y, z\n")
}

#[track_caller]
fn assert_right(body: &str) {
    let folder = with_kernel(&entry(body));
    // With a value for `flag`, a refusal would lead to a build for that value alone, which has no branches.
    folder.ask("compile case/k.py --out case/general");
    assert_engines_agree(&folder, "--scalar flag=1");
}

#[track_caller]
fn assert_refused(body: &str, reason: &str) {
    let (status, built) = reply(&with_kernel(&entry(body)), "compile case/k.py --out case/build");
    assert_eq!(status, 1);
    assert_contains(&built["findings"], reason);
}

#[test]
fn a_task_may_get_one_tensor_twice() {
    assert_right("\n    y = twice(y, y)");
    assert_right(
        "
    upper = y[0:8, :]
    CORE:
        y[0:8, :] = pl.add(upper, x[0:8, :])
        z[0:8, :] = pl.neg(upper)",
    );
}

#[test]
fn the_cube_sees_what_the_vector_unit_wrote_under_another_name() {
    assert_right(
        "
    square = y[:, 0:16]
    CORE:
        y[:] = pl.neg(x)
        z[:] = pl.matmul(square, x)
        y[:] = pl.abs(x)",
    );
}

#[test]
fn a_slice_keeps_the_content_that_it_was_taken_with() {
    assert_right(
        "
    CORE:
        old = y[0:8, :]
        y[:] = pl.neg(x)
        z[0:4, :] = pl.neg(old[4:8, :])
    CORE:
        z[8:16, :] = pl.neg(old)",
    );
}

#[test]
fn a_product_is_stored_with_what_was_written_into_it() {
    assert_right(
        "
    half = pl.create_tensor([16, 64], dtype=pl.FP16)
    CORE:
        small = pl.cast(x, pl.FP16)
        product = pl.matmul(small[:, 0:16], small)
        product[0:1, :] = small[1:2, :]
        half[:] = product
    CORE:
        z[:] = pl.cast(half, pl.FP32)",
    );
}

#[test]
fn running_totals_may_start_from_slices_and_go_from_task_to_task() {
    let totals = "
    most = y[0:4, :]
    total = y[4:8, :]
    for half in pl.range(2):
        CORE:
            for step in pl.range(2):
                rows = pl.slice(x, [4, 64], [half * 8 + step * 4, 0])
                if half + step == flag:
                    most = rows
                    total = pl.slice(x, [4, 64], [step, 0])
                else:
                    most = pl.maximum(most, rows)
                    total = pl.add(total, rows)";
    assert_right(&format!("{totals}\n    CORE:\n        z[0:4, :] = pl.sub(total, most)"));
    // The task also writes the tensor that they may still be a part of.
    assert_right(&format!(
        "{totals}\n            y[0:4, :] = pl.neg(total)\n            z[0:4, :] = pl.sub(total, most)"
    ));
}

#[test]
fn the_cube_gets_a_scalar_that_the_vector_unit_reads_from_a_tile() {
    assert_right(
        "
    CORE:
        sizes = pl.abs(x)
        for row in pl.range(4):
            start = pl.cast(pl.cast(pl.read(sizes, [row, 0]) * 5.0, pl.INT32), pl.INDEX) % 4 * 16
            z[:] = pl.add(z, pl.matmul(x[:, start : start + 16], x))",
    );
}

#[test]
fn bounds_whose_names_cancel_give_a_constant_shape() {
    assert_right(
        "
    CORE:
        for step in pl.range(2):
            low = step * 8
            high = (step + 1) * 8
            z[low:high, :] = pl.neg(x[low:high, :])",
    );
    assert_refused("\n    CORE:\n        z[0:flag, :] = pl.neg(x[0:flag, :])", "with a `valid_shape`");
}

#[test]
fn a_write_shows_through_each_name_that_a_loop_or_a_branch_gave_the_value() {
    let branch = |first: &str, written: &str, last: &str| {
        format!(
            "
    CORE:
        first = {first}
        if flag > 0:
            either = first
        else:
            either = pl.neg(x)
        {written}[0:1, :] = x[1:2, :]
        z[:] = {last}"
        )
    };
    assert_right(&branch("pl.abs(x)", "either", "either"));
    assert_right(&branch("pl.abs(x)", "either", "pl.add(first, either)"));
    assert_right(&branch("y", "either", "either"));
    assert_right(&branch("y", "y", "either"));
    let slice = "pl.slice(y, [16, 64], [0, 0])";
    assert_right(&branch(slice, "either", "pl.add(y, first)"));
    assert_right(&branch(slice, "y", "either"));
    assert_right(&branch(slice, "first", "either"));
    let within =
        branch("y", "either", "either").replace("either = first", "either = pl.slice(first, [16, 64], [0, 0])");
    assert_refused(&within, "is taken within it");
    assert_right(&branch(
        "y\n        for step in pl.range(flag):\n            first = z",
        "either",
        "pl.add(first, y)",
    ));
    // The two names are one value in the first trip only.
    assert_right(
        "
    CORE:
        older = pl.abs(x)
        newer = older
        for row in pl.range(3):
            newer[row : row + 1, :] = x[0:1, :]
            z[:] = pl.add(z, older)
            older = pl.neg(newer)
            newer = pl.add(newer, x)",
    );
    assert_right(
        "
    CORE:
        total = pl.abs(x)
        for row in pl.range(3):
            for step in pl.range(2):
                total[row : row + 1, :] = x[0:1, :]
                total = pl.add(total, x)
        z[:] = total",
    );
}

/// Statements that rename, replace, write and read `a`, `b`, `c` and `y`.
fn add_random_block(random: &mut Rng, depth: usize, lines: &mut Vec<String>) {
    for _ in 0..if depth == 0 { 6 } else { random.usize(2..4) } {
        let (name, other) = (["a", "b", "c"][random.usize(..3)], ["a", "b", "c", "y"][random.usize(..4)]);
        let (step, row) = (lines.len(), random.usize(..16));
        let statement = match random.usize(..if depth < 2 { 8 } else { 6 }) {
            0 | 1 => format!("{name} = {other}"),
            2 => format!("{name} = pl.add({other}, {step}.0)"),
            3 | 4 => format!("{other}[{row}:{}, :] = pl.add(x[0:1, :], {step}.0)", row + 1),
            5 => format!("z[:] = pl.add(z, {other})"),
            6 => format!("if flag > {}:", random.usize(..2)),
            _ => format!("for trip{step} in pl.range({}):", ["3", "flag - 1"][random.usize(..2)]),
        };
        lines.push("    ".repeat(depth) + &statement);
        if statement.ends_with(':') {
            add_random_block(random, depth + 1, lines);
        }
    }
}

#[test]
fn the_engines_agree_however_names_are_passed_around() {
    for seed in 0..std::env::var("KERNEL_SEEDS").map_or(12, |count| count.parse().unwrap()) {
        let mut lines = ["a = pl.abs(x)", "b = y", "c = a"].map(String::from).to_vec();
        add_random_block(&mut Rng::with_seed(seed), 0, &mut lines);
        lines.push("z[:] = pl.add(pl.add(z, a), pl.add(pl.mul(b, 2.0), pl.mul(c, 4.0)))".into());
        let body = format!("\n    CORE:\n        {}", lines.join("\n        "));
        println!("seed {seed}:{body}");
        assert_right(&body);
    }
}

#[test]
fn a_value_keeps_its_valid_part_outside_its_task() {
    let crossing = |value: &str| {
        format!(
            "
    CORE:
        part = pl.exp(pl.slice(x, [16, 64], [0, 0], valid_shape=[16, 40]))
        kept = {value}
    CORE:
        z[:, 0:1] = pl.row_max(kept)"
        )
    };
    assert_right(&crossing("pl.row_sum(part)"));
    assert_right(&crossing("pl.fillpad(part)"));
    assert_right(&crossing("pl.neg(part)"));
    // Only the task knows how much is valid, and of a product only its cube does.
    assert_right(&crossing("pl.neg(part)").replace("[16, 40]", "[flag + 4, flag * 40]"));
    assert_right(&crossing("pl.matmul(pl.neg(pl.slice(x, [16, 16], [0, 0], valid_shape=[flag + 4, 16])), x)"));
}
