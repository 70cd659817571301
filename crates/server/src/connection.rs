//! One client's line to a session. Quick and long requests have threads of their own, so neither waits for the other.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustc_hash::FxHashMap;
use tilescope_model::{Job, lock};
use tilescope_session::{ClientMessage, ServerMessage, Session, Sink};

use crate::running::{run_apart, surviving_panics, with_progress};

/// Enough that tiles never wait behind a table, nor findings behind a verification.
const THREADS_PER_QUEUE: usize = 4;

struct Pending {
    message: ClientMessage,
    job: Job,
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
        match ClientMessage::parse(text) {
            Ok(ClientMessage::Cancel { id }) => self.client.cancel(id),
            Ok(message) => self.enqueue(message),
            Err(reply) => (self.client.send)(&reply),
        }
    }

    fn enqueue(&self, message: ClientMessage) {
        let id = message.id();
        let Some((quick, long)) = &self.queues else { return };
        let mut jobs = lock(&self.client.jobs);
        if jobs.contains_key(&id) {
            let reason = format!("bad request: the request {id} has had no reply yet");
            return (self.client.send)(&ServerMessage::Error { id: None, reason });
        }
        let job = jobs.entry(id).or_default().clone();
        let is_quick = matches!(&message, ClientMessage::Query { query, .. } if !query.is_long());
        // The threads outlive the queues.
        let _ = if is_quick { quick } else { long }.send(Pending { message, job });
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
        while let Ok(Pending { message, job }) = next() {
            let id = message.id();
            if job.is_cancelled() {
                continue;
            }
            let reply = if is_long {
                let report = |progress: Option<_>| {
                    if let Some(progress) = progress {
                        (self.send)(&ServerMessage::Progress { id: Some(id), progress });
                    }
                };
                with_progress(&job, report, || run_apart(|| self.session.reply_to(&message, &job)))
            } else {
                surviving_panics(|| self.session.reply_to(&message, &job))
            };

            // A cancelled request has had its reply, and its id may be another's by now.
            let mut jobs = lock(&self.jobs);
            if !job.is_cancelled() {
                jobs.remove(&id);
                drop(jobs);
                (self.send)(&reply.unwrap_or_else(|reason| ServerMessage::Error { id: Some(id), reason }));
            }
        }
    }
}
