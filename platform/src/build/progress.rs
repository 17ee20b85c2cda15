//! A build's progress: a bar on a terminal, and a line for each step elsewhere. Nothing is shown if
//! no step has to run.

use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::time::Duration;

pub struct Progress {
    bar: ProgressBar,
    /// Only the compilers' own messages are shown.
    is_quiet: bool,
}

impl Progress {
    pub fn new(steps: usize, is_quiet: bool) -> Progress {
        let style = ProgressStyle::with_template("{spinner} [{pos}/{len}] {elapsed} {wide_msg}");
        let bar = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        bar.set_length(steps as u64);
        Progress { bar, is_quiet }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    pub fn print(&self, messages: &str) {
        self.bar.suspend(|| eprint!("{messages}"));
    }

    pub fn show(&self, label: &str) {
        if self.is_quiet {
            return;
        }
        if std::io::stderr().is_terminal() && self.bar.is_hidden() {
            self.bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
        if self.bar.is_hidden() {
            eprintln!("tweto: {label}");
        }
        self.bar.set_message(label.to_owned());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Makes Ctrl-C end the bar's line and say what it stopped. Finished steps are kept.
pub fn announce_interrupts() {
    extern "C" fn stop(signal: i32) {
        const MESSAGE: &[u8] = b"\ntweto: interrupted while building\n";
        // SAFETY: both calls are safe in a handler.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(128 + signal);
        }
    }
    // SAFETY: the handler has the signature that `signal` expects.
    unsafe { libc::signal(libc::SIGINT, stop as *const () as usize) };
}
