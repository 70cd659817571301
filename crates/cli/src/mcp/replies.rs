//! The replies to one line of input: a request, or a batch of them.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};
use tilescope_model::lock;

/// Dropping it sends what it holds. Each running call shares it, so a batch is answered when its last call ends.
pub struct Replies {
    is_batch: bool,
    messages: Mutex<Vec<Value>>,
}

impl Replies {
    pub fn to_single() -> Replies {
        Replies { is_batch: false, messages: Mutex::default() }
    }

    pub fn to_batch() -> Replies {
        Replies { is_batch: true, messages: Mutex::default() }
    }

    pub fn answer(&self, id: &Value, result: Value) {
        self.add(json!({ "jsonrpc": "2.0", "id": id, "result": result }));
    }

    pub fn refuse(&self, id: &Value, code: i32, message: &str) {
        self.add(json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }));
    }

    /// A call that went wrong is a result too, so that the model can read why.
    pub fn fail(&self, id: &Value, reason: &str) {
        self.answer(id, json!({ "content": [{ "type": "text", "text": reason }], "isError": true }));
    }

    fn add(&self, message: Value) {
        lock(&self.messages).push(message);
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        let mut messages = std::mem::take(self.messages.get_mut().unwrap_or_else(PoisonError::into_inner));
        // Notifications and cancelled calls get no reply, not even an empty batch.
        if messages.is_empty() {
            return;
        }
        let line = if self.is_batch { Value::from(messages) } else { messages.remove(0) };
        send(&line);
    }
}

pub fn send(message: &Value) {
    // If the client has gone, standard input ends too.
    let _ = writeln!(io::stdout().lock(), "{message}");
}
