//! What the repository says of itself stays true.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{Folder, assert_contains, binary, repository};

/// What the reference pages call their inputs, and the example or recording that stands in for each.
const STAND_IN_FILES: [(&str, &str); 20] = [
    ("build", "feed-forward"),
    ("before", "decode"),
    ("after", "decode-tuned"),
    ("kernel.py", "feed-forward/kernel.py"),
    ("logs", "triton-mlp/triton-sm90"),
    ("old-logs", "triton-mlp/triton-sm90"),
    ("new-logs", "triton-mlp/triton-gfx942"),
    (".triton/cache", "triton/cache"),
    ("Network.c", "mlp-cycles/Network.c"),
    ("run.log", "mlp-cycles/mlp.log"),
    ("before.log", "mlp-cycles/mlp.log"),
    ("after.log", "mlp-cycles/mlp.log"),
    ("hang.log", "device/hang.log"),
    ("calls.log", "device/calls.log"),
    ("counted", "device/counted"),
    ("profiles", "gpu"),
    ("funcs", "device/funcs"),
    ("kernel.cpp", "../crates/sync/tests/kernels/missing_wait.cpp"),
    ("examples", "."),
    ("crates/cli/tests/recorded/rotation", "rotation"),
];

/// The same for what they name inside those.
const STAND_IN_WORDS: [(&str, &str); 5] = [
    ("/shared/tables", "tables"),
    ("run1 --kernel attention", "logs --kernel mix"),
    ("build --scale attention", "build --scale rms_norm"),
    ("--function attention", "--function rms_norm"),
    ("--inputs in --expect out", "--inputs out/inputs --expect out"),
];

fn pages() -> Vec<(PathBuf, String)> {
    let docs = walkdir::WalkDir::new(repository().join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let readmes = ["README.md", "README.zh-CN.md"].map(|name| repository().join(name));
    let paths = docs.filter(|it| it.extension().is_some_and(|it| it == "md")).chain(readmes);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// All that a line of shell prints. A window is closed once it has its address.
fn shown_by(line: &str, folder: &Folder) -> String {
    let (line, comment) = line.split_once(" # ").unwrap_or((line, ""));
    assert!(!line.contains(" /"), "`{line}` needs a stand-in, as it reaches outside the test's folder");
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let serves = ["demo", "open"].contains(&first) || rest.contains("--open");
    let is_path = first.starts_with('~') || first.contains(['/', '.']);
    let quiet = if (serves || is_path) && !rest.contains("--no-browser") { "--no-browser" } else { "" };
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec \"$0\" 2>&1 {first} {quiet} {rest}"), binary()]).current_dir(folder.path(""));
    command.env("HOME", folder.path("")).env("TMPDIR", folder.path("..")).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut output, mut shown) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    while !shown.contains("http://127.0.0.1:") && output.read_line(&mut shown).unwrap() > 0 {}
    if shown.contains("http://127.0.0.1:") {
        child.kill().and_then(|()| child.wait()).unwrap();
    } else {
        let expected = i32::from(comment.contains("exits with 1"));
        assert_eq!(child.wait().unwrap().code(), Some(expected), "tilescope {line}\n{shown}");
    }
    shown
}

#[cfg(unix)]
#[test]
fn each_command_in_the_manual_runs_and_prints_what_is_quoted() {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let mut count = 0;
    for (_, page) in pages().into_iter().filter(|(_, page)| page.contains("\ntilescope ")) {
        let page = STAND_IN_WORDS.iter().fold(page, |page, (word, stand_in)| page.replace(word, stand_in));
        let (folder, mut shown) = (Folder::new(), String::new());
        for (name, stand_in) in STAND_IN_FILES.iter().filter(|(name, _)| page.contains(name)) {
            folder.copy(stand_in, name);
        }
        folder.write("train.py", "").write("pkg/test.py", "");
        if page.contains("--expect out") {
            folder.text("run case/kernel.py --out case/out");
        }
        for (language, block) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            let lines = Vec::from_iter(block.lines().filter_map(|line| line.strip_prefix("tilescope ")));
            match language {
                "sh" => (shown, count) = (lines.iter().map(|it| shown_by(it, &folder)).collect(), count + lines.len()),
                "text" if !shown.is_empty() => block.lines().for_each(|it| assert_contains(words(&shown), &words(it))),
                _ => shown.clear(),
            }
        }
    }
    assert!(count > 50, "only {count} commands were found");
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    let anchor_of =
        |line: &str| String::from_iter(line.to_lowercase().chars().filter(is_kept)).trim().replace(' ', "-");
    std::fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

#[test]
fn each_link_in_the_manual_leads_somewhere() {
    for (path, page) in pages() {
        let prose = String::from_iter(page.split('`').step_by(2));
        let links = prose.split("](").skip(1).filter_map(|it| it.split(')').next()).filter(|it| !it.contains("://"));
        for link in links {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(
                target.exists() && (anchor.is_empty() || has_heading(&target, anchor)),
                "{}: {link}",
                path.display()
            );
        }
    }
}

#[test]
fn each_chinese_page_has_the_commands_of_its_original_and_says_that_a_model_translated() {
    let commands = |page: &str| {
        let blocks = page.split("```").skip(1).step_by(2);
        let lines = blocks.flat_map(str::lines).filter(|line| line.starts_with("tilescope "));
        Vec::from_iter(lines.map(|line| line.split(" # ").next().unwrap().trim().to_owned()))
    };
    let mut count = 0;
    for (path, page) in pages() {
        let original = path.to_str().unwrap().replace("/zh-CN/", "/").replace(".zh-CN.", ".");
        if path != Path::new(&original) {
            assert_eq!(commands(&page), commands(&std::fs::read_to_string(&original).unwrap()), "{original}");
            assert_contains(&page, "由模型翻译");
            count += 1;
        }
    }
    assert!(count > 6, "only {count} pages were found");
}

#[test]
fn the_examples_are_what_the_generator_writes() {
    let folder = Folder::new();
    tilescope_synth::write_examples(&folder.path("")).unwrap();
    let summary = folder.ask("summary case");
    for artifact in summary["artifacts"].as_array().unwrap() {
        let name = artifact["path"].as_str().unwrap().trim_start_matches("case/");
        let committed = std::fs::read_to_string(repository().join("examples").join(name)).unwrap();
        assert!(committed == folder.read(name), "{name} is stale: cargo run -p tilescope-synth -- examples examples");
    }
    assert_eq!(
        crate::support::pick(&summary["runs"], &["provenance"]),
        serde_json::json!(["synthetic", "synthetic", "synthetic", "synthetic"])
    );
}
