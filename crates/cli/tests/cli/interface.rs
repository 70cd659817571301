//! What is promised: the shape of each command's JSON. `INSTA_UPDATE=always` renews the snapshots.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, binary};

pub const WITHOUT_JSON: [&str; 3] = ["mcp", "schema", "completions"];
/// Their keys are the input's own names and numbers.
const MAPS: [&str; 4] = ["line_map", "inlined_at", "waited_us", "busy_share"];
/// A command that has no line in `CALLS` gets the first of these that it accepts.
const USUAL_CALLS: [&str; 2] = ["case", "case/build/kernel.py"];
/// Between them, a command's lines fill each part of its answer.
const CALLS: &str = "\
    summary case
    summary case/ranks
    summary case/serving case/graph
    summary device
    summary gpu
    functions case
    gpu gpu
    deps case/run --edges omitted --task r2t1
    critical-path case/run --slack --scale attention=0.5
    passes case/build --function rms_norm --diff MemoryReuse
    passes case/build --find rms_norm
    passes case/tilelang --logs
    check case/build/kernel.py
    check case/wrong.py
    run case/rotation/kernel.py --out arrays --print fresh
    run case/rotation/kernel.py --engine compiled --out ran
    compile case/rotation/kernel.py --out built
    verify case/rotation
    verify case/build --races
    verify case/racing --races
    dump dumped --program dumped/built
    diagnose device/hang.log dumped
    rings case/build device/counted
    pipes device
    kernels case/triton --kernel 2 --launches --lines
    capture --out captured case/empty.py
    reproduce case/triton --kernel 2
    parse case/triton --out parsed
    info case/triton
    info case/triton --kernel mix
    instrument case/cycles/Network.c --remove --out plain.c
    instrument plain.c --out probed.c
    cycles case/cycles/mlp.log
    export case/rotation --out page.html
    export case --out small.html --max-size 1M
    export case/run --out slices.csv
    compare case/run case/tuned
    compare device/before.log device/after.log
    compare device/calls.log device/calls.log
    compare gpu gpu
    compare dumped dumped
    compare case/build case/rotation
    compare case/triton --kernels 2,3
    explain cut-off
    open case/run --no-browser
    demo --no-browser";

/// A line for each paragraph, whatever the widths of the columns.
pub fn help(folder: &Folder, line: &str) -> Vec<String> {
    let output = folder.command(line).env("COLUMNS", "2000").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

pub fn commands(folder: &Folder) -> Vec<String> {
    let lines = help(folder, "-h").into_iter().skip_while(|line| line != "Commands:").skip(1);
    let names = lines.take_while(|line| !line.is_empty()).map(|line| line.split(' ').next().unwrap().to_owned());
    names.filter(|name| name != "help").collect()
}

fn add_shape(shape: &mut BTreeMap<String, BTreeSet<&str>>, path: &str, value: &Value) {
    let kind = match value {
        Value::Object(fields) => {
            let is_map = MAPS.iter().any(|name| path.contains(name));
            let own = |key: &str| format!("{path}.{}", if is_map { "*" } else { key });
            return fields.iter().for_each(|(key, field)| add_shape(shape, &own(key), field));
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().for_each(|item| add_shape(shape, &format!("{path}[]"), item));
        }
        Value::Array(_) => "list",
        Value::String(_) => "text",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    shape.entry(path.trim_start_matches('.').into()).or_default().insert(kind);
}

fn shape_of<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    let mut shape = BTreeMap::new();
    values.for_each(|value| add_shape(&mut shape, "", value));
    shape.into_iter().map(|(path, kinds)| format!("{path}: {}\n", Vec::from_iter(kinds).join(" | "))).collect()
}

/// `None` if the command refuses. One that serves is stopped after its first line.
fn reply(folder: &Folder, line: &str) -> Option<Value> {
    let line = format!("--json {line}");
    let text = if line.ends_with("--no-browser") {
        let mut server = Command::new(binary());
        server.args(line.split(' ')).current_dir(folder.path("..")).env("TMPDIR", folder.path(".."));
        let mut server = server.stdout(Stdio::piped()).spawn().unwrap();
        let first = BufReader::new(server.stdout.take().unwrap()).lines().next();
        server.kill().and_then(|()| server.wait()).unwrap();
        first?.unwrap().into_bytes()
    } else {
        Some(folder.run(&line)).filter(|output| output.status.code() != Some(2))?.stdout
    };
    Some(serde_json::from_slice(&text).unwrap())
}

#[test]
fn each_commands_json_keeps_its_shape() {
    let folder = Folder::new();
    folder.copy("decode", "run").copy("decode-tuned", "tuned").copy("feed-forward", "build").copy("serving", "serving");
    folder.copy("triton-mlp/triton-sm90", "triton").copy("tilelang-softmax", "tilelang").copy("mlp-cycles", "cycles");
    folder.copy("rotation", "rotation").write("empty.py", "");
    folder.copy("decode/dfx_outputs", "ranks/rank0/d0").copy("decode-tuned/dfx_outputs", "ranks/rank1/d0");
    folder.write("wrong.py", folder.read("build/kernel.py").replacen("pl.row_expand_div(rows,", "pl.nothing(rows,", 1));
    folder.write("graph/deps.json", folder.read("run/dfx_outputs/deps.json"));
    folder.copy("feed-forward", "racing").edit("racing/dfx_outputs/deps.json", |graph| graph["edges"] = json!([]));
    folder.copy("device", "../device").copy("wrong-task", "../dumped").copy("gpu", "../gpu");
    folder.text("compile dumped/kernel.py --out dumped/built");
    let mut findings = Vec::new();
    for command in commands(&folder).iter().filter(|command| !WITHOUT_JSON.contains(&command.as_str())) {
        let own = CALLS.lines().map(str::trim).filter(|line| line.split(' ').next() == Some(command));
        let mut replies =
            Vec::from_iter(own.map(|line| reply(&folder, line).unwrap_or_else(|| panic!("{line} fails"))));
        if replies.is_empty() {
            let usual = USUAL_CALLS.iter().find_map(|arguments| reply(&folder, &format!("{command} {arguments}")));
            replies.push(usual.unwrap_or_else(|| panic!("`{command}` needs a line in CALLS")));
        }
        for reply in &mut replies {
            let own = reply.as_object_mut().unwrap().remove("findings");
            findings.push(own.unwrap_or_else(|| panic!("`{command}` has no findings")));
        }
        insta::assert_snapshot!(format!("json_of_{command}"), shape_of(replies.iter()));
    }
    insta::assert_snapshot!("json_of_findings", shape_of(findings.iter()));
}

#[test]
fn each_shell_gets_a_script_that_knows_every_command() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = folder.text(&format!("completions {shell}"));
        commands(&folder).iter().for_each(|command| assert_contains(&script, command));
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_and_values() {
    let folder = Folder::new();
    folder.write("completions.bash", folder.text("completions bash"));
    let completed = |words: &str| {
        let script = format!(
            "source completions.bash; COMP_WORDS=(tilescope {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _tilescope tilescope ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[@]}}"
        );
        let output = Command::new("bash").args(["-c", &script]).current_dir(folder.path("")).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    assert_eq!(completed("crit"), "critical-path");
    assert_eq!(completed("critical-path --sla"), "--slack");
    assert_eq!(completed("export --format p"), "perfetto parquet");
}

#[test]
fn after_a_path_the_name_of_a_command_is_a_value() {
    let error = Folder::new().refusal("missing.json --source-root kernels");
    assert!(error.contains("'kernels' for '--source-root"), "{error}");
    assert!(Folder::new().refusal("help sumary").contains("unrecognized subcommand"));
}
