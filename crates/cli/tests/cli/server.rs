//! The server's safety rules, and the envelope.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::fixture::Sketch;
use crate::support::{BINARY, Folder, assert_contains, pick};

struct Server {
    child: Child,
    address: String,
    token: String,
}

impl Server {
    fn start(folder: &Folder, options: &[&str]) -> Server {
        let mut command = Command::new(BINARY);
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

    fn status(&self, request: &str, headers: &str) -> u16 {
        self.send(request, headers, "")[9..12].parse().unwrap()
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
