//! Keeps the optimiser out of the way of a simulation that is running.

use std::ptr::null_mut;
use std::time::Duration;

/// On a core that it shares with the simulation, the optimiser then gets a twelfth of the time.
const NICENESS: libc::c_int = 11;
/// Working for one turn and resting for eleven gives that same share.
const TURN: Duration = Duration::from_millis(8);
const REST: Duration = TURN.saturating_mul(11);

/// The limit is on processor time, which a busy machine does not change.
pub(crate) fn stand_back(seconds: u64) {
    let limit = libc::rlimit { rlim_cur: seconds, rlim_max: seconds.saturating_add(1) };
    // SAFETY: the pointer is to a local. Threads that this one starts inherit its priority.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CPU, &limit);
        libc::nice(NICENESS);
    }
    if shares_a_quota_of_one_cpu() {
        rest_between_turns();
    }
}

/// The two processes then run on different CPUs, where a low priority holds nothing back, and use
/// up the one quota together.
fn shares_a_quota_of_one_cpu() -> bool {
    // SAFETY: all zeros is an empty set, and the size is that of the local.
    let allowed = unsafe {
        let mut cpus = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut cpus);
        libc::CPU_COUNT(&cpus)
    };
    allowed > 1 && std::thread::available_parallelism().is_ok_and(|usable| usable.get() == 1)
}

/// From now on, whichever thread is working sleeps after each turn of processor time.
pub fn rest_between_turns() {
    extern "C" fn rest(_: libc::c_int) {
        std::thread::sleep(REST);
    }
    let turn = libc::timeval { tv_sec: 0, tv_usec: TURN.subsec_micros().into() };
    let timer = libc::itimerval { it_interval: turn, it_value: turn };
    // SAFETY: the handler only sleeps, `signal` has interrupted calls start again, and the pointer
    // is to a local.
    unsafe {
        libc::signal(libc::SIGPROF, rest as *const () as libc::sighandler_t);
        libc::syscall(libc::SYS_setitimer, libc::ITIMER_PROF, &timer, null_mut::<u8>());
    }
}
