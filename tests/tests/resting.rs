//! In a process of its own, since the timer stays set.

use std::time::{Duration, Instant};

fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// A busy machine only makes the share smaller.
#[test]
fn resting_leaves_most_of_the_time_to_others() {
    let work = Duration::from_millis(100);
    tweto_optimizer::rest_between_turns();
    let (started, before) = (Instant::now(), processor_time());
    while processor_time() - before < work {
        (0..100_000).for_each(|step| _ = std::hint::black_box(step));
    }
    assert!(started.elapsed() > 6 * work, "{work:?} of work took {:?}", started.elapsed());
}
