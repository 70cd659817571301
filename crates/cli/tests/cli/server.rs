//! The server's safety rules, and the envelope.

use crate::support::eventually;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::WebSocket;

use crate::fixture::{RECORDS, Sketch};
use crate::support::{Folder, assert_contains, binary, pick};

struct Server {
    child: Child,
    address: String,
    token: String,
}

impl Server {
    fn start(folder: &Folder, options: &[&str]) -> Server {
        let mut command = Command::new(binary());
        command.arg(folder.path("")).args(["--no-browser", "--json"]).args(options).env("TMPDIR", folder.path(".."));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let reply: Value = serde_json::from_str(&line).unwrap();
        let parts: Vec<&str> = reply["url"].as_str().unwrap().split('/').collect();
        Server { child, address: parts[2].into(), token: parts[3].into() }
    }

    /// `{token}` and `{address}` stand for this server's own.
    fn send(&self, request: &str, headers: &str, body: &str) -> String {
        let head =
            format!("{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
        let head = head.replace("{token}", &self.token).replace("{address}", &self.address);
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all((head + body).as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    fn client(&self) -> Client {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        Client(tungstenite::client(format!("ws://{}/{}/socket", self.address, self.token), stream).unwrap().0)
    }

    fn status(&self, request: &str, headers: &str) -> u16 {
        self.send(request, headers, "")[9..12].parse().unwrap()
    }
}

struct Client(WebSocket<TcpStream>);

impl Client {
    fn send(&mut self, request: Value) {
        self.0.send(request.to_string().into()).unwrap();
    }

    fn send_all(&mut self, queries: &[Value]) {
        queries
            .iter()
            .enumerate()
            .for_each(|(id, query)| self.send(json!({ "type": "query", "id": id, "query": query })));
    }

    fn next_message(&mut self) -> Value {
        self.0.read().unwrap().to_text().unwrap().parse().unwrap()
    }

    /// The next replies, in the order of their ids.
    fn replies(&mut self, count: usize) -> Vec<Value> {
        let is_reply = |message: &Value| message.get("id").is_some() && message["type"] != "progress";
        let mut replies = Vec::from_iter(std::iter::repeat_with(|| self.next_message()).filter(is_reply).take(count));
        replies.sort_by_key(|reply| reply["id"].as_u64());
        replies
    }

    fn ask(&mut self, queries: &[Value]) -> Vec<Value> {
        self.send_all(queries);
        self.replies(queries.len())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

const OWN_HOST: &str = "Host: {address}";

#[test]
fn only_its_own_page_with_the_token_is_answered() {
    let folder = Sketch::standard().folder();
    let server = Server::start(&folder, &[]);
    assert!(server.address.starts_with("127.0.0.1:"));
    assert_ne!(server.token, Server::start(&folder, &[]).token);
    assert_contains(server.send("GET /{token}/", OWN_HOST, ""), "content-security-policy: default-src 'none'");
    let cases = [
        ("GET /{token}/app.js", OWN_HOST, 200),
        ("GET /{token}/", "Host: localhost:9999", 200),
        ("GET /{token}", OWN_HOST, 307),
        ("GET /", OWN_HOST, 403),
        ("GET /00000000000000000000000000000000/", OWN_HOST, 403),
        ("GET /{token}0/", OWN_HOST, 403),
        ("GET /{token}/", "Host: rebound.example", 403),
        ("GET /{token}/socket", "Host: {address}\r\nOrigin: http://other.example", 403),
        ("GET /{token}/deps.json", OWN_HOST, 404),
        ("GET /{token}/../deps.json", OWN_HOST, 404),
    ];
    for (request, headers, status) in cases {
        assert_eq!(server.status(request, headers), status, "{request} with {headers}");
    }
    let port = server.address.split(':').nth(1).unwrap();
    assert_contains(folder.refusal(&format!("case --port {port}")), "cannot listen on port");
}

#[test]
fn uploads_stay_in_their_folder_and_within_the_limit() {
    let folder = Sketch::standard().folder();
    let server = Server::start(&folder, &["--max-file-size", "8K"]);
    let outside = folder.path("outside.json");
    for path in ["../../../case/outside.json", outside.to_str().unwrap(), ""] {
        assert_eq!(server.status(&format!("PUT /{{token}}/upload?batch=1&path={path}"), OWN_HOST), 400, "{path}");
    }
    assert!(!outside.exists());
    assert_contains(
        server.send("PUT /{token}/upload?batch=1&path=big.json", OWN_HOST, &" ".repeat(8193)),
        "--max-file-size",
    );
    server.send("PUT /{token}/upload?batch=2&path=t.json", OWN_HOST, r#"{"traceEvents": [5]}"#);
    assert_contains(server.send("POST /{token}/open?batch=2", OWN_HOST, ""), "\r\n\r\nt.json:1:18: invalid type");
}

#[test]
fn every_request_gets_one_reply_of_its_kind() {
    let ask = |id: u32, query: Value| json!({ "type": "query", "id": id, "query": query }).to_string();
    let far = json!({ "band": u32::MAX, "level": u32::MAX, "column": u64::MAX });
    let requests = [
        ask(1, json!({ "kind": "catalog" })),
        ask(2, json!({ "kind": "workers", "run": "case" })),
        ask(3, json!({ "kind": "layout", "board": "nowhere" })),
        ask(4, json!({ "kind": "unheard_of" })),
        ask(5, json!({ "kind": "tile", "board": "case", "key": far })),
        ask(6, json!({ "kind": "slice", "board": "case", "slice": { "run": "case", "track": 1, "index": 999 } })),
        ask(7, json!({ "kind": "range", "board": "case", "start_ns": i64::MAX, "end_ns": i64::MIN, "lanes": [999] })),
        json!({ "type": "reload", "id": 8 }).to_string(),
    ];
    let folder = Sketch::standard().folder();
    let output = folder.command("serve --stdio case").write_stdin(requests.join("\n")).output().unwrap();
    let mut messages: Vec<Value> = output.stdout.lines().map(|line| line.unwrap().parse().unwrap()).collect();
    messages.retain(|message| message["type"] != "progress");
    messages.sort_by_key(|message| message["id"].as_u64());
    let kinds = json!(["loaded", "answer", "unavailable", "error", "error", "answer", "error", "answer", "done"]);
    assert_eq!(pick(&messages.into(), &["type"]), kinds);
}

#[test]
fn requests_that_still_wait_can_be_cancelled() {
    let folder = Folder::new();
    tilescope_synth::write_chrome_trace(&folder.path("trace.json"), 100_000).unwrap();
    // Reloads take turns, so these keep every thread busy while the last one is cancelled.
    let reloads = (1..=12).map(|id| format!("{}\n", json!({ "type": "reload", "id": id })));
    let input: String = reloads.chain([json!({ "type": "cancel", "id": 12 }).to_string()]).collect();
    let output =
        String::from_utf8(folder.command("serve --stdio case").write_stdin(input).output().unwrap().stdout).unwrap();
    assert_contains(&output, r#"{"type":"cancelled","id":12}"#);
    assert_eq!(output.matches(r#""done","#).count(), 11);
}

/// Many of these share work that is done once, by whichever comes first.
fn questions() -> Vec<Value> {
    let kernel = json!({ "build": "case", "compilation": 0 });
    let of_run = ["critical_path", "deps", "overview", "functions", "scheduling"]
        .map(|kind| json!({ "kind": kind, "run": "case" }));
    let others = [
        json!({ "kind": "summary" }),
        json!({ "kind": "layout", "board": "case" }),
        json!({ "kind": "tile", "board": "case", "key": { "band": 0, "level": 8, "column": 0 } }),
        json!({ "kind": "stages", "kernel": kernel, "focus": { "function": null, "ignores_numbering": false } }),
        json!({ "kind": "memory", "build": "case", "compilation": 0 }),
    ];
    of_run.into_iter().chain(others).collect()
}

#[test]
fn parallel_clients_get_the_answers_of_a_lone_one_while_others_reload_stall_and_leave() {
    let (folder, questions) = (Folder::recorded("feed-forward"), questions());
    let alone = Server::start(&folder, &[]).client().ask(&questions);
    assert!(alone.iter().all(|reply| reply["type"] == "answer"), "{alone:?}");
    let server = Server::start(&folder, &[]);
    // This one never reads, and the next never ends its request.
    let mut stalled = (server.client(), TcpStream::connect(&server.address).unwrap());
    stalled.0.send_all(&vec![questions[8].clone(); 1000]);
    write!(stalled.1, "GET /{}/ HTTP/1.1\r\n", server.token).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| (0..3).for_each(|_| assert!(server.client().ask(&questions) == alone)));
            scope.spawn(|| server.client().send_all(&questions));
        }
        let mut client = server.client();
        for id in 0..3 {
            client.send(json!({ "type": "reload", "id": id }));
            assert_eq!(client.replies(1), [json!({ "type": "done", "id": id })]);
        }
    });
    assert!(server.client().ask(&questions) == alone);
}

#[cfg(target_os = "linux")]
#[test]
fn clients_that_leave_take_their_threads_and_sockets_along() {
    let folder = Folder::recorded("feed-forward");
    let server = Server::start(&folder, &[]);
    let held = |kind: &str| std::fs::read_dir(format!("/proc/{}/{kind}", server.child.id())).unwrap().count();
    let mut staying = server.client();
    staying.ask(&questions());
    let before = (held("task"), held("fd"));
    (0..20).for_each(|_| server.client().send_all(&questions()));
    staying.ask(&questions());
    assert!(eventually(|| held("task") <= before.0 && held("fd") <= before.1));
}

/// To verify it would take hours.
#[cfg(target_os = "linux")]
fn endless_build() -> Folder {
    Folder::recorded("../fixtures/endless")
}

#[cfg(target_os = "linux")]
impl Server {
    /// Whether it uses next to no processor time for a while.
    fn is_at_rest(&self) -> bool {
        let ticks = || {
            let statistics = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
            statistics.rsplit_once(") ").unwrap().1.split(' ').nth(11).unwrap().parse::<u64>().unwrap()
        };
        let before = ticks();
        std::thread::sleep(Duration::from_millis(500));
        ticks() == before
    }

    fn comes_to_rest(&self) -> bool {
        (0..60).any(|_| self.is_at_rest())
    }

    /// A client that has asked for more verifications than there are cores, of which the first has begun.
    fn verifying_client(&self) -> (Client, usize) {
        let count = 2 * std::thread::available_parallelism().unwrap().get();
        let mut client = self.client();
        client.send_all(&vec![json!({ "kind": "verify" }); count]);
        let message = client.next_message();
        assert_eq!(message["type"], "progress", "{message}");
        (client, count)
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_verification_leaves_room_for_others_and_stops_when_it_is_cancelled() {
    let folder = endless_build();
    let server = Server::start(&folder, &[]);
    let (mut verifying, count) = server.verifying_client();

    let at = json!({ "build": "case", "compilation": 0, "stage": 1 });
    let focus = json!({ "function": null, "ignores_numbering": true });
    let diff = json!({ "kind": "text", "at": at, "baseline": "input", "focus": focus });
    let replies = server.client().ask(&[diff.clone(), json!({ "kind": "summary" })]);
    assert_eq!(replies[0]["answer"]["value"]["added"], 1);
    assert_eq!(replies[1]["type"], "answer");
    verifying.send(json!({ "type": "query", "id": count, "query": diff }));
    assert_eq!(verifying.replies(1)[0]["answer"], replies[0]["answer"]);
    assert!(!server.is_at_rest());

    (0..count).for_each(|id| verifying.send(json!({ "type": "cancel", "id": id })));
    let cancelled = Vec::from_iter((0..count).map(|id| json!({ "type": "cancelled", "id": id })));
    assert_eq!(verifying.replies(count), cancelled);
    assert!(server.comes_to_rest());
}

#[cfg(target_os = "linux")]
#[test]
fn a_verification_stops_when_its_client_leaves() {
    let folder = endless_build();
    let server = Server::start(&folder, &[]);
    let verifying = server.verifying_client();
    assert!(!server.is_at_rest());
    drop(verifying);
    assert!(server.comes_to_rest());
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_on_pipes_ends_when_nobody_reads_its_replies() {
    let folder = endless_build();
    let call = json!({ "name": "verify", "_meta": { "progressToken": 1 } });
    let servers = [
        (&["serve", "--stdio"][..], json!({ "type": "query", "id": 1, "query": { "kind": "verify" } })),
        (&["mcp"], json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call })),
    ];
    for (words, request) in servers {
        let mut command = Command::new(binary());
        command.args(words).arg(folder.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        writeln!(child.stdin.as_mut().unwrap(), "{request}").unwrap();
        let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert_contains(first, "progress");
        let has_ended = eventually(|| child.try_wait().unwrap().is_some());
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(has_ended, "{words:?}");
    }
}

#[test]
fn an_upload_that_is_abandoned_leaves_no_file() {
    let folder = Sketch::standard().folder();
    let server = Server::start(&folder, &[]);
    // The temporary folder keeps its lock for as long as the server runs.
    let is_upload = |entry: &walkdir::DirEntry| entry.file_type().is_file() && entry.file_name() != ".tilescope-lock";
    let count = || walkdir::WalkDir::new(folder.path("..")).into_iter().flatten().filter(is_upload).count();
    let (before, mut stream) = (count(), TcpStream::connect(&server.address).unwrap());
    let Server { token, address, .. } = &server;
    write!(
        stream,
        "PUT /{token}/upload?batch=1&path=t.json HTTP/1.1\r\nHost: {address}\r\nContent-Length: 99\r\n\r\n["
    )
    .unwrap();
    assert!(eventually(|| count() > before));
    drop(stream);
    assert!(eventually(|| count() == before));
    assert_eq!(server.status("POST /{token}/open?batch=1", OWN_HOST), 422);
}

#[test]
fn files_that_change_under_an_open_window_never_give_a_wrong_answer_in_silence() {
    let (folder, questions) = (Folder::recorded("feed-forward"), questions());
    let server = Server::start(&folder, &[]);
    folder.write("dfx_outputs/deps.json", "{}").write(&format!("dfx_outputs/{RECORDS}"), "");
    folder.rewrite(crate::recorded::AFTER_REUSE, |text| text + "\n");
    let mut client = server.client();
    let replies = client.ask(&questions);
    assert_contains(&replies[1]["reason"], "it has changed since it was opened");
    assert_eq!(replies[3]["answer"]["value"]["runs"][0]["name"], "case");
    assert_contains(&replies[5], "changed-while-read");
}
