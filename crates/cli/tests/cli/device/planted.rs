//! A fault is planted in the C of one function, and `dump` must name the task that has it and no other.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::checking::{kernel, reply};
use crate::support::{Folder, items, pick};

const STEPS: [&str; 6] = [
    "pl.exp(pl.mul(part, 0.25))",
    "pl.add(pl.mul(part, part), 1.0)",
    "pl.row_expand_sub(part, pl.row_max(part))",
    "pl.col_expand_mul(part, pl.col_max(part))",
    "pl.cast(pl.cast(part, target_type=pl.BF16, mode=\"rint\"), target_type=pl.FP32)",
    "pl.maximum(part, pl.mul(part, 0.125))",
];

/// Each step is a function with four tasks, of four rows each.
fn chain(steps: &[&str]) -> String {
    let mut text = "@pl.jit\ndef main(t0: F, out: pl.Out[F]):\n".to_owned();
    for (number, step) in steps.iter().enumerate() {
        let target = if number + 1 == steps.len() { "out".into() } else { format!("t{}", number + 1) };
        if target != "out" {
            text += &format!("    {target} = pl.create_tensor([16, 64], dtype=pl.FP32)\n");
        }
        text += &format!(
            "    for row in pl.parallel(0, 16, 4):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"step{number}\"):
            part = t{number}[row : row + 4, :]
            {target}[row : row + 4, :] = {step}\n"
        );
    }
    kernel(&(text + "    return out\n"))
}

/// Runs the kernel with a C compiler that first adds `statement` to the end of one function.
fn run_with_fault(folder: &Folder, function: &str, statement: &str, out: &str) {
    let script = format!(
        "#!/bin/sh
for file; do
  if [ \"$file\" = kernels/aiv/{function}.c ]; then
    sed '$d' \"$file\" > \"$file.new\" && echo '{statement} }}' >> \"$file.new\" && mv \"$file.new\" \"$file\"
  fi
done
exec cc \"$@\"\n"
    );
    // The compiler's name is a part of the cache's keys, so no other run gets the faulty object.
    let compiler = format!("{out}-cc");
    folder.write(&compiler, script);
    std::fs::set_permissions(folder.path(&compiler), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = folder.command(&format!("run case/k.py --dump-args --threads 1 --out case/{out}"));
    command.env("CC", folder.path(&compiler)).env("TILESCOPE_CACHE", folder.path("cache"));
    command.env("CFLAGS", "-O0").assert().success();
}

fn wrong_tasks(dump: &Value) -> Vec<usize> {
    let verdicts = items(&dump["tasks"]).iter().enumerate();
    verdicts.filter(|(_, task)| task["verdict"] != "right").map(|(position, _)| position).collect()
}

#[test]
fn the_task_with_the_planted_fault_is_the_only_wrong_one() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let steps = Vec::from_iter((0..4).map(|_| STEPS[random.usize(..STEPS.len())]));
        let (step, task, row, column) = (random.usize(..4), random.usize(..4), random.usize(..4), random.usize(..64));
        let folder = Folder::new();
        folder.write("k.py", chain(&steps));
        let position = (4 * task + row) * 64 + column;
        let element = format!("((float *)arguments[1].data)[{position}]");
        let fault = format!("if (arguments[2].integer == {}) {element} = {element} * 1.02f + 0.01f;", 4 * task);
        run_with_fault(&folder, &format!("step{step}"), &fault, "ran");

        let (status, answer) = reply(&folder, "dump case/ran");
        let dump = &answer["runs"][0];
        assert_eq!((status, wrong_tasks(dump)), (1, vec![4 * step + task]), "seed {seed}: {dump:#}");
        let wrong = &dump["first_wrong"];
        assert_eq!(wrong["difference"]["at"], json!([4 * task + row, column]), "seed {seed}");
        assert_eq!(wrong["difference"]["wrong"], 1);
        let line =
            folder.read("k.py").lines().nth(wrong["source"]["line"].as_u64().unwrap() as usize - 1).map(String::from);
        assert!(line.unwrap().ends_with(steps[step]), "seed {seed}");
        assert_eq!(dump["changed_between"], json!([]));
    }
}

#[test]
fn a_clean_run_is_right_and_differs_from_one_with_a_nan_where_that_is_made() {
    let folder = Folder::new();
    folder.write("k.py", chain(&STEPS));
    folder.text("run case/k.py --dump-args --out case/clean");
    let clean = folder.ask("dump case/clean --strict");
    assert_eq!((items(&clean["runs"][0]["tasks"]).len(), wrong_tasks(&clean["runs"][0])), (24, vec![]));

    let fault = "if (arguments[2].integer == 8) ((float *)arguments[1].data)[9 * 64] = __builtin_nanf(\"\");";
    run_with_fault(&folder, "step0", fault, "faulty");
    let dump = reply(&folder, "dump case/faulty").1["runs"][0].take();
    assert_eq!(json!([dump["first_nan"]["function"], dump["first_nan"]["at"]]), json!(["step0", [9, 0]]));
    assert_eq!(dump["first_wrong"]["id"], dump["first_nan"]["id"]);
    let first = &folder.ask("compare case/clean case/faulty")["dumps"][0]["first_different"];
    assert_eq!(json!([first["function"], first["stage"]]), json!(["step0", "after"]));
    assert_eq!(pick(&folder.ask("compare case/clean case/clean")["dumps"], &["differing"]), json!([0]));
}

#[test]
fn a_write_to_an_input_shows_as_a_tensor_that_changed() {
    let folder = Folder::new();
    let text = "@pl.jit
def main(a: F, b: pl.Out[F], out: pl.Out[F]):
    shared = pl.create_tensor([16, 64], dtype=pl.FP32)
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"writer\"):
        shared[:] = pl.exp(a)
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"intruder\"):
        b[:] = pl.neg(shared)
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"reader\"):
        out[:] = pl.mul(b, pl.add(shared, 1.0))
    return b, out
";
    folder.write("k.py", kernel(text));
    run_with_fault(&folder, "intruder", "((float *)arguments[0].data)[70] = -1;", "ran");
    let (status, answer) = reply(&folder, "dump case/ran");
    let dump = &answer["runs"][0];
    assert_eq!((status, wrong_tasks(dump)), (1, vec![]));
    let changes = pick(&dump["changed_between"], &["writer_function", "function", "parameter"]);
    assert_eq!(changes, json!([["writer", "reader", "shared"]]));
    assert_eq!(dump["changed_between"][0]["difference"]["at"], json!([1, 6]));
}

#[test]
fn an_index_that_was_computed_in_floats_must_be_exact() {
    let text = "@pl.jit
def main(a: F, index: pl.Out[pl.Tensor[[16, 64], pl.INT32]], out: pl.Out[F]):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"indexing\"):
        index[:] = pl.cast(pl.add(pl.mul(a, 100.0), 1000.0), target_type=pl.INT32, mode=\"floor\")
    with pl.at(level=pl.Level.CORE_GROUP, name_hint=\"stepping\"):
        whole = pl.cast(pl.mul(pl.exp(a), 10.0), target_type=pl.INT32, mode=\"rint\")
        out[:] = pl.mul(pl.cast(whole, target_type=pl.FP32), 0.1)
    return index, out
";
    let folder = Folder::new();
    folder.write("k.py", kernel(text));
    for (number, (function, fault, verdicts)) in [
        ("indexing", "EACH(i, 1024) ((int *)arguments[1].data)[i] ^= 1;", ["wrong", "right"]),
        ("indexing", "((int *)arguments[1].data)[9] += 5;", ["wrong", "right"]),
        // These two are what a device with other last bits could give.
        ("indexing", "((int *)arguments[1].data)[9] += 1;", ["right", "right"]),
        ("stepping", "((float *)arguments[1].data)[9] += 0.1f;", ["right", "unchecked"]),
    ]
    .into_iter()
    .enumerate()
    {
        run_with_fault(&folder, function, fault, &format!("ran{number}"));
        let answer = reply(&folder, &format!("dump case/ran{number}")).1;
        assert_eq!(pick(&answer["runs"][0]["tasks"], &["verdict"]), json!(verdicts), "{fault}");
    }
}
