//! The state of the model's thread that the plugin's work could change, or be ended by.

use libc::{c_int, sigset_t};
use std::arch::asm;
use std::ptr::null_mut;

/// A write to a closed pipe or past `ulimit -f` raises these.
const SIGNALS_OF_WRITES: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
/// Round to nearest, with no trap.
const DEFAULT_MXCSR: u32 = 0x1f80;

/// Puts everything back when it is dropped.
pub(super) struct Surroundings {
    errno: c_int,
    /// The traps, rounding mode and flags of floating point.
    mxcsr: u32,
    mask: sigset_t,
    pending: sigset_t,
}

impl Surroundings {
    pub fn shield() -> Surroundings {
        // SAFETY: all zeros is an empty signal set, and the pointers are to locals. Rust assumes
        // the default control word.
        unsafe {
            let mut saved: Surroundings = std::mem::zeroed();
            saved.errno = *libc::__errno_location();
            asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut saved.mxcsr, in(reg) &DEFAULT_MXCSR);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set_of(&SIGNALS_OF_WRITES), &mut saved.mask);
            libc::sigpending(&mut saved.pending);
            saved
        }
    }
}

impl Drop for Surroundings {
    fn drop(&mut self) {
        // SAFETY: all zeros is a valid siginfo and a zero wait, and the rest is as it was saved.
        unsafe {
            for signal in SIGNALS_OF_WRITES {
                let (mut cause, at_once): (libc::siginfo_t, _) = std::mem::zeroed();
                let is_new = libc::sigismember(&self.pending, signal) == 0
                    && libc::sigtimedwait(&set_of(&[signal]), &mut cause, &at_once) == signal;
                if is_new && cause.si_pid() != libc::getpid() {
                    libc::raise(signal);
                }
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask, null_mut());
            asm!("ldmxcsr [{}]", in(reg) &raw const self.mxcsr);
            *libc::__errno_location() = self.errno;
        }
    }
}

fn set_of(signals: &[c_int]) -> sigset_t {
    // SAFETY: all zeros is an empty signal set.
    unsafe {
        let mut set = std::mem::zeroed();
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

pub(crate) fn keeping_errno<T>(action: impl FnOnce() -> T) -> T {
    // SAFETY: the location is this thread's own.
    let (errno, saved) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    let result = action();
    // SAFETY: as above.
    unsafe { *errno = saved };
    result
}
