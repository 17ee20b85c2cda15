//! A copy of the simulation's process that the model cannot see, and that cannot outlive it.
//!
//! It sends no signal when it ends, so `wait` does not count it as a child. None of the model's
//! fork handlers or signal handlers runs, and it keeps none of the model's files open.

use crate::guard;
use anyhow::{Context, Result};
use libc::{c_int, pid_t};
use std::io;
use std::os::fd::RawFd;
use std::ptr::null_mut;

pub(super) struct Fork(pid_t);

impl Fork {
    /// The copy does the `work`, with only the `kept` descriptors, and then ends.
    pub fn start(kept: &[RawFd], work: impl FnOnce() -> Result<()>) -> Result<Fork> {
        // SAFETY: all zeros is an empty signal set. Without a stack, clone acts as fork does, and a
        // debugger would take its result for a thread. The copy never returns from this call.
        unsafe {
            let (mut all, mut before, parent) =
                (std::mem::zeroed(), std::mem::zeroed(), libc::getpid());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
            let id = libc::syscall(
                libc::SYS_clone,
                i64::from(libc::CLONE_UNTRACED),
                0i64,
                0i64,
                0i64,
                0i64,
            );
            if id == 0 {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                if libc::getppid() == parent {
                    let guarded = || withdraw(kept).and_then(|()| work());
                    guard::run("", || {
                        guarded().map_err(|it| log::warn!("the companion ends: {it:#}"))
                    });
                }
                libc::syscall(libc::SYS_exit_group, 0i64);
            }
            let error = io::Error::last_os_error();
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut());
            if id > 0 { Ok(Fork(id as pid_t)) } else { Err(error).context("cannot fork") }
        }
    }

    /// It stays to be collected, so that its id names no other process.
    pub fn has_ended(&self) -> bool {
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WCLONE;
        // SAFETY: all zeros is a valid siginfo, and the pointer is to a local.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, self.0 as u32, &mut info, options) != 0 || info.si_pid() != 0
        }
    }

    pub fn end(self) {
        // SAFETY: the process is this one's child until it has been collected.
        unsafe {
            if !self.has_ended() {
                libc::kill(self.0, libc::SIGKILL);
            }
            libc::waitpid(self.0, null_mut(), libc::__WCLONE);
        }
    }
}

fn withdraw(kept: &[RawFd]) -> Result<()> {
    let names = std::fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let open: Vec<c_int> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    let logs = log::max_level() != log::LevelFilter::Off;
    let is_kept = |file: &c_int| kept.contains(file) || logs && *file == libc::STDERR_FILENO;
    // SAFETY: nothing in this process uses the model's descriptors again, and the pointers are to
    // constants.
    unsafe {
        open.iter().filter(|file| !is_kept(file)).for_each(|&file| _ = libc::close(file));
        // A message must not land in a file that takes the place of a standard stream.
        while (0..libc::STDERR_FILENO).contains(&libc::open(c"/dev/null".as_ptr(), libc::O_RDWR)) {}
        libc::prctl(libc::PR_SET_NAME, c"tweto-companion".as_ptr());
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    // If memory runs out, this process and the optimiser go before the simulation does.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    Ok(())
}
