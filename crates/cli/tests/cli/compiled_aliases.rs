//! Kernels in which two names stand for the same bytes, or a value outlives its task. Each is right, or refused.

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
    assert_engines_agree(&with_kernel(&entry(body)), "--scalar flag=1");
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
fn a_write_that_would_tell_a_copy_from_its_original_is_refused() {
    let branch = |first: &str, last: &str| {
        format!(
            "
    CORE:
        first = {first}
        if flag > 0:
            either = first
        else:
            either = pl.neg(x)
        either[0:1, :] = x[1:2, :]
        z[:] = {last}"
        )
    };
    assert_right(&branch("pl.abs(x)", "either"));
    assert_refused(&branch("pl.abs(x)", "pl.add(first, either)"), "is written in place");
    assert_refused(&branch("y", "either"), "is written in place");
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

#[test]
fn only_a_wholly_valid_value_leaves_its_task() {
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
    assert_refused(&crossing("pl.neg(part)"), "`kept` may be valid only in part");
}
