//! A child process that neither feels the model's handling of signals nor disturbs it.
//!
//! The standard library can reset a child's signals only after a `fork`, which would run the
//! model's handlers and needs as much memory again.

use libc::{c_char, c_int, pid_t};
use std::ffi::{CString, OsStr};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::null_mut;

/// Dropping it ends the child, and all that the child has started.
pub(super) struct Process {
    id: pid_t,
    is_running: bool,
    only_sigchld: libc::sigset_t,
    previous_mask: libc::sigset_t,
}

impl Process {
    /// Until it is dropped, SIGCHLD is kept from a model that has a handler for its own children.
    pub fn prepare() -> Process {
        // SAFETY: all zeros is an empty signal set, and the pointers are to locals.
        unsafe {
            let (mut only_sigchld, mut previous_mask) = std::mem::zeroed();
            libc::sigaddset(&mut only_sigchld, libc::SIGCHLD);
            libc::pthread_sigmask(libc::SIG_BLOCK, &only_sigchld, &mut previous_mask);
            Process { id: 0, is_running: false, only_sigchld, previous_mask }
        }
    }

    /// Without `errors`, the child shares the program's stderr.
    pub fn start(
        &mut self,
        arguments: &[&OsStr],
        input: BorrowedFd,
        errors: Option<BorrowedFd>,
    ) -> io::Result<()> {
        let variables = std::env::vars_os().filter(|(name, _)| name != "LD_PRELOAD");
        let variables = variables.map(|(name, value)| [name, value].join(OsStr::new("=")));
        let (arguments, variables) = (c_strings(arguments)?, c_strings(variables)?);
        let (argv, envp) = (pointers(&arguments), pointers(&variables));
        // Where the program has closed a standard stream, either may have that stream's number.
        let input = input.try_clone_to_owned()?;
        let errors = errors.map(|errors| errors.try_clone_to_owned()).transpose()?;
        let flags = libc::POSIX_SPAWN_SETPGROUP
            | libc::POSIX_SPAWN_SETSIGDEF
            | libc::POSIX_SPAWN_SETSIGMASK;
        // SAFETY: each structure is initialised before its use, and both lists end in null.
        let fault = unsafe {
            let (mut files, mut settings, mut all, none) = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::posix_spawnattr_init(&mut settings);
            libc::posix_spawnattr_setflags(&mut settings, flags as libc::c_short);
            libc::posix_spawnattr_setsigdefault(&mut settings, &all);
            libc::posix_spawnattr_setsigmask(&mut settings, &none);
            libc::posix_spawn_file_actions_init(&mut files);
            let null = c"/dev/null".as_ptr();
            let faults = [
                libc::posix_spawn_file_actions_adddup2(&mut files, input.as_raw_fd(), 0),
                libc::posix_spawn_file_actions_addopen(&mut files, 1, null, libc::O_WRONLY, 0),
                errors.as_ref().map_or(0, |errors| {
                    libc::posix_spawn_file_actions_adddup2(&mut files, errors.as_raw_fd(), 2)
                }),
            ];
            let (argv, envp) = (argv.as_ptr(), envp.as_ptr());
            let spawn = || libc::posix_spawnp(&mut self.id, *argv, &files, &settings, argv, envp);
            let fault = faults.into_iter().find(|&fault| fault != 0).unwrap_or_else(spawn);
            libc::posix_spawn_file_actions_destroy(&mut files);
            libc::posix_spawnattr_destroy(&mut settings);
            fault
        };
        self.is_running = fault == 0;
        if self.is_running { Ok(()) } else { Err(io::Error::from_raw_os_error(fault)) }
    }

    /// The system keeps no status for a program that ignores SIGCHLD.
    pub fn end(&mut self) -> Option<ExitStatus> {
        std::mem::take(&mut self.is_running).then_some(())?;
        let mut status: c_int = 0;
        // SAFETY: the pointer is to a local. The group holds the child and its own children.
        unsafe {
            libc::kill(-self.id, libc::SIGKILL);
            while libc::waitpid(self.id, &mut status, 0) < 0 {
                (io::Error::last_os_error().kind() == ErrorKind::Interrupted).then_some(())?;
            }
        }
        Some(ExitStatus::from_raw(status))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
        // SAFETY: all zeros is a valid siginfo and a zero wait, and the pointers are to locals.
        unsafe {
            let (mut pending, mut other, now): (libc::siginfo_t, libc::siginfo_t, _) =
                std::mem::zeroed();
            if libc::sigtimedwait(&self.only_sigchld, &mut pending, &now) == libc::SIGCHLD {
                // Signals merge, so one from the optimiser may stand for a model's child too.
                let peek = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
                libc::waitid(libc::P_ALL, 0, &mut other, peek);
                let is_ours = self.id == 0 || pending.si_pid() == self.id;
                if !is_ours || other.si_pid() != 0 {
                    libc::raise(libc::SIGCHLD);
                }
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.previous_mask, null_mut());
        }
    }
}

fn c_strings(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> io::Result<Vec<CString>> {
    words.into_iter().map(|word| Ok(CString::new(word.as_ref().as_bytes())?)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*mut c_char> {
    strings.iter().map(|string| string.as_ptr().cast_mut()).chain([null_mut()]).collect()
}
