//! What the search has found, made small.

use serde_json::json;

use crate::support::{Folder, assert_contains};
use crate::triton::ndjson;

#[test]
fn a_kernel_event_that_fails_after_its_id_leaves_no_kernel_to_refer_to() {
    let mut events = crate::tilelang::events();
    events[1]["kernel"]["status"] = json!([]);
    assert_contains(Folder::new().write("events.jsonl", ndjson(&events)).refusal("passes case"), "events.jsonl:2:");
}
