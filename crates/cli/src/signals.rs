//! Ctrl+C, SIGTERM and SIGHUP. They end the process as they would by default, but only after it has cleaned up.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use signal_hook::consts::SIGINT;
use tilescope_output::clean_up_before_exit;

/// How many parts of the command answer these signals themselves.
static TAKEOVERS: AtomicUsize = AtomicUsize::new(0);

/// For a server or a script's runner, which has a listener of its own and ends in its own way.
pub fn take_over() {
    TAKEOVERS.fetch_add(1, Ordering::SeqCst);
}

/// Undoes `take_over`. After a signal has come it must not be called, or that signal might be answered twice.
pub fn give_back() {
    TAKEOVERS.fetch_sub(1, Ordering::SeqCst);
}

fn answer(signal: i32) {
    if TAKEOVERS.load(Ordering::SeqCst) > 0 {
        return;
    }
    clean_up_before_exit();
    // A shell stops its script only if we die of the signal itself.
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal);
}

/// Whether we were started with this signal ignored, as `nohup` does for SIGHUP. It is to stay ignored then.
#[cfg(unix)]
pub fn is_ignored(signal: i32) -> bool {
    use std::io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    match mask {
        Some(mask) => mask & (1 << (signal - 1)) != 0,
        // Other systems tell only unsafe code. But under `nohup`, the output never goes to a terminal.
        None => signal == signal_hook::consts::SIGHUP && !std::io::stdout().is_terminal(),
    }
}

#[cfg(unix)]
pub fn clean_up_on_signal() -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGTERM};

    let wanted = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(wanted).context("cannot listen for signals")?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(answer)).context("cannot start a thread")?;
    Ok(())
}

#[cfg(not(unix))]
pub fn clean_up_on_signal() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listen = move || {
        while runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
            answer(SIGINT);
        }
    };
    std::thread::Builder::new().spawn(listen).context("cannot start a thread")?;
    Ok(())
}

/// For a server, which ends in its own way.
#[cfg(unix)]
pub async fn told_to_stop() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let is_under_nohup = is_ignored(SignalKind::hangup().as_raw_value());
    let mut hangup = if is_under_nohup { None } else { Some(signal(SignalKind::hangup())?) };
    take_over();
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
        Some(()) = async { hangup.as_mut()?.recv().await } => {}
    }
    Ok(())
}

#[cfg(not(unix))]
pub async fn told_to_stop() -> std::io::Result<()> {
    take_over();
    tokio::signal::ctrl_c().await
}

/// For a server on standard input and output. The end of its input only says that no more requests come, but once
/// nobody reads its output, the running ones are of no use.
#[cfg(unix)]
pub fn exit_when_reader_leaves() {
    use rustix::event::{PollFd, PollFlags, poll};

    std::thread::spawn(|| {
        let stdout = std::io::stdout();
        let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
        while poll(&mut polled, None) == Err(rustix::io::Errno::INTR) {}
        if polled[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            clean_up_before_exit();
            std::process::exit(0);
        }
    });
}

#[cfg(not(unix))]
pub fn exit_when_reader_leaves() {}
