//! Files opened from the page. A browser tells no paths, so they are copied to a temporary folder and opened there.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use futures_util::StreamExt;
use serde::Deserialize;
use tilescope_model::{Job, lock};
use tilescope_output::TemporaryFolder;
use tilescope_session::{ServerMessage, is_plain_name};
use tokio::io::AsyncWriteExt;

use super::App;
use crate::with_progress;

type Refusal = (StatusCode, String);

pub(super) struct Uploads {
    /// Made when the first file comes, with the batches so far.
    root: Mutex<Option<(TemporaryFolder, Vec<u64>)>>,
    largest: u64,
}

/// The files of one drop share a batch.
#[derive(Deserialize)]
pub(super) struct Target {
    batch: u64,
    /// Of the batch's folder, after which a run is named.
    name: Option<String>,
    #[serde(default)]
    path: PathBuf,
    /// The run that the page shows.
    run: Option<String>,
}

impl Uploads {
    pub fn new(largest: u64) -> Uploads {
        Uploads { root: Mutex::default(), largest }
    }

    pub fn remove(&self) {
        lock(&self.root).take();
    }

    fn folder(&self, &Target { batch, ref name, .. }: &Target) -> io::Result<PathBuf> {
        let mut root = lock(&self.root);
        let (root, batches) = match &mut *root {
            Some(root) => root,
            empty => empty.insert((TemporaryFolder::new()?, Vec::new())),
        };
        if !batches.contains(&batch) {
            batches.push(batch);
        }
        let number = batches.iter().take_while(|&&other| other != batch).count() + 1;
        let name = name.as_deref().filter(|name| is_plain_name(name)).unwrap_or("opened");
        Ok(root.path().join(number.to_string()).join(name))
    }
}

fn failed(error: impl std::fmt::Display) -> Refusal {
    (StatusCode::INTERNAL_SERVER_ERROR, format!("cannot store the file: {error}"))
}

pub(super) async fn store(
    State(app): State<Arc<App>>,
    Query(target): Query<Target>,
    body: Body,
) -> Result<(), Refusal> {
    let stays_inside = target.path.components().all(|part| matches!(part, Component::Normal(_)));
    if !stays_inside || target.path.file_name().is_none() {
        return Err((StatusCode::BAD_REQUEST, "a file's name must be a relative path without `..`".into()));
    }
    let path = app.uploads.folder(&target).map_err(failed)?.join(&target.path);
    let folder = path.parent().unwrap_or(Path::new(""));
    tokio::fs::create_dir_all(folder).await.map_err(failed)?;
    let partial = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
    let mut file = tokio::fs::File::from_std(partial.reopen().map_err(failed)?);
    let (mut chunks, mut size, limit) = (body.into_data_stream(), 0, app.uploads.largest);
    while let Some(chunk) = chunks.next().await.transpose().map_err(failed)? {
        size += chunk.len() as u64;
        if size > limit {
            let reason = format!("{} is past the limit of {limit} bytes (--max-file-size)", target.path.display());
            return Err((StatusCode::PAYLOAD_TOO_LARGE, reason));
        }
        file.write_all(&chunk).await.map_err(failed)?;
    }
    file.flush().await.map_err(failed)?;
    partial.persist(path).map(drop).map_err(failed)
}

pub(super) async fn open(State(app): State<Arc<App>>, Query(target): Query<Target>) -> Result<(), Refusal> {
    let folder = app.uploads.folder(&target).map_err(failed)?;
    let load = move || {
        let job = Job::default();
        let report = |progress: Option<_>| {
            if let Some(progress) = progress {
                app.session.broadcast(&ServerMessage::Progress { id: None, progress });
            }
        };
        with_progress(&job, report, || app.session.add(&folder, target.run.as_deref(), &job)).map_err(|reason| {
            let _ = std::fs::remove_dir_all(&folder);
            (StatusCode::UNPROCESSABLE_ENTITY, reason)
        })
    };
    tokio::task::spawn_blocking(load).await.map_err(failed)?
}
