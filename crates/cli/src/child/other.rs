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

pub struct Group {
    was_told: Arc<AtomicBool>,
    is_supervised: bool,
}

impl Group {
    pub fn prepare(_: &mut Command, is_supervised: bool) -> io::Result<Group> {
        let was_told = Arc::default();
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&was_told))
            .map(|_| Group { was_told, is_supervised })
    }

    pub fn wait(&mut self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
        loop {
            let was_told = self.was_told.load(Ordering::Relaxed);
            match child.try_wait()? {
                Some(status) => return Ok((status, was_told)),
                None if was_told && self.is_supervised => child.kill()?,
                None => {}
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}
