//! `check`.

use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, gzip, items, pick, repository};

const MISTAKES: &str = include_str!("../fixtures/mistakes.diff");
const VERDICTS: &str = include_str!("../fixtures/mistakes.verdicts");

pub fn kernel(text: &str) -> String {
    let text = text.replace("CORE:", "with pl.at(level=pl.Level.CORE_GROUP):");
    let words = text.split_inclusive(|it: char| !it.is_alphanumeric());
    let spelt = words.map(|it| {
        if it.len() == 2 && it.starts_with('F') {
            it.replacen('F', "pl.Tensor[[16, 64], pl.FP32]", 1)
        } else {
            it.into()
        }
    });
    format!("import pypto.language as pl\n{}", String::from_iter(spelt))
}

/// Without the lines that start with `other`.
fn version(heading: &str, case: &str, other: char) -> String {
    let lines = Vec::from_iter(case.lines().filter(|it| !it.starts_with(other)).map(|it| &it[1..]));
    if case.contains("@pl.") {
        return kernel(&(lines.join("\n") + "\n"));
    }
    let body = if heading.ends_with("on a core") {
        format!("CORE:\n        {}", lines.join("\n        "))
    } else {
        lines.join("\n    ")
    };
    let frame = MISTAKES.lines().skip_while(|it| *it != "    @pl.jit").take(4);
    kernel(&String::from_iter(frame.map(|it| format!("{}\n", &it[4..]))).replace("BODY", &body))
}

/// The exit status, and the reply.
pub fn reply(folder: &Folder, line: &str) -> (i32, Value) {
    let output = folder.run(&format!("{line} --json"));
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn faults(reply: &Value) -> Value {
    let faults = items(&reply["findings"]).iter().filter(|it| it["severity"] != "note");
    faults.map(|it| json!([it["severity"], it["code"], it["location"]["line"]])).collect()
}

fn checked(text: &str) -> Value {
    reply(Folder::new().write("k.py", kernel(text)), "check case/k.py").1
}

/// What PyPTO said of exactly this text. `None` if it has not been asked.
fn is_refused_by_pypto(text: &str) -> Option<bool> {
    let mut checksum = flate2::Crc::new();
    checksum.update(text.as_bytes());
    let key = format!("{:08x} ", checksum.sum());
    VERDICTS.lines().find_map(|line| line.strip_prefix(&key)).map(|verdict| verdict.starts_with("refused"))
}

#[test]
fn each_mistake_is_found_once_at_its_line_and_pypto_agrees() {
    let folder = Folder::new();
    let stale = "PyPTO disagrees, or mistakes.verdicts must be renewed";
    for (heading, case) in MISTAKES.split("\n@@ ").skip(1).map(|case| case.split_once('\n').unwrap()) {
        let (words, faulty) = (Vec::from_iter(heading.split(' ')), version(heading, case, '+'));
        let (status, found) = reply(folder.write("k.py", &faulty), "check case/k.py");
        let line = faulty.lines().position(|line| line.ends_with("# here")).unwrap() + 1;
        assert_eq!(faults(&found), json!([[words[0], words[1], line]]), "{faulty}\n{found:#}");
        assert_eq!(status, i32::from(words[0] == "error"), "{faulty}");
        assert_eq!(is_refused_by_pypto(&faulty), Some(status == 1), "{stale}:\n{faulty}");

        let twin = version(heading, case, '-');
        let (status, found) = reply(folder.write("k.py", &twin), "check --strict case/k.py");
        assert_eq!((status, faults(&found)), (0, json!([])), "{twin}\n{found:#}");
        assert_eq!(is_refused_by_pypto(&twin), Some(false), "{stale}:\n{twin}");
    }
}

#[test]
fn an_error_about_one_loop_does_not_hide_the_dropped_jump_of_another() {
    let text = "@pl.jit
def main(a: F, at: pl.Tensor[[8], pl.INT32], out: pl.Out[F]):
    for i in pl.parallel(2):
        if pl.read(at, [i]) > 0:
            break
    for j in pl.range(2):
        if pl.read(at, [j]) > 0:
            break
        CORE:
            out[:] = pl.exp(a)
    return out
";
    assert_eq!(faults(&checked(text)), json!([["error", "unsupported-syntax", 4], ["warning", "dropped-jump", 9]]));
}

#[test]
fn all_errors_come_at_once_with_their_lines_and_fixes() {
    let text = "@pl.jit\ndef main(a: F, out: pl.Out[F]):\n    CORE:\n\t\t\t\tpass\n"
        .replace("\t\t\t\tpass", "        é = pl.expp(a)\n        out[:] = pl.add(é, bias)  # \u{1b}[2J");
    let output = Folder::new().write("k.py", kernel(&text)).run("check case/k.py");
    insta::assert_snapshot!(String::from_utf8(output.stdout).unwrap());
}

#[test]
fn constants_and_kernels_are_followed_through_imports() {
    let folder = Folder::new();
    folder.write(
        "model/sizes.py",
        "import math\nBASE = 2 ** 3\nROWS, WIDTH = BASE * 2, math.ceil(63.5)\nopen('ran', 'w')\n",
    );
    let part = "from ..sizes import ROWS\n@pl.jit.inline\ndef part(a: pl.Tensor, out: pl.Out[pl.Tensor]):\n    CORE:\n        out[:] = pl.exp(a[0:ROWS, :])\n    return out\n";
    folder.write("model/parts/part.py", kernel(part));
    let entry = "import sizes\nfrom .parts.part import part\n@pl.jit\ndef main(a: pl.Tensor[[sizes.ROWS, sizes.WIDTH], pl.FP32], out: pl.Out[F]):\n    return part(a, out)\n";
    folder.write("model/main.py", kernel(entry));
    let sound = folder.ask("check case/model/main.py");
    assert_eq!(
        (pick(&sound["files"], &["entries", "functions"]), &sound["findings"]),
        (json!([[["main"], 2]]), &json!([]))
    );

    let (status, found) = reply(&folder, "check case/model --constant BASE=4");
    assert_eq!((status, faults(&found)), (1, json!([["error", "shape-mismatch", 6]])));
    assert_eq!(found["findings"][0]["location"]["file"], "case/model/parts/part.py");
    assert!(!folder.path("../ran").exists() && !folder.path("model/ran").exists());
}

#[test]
fn what_cannot_be_known_is_a_note_that_says_how_to_tell() {
    let body = "@pl.jit\ndef main(a: pl.Tensor, out: pl.Out[pl.Tensor]):\n    CORE:\n        out[0:ROWS, :] = pl.exp(a[0:ROWS, :])\n    return out\n";
    let folder = Folder::new();
    folder.write("k.py", kernel(&format!("import os\nROWS = int(os.environ['ROWS'])\n{body}")));
    let open = folder.ask("check --strict case/k.py");
    assert_eq!(
        pick(&open["findings"], &["code", "remedy"]),
        json!([
            ["not-checked", "Give --shape, or --inputs."],
            ["not-checked", "If it is a number, give --constant ROWS=VALUE."]
        ])
    );
    assert_eq!(folder.ask("check case/k.py --shape 16x64 --constant ROWS=16")["findings"], json!([]));
    assert_eq!(
        reply(&folder, "check case/k.py --shape 16x64 --constant ROWS=32").1["findings"][0]["code"],
        "window-past-end"
    );

    let factory = checked(
        "def build(rows):\n    @pl.program\n    class P:\n        @pl.function\n        def main(self, a: pl.Tensor[[rows, 64], pl.FP32]):\n            return a\n    return P\n",
    );
    assert_eq!(pick(&factory["findings"], &["code"]), json!(["factory-program"]));
    assert_contains(&factory["findings"][0]["remedy"], "tilescope capture");
    let foreign = checked(
        "import helpers\n@pl.jit\ndef main(a: F, out: pl.Out[F]):\n    out = helpers.double(a, out)\n    return out\n",
    );
    assert_eq!(pick(&foreign["findings"], &["code"]), json!(["unsupported-operation"]));
}

#[test]
fn calls_that_will_fail_are_warnings() {
    let text = "@pl.jit.opaque\ndef part(a: F, out: pl.Out[F]):\n    CORE:\n        out[:] = pl.exp(a)\n    return out\n@pl.jit\ndef main(a: F, out: pl.Out[F]):\n    out = part(a, out)\n    return out\nmain.compile(skip_ptoas=True)\nmain.as_python()\nmain.compile(config=None)\n";
    assert_eq!(
        faults(&checked(text)),
        json!([["warning", "opaque-call", 9], ["warning", "misused-kernel", 11], ["warning", "misused-kernel", 12]])
    );
}

#[test]
fn a_pop_that_nothing_pushes_to_is_a_deadlock() {
    let snapshot =
        std::fs::read_to_string(repository().join("examples/feed-forward/passes_dump/24_after_SplitVectorKernel.py"))
            .unwrap();
    let folder = Folder::new();
    assert_eq!(faults(&folder.write("k.py", &snapshot).ask("check case/k.py")), json!([]));
    let without = Vec::from_iter(snapshot.lines().filter(|it| !it.contains("tpush_to_aiv"))).join("\n");
    let line = without.lines().position(|it| it.contains("tpop_from_aic")).unwrap() + 1;
    assert_eq!(faults(&folder.write("k.py", without).ask("check case/k.py")), json!([["warning", "deadlock", line]]));
    assert_contains(folder.refusal("run case/k.py"), &format!("line {line}, in `gated_aiv`: deadlock"));
}

#[test]
fn a_file_as_editors_save_it_gives_the_same_findings() {
    let text =
        kernel("@pl.jit\ndef main(a: F, out: pl.Out[F]):\n    CORE:\n        out[:] = pl.expp(a)\n    return out\n");
    let folder = Folder::new();
    let clean = reply(folder.write("k.py", &text), "check case/k.py");
    let utf16 = [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into_bytes(), gzip(text.as_bytes()), utf16] {
        assert_eq!(reply(folder.write("k.py", bytes), "check case/k.py"), clean);
    }
    let unsaved =
        folder.write("k.py", "").command("check --stdin --json case/k.py").write_stdin(text).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&unsaved.stdout).unwrap(), clean.1);
}

#[test]
fn hostile_files_end_at_once() {
    let doubling = String::from_iter((0..200).map(|at| format!("A{} = [A{at}, A{at}]\n", at + 1)));
    let calls = String::from_iter(
        (0..200).map(|at| format!("@pl.jit.inline\ndef f{at}(a):\n    a = f{0}(a)\n    return f{0}(a)\n", at + 1)),
    );
    let entry = |body: &str| format!("@pl.jit\ndef main(a: F):\n    {body}\n");
    for text in [
        format!("A0 = 1\n{doubling}{}", entry("return A200")),
        format!("from k import *\nfrom k import B as A\nB = A\n{}", entry("return A + C")),
        format!("{calls}{}", entry("return f0(a)")),
        entry(&format!("return {}1{}", "(".repeat(5000), ")".repeat(5000))),
        entry("while 1 == 1:\n        pass"),
        entry(
            "x = pl.create_tensor([9223372036854775807, 9223372036854775807], dtype=pl.FP32)\n    return x[-9223372036854775807:9223372036854775807]",
        ),
    ] {
        assert!(checked(&text)["files"].is_array(), "{text}");
    }
}

#[test]
fn a_file_that_is_named_and_imported_has_its_findings_once() {
    let folder = Folder::new();
    folder.write("../helper.py", kernel("@pl.jit.inline\ndef half(x: F):\n    return pl.mull(x, 0.5)\n"));
    let entry = "from helper import half\n@pl.jit\ndef main(x: F, y: pl.Out[F]):\n    CORE:\n        y[:] = half(x)\n    return y\n";
    folder.write("../main.py", kernel(entry));
    let findings = reply(&folder, "check main.py helper.py").1["findings"].take();
    let files = pick(&pick(&findings, &["location"]), &["file"]);
    assert_eq!(items(&files).iter().filter(|file| file.to_string().contains("helper.py")).count(), 1, "{findings:#}");
}
