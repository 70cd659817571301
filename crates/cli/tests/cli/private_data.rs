//! What exports leave out unless they are asked to include it, and which files count as a build's source.

use crate::support::{answer_of, inflated, recording_in};

use serde_json::json;

use crate::support::{Folder, assert_contains};
use crate::{tilelang, triton};

/// All the text that a page's recording holds.
fn page_text(page: &str) -> String {
    let recording = recording_in(page);
    recording["about"].to_string() + &inflated(&recording["index"]) + &inflated(&recording["values"])
}

/// The names and rows of all files in a tree of Parquet.
fn parquet_text(folder: &Folder, name: &str) -> String {
    use parquet::file::reader::SerializedFileReader;
    let root = folder.path("..").join(name);
    let mut text = String::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().flatten() {
        if entry.file_type().is_file() && entry.path().extension().is_some_and(|extension| extension == "parquet") {
            text += &entry.path().strip_prefix(&root).unwrap().to_string_lossy();
            let reader = SerializedFileReader::new(std::fs::File::open(entry.path()).unwrap()).unwrap();
            text.extend(reader.into_iter().map(|row| row.unwrap().to_string()));
        }
    }
    text
}

fn exported(folder: &Folder, name: &str, options: &str) -> String {
    let line = format!("export case --out {name} {options}");
    let output = folder.command(line.trim()).env("SERVICE_KEY", "key-from-the-shell").output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    match name.rsplit_once('.').unwrap().1 {
        "html" => page_text(&folder.read(&format!("../{name}"))),
        "parquet" => parquet_text(folder, name),
        _ => folder.read(&format!("../{name}")),
    }
}

/// The flag brings each secret back, which shows that the export has a place for it.
#[track_caller]
fn assert_hidden_by_default(folder: &Folder, name: &str, options: &str, secrets: &[&str], kept: &[&str]) {
    let whole = exported(folder, &format!("whole-{name}"), format!("{options} --include-private").trim());
    let redacted = exported(folder, name, options);
    for secret in secrets {
        assert!(whole.contains(secret), "{name} lacks `{secret}` even with --include-private");
        assert!(!redacted.contains(secret), "{name} holds `{secret}`");
    }
    for text in kept {
        assert!(redacted.contains(text), "{name} lacks `{text}`");
    }
}

#[test]
fn a_script_s_arguments_output_and_last_words_stay_out() {
    let folder = Folder::new();
    let script = "import sys\nprint('ledger', sys.argv[2].upper())\nsys.exit('denied: ' + sys.argv[3][::-1])\n";
    folder.write("../job.py", script);
    assert_eq!(folder.run("capture -o case job.py --token hunter2 --key=xyzzy").status.code(), Some(1));
    let secrets = ["hunter2", "xyzzy", "HUNTER2", "yzzyx"];
    assert_hidden_by_default(&folder, "page.html", "", &secrets, &["job.py", "It exited with 1."]);
    assert_hidden_by_default(&folder, "run.tltrace.json", "", &secrets, &["job.py", "It exited with 1."]);
    let without_source = exported(&folder, "page.html", "--no-source");
    assert!(secrets.iter().all(|secret| !without_source.contains(secret)));

    let kinds = json!(["the script's arguments", "the script's output", "the folders in paths"]);
    for name in ["page.html", "run.tltrace.json"] {
        let report = folder.ask(&format!("export case --out {name}"))["private_data"].take();
        assert_eq!(report, json!({ "included": [], "left_out": kinds }));
    }
    let words = |line: &str| Vec::from_iter(folder.text(line).split_whitespace()).join(" ");
    assert_contains(words("export case --out page.html"), "Left out: the script's arguments, the script's output and");
    assert_contains(words("export case --out page.html"), "add --include-private");
    assert_contains(words("export case --out page.html --include-private"), "It holds the script's arguments,");
    assert_contains(words("export case --out run.tltrace.json"), "It holds 1 source file.");
}

#[test]
fn a_compiler_s_message_stays_without_what_it_quotes() {
    let mut record = tilelang::record();
    record["entry"]["path"] = json!("/clients/acme/run.py");
    record["entry"]["cwd"] = json!("/clients/globex");
    record["entry"]["args"] = json!(["--token=hunter2", "--size", "4096"]);
    record["entry"]["kwargs"] = json!({ "account": "initech" });
    record["environment"]["tilelangPath"] = json!("/home/grace");
    record["status"] = json!("failed");
    let stage = &mut record["kernels"][0]["stages"][4];
    stage["beforeText"] = json!("alloc(4096)  # C:\\Users\\edsger\\run.py\n");
    stage["status"] = json!("failed");
    stage["error"] = json!({
        "phase": "tirx.Filter",
        "message": "hunter2, initech, key-from-the-shell: 4096 is too large for /vault/umbrella/weights",
        "traceback": "Traceback: PermissionError: swordfish",
    });
    let folder = Folder::with("run.tltrace.json", &record);
    let secrets =
        ["acme", "globex", "hunter2", "initech", "grace", "edsger", "key-from-the-shell", "umbrella", "swordfish"];
    let message = "‹private›, ‹private2›, ‹private3›: 4096 is too large for …/weights";
    for name in ["page.html", "copy.tltrace.json"] {
        assert_hidden_by_default(&folder, name, "", &secrets, &[message]);
    }
    assert_contains(folder.text("passes copy.tltrace.json"), "tirx.Filter");
    // A table has no place for any of these, so the command does not offer them.
    assert_eq!(folder.ask("export case --out stages.csv")["private_data"]["left_out"], json!([]));
}

#[test]
fn a_trace_loses_its_user_host_folders_and_environment() {
    let mut events = triton::events("sm90");
    events.truncate(2);
    for event in &mut events {
        if event["event_type"] == "compilation" {
            event["payload"]["metadata"]["TRITON_KERNEL_TAG"] = json!("skunkworks");
            event["payload"]["metadata"]["env"] = json!({ "TRITON_KERNEL_TAG": "skunkworks" });
        } else if event["event_type"] == "launch" {
            event["compilation_metadata"]["TRITON_KERNEL_TAG"] = json!("skunkworks");
            event["extracted_args"]["rows"] = json!({ "type": "str", "value": "/home/user/rows.bin" });
        }
    }
    let folder = Folder::new();
    let name = "dedicated_log_triton_trace_grace_h_rank_0_pid_7_host_gpu17.corp_.ndjson";
    folder.write(name, triton::ndjson(&events).replace("/home/user/", "/home/grace_h/"));
    assert_hidden_by_default(&folder, "page.html", "", &["grace", "gpu17", "skunkworks"], &["…/mlp.py", "tl.load("]);
    assert_hidden_by_default(&folder, "copy.tltrace.json", "", &["grace"], &["…/mlp.py"]);
    // A file that is named by itself gives its name to the build.
    let named = format!("case/{name} --table launches");
    for out in ["launches.csv", "launches.parquet"] {
        let line = |options: &str| folder.text(format!("export {named} --out {options}").trim());
        line(out);
        line(&format!("whole-{out} --include-private"));
        let text = |name: &str| {
            if out.ends_with(".csv") { folder.read(&format!("../{name}")) } else { parquet_text(&folder, name) }
        };
        assert!(["grace", "gpu17"].iter().all(|secret| text(&format!("whole-{out}")).contains(secret)));
        assert!(["grace", "gpu17"].iter().all(|secret| !text(out).contains(secret)), "{}", text(out));
        assert_contains(text(out), "dedicated_log_triton_trace_anonymous_rank_0_pid_7_.ndjson");
    }
}

#[test]
fn slices_lose_their_folders_and_stay_apart() {
    let names = ["/lab/acme/model.py(7): forward", "/lab/globex/model.py(7): forward", "/encoder/layer.0/MatMul"];
    let slice =
        |(position, name)| json!({ "ph": "X", "name": name, "pid": 1, "tid": 1, "ts": position * 10, "dur": 5 });
    let mut events = Vec::from_iter(names.into_iter().enumerate().map(slice));
    events.push(json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": "/home/grace/bin/python" } }));
    events.push(slice((3, "copy gpu17_4242.17.pt.trace.json to out.ndjson")));
    let folder = Folder::with("gpu17.corp_4242.1700000000.pt.trace.json", &json!(events));
    let kept = ["…/model.py(7): forward", "…2/model.py(7): forward", "/encoder/layer.0/MatMul"];
    assert_hidden_by_default(&folder, "trace.json", "", &["acme", "globex", "grace"], &kept);
    for name in ["page.html", "slices.csv", "slices.parquet"] {
        assert_hidden_by_default(&folder, name, "", &["acme", "globex", "grace", "gpu17"], &kept);
    }
}

/// The file that the window shows for the recorded path, if it finds one.
fn source_shown(folder: &Folder, build: &str, recorded: &str) -> Option<String> {
    let query = json!({ "kind": "locate", "build": build, "file": recorded });
    let answer = answer_of(&mut folder.command(&format!("serve --stdio case/{build} --source-root case")), query);
    let path = std::path::Path::new(answer.as_str()?);
    Some(path.strip_prefix(folder.path("").canonicalize().unwrap()).unwrap().display().to_string())
}

#[test]
fn a_file_s_name_alone_is_no_match() {
    let folder = Folder::new();
    folder.copy("rotation", "theirs").remove("theirs/kernel.py");
    for namesake in ["../kernel.py", "kernel.py", "private/kernel.py", "theirs/notes/kernel.py"] {
        folder.write(namesake, "UNRELATED_PRICE = 7\n");
    }
    assert_eq!(source_shown(&folder, "theirs", "rotation/kernel.py"), None);
    assert!(!exported(&folder, "page.html", "--include-private").contains("UNRELATED_PRICE"));

    folder.write("theirs/kernel.py", "in the build\n");
    assert_eq!(source_shown(&folder, "theirs", "rotation/kernel.py").unwrap(), "theirs/kernel.py");
    folder.write("copies/rotation/kernel.py", "in a folder of that name\n");
    assert_eq!(source_shown(&folder, "theirs", "rotation/kernel.py").unwrap(), "copies/rotation/kernel.py");
}

#[test]
fn a_file_that_has_the_recorded_kernel_matches_in_any_folder() {
    let folder = Folder::new();
    folder.write(&format!("trace/{}", triton::TRACE), triton::ndjson(&triton::events("sm90")));
    folder.write("a/mlp.py", "UNRELATED = 1\n").write("a/main.py", "UNRELATED = 2\n");
    let shown = |name: &str| source_shown(&folder, "trace", &format!("/home/user/triton-mlp/{name}"));
    assert_eq!([shown("mlp.py"), shown("main.py")], [None, None]);
    folder.copy("triton-mlp/mlp.py", "b/mlp.py").write("b/main.py", "import mlp\n");
    assert_eq!([shown("mlp.py").unwrap(), shown("main.py").unwrap()], ["b/mlp.py", "b/main.py"]);
}

#[test]
fn a_link_that_cannot_be_followed_is_refused() {
    let folder = Folder::new();
    folder.copy("rotation", "build");
    for (link, reason) in [
        ("view=nonsense", "`view` cannot be `nonsense`; it is one of timeline, graph"),
        ("veiw=memory", "a link has no field `veiw`"),
        ("stage=last", "`stage` cannot be `last`"),
        ("view=passes&stage=999", "there is no stage 999"),
        ("view=memory&mapStage=999", "there is no stage 999"),
        ("view=memory&fn=absent", "no function is called `absent`; found rotation"),
        ("compilation=1", "there is no compilation 1"),
        ("http://127.0.0.1:1/token/#build=other", "no build is called `other`; found build"),
        ("board=gone", "no run is called `gone`; found none"),
        ("view=compare&before=gone", "no run or build is called `gone`"),
    ] {
        assert_contains(folder.refusal(&format!("export case --out page.html --link {link}")), reason);
    }
    assert!(!folder.path("../page.html").exists());
}

#[test]
fn parts_of_arguments_and_the_folder_in_debug_information_stay_out() {
    let mut record = tilelang::record();
    record["entry"]["args"] = json!(["-kfirstsecret", "secondsecret,other", "thirdsecret"]);
    let stage = &mut record["kernels"][0]["stages"][4];
    stage["beforeText"] = json!("!1 = !DIFile(filename: \"k.py\", directory: \"/data/people/lovelace\")\n");
    stage["status"] = json!("failed");
    stage["error"] = json!({ "phase": "tirx.Filter", "message": "denied: firstsecret secondsecret runthirdsecret" });
    let secrets = ["firstsecret", "secondsecret", "thirdsecret", "lovelace"];
    assert_hidden_by_default(
        &Folder::with("run.tltrace.json", &record),
        "page.html",
        "",
        &secrets,
        &["denied", "DIFile"],
    );
}
