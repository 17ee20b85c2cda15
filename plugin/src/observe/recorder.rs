//! Keeps a fair sample of the targets and receivers of each indirect call.
//!
//! A site's first calls each get a slot, and a later one replaces one of those with a falling
//! chance. The slots of all sites are hashed into one table, so a sample is lost now and then.
//! A call that is made once may lead to all the hot code, so the very first go into a log as well.
//!
//! The recorder runs in the middle of the model's code, and changes no register but r11 and the flags.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tweto_protocol::Address;

const SLOTS_OF_A_SITE: u64 = 64;
const TABLE_BITS: u32 = 15;

/// So many calls of each site are logged.
pub(crate) const LOGGED: u64 = 4;

/// Each row has a site, a target and a receiver.
type Table = [[AtomicU64; 3]; 1 << TABLE_BITS];

static TABLE: Table = [const { [const { AtomicU64::new(0) }; 3] }; 1 << TABLE_BITS];
static LOG: Table = [const { [const { AtomicU64::new(0) }; 3] }; 1 << TABLE_BITS];
static LOG_LENGTH: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Sample {
    pub site: Address,
    pub target: Address,
    pub receiver: Address,
}

pub(crate) fn samples() -> impl Iterator<Item = Sample> {
    read(&TABLE)
}

pub(crate) fn first_calls() -> impl Iterator<Item = Sample> {
    read(&LOG[..LOG.len().min(LOG_LENGTH.load(Relaxed) as usize)])
}

/// No probe may be on.
pub(crate) fn clear() {
    let used = TABLE.iter().filter(|[site, ..]| site.load(Relaxed) != 0);
    used.for_each(|[site, ..]| site.store(0, Relaxed));
    LOG_LENGTH.store(0, Relaxed);
}

fn read(rows: &[[AtomicU64; 3]]) -> impl Iterator<Item = Sample> {
    let words = rows.iter().map(|words| words.each_ref().map(|word| Address(word.load(Relaxed))));
    let samples = words.map(|[site, target, receiver]| Sample { site, target, receiver });
    samples.filter(|sample| !sample.site.is_null())
}

/// What the first word of a site must hold.
pub(crate) fn address() -> u64 {
    record as *const () as u64
}

#[unsafe(naked)]
unsafe extern "C" fn record() {
    std::arch::naked_asm!(
        // The probe that calls this ends in the distance to its site.
        "mov r11, [rsp]",
        "movsxd r11, dword ptr [r11 - 4]",
        "add r11, [rsp]",
        "push rcx",
        "push rdx",
        "push rax",
        "mov rcx, [r11 + 8]",
        "inc qword ptr [r11 + 8]",
        "cmp rcx, {logged}",
        "jae 4f",
        "mov rdx, [rip + {log_length}]",
        "cmp rdx, {rows}",
        "jae 4f",
        "inc qword ptr [rip + {log_length}]",
        "lea rdx, [rdx + 2 * rdx]",
        "lea rax, [rip + {log}]",
        "lea rdx, [rax + 8 * rdx]",
        "mov rax, [rsp]",
        "mov [rdx], r11",
        "mov [rdx + 8], rax",
        "mov [rdx + 16], rdi",
        "4:",
        "movabs rdx, {golden}",
        "cmp rcx, {slots}",
        "jb 2f",
        // A hash of the count gives a slot from zero up to the count.
        "mov rax, rcx",
        "imul rax, rdx",
        "bswap rax",
        "imul rax, rdx",
        "mul rcx",
        "cmp rdx, {slots}",
        "jae 3f",
        "mov rcx, rdx",
        "movabs rdx, {golden}",
        "2:",
        "imul rax, r11, {slots}",
        "add rcx, rax",
        "imul rcx, rdx",
        "bswap rcx",
        "imul rcx, rdx",
        "shr rcx, {shift}",
        "lea rcx, [rcx + 2 * rcx]",
        "lea rdx, [rip + {table}]",
        "mov rax, [rsp]",
        "mov [rdx + 8 * rcx], r11",
        "mov [rdx + 8 * rcx + 8], rax",
        "mov [rdx + 8 * rcx + 16], rdi",
        "3:",
        "pop rax",
        "pop rdx",
        "pop rcx",
        "ret",
        golden = const 0x9e37_79b9_7f4a_7c15u64,
        slots = const SLOTS_OF_A_SITE,
        shift = const 64 - TABLE_BITS,
        table = sym TABLE,
        logged = const LOGGED,
        rows = const 1 << TABLE_BITS,
        log = sym LOG,
        log_length = sym LOG_LENGTH,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_follows_the_whole_run() {
        static SITE: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];
        SITE[0].store(address(), Relaxed);
        for call in 0..400_000u64 {
            // The first target has a quarter of the calls, all at the start. The others take turns.
            let target = if call < 100_000 { 1 } else { 2 + call % 3 };
            // SAFETY: the recorder writes the site and its own table.
            unsafe {
                std::arch::asm!("call [rip + {}]", sym SITE, in("rax") target,
                    in("rdi") target + 10, out("r11") _);
            }
        }
        assert_eq!(SITE[1].load(Relaxed), 400_000);
        assert!(first_calls().map(|it| it.target.0).eq([1; LOGGED as usize]));
        for target in 1..=4 {
            let is_it = |it: &Sample| (it.target.0, it.receiver.0) == (target, target + 10);
            let share = samples().filter(is_it).count();
            assert!((8..=24).contains(&share), "{target} has {share} of {SLOTS_OF_A_SITE}");
        }
    }
}
