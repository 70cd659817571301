use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::LazyLock;

use assert_cmd::Command;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

/// `TILESCOPE_TEST_BINARY` names another, such as one that runs under an emulator.
pub fn binary() -> &'static str {
    static OTHER: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("TILESCOPE_TEST_BINARY").ok());
    OTHER.as_deref().unwrap_or(env!("CARGO_BIN_EXE_tilescope"))
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A scratch folder in which commands run. The files under test go in its `case/`.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        std::fs::create_dir(folder.path("")).unwrap();
        folder
    }

    pub fn with(name: &str, content: &Value) -> Folder {
        let folder = Folder::new();
        folder.put(name, content);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("case").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn put(&self, name: &str, content: &Value) -> &Folder {
        self.write(name, format!("{content:#}\n"))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) -> &Folder {
        let mut content = serde_json::from_str(&self.read(name)).unwrap();
        change(&mut content);
        self.put(name, &content)
    }

    pub fn remove(&self, name: &str) -> &Folder {
        std::fs::remove_file(self.path(name)).unwrap();
        self
    }

    /// Every file's name, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path("")).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|it| it.path().strip_prefix(self.path("")).unwrap().to_string_lossy().into_owned()).collect()
    }

    /// Runs under the shell's `ulimit` options, such as `-t 10`. They bound work, so a busy machine does not matter.
    pub fn capped(&self, caps: &[&str], line: &str) -> Command {
        let caps = String::from_iter(caps.iter().map(|cap| format!("ulimit {cap}; ")));
        let mut command = Command::new("sh");
        // Past a cap on file size, a write then fails as on a full disk.
        command.args(["-c", &format!("trap '' XFSZ; {caps}exec \"$@\""), "sh", binary()]).args(line.split(' '));
        // Each thread reserves memory that counts against a cap.
        command.env("RAYON_NUM_THREADS", "2").env("MALLOC_ARENA_MAX", "1").env_remove("RUST_BACKTRACE");
        command.current_dir(self.0.path()).timeout(std::time::Duration::from_secs(300));
        command
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(line.split(' ')).current_dir(self.0.path()).timeout(std::time::Duration::from_secs(120));
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    pub fn text(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(output.status.code(), Some(0), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn ask(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    /// The message of a command that must exit with 2.
    pub fn refusal(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(output.status.code(), Some(2), "{line}: {}", String::from_utf8_lossy(&output.stdout));
        String::from_utf8(output.stderr).unwrap()
    }

    /// The findings about the input, not those about speed.
    pub fn faults(&self) -> Vec<String> {
        let summary = self.ask("summary case");
        let is_about_speed = |finding: &Value| !finding["at_stake_us"].is_null() || finding["code"] == "idle-pipes";
        let faults = items(&summary["findings"]).iter().filter(|finding| !is_about_speed(finding));
        faults.map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
    }

    pub fn finding(&self, code: &str) -> Option<Value> {
        items(&self.ask("summary case")["findings"]).iter().find(|finding| finding["code"] == code).cloned()
    }

    /// Asks one of the page's queries, through `serve --stdio`.
    pub fn query(&self, query: Value) -> Value {
        answer_of(&mut self.command("serve --stdio case"), query)
    }

    pub fn layout(&self, board: &str) -> Value {
        self.query(json!({ "kind": "layout", "board": board }))
    }

    /// The details of the first slice that a search finds.
    pub fn first_slice(&self, board: &str, search: &str) -> Value {
        let found =
            self.query(json!({ "kind": "search", "board": board, "highlight": { "search": search }, "position": 0 }));
        self.query(json!({ "kind": "slice", "board": board, "slice": found["hit"]["slice"] }))
    }
}

/// Starts a `serve --stdio`, and asks it one question.
pub fn reply_of(server: &mut Command, query: Value) -> Value {
    let request = json!({ "type": "query", "id": 1, "query": query });
    let output = server.write_stdin(format!("{request}\n")).output().unwrap();
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages.map(Result::unwrap).find(|message| message["type"] != "progress").unwrap()
}

pub fn answer_of(server: &mut Command, query: Value) -> Value {
    let reply = reply_of(server, query);
    assert_eq!(reply["type"], "answer", "{reply}");
    reply["answer"]["value"].clone()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

/// Some fields of each row, as a list of lists; with one key, a flat list.
pub fn pick(rows: &Value, keys: &[&str]) -> Value {
    let fields = |row: &Value| keys.iter().map(|key| row[key].clone()).collect::<Value>();
    items(rows).iter().map(|row| if keys.len() == 1 { row[keys[0]].clone() } else { fields(row) }).collect()
}

pub fn row<'a>(rows: &'a Value, name: &str) -> &'a Value {
    items(rows).iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no row {name} in {rows}"))
}

/// A field in a slice's details.
pub fn field<'a>(details: &'a Value, name: &str) -> &'a Value {
    let mut fields = items(&details["sections"]).iter().flat_map(|section| items(&section["fields"]));
    let field = fields.find(|field| field["name"] == name).unwrap_or_else(|| panic!("no field {name} in {details}"));
    field["value"].as_object().unwrap().values().next().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

/// It reads only the first member, as a browser does.
pub fn gunzipped(path: impl AsRef<Path>) -> String {
    std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())).unwrap()
}

/// That of an exported page.
pub fn recording_in(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"<script id="recording" type="application/json">"#).unwrap();
    rest.split_once("</script>").unwrap().0.parse().unwrap()
}

/// A part of a page's recording.
pub fn inflated(part: &Value) -> String {
    let packed = BASE64_STANDARD.decode(part.as_str().unwrap()).unwrap();
    std::io::read_to_string(flate2::read::ZlibDecoder::new(&packed[..])).unwrap()
}

#[cfg(unix)]
pub fn send_signal(name: &str, pid: impl ToString) {
    Command::new("sh").args(["-c", &format!("kill -{name} {}", pid.to_string())]).assert().success();
}

/// Waits for what a process does on its own. The limit only keeps a broken build from hanging the tests.
pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    for _ in 0..60_000 {
        if holds() {
            return true;
        }
        std::thread::sleep(std::time::Duration::from_millis(3));
    }
    false
}
