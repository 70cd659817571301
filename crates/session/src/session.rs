//! A workspace that pages are connected to: it can be reloaded and added to, and tells them when it should be.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::{Arc, Mutex, Weak};
use tilescope_model::paths::lies_in;

use tilescope_discovery::{Inputs, holds_only_companions};
use tilescope_formats::{Error, READABLE};
use tilescope_model::{Job, lock};
use tilescope_workspace::requests::catalog::folder_id;
use tilescope_workspace::{OpenError, OpenOptions, RequestError, Workspace, open};

use crate::attachments::{check_attachment, expect_something_under, has_changed_on_disk, is_plain_name, only_file_in};
use crate::envelope::{ClientMessage, ServerMessage};
use crate::watch::Watch;

/// It takes every reply and event for one client, from any thread.
pub type Sink = dyn Fn(&ServerMessage) + Send + Sync;

pub struct Session {
    options: OpenOptions,
    /// Held for the whole of a load or a look at the disk, so that those take turns.
    files: Mutex<(Inputs, Watch)>,
    workspace: Mutex<Arc<Workspace>>,
    changed: Mutex<Vec<String>>,
    listeners: Mutex<Vec<Weak<Sink>>>,
}

impl Session {
    pub fn new(workspace: Workspace) -> Session {
        let options = workspace.options.clone();
        let inputs = Inputs { is_lenient: true, ..workspace.inputs.clone() };
        let files = Mutex::new((inputs, Watch::new(&workspace)));
        let workspace = Mutex::new(Arc::new(workspace));
        Session { options, files, workspace, changed: Mutex::default(), listeners: Mutex::default() }
    }

    /// Does what the message asks, on this thread. A request that is running is cancelled through its job.
    pub fn reply_to(&self, message: &ClientMessage, job: &Job) -> ServerMessage {
        let id = message.id();
        let outcome = match message {
            ClientMessage::Query { query, .. } => {
                return match query.answer(&self.workspace(), job) {
                    Ok(answer) => ServerMessage::Answer { id, answer },
                    Err(RequestError::Unavailable(reason)) => ServerMessage::Unavailable { id, reason },
                    Err(error) => ServerMessage::Error { id: Some(id), reason: error.to_string() },
                };
            }
            ClientMessage::Cancel { .. } => return ServerMessage::Cancelled { id },
            ClientMessage::Reload { .. } => self.reload(job),
            ClientMessage::Close { folder, .. } => self.close(folder, job),
            ClientMessage::Rename { folder, name, .. } => self.rename(folder, name, job),
        };
        match outcome {
            Ok(()) => ServerMessage::Done { id },
            Err(error) => ServerMessage::Error { id: Some(id), reason: error.to_string() },
        }
    }

    /// Opens one more folder. If it holds only files that complete a run, such as a name map, they go to `shown_run`.
    /// It fails, and changes nothing, unless something in it can be read, and fits the run that it goes to.
    /// The reason names files as the user knows them, without the folder.
    pub fn add(&self, folder: &Path, shown_run: Option<&str>, job: &Job) -> Result<(), String> {
        let workspace = self.workspace();
        let reading = self.options.limits.into();
        let shown = shown_run.and_then(|name| workspace.run(name).ok()).filter(|entry| {
            let has_graph = entry.graph_file.is_some() && !entry.has_foreign_graph;
            holds_only_companions(folder, has_graph, &reading, self.options.max_files)
        });
        let outcome = match shown.and_then(|entry| entry.run()) {
            Some(run) => self.load(
                job,
                |inputs| inputs.attached.push((run.file.clone(), folder.to_owned())),
                |loaded| check_attachment(loaded, folder, run),
            ),
            None => self.load(
                job,
                |inputs| {
                    inputs.paths.push(folder.to_owned());
                    inputs.added.push(folder.to_owned());
                },
                |loaded| expect_something_under(loaded, folder),
            ),
        };
        // With nothing else open, a folder that has nothing to read is itself the error.
        let unknown = format!("None of that is {READABLE}.");
        outcome.map_err(|error| match error {
            OpenError::NothingFound(_) => unknown,
            OpenError::Unreadable(errors) if errors.iter().all(|error| error.file == folder) => unknown,
            error => error.to_string().replace(&format!("{}{MAIN_SEPARATOR}", folder.display()), ""),
        })
    }

    /// Records that were rewritten may be another program's, so they lose what was added to them.
    fn still_valid(&self, inputs: &Inputs) -> Inputs {
        let workspace = self.workspace();
        let mut inputs = inputs.clone();
        inputs.attached.retain(|(run_file, _)| !has_changed_on_disk(&workspace, run_file));
        inputs
    }

    fn reload(&self, job: &Job) -> Result<(), OpenError> {
        let mut files = lock(&self.files);
        let inputs = self.still_valid(&files.0);
        let workspace = open(&inputs, self.options.clone(), job)?;
        self.replace(&mut files, inputs, workspace);
        Ok(())
    }

    /// Changes what is open. The result is kept only if it passes `check`.
    fn load(
        &self,
        job: &Job,
        change: impl FnOnce(&mut Inputs),
        check: impl FnOnce(&Workspace) -> Result<(), OpenError>,
    ) -> Result<(), OpenError> {
        let mut files = lock(&self.files);
        let mut inputs = self.still_valid(&files.0);
        change(&mut inputs);
        let workspace = self.workspace().with_inputs(&inputs, job)?;
        check(&workspace)?;
        self.replace(&mut files, inputs, workspace);
        Ok(())
    }

    fn replace(&self, files: &mut (Inputs, Watch), inputs: Inputs, workspace: Workspace) {
        *files = (inputs, Watch::new(&workspace));
        *lock(&self.workspace) = Arc::new(workspace);
        lock(&self.changed).clear();
        self.broadcast(&ServerMessage::Loaded);
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        lock(&self.workspace).clone()
    }

    fn close(&self, id: &str, job: &Job) -> Result<(), OpenError> {
        let change = |inputs: &mut Inputs| {
            inputs.attached.retain(|(_, folder)| folder_id(folder) != id);
            for folder in inputs.added.extract_if(.., |folder| folder_id(folder) == id) {
                inputs.paths.retain(|path| *path != folder);
                inputs.attached.retain(|(run_file, _)| !lies_in(run_file, &folder));
            }
        };
        self.load(job, change, |_| Ok(()))
    }

    /// A run is named after its folder and a trace after its file, so the copies themselves are renamed.
    fn rename(&self, id: &str, name: &str, job: &Job) -> Result<(), OpenError> {
        let added = self.workspace().inputs.added.clone();
        let refusal = |cause: &str| OpenError::from(Error::new(Path::new(name), cause));
        let old =
            added.iter().find(|folder| folder_id(folder) == id).ok_or_else(|| refusal("those files are not open"))?;
        if !is_plain_name(name) {
            return Err(refusal("a name cannot be empty, start with a dot, or hold a slash"));
        }
        if added.iter().any(|folder| folder != old && folder.ends_with(name)) {
            return Err(refusal("other files have that name"));
        }
        let new = old.with_file_name(name);
        let only_file = only_file_in(old);
        fs::rename(old, &new).map_err(|error| refusal(&error.to_string()))?;
        if let Some(file) = &only_file {
            // If this fails, only the trace's own name stays as it was.
            _ = fs::rename(new.join(file), new.join(name));
        }
        let change = |inputs: &mut Inputs| {
            let run_files = inputs.attached.iter_mut().map(|(run_file, _)| run_file);
            for path in inputs.paths.iter_mut().chain(&mut inputs.added).chain(run_files) {
                match path.strip_prefix(old) {
                    Ok(rest) if rest.as_os_str().is_empty() => *path = new.clone(),
                    Ok(_) if only_file.is_some() => *path = new.join(name),
                    Ok(rest) => *path = new.join(rest),
                    Err(_) => {}
                }
            }
        };
        let loaded = self.load(job, change, |loaded| crate::attachments::expect_something_under(loaded, &new));
        if loaded.is_err() {
            // The workspace still has the old names. The reason for the failure matters more than one in undoing it.
            if let Some(file) = &only_file {
                _ = fs::rename(new.join(name), new.join(file));
            }
            _ = fs::rename(&new, old);
        }
        loaded
    }

    /// Sends it every event, for as long as it exists.
    pub fn add_listener(&self, sink: &Arc<Sink>) {
        lock(&self.listeners).push(Arc::downgrade(sink));
        let files = lock(&self.changed).clone();
        if !files.is_empty() {
            sink(&ServerMessage::Changed { files });
        }
    }

    /// Tells the listeners which files have changed on disk. A capture that has grown is read again at once.
    pub fn look_for_changes(&self) {
        let (inputs, watch) = &mut *lock(&self.files);
        let mut files = watch.changed_files(inputs, &self.options);
        // A capture is only ever appended to, so what the user is looking at stays valid.
        let workspace = self.workspace();
        let captures = Vec::from_iter(workspace.builds.iter().filter(|it| it.files.format.grows));
        let is_captured = |file: &String| captures.iter().any(|capture| lies_in(file, capture.path()));
        if !files.is_empty()
            && files.iter().all(is_captured)
            && let valid_inputs = self.still_valid(inputs)
            && let Ok(grown) = open(&valid_inputs, self.options.clone(), &Job::default())
        {
            *inputs = valid_inputs;
            let has_same_runs = workspace.runs.is_empty() && grown.runs.is_empty();
            (*watch, files) = (Watch::new(&grown), Vec::new());
            *lock(&self.workspace) = Arc::new(grown);
            self.broadcast(if has_same_runs { &ServerMessage::Grown } else { &ServerMessage::Loaded });
        }
        if std::mem::replace(&mut *lock(&self.changed), files.clone()) != files {
            self.broadcast(&ServerMessage::Changed { files });
        }
    }

    pub fn broadcast(&self, message: &ServerMessage) {
        lock(&self.listeners).retain(|listener| listener.upgrade().map(|send| send(message)).is_some());
    }
}
