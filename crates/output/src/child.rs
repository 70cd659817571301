//! Child processes that end when a signal ends us.

use std::io;
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command, Output};

use super::cleanup;
use super::ending::ChildId;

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
    pub fn spawn_group(command: &mut Command) -> io::Result<ChildProcess> {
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

    pub fn wait_with_output(self) -> io::Result<Output> {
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
