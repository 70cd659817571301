//! Where there are no process groups, the console sends Ctrl-C to the script and to us alike.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub fn channel(_is_terminal: bool) -> io::Result<(Box<dyn Read + Send>, Stdio)> {
    io::pipe().map(|(ours, theirs)| (Box::new(ours) as _, theirs.into()))
}

pub fn signal_of(_: ExitStatus) -> Option<i32> {
    None
}

pub struct Group(Arc<AtomicBool>);

impl Group {
    pub fn prepare(_: &mut Command) -> io::Result<Group> {
        let was_told = Arc::default();
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&was_told)).map(|_| Group(was_told))
    }

    pub fn wait(&mut self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
        Ok((child.wait()?, self.0.load(Ordering::Relaxed)))
    }
}
