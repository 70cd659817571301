//! Ends child processes.

#[derive(Clone, Copy, PartialEq)]
pub(super) struct ChildId {
    pub pid: u32,
    pub leads_group: bool,
}

/// Each child gets a moment to remove its own temporary files, and is then killed.
#[cfg(unix)]
pub(super) fn end_all(children: &[ChildId]) {
    use std::time::{Duration, Instant};

    use rustix::process::{self, Pid, Signal, WaitOptions};

    const GRACE: Duration = Duration::from_secs(1);
    const POLL_INTERVAL: Duration = Duration::from_millis(5);

    let pid_of = |child: &ChildId| Pid::from_raw(child.pid.try_into().ok()?);
    let send = |child: &ChildId, signal: Signal| {
        let Some(pid) = pid_of(child) else { return };
        // A child that has ended already needs no signal.
        let _ = match child.leads_group {
            true => process::kill_process_group(pid, signal),
            false => process::kill_process(pid, signal),
        };
    };
    let is_running = |child: &ChildId| {
        let Some(pid) = pid_of(child) else { return false };
        let has_ended = !matches!(process::waitpid(Some(pid), WaitOptions::NOHANG), Ok(None));
        !has_ended || (child.leads_group && process::test_kill_process_group(pid).is_ok())
    };

    let mut running = children.to_vec();
    for signal in [Signal::TERM, Signal::KILL] {
        running.retain(is_running);
        for child in &running {
            send(child, signal);
        }
        let deadline = Instant::now() + GRACE;
        while !running.is_empty() && Instant::now() < deadline {
            std::thread::sleep(POLL_INTERVAL);
            running.retain(is_running);
        }
    }
}

/// The console sends Ctrl+C to the children too.
#[cfg(not(unix))]
pub(super) fn end_all(_children: &[ChildId]) {}
