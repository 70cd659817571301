//! Takes user and host names out of the file names that tracers make from them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{PrivateData, Redactor};

/// `dedicated_log_triton_trace_USER_rank_0_pid_7_host_HOST_.ndjson`. Older names lack the rank, the process or the host.
static TRITONPARSE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?<start>dedicated_log_triton_trace_)[^/\\ ]+?",
        r"(?<process>(_rank_([0-9]+|none))?(_pid_[0-9]+)?)(_host_[^/\\ ]*?)?",
        r"(?<end>_?(_mapped)?(\.bin)?\.ndjson)",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// `HOST_PID.TIME.pt.trace.json`, from PyTorch's `tensorboard_trace_handler`.
static PYTORCH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?<start>)[A-Za-z0-9][A-Za-z0-9._-]*(?<process>_[0-9]{2,})(?<end>\.[0-9]+\.pt\.trace\.json)";
    Regex::new(pattern).expect("the pattern is valid")
});

impl Redactor {
    pub(super) fn without_hosts(&self, text: &str) -> Option<String> {
        let mut anonymous = Cow::Borrowed(text);
        for (ending, pattern) in [(".ndjson", &TRITONPARSE), (".pt.trace.json", &PYTORCH)] {
            if text.contains(ending) {
                anonymous = pattern.replace_all(&anonymous, |name: &Captures| self.anonymous(name)).into_owned().into();
            }
        }
        (anonymous != text).then(|| anonymous.into_owned())
    }

    fn anonymous(&self, name: &Captures) -> String {
        let visible = format!("{}{}", &name["process"], &name["end"]);
        let suffix = self.hide(PrivateData::UserAndHostNames, &name[0], &visible);
        format!("{}anonymous{suffix}{visible}", &name["start"])
    }
}
