//! A progress bar on standard error. It shows only on a terminal, and only if the work takes a while.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tilescope_model::{Job, Progress};

pub fn with_progress_bar<T>(work: impl FnOnce(&Job) -> T) -> T {
    let job = Job::default();
    if !std::io::stderr().is_terminal() {
        return work(&job);
    }
    let mut bar = None;
    let draw = move |progress: Option<Progress>| {
        let Some(Progress { step, done, total }) = progress else { return drop(bar.take()) };
        let bar = bar.get_or_insert_with(|| ProgressBar::no_length().with_finish(ProgressFinish::AndClear));
        let template = if total > 1 { "{msg} {percent:>3}% {wide_bar}" } else { "{msg} {spinner}" };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()));
        bar.set_message(step);
        bar.set_length(total);
        bar.set_position(done);
        bar.tick();
    };
    tilescope_server::with_progress(&job, draw, || work(&job))
}
