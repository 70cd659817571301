//! A slice on a core, and writes to its tensor by another name. The engines agree, or one of them refuses.

use fastrand::Rng;
use serde_json::json;

use crate::checking::reply;
use crate::compiling::{assert_engines_agree, with_kernel};
use crate::running::floats;
use crate::support::{Folder, assert_contains, pick};

fn on_core(lines: &[&str]) -> Folder {
    let body = lines.join("\n        ");
    with_kernel(&format!(
        "@pl.jit\ndef main(x: F, y: pl.InOut[F], z: pl.Out[F]):\n    CORE:\n        {body}\n    return y, z\n"
    ))
}

/// With `x` all 1 and `y` all 4, the means of `y` and `z`. Both engines must give them.
#[track_caller]
fn assert_means(lines: &[&str], means: [f64; 2]) {
    let folder = on_core(lines);
    assert_engines_agree(&folder, "");
    folder.write("in/x.npy", floats("16, 64", [1.0; 1024])).write("in/y.npy", floats("16, 64", [4.0; 1024]));
    assert_eq!(pick(&folder.ask("run case/k.py --inputs case/in")["outputs"], &["mean"]), json!(means));
}

#[test]
fn a_write_through_a_slice_reaches_its_tensor() {
    let halves = ["left = y[:, 0:32]", "right = y[:, 32:64]"];
    let writes = ["left[:] = pl.neg(x[:, 0:32])", "right[:] = pl.neg(right)"];
    assert_means(&[halves, writes].concat(), [-2.5, 0.0]);
    assert_means(
        &["top = y[0:8, :]", "for i in pl.range(8):", "    row = top[i : i + 1, :]", "    row[:] = pl.neg(x[0:1, :])"],
        [1.5, 0.0],
    );
}

#[test]
fn a_slice_keeps_its_content_when_one_element_of_its_tensor_is_written() {
    assert_means(&["old = y[0:8, :]", "pl.write(y, [0, 0], 1028.0)", "z[0:8, :] = pl.neg(old)"], [5.0, -2.0]);
}

#[test]
fn a_slice_that_is_written_through_or_read_by_element_keeps_its_content_too() {
    let [take, overwrite] = ["top = y[0:8, :]", "y[:] = pl.neg(x)"];
    assert_means(&[take, "top[0:2, :] = pl.mul(x[0:2, :], 8.0)", overwrite, "z[0:8, :] = pl.neg(top)"], [-1.0, -2.5]);
    for read in ["pl.read(top, [0, 0])", "pl.read(top[4:8, :], [0, 0])"] {
        assert_means(&[take, overwrite, &format!("pl.write(z, [0, 0], {read} * 256.0)")], [-1.0, 1.0]);
    }
}

#[test]
fn a_write_through_a_slice_that_has_parted_from_its_tensor_is_refused() {
    let folder = on_core(&["top = y[0:8, :]", "y[:] = pl.neg(x)", "top[0:1, :] = x[0:1, :]"]);
    assert_contains(folder.refusal("run case/k.py"), "k.py:7: a write through a slice");

    let parts = ["top = y[0:8, :]", "row = top[0:1, :]", "y[4:8, :] = x[4:8, :]", "row[:] = x[0:1, :]"];
    let folder = on_core(&[&parts[..], &["z[0:8, :] = pl.neg(top)"]].concat());
    let (status, built) = reply(&folder, "compile case/k.py --out case/build");
    assert_eq!((status, &built["findings"][0]["location"]["line"]), (1, &json!(9)), "{built}");
    assert_contains(&built["findings"][0]["message"], "slice `top` is read after a write to `y`");
}

fn random_statements(random: &mut Rng) -> Vec<String> {
    // Each name, with its rows.
    let mut tensors = vec![("y".to_owned(), 16)];
    // PyPTO refuses a task that writes one tensor both by elements and in windows.
    let [is_y_by_element, is_z_by_element] = [(); 2].map(|()| random.bool());
    let mut lines = Vec::new();
    for step in 0..6 {
        let (name, rows) = random.choice(&tensors).unwrap().clone();
        let row = random.usize(..rows);
        let half = random.usize(..2) * rows / 2;
        let part = format!("{name}[{half}:{}, :]", half + rows / 2);
        let statement = match if step < 2 { 0 } else { random.usize(..6) } {
            0 if rows > 2 => {
                tensors.push((format!("part{step}"), rows / 2));
                lines.push(format!("part{step} = {part}"));
                continue;
            }
            0..=3 if is_y_by_element => format!("pl.write({name}, [{row}, 0], {step}.0)"),
            0..=3 => format!("{part} = pl.add(x[0:{}, :], {step}.0)", rows / 2),
            _ if is_z_by_element => format!("pl.write(z, [{step}, 0], pl.read({name}, [{row}, 0]))"),
            _ => format!("z[0:{rows}, :] = pl.add(z[0:{rows}, :], {name})"),
        };
        lines.push(statement);
    }
    lines
}

#[test]
fn the_engines_never_give_two_results() {
    let seeds = std::env::var("KERNEL_SEEDS").map_or(24, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..seeds {
        let lines = random_statements(&mut Rng::with_seed(seed));
        let folder = on_core(&Vec::from_iter(lines.iter().map(String::as_str)));
        let (status, ran) = reply(&folder, "run case/k.py --out case/want");
        if status != 0 {
            assert_contains(ran, "a write through a slice");
            continue;
        }
        let (status, ran) =
            reply(&folder, "run case/k.py --engine compiled --inputs case/want/inputs --expect case/want");
        let is_refused = ran["findings"].to_string().contains("is read after a write");
        assert!(status == 0 || is_refused, "seed {seed}:\n{}\n{:#}", lines.join("\n"), ran["findings"]);
        compared += u64::from(status == 0);
    }
    assert!(compared * 4 >= seeds, "only {compared} kernels ran in both engines");
}
