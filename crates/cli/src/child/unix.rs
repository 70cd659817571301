//! Terminals, signals and process groups.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, getpgrp, getpid, kill_process, kill_process_group};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, OutputModes, tcgetattr, tcgetpgrp, tcgetwinsize, tcsetattr, tcsetwinsize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// For a script to clean up after it was told to end.
const GRACE: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// A script that prints to a terminal must find one, or it would lose its colours and its line buffering.
pub fn channel(is_terminal: bool) -> io::Result<(Box<dyn Read + Send>, Stdio)> {
    let terminal = || -> io::Result<(Box<dyn Read + Send>, Stdio)> {
        let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
        grantpt(&ours).and_then(|()| unlockpt(&ours))?;
        let theirs = rustix::fs::open(
            ptsname(&ours, Vec::new())?,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let mut modes = tcgetattr(&theirs)?;
        modes.output_modes.remove(OutputModes::OPOST);
        tcsetattr(&theirs, OptionalActions::Now, &modes)?;
        tcsetwinsize(&theirs, tcgetwinsize(io::stdout()).or_else(|_| tcgetwinsize(io::stderr()))?)?;
        Ok((Box::new(File::from(ours)), theirs.into()))
    };
    match is_terminal.then(terminal) {
        Some(Ok(ends)) => Ok(ends),
        _ => io::pipe().map(|(ours, theirs)| (Box::new(ours) as _, theirs.into())),
    }
}

pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

pub struct Group {
    signals: Signals,
    /// In a terminal's foreground the script stays in our group, so that it can read keys and be suspended with us.
    is_shared: bool,
}

impl Group {
    pub fn prepare(command: &mut Command, is_supervised: bool) -> io::Result<Group> {
        let is_shared =
            !is_supervised && File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
        if !is_shared {
            command.process_group(0);
        }
        let signals = Signals::new([SIGINT, SIGTERM])?;
        // Under `nohup`, the script must inherit the ignored SIGHUP, and must not get one from us.
        if !crate::signals::is_ignored(SIGHUP) {
            signals.add_signal(SIGHUP)?;
        }
        Ok(Group { signals, is_shared })
    }

    /// Also says whether it was told to end.
    pub fn wait(&mut self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
        let pid = Pid::from_child(child);
        // Whoever has ended already needs no signal.
        let send =
            |signal| _ = if self.is_shared { kill_process(pid, signal) } else { kill_process_group(pid, signal) };
        let (mut was_told, mut deadline) = (false, None);
        let status = loop {
            let status = child.try_wait()?;
            for number in self.signals.pending() {
                // The terminal has sent its Ctrl-C to all, and a debugger may carry on after it.
                if !(self.is_shared && number == SIGINT) {
                    send(Signal::from_named_raw(number).unwrap_or(Signal::TERM));
                    deadline = Some(Instant::now() + if was_told { Duration::ZERO } else { GRACE });
                }
                was_told = true;
            }
            match status {
                Some(status) => break status,
                None if deadline.is_some_and(|it| it <= Instant::now()) => send(Signal::KILL),
                None => {}
            }
            std::thread::sleep(LOOK_EVERY);
        };
        match (was_told, self.is_shared) {
            (true, false) => send(Signal::KILL),
            (true, true) if getpgrp() == getpid() => _ = kill_process_group(getpid(), Signal::TERM),
            _ => {}
        }
        Ok((status, was_told))
    }
}
