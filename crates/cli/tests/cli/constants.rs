//! The constants that tilescope computes from a module's Python. In the files of cases, a blank line ends a case.

use crate::checking::kernel;
use crate::support::{Folder, assert_contains};

/// Its output is the constant `S`.
const ENTRY: &str = "@pl.jit
def main(a: F, out: pl.Out[F]):
    CORE:
        out[:] = pl.add(pl.mul(a, 0.0), S)
    return out
";

fn with_modules() -> Folder {
    let folder = Folder::new();
    folder.write("small.py", "S = 3.0\nA = [3.0]").write("large.py", "A = [5.0]");
    folder
}

/// In each case, Python ends with `S == 3.0`.
#[test]
fn a_constant_that_the_file_changes_is_followed() {
    let folder = with_modules();
    for case in include_str!("../fixtures/constants/followed.txt").split("\n\n") {
        folder.write("k.py", kernel(&format!("{case}\n{ENTRY}")));
        assert_eq!(folder.ask("run case/k.py")["outputs"][0]["mean"], 3.0, "{case}");
    }
}

/// Each case may change `A`, in a way that cannot be followed.
#[test]
fn a_constant_that_may_have_changed_is_asked_for() {
    let folder = with_modules();
    for case in include_str!("../fixtures/constants/unknown.txt").split("\n\n") {
        println!("{case}\n");
        folder.write("k.py", kernel(&format!("A = [1.0]\n{case}\nS = sum(A)\n{ENTRY}")));
        assert_contains(folder.refusal("run case/k.py"), "--constant ");
    }
}

#[test]
fn a_given_constant_stands_in_for_one_that_a_function_sets() {
    let folder = Folder::new();
    folder.write("k.py", kernel(&format!("S = 2.0\ndef f():\n    global S\n    S = 3.0\nf()\n{ENTRY}")));
    assert_contains(folder.refusal("run case/k.py"), "--constant S=");
    assert_eq!(folder.ask("run case/k.py --constant S=3.0")["outputs"][0]["mean"], 3.0);
    assert_contains(folder.refusal("run case/k.py --constant s=3.0"), "no module has a constant `s`");
}

#[test]
fn a_factory_runs_with_its_defaults_only_if_nothing_may_have_given_it_other_values() {
    let factory =
        format!("import functools, json\ndef make(S=1.0):\n    {}\n    return main\n", ENTRY.replace('\n', "\n    "));
    let folder = Folder::new();
    let write = |calls: &str| folder.write("k.py", kernel(&format!("{factory}{calls}\n")));
    for (calls, mean) in
        [("", 1.0), ("k = make(**{'S': 3.0})", 3.0), ("f = functools.partial(lambda: make(5.0))\nk = make(3.0)", 3.0)]
    {
        assert_eq!(write(calls).ask("run case/k.py")["outputs"][0]["mean"], mean, "{calls}");
    }
    for calls in ["k = make(*json.loads('[3.0]'))", "k = functools.partial(make, 3.0)()", "k, = map(make, [3.0])"] {
        assert_contains(write(calls).refusal("run case/k.py"), "--constant S=");
        assert_eq!(folder.ask("run case/k.py --constant S=3.0")["outputs"][0]["mean"], 3.0, "{calls}");
    }
}

#[test]
fn a_kernel_can_give_a_lambda_to_a_function_of_its_module() {
    let entry = ENTRY.replace(", S)", ", at_two(lambda x: x + K))");
    let folder = Folder::new();
    let write =
        |entry: &str| folder.write("k.py", kernel(&format!("K = 1\ndef at_two(f):\n    return f(2.0)\n{entry}")));
    assert_eq!(write(&entry).ask("run case/k.py")["outputs"][0]["mean"], 3.0);
    // The kernel's own `K` hides the module's.
    let hidden = entry.replace("    CORE:", "    K = 5\n    CORE:");
    assert_contains(write(&hidden).refusal("run case/k.py"), "at_two");
}

#[test]
fn a_kernel_can_loop_over_an_iterator_of_constants() {
    let entry = ENTRY.replace("pl.mul(a, 0.0)", "pl.mul(pl.reshape(a, [n for n in reversed(SIZES)]), 0.0)");
    let folder = Folder::new();
    folder.write("k.py", kernel(&format!("S, SIZES = 3.0, [64, 16]\n{entry}")));
    assert_eq!(folder.ask("run case/k.py")["outputs"][0]["mean"], 3.0);
}
