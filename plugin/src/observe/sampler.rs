//! Samples the simulation's thread for `tweto run --profile`, without privileges or a thread.
//!
//! The timer counts the thread's own processor time, so it never fires while the thread sleeps in
//! a system call, and a forked child does not inherit it. Its signal is one that the model has left
//! alone. The handler runs on a stack of its own, since a process's may be nearly full, and only
//! copies registers and stack to a mapped file, which is thus complete however the run ends.

use crate::guard::{catching_panics, keeping_errno};
use anyhow::{Context, Result, ensure};
use libc::{c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use tweto_protocol::samples::{CAPACITY, FILE_BYTES, Header, STACK_BYTES, Sample};
use xxhash_rust::xxh3::xxh3_64;

/// The kernel looks at such timers once a tick, which may be less often.
const PERIOD_NANOSECONDS: i64 = 900_000;
const HANDLER_STACK: usize = 256 << 10;
const PAGE: usize = 4096;

struct Sampler {
    header: *mut Header,
    timer: libc::timer_t,
    started: u64,
}

// SAFETY: only the simulation's thread gets the signal, and the timer is the kernel's to guard.
unsafe impl Send for Sampler {}
// SAFETY: as above.
unsafe impl Sync for Sampler {}

static SAMPLER: OnceLock<Sampler> = OnceLock::new();

pub(crate) fn start(file: &Path) -> Result<()> {
    let signal = free_signal().context("the model handles or blocks both SIGURG and SIGRTMAX")?;
    let header = map(file).with_context(|| format!("cannot prepare {}", file.display()))?;
    provide_stack().context("cannot make a stack for signals")?;
    // SAFETY: all zeros is a valid event and action, and the handler has the SA_SIGINFO signature.
    unsafe {
        let (mut event, mut action): (libc::sigevent, libc::sigaction) = std::mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal);
        event.sigev_notify_thread_id = libc::gettid();
        let mut timer = null_mut();
        let made = libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer);
        check(made == 0).context("cannot make a timer")?;
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(signal, &action, null_mut());
        SAMPLER.get_or_init(|| Sampler { header, timer, started: now() }).arm(PERIOD_NANOSECONDS);
    }
    Ok(())
}

pub(crate) fn stop() {
    SAMPLER.get().iter().for_each(|sampler| sampler.arm(0));
}

/// SIGURG comes first because it does nothing if the model later restores its default.
fn free_signal() -> Option<c_int> {
    // SAFETY: all zeros is a valid action and set, and neither call changes anything.
    [libc::SIGURG, libc::SIGRTMAX()].into_iter().find(|&signal| unsafe {
        let (mut action, mut blocked): (libc::sigaction, libc::sigset_t) = std::mem::zeroed();
        libc::sigaction(signal, null(), &mut action);
        libc::pthread_sigmask(libc::SIG_BLOCK, null(), &mut blocked);
        action.sa_sigaction == libc::SIG_DFL && libc::sigismember(&blocked, signal) == 0
    })
}

fn map(path: &Path) -> Result<*mut Header> {
    tweto_cache::check_file_limit(FILE_BYTES)?;
    // An earlier simulation of the same command may still have its own file mapped.
    let _ = std::fs::remove_file(path);
    let file = File::create_new(path)?;
    // SAFETY: the descriptor is open. With its blocks reserved, a full disk cannot raise SIGBUS.
    let fault = unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, FILE_BYTES as i64) };
    ensure!(fault == 0, std::io::Error::from_raw_os_error(fault));
    Ok(map_memory(FILE_BYTES, libc::MAP_SHARED, file.as_raw_fd())?.cast())
}

fn map_memory(size: usize, flags: c_int, file: c_int) -> std::io::Result<*mut c_void> {
    // SAFETY: the mapping is new.
    let start =
        unsafe { libc::mmap(null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, file, 0) };
    check(start != libc::MAP_FAILED).map(|()| start)
}

/// A stack that the model has set up for its own handlers serves as well.
fn provide_stack() -> std::io::Result<()> {
    let mut stack = libc::stack_t { ss_sp: null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::sigaltstack(null(), &mut stack) };
    if stack.ss_flags & libc::SS_DISABLE == 0 {
        return Ok(());
    }
    let ss_sp = map_memory(HANDLER_STACK, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1)?;
    let stack = libc::stack_t { ss_sp, ss_flags: 0, ss_size: HANDLER_STACK };
    // SAFETY: the memory is never unmapped.
    check(unsafe { libc::sigaltstack(&stack, null_mut()) } == 0)
}

fn check(has_succeeded: bool) -> std::io::Result<()> {
    if has_succeeded { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

extern "C" fn on_signal(_: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    if let Some(sampler) = SAMPLER.get().filter(|_| info.si_code == libc::SI_TIMER) {
        let take = || {
            sampler.take(&context.uc_mcontext.gregs);
            sampler.arm(PERIOD_NANOSECONDS);
        };
        keeping_errno(|| catching_panics(take));
    }
}

impl Sampler {
    /// For one signal only, so that sampling ends if the model takes the signal over.
    fn arm(&self, nanoseconds: i64) {
        let after = |tv_nsec| libc::timespec { tv_sec: 0, tv_nsec };
        let setting = libc::itimerspec { it_interval: after(0), it_value: after(nanoseconds) };
        // SAFETY: the timer is never deleted.
        unsafe { libc::timer_settime(self.timer, 0, &setting, null_mut()) };
    }

    fn take(&self, registers: &[libc::greg_t]) {
        // SAFETY: the file stays mapped, and the handler never runs twice at once.
        let header = unsafe { &mut *self.header };
        // Reservoir sampling: each sample so far has the same chance to be among those kept.
        let slot = match header.taken {
            taken if taken < CAPACITY => taken,
            taken => xxh3_64(&taken.to_le_bytes()) % (taken + 1),
        };
        if slot < CAPACITY {
            // SAFETY: the file has room for that many samples after the header.
            let sample = unsafe { &mut *self.header.add(1).cast::<Sample>().add(slot as usize) };
            [sample.rip, sample.rsp, sample.rbp] =
                [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|r| registers[r as usize] as u64);
            sample.depth = copy_stack(sample.rsp as usize, &mut sample.stack);
        }
        header.taken += 1;
        header.nanoseconds = now() - self.started;
    }
}

/// Reads through the kernel, a page at a time, since the stack may end anywhere.
fn copy_stack(top: usize, to: &mut [u8; STACK_BYTES]) -> u64 {
    const PIECES: usize = STACK_BYTES / PAGE + 1;
    let end = top.saturating_add(STACK_BYTES);
    let edge = |piece: usize| (top / PAGE * PAGE).saturating_add(piece * PAGE).clamp(top, end);
    let from: [_; PIECES] = std::array::from_fn(|piece| libc::iovec {
        iov_base: edge(piece) as *mut c_void,
        iov_len: edge(piece + 1) - edge(piece),
    });
    let to = libc::iovec { iov_base: to.as_mut_ptr().cast(), iov_len: STACK_BYTES };
    // SAFETY: the destination is ours, and the kernel checks the sources.
    let read =
        unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, from.as_ptr(), PIECES as u64, 0) };
    read.max(0) as u64
}
