//! One client's line to a session. Quick and long requests have threads of their own, so neither waits for the other.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustc_hash::FxHashMap;
use tilescope_model::Job;
use tilescope_workspace::{Query, RequestError};

use crate::envelope::{ClientMessage, ServerMessage};
use crate::lock;
use crate::running::{run_apart, surviving_panics, with_progress};
use crate::session::{Session, Sink};

/// Enough that tiles never wait behind a table, nor findings behind a verification.
const THREADS_PER_QUEUE: usize = 4;

enum Work {
    Answer(Box<Query>),
    Reload,
    Close { folder: String },
    Rename { folder: String, name: String },
}

struct Pending {
    id: u32,
    job: Job,
    work: Work,
}

struct Client {
    session: Arc<Session>,
    send: Arc<Sink>,
    /// Of the requests that have had no reply. Whoever takes one out sends that reply.
    jobs: Mutex<FxHashMap<u32, Job>>,
}

/// Dropping it cancels the requests that have had no reply.
pub struct Connection {
    client: Arc<Client>,
    /// The queues of the quick requests and of the long ones. Their threads end once these are gone.
    queues: Option<(Sender<Pending>, Sender<Pending>)>,
    threads: Vec<JoinHandle<()>>,
}

impl Connection {
    /// `send` gets every reply and event, from any thread.
    pub fn new(session: Arc<Session>, send: impl Fn(&ServerMessage) + Send + Sync + 'static) -> Connection {
        let send: Arc<Sink> = Arc::new(send);
        session.add_listener(&send);
        let client = Arc::new(Client { session, send, jobs: Mutex::default() });

        let mut threads = Vec::new();
        let mut start_queue = |is_long: bool| {
            let (sender, receiver) = mpsc::channel();
            let receiver = Arc::new(Mutex::new(receiver));
            for _ in 0..THREADS_PER_QUEUE {
                let (client, receiver) = (client.clone(), receiver.clone());
                threads.push(thread::spawn(move || client.work_through(&receiver, is_long)));
            }
            sender
        };
        let queues = Some((start_queue(false), start_queue(true)));
        Connection { client, queues, threads }
    }

    /// Takes one [`ClientMessage`] as JSON, and returns at once.
    pub fn receive(&self, text: &str) {
        match serde_json::from_str(text) {
            Ok(ClientMessage::Query { id, query }) => self.enqueue(id, Work::Answer(query)),
            Ok(ClientMessage::Reload { id }) => self.enqueue(id, Work::Reload),
            Ok(ClientMessage::Close { id, folder }) => self.enqueue(id, Work::Close { folder }),
            Ok(ClientMessage::Rename { id, folder, name }) => self.enqueue(id, Work::Rename { folder, name }),
            Ok(ClientMessage::Cancel { id }) => self.client.cancel(id),
            Err(error) => {
                let message = serde_json::from_str::<serde_json::Value>(text).unwrap_or_default();
                let id = message["id"].as_u64().and_then(|id| id.try_into().ok());
                (self.client.send)(&ServerMessage::Error { id, reason: format!("bad request: {error}") });
            }
        }
    }

    fn enqueue(&self, id: u32, work: Work) {
        let Some((quick, long)) = &self.queues else { return };
        let mut jobs = lock(&self.client.jobs);
        if jobs.contains_key(&id) {
            let reason = format!("bad request: the request {id} has had no reply yet");
            return (self.client.send)(&ServerMessage::Error { id: None, reason });
        }
        let job = jobs.entry(id).or_default().clone();
        let is_quick = matches!(&work, Work::Answer(query) if !query.is_long());
        // The threads outlive the queues.
        let _ = if is_quick { quick } else { long }.send(Pending { id, job, work });
    }

    /// Waits until every request has had its reply.
    pub fn finish(mut self) {
        self.queues = None;
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        for (_, job) in lock(&self.client.jobs).drain() {
            job.cancel();
        }
    }
}

impl Client {
    fn cancel(&self, id: u32) {
        let mut jobs = lock(&self.jobs);
        if let Some(job) = jobs.remove(&id) {
            job.cancel();
            (self.send)(&ServerMessage::Cancelled { id });
        }
    }

    fn work_through(&self, queue: &Mutex<Receiver<Pending>>, is_long: bool) {
        let next = || lock(queue).recv();
        while let Ok(pending) = next() {
            let Pending { id, job, .. } = &pending;
            if job.is_cancelled() {
                continue;
            }
            let reply = if is_long {
                let report = |progress: Option<_>| {
                    if let Some(progress) = progress {
                        (self.send)(&ServerMessage::Progress { id: Some(*id), progress });
                    }
                };
                with_progress(job, report, || run_apart(|| self.reply_to(&pending)))
            } else {
                surviving_panics(|| self.reply_to(&pending))
            };

            // A cancelled request has had its reply, and its id may be another's by now.
            let mut jobs = lock(&self.jobs);
            if !job.is_cancelled() {
                jobs.remove(id);
                drop(jobs);
                (self.send)(&reply.unwrap_or_else(|reason| ServerMessage::Error { id: Some(*id), reason }));
            }
        }
    }

    fn reply_to(&self, &Pending { id, ref job, ref work }: &Pending) -> ServerMessage {
        let outcome = match work {
            Work::Answer(query) => {
                return match query.answer(&self.session.workspace(), job) {
                    Ok(answer) => ServerMessage::Answer { id, answer },
                    Err(RequestError::Unavailable(reason)) => ServerMessage::Unavailable { id, reason },
                    Err(error) => ServerMessage::Error { id: Some(id), reason: error.to_string() },
                };
            }
            Work::Reload => self.session.reload(job),
            Work::Close { folder } => self.session.close(folder, job),
            Work::Rename { folder, name } => self.session.rename(folder, name, job),
        };
        match outcome {
            Ok(()) => ServerMessage::Done { id },
            Err(error) => ServerMessage::Error { id: Some(id), reason: error.to_string() },
        }
    }
}
