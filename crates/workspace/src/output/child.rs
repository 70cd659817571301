//! Child processes that end when a signal ends us.

use std::io;
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command, Output};

use super::cleanup;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct ChildId {
    pid: u32,
    leads_group: bool,
}

/// Takes a child off the clean-up's list when it is dropped.
struct Registration(ChildId);

impl Drop for Registration {
    fn drop(&mut self) {
        cleanup::hold().children.retain(|child| *child != self.0);
    }
}

pub struct ChildProcess {
    child: Child,
    registration: Registration,
}

impl ChildProcess {
    pub fn spawn(command: &mut Command) -> io::Result<ChildProcess> {
        ChildProcess::start(command, false)
    }

    /// For a program that starts others, as a C compiler does. They end with it.
    pub(crate) fn spawn_group(command: &mut Command) -> io::Result<ChildProcess> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        ChildProcess::start(command, true)
    }

    fn start(command: &mut Command, leads_group: bool) -> io::Result<ChildProcess> {
        let mut pending = cleanup::hold();
        let child = command.spawn()?;
        let id = ChildId { pid: child.id(), leads_group };
        pending.children.push(id);
        Ok(ChildProcess { child, registration: Registration(id) })
    }

    pub(crate) fn wait_with_output(self) -> io::Result<Output> {
        let output = self.child.wait_with_output();
        drop(self.registration);
        output
    }
}

impl Deref for ChildProcess {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.child
    }
}

impl DerefMut for ChildProcess {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.child
    }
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
