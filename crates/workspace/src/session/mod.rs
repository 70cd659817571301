//! A workspace that pages are connected to: it can be reloaded and added to, and tells them when it should be.

mod attachments;
mod envelope;
mod watch;

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tilescope_formats::{FileKind, ReadOptions};

use crate::find::{Inputs, holds_only_companions};
use crate::{OpenError, OpenOptions, Query, QueryError, Workspace};
pub(crate) use attachments::Attachment;
use attachments::attachment_id;
pub use envelope::{Message, Request};
use watch::Watch;

const WATCH_EVERY: Duration = Duration::from_millis(700);
/// Enough that tiles never wait behind findings and a table.
const THREADS_PER_CONNECTION: usize = 4;

type Sink = dyn Fn(&Message) + Send + Sync;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Session {
    options: OpenOptions,
    /// Held for the whole of a load or a look at the disk, so that those take turns.
    files: Mutex<(Inputs, Watch)>,
    workspace: Mutex<Arc<Workspace>>,
    changed: Mutex<Vec<String>>,
    listeners: Mutex<Vec<Weak<Sink>>>,
}

impl Session {
    pub fn new(workspace: Workspace) -> Arc<Session> {
        let options = workspace.options.clone();
        let inputs = Inputs { paths: workspace.paths.clone(), is_lenient: true, ..Inputs::default() };
        let files = Mutex::new((inputs, Watch::new(&workspace)));
        let workspace = Mutex::new(Arc::new(workspace));
        let session =
            Arc::new(Session { options, files, workspace, changed: Mutex::default(), listeners: Mutex::default() });
        let watched = Arc::downgrade(&session);
        thread::spawn(move || {
            let mut pause = WATCH_EVERY;
            loop {
                thread::sleep(pause);
                let (Some(session), began) = (watched.upgrade(), Instant::now()) else { break };
                session.look_for_changes();
                pause = WATCH_EVERY.max(began.elapsed() * 20);
            }
        });
        session
    }

    /// Opens one more folder. If it holds only files that complete a run, such as a name map, they go to `shown_run`.
    /// It fails, and changes nothing, unless something in it can be read, and fits the run that it goes to.
    pub fn add(&self, folder: PathBuf, shown_run: Option<&str>) -> Result<(), OpenError> {
        let workspace = self.workspace();
        let reading = ReadOptions { limits: self.options.limits, ..ReadOptions::default() };
        let shown = shown_run.and_then(|name| workspace.entry(name).ok()).filter(|entry| {
            let has_graph = entry.graph_file.is_some() && !entry.has_foreign_graph;
            holds_only_companions(&folder, has_graph, &reading, self.options.most_files)
        });
        match shown.and_then(|entry| entry.run()) {
            Some(run) => self.load(
                |inputs| inputs.attached.push((run.file.clone(), folder.clone())),
                |loaded| loaded.check_attachment(&folder, run),
            ),
            None => {
                self.load(|inputs| inputs.paths.push(folder.clone()), |loaded| loaded.expect_something_under(&folder))
            }
        }
    }

    /// Records that were rewritten may be another program's, so they lose what was added to them.
    fn still_valid(&self, inputs: &Inputs) -> Inputs {
        let workspace = self.workspace();
        let mut inputs = inputs.clone();
        inputs.attached.retain(|(run_file, _)| !workspace.has_changed_on_disk(run_file));
        inputs
    }

    /// Reads the files again, with a change to what is open. The result is kept only if it passes `check`.
    fn load(
        &self,
        change: impl FnOnce(&mut Inputs),
        check: impl FnOnce(&Workspace) -> Result<(), OpenError>,
    ) -> Result<(), OpenError> {
        let mut files = lock(&self.files);
        let mut inputs = self.still_valid(&files.0);
        change(&mut inputs);
        let workspace = Workspace::open_inputs(&inputs, self.options.clone(), |progress| {
            self.broadcast(&Message::Progress { progress })
        })?;
        check(&workspace)?;
        *files = (inputs, Watch::new(&workspace));
        *lock(&self.workspace) = Arc::new(workspace);
        lock(&self.changed).clear();
        self.broadcast(&Message::Loaded);
        Ok(())
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        lock(&self.workspace).clone()
    }

    /// `send` gets every reply and event for one page, from any thread.
    pub fn connect(self: &Arc<Self>, send: impl Fn(&Message) + Send + Sync + 'static) -> Connection {
        let sink: Arc<Sink> = Arc::new(send);
        lock(&self.listeners).push(Arc::downgrade(&sink));
        let files = lock(&self.changed).clone();
        if !files.is_empty() {
            sink(&Message::Changed { files });
        }
        let queue = Arc::new(Queue::default());
        let threads = (0..THREADS_PER_CONNECTION).map(|_| {
            let (session, queue, sink) = (self.clone(), queue.clone(), sink.clone());
            thread::spawn(move || {
                while let Some((id, job)) = queue.next() {
                    sink(&session.reply(id, job));
                }
            })
        });
        Connection { threads: threads.collect(), queue, sink }
    }

    fn reply(&self, id: u32, job: Job) -> Message {
        let error = |reason| Message::Error { id: Some(id), reason };
        let reload = |change: &dyn Fn(&mut Inputs)| match self.load(change, |_| Ok(())) {
            Ok(()) => Message::Done { id },
            Err(cause) => error(cause.to_string()),
        };
        let reply = || match job {
            Job::Answer(query) => match self.workspace().answer(query) {
                Ok(answer) => Message::Answer { id, answer },
                Err(QueryError::Unavailable(reason)) => Message::Unavailable { id, reason },
                Err(QueryError::Invalid(reason)) => error(reason),
            },
            Job::Reload => reload(&|_| {}),
            Job::Detach(attachment) => {
                reload(&|inputs| inputs.attached.retain(|(_, folder)| attachment_id(folder) != attachment))
            }
        };
        catch_unwind(AssertUnwindSafe(reply))
            .unwrap_or_else(|_| error("tilescope failed; its terminal says where".into()))
    }

    fn look_for_changes(&self) {
        let (inputs, watch) = &mut *lock(&self.files);
        let mut files = watch.changed_files(inputs, &self.options);
        // A capture is only ever appended to, so what the user is looking at stays valid.
        let workspace = self.workspace();
        let captures = Vec::from_iter(workspace.builds.iter().filter(|it| it.found.files.kind == FileKind::Capture));
        let is_captured = |file: &String| {
            captures.iter().any(|it| {
                Path::new(file).starts_with(it.path())
                    || Path::new(file).parent() == Some(Path::new("")) && it.path() == Path::new(".")
            })
        };
        if !files.is_empty()
            && files.iter().all(is_captured)
            && let valid_inputs = self.still_valid(inputs)
            && let Ok(grown) = Workspace::open_inputs(&valid_inputs, self.options.clone(), |_| {})
        {
            *inputs = valid_inputs;
            let has_same_runs = workspace.entries.is_empty() && grown.entries.is_empty();
            (*watch, files) = (Watch::new(&grown), Vec::new());
            *lock(&self.workspace) = Arc::new(grown);
            self.broadcast(if has_same_runs { &Message::Grown } else { &Message::Loaded });
        }
        if std::mem::replace(&mut *lock(&self.changed), files.clone()) != files {
            self.broadcast(&Message::Changed { files });
        }
    }

    fn broadcast(&self, message: &Message) {
        lock(&self.listeners).retain(|listener| listener.upgrade().map(|send| send(message)).is_some());
    }
}

enum Job {
    Answer(Query),
    Reload,
    /// It has the id of an attachment.
    Detach(String),
}

/// Requests that wait for a thread.
#[derive(Default)]
struct Queue {
    state: Mutex<QueueState>,
    wake: Condvar,
}

#[derive(Default)]
struct QueueState {
    waiting: VecDeque<(u32, Job)>,
    is_closed: bool,
}

impl Queue {
    fn change<T>(&self, change: impl FnOnce(&mut QueueState) -> T) -> T {
        let outcome = change(&mut lock(&self.state));
        self.wake.notify_all();
        outcome
    }

    fn push(&self, id: u32, job: Job) {
        self.change(|state| state.waiting.push_back((id, job)));
    }

    fn next(&self) -> Option<(u32, Job)> {
        let state = self.wake.wait_while(lock(&self.state), |state| state.waiting.is_empty() && !state.is_closed);
        state.unwrap_or_else(PoisonError::into_inner).waiting.pop_front()
    }
}

/// One page's line to a session. Dropping it abandons the requests that still wait.
pub struct Connection {
    queue: Arc<Queue>,
    sink: Arc<Sink>,
    threads: Vec<JoinHandle<()>>,
}

impl Connection {
    /// Takes one [`Request`] as JSON, and returns at once.
    pub fn receive(&self, text: &str) {
        match serde_json::from_str(text) {
            Ok(Request::Query { id, query }) => self.queue.push(id, Job::Answer(query)),
            Ok(Request::Reload { id }) => self.queue.push(id, Job::Reload),
            Ok(Request::Detach { id, attachment }) => self.queue.push(id, Job::Detach(attachment)),
            Ok(Request::Cancel { id }) => {
                let remove =
                    |state: &mut QueueState| state.waiting.remove(state.waiting.iter().position(|it| it.0 == id)?);
                if self.queue.change(remove).is_some() {
                    (self.sink)(&Message::Cancelled { id });
                }
            }
            Err(error) => {
                let id = serde_json::from_str::<serde_json::Value>(text)
                    .ok()
                    .and_then(|it| it["id"].as_u64()?.try_into().ok());
                (self.sink)(&Message::Error { id, reason: format!("bad request: {error}") });
            }
        }
    }

    /// Waits until every request has had its reply.
    pub fn finish(mut self) {
        self.queue.change(|state| state.is_closed = true);
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.queue.change(|state| *state = QueueState { waiting: VecDeque::new(), is_closed: true });
    }
}
