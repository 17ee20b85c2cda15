//! The CPU as the simulation sees it. Under an emulator such as Valgrind, the optimiser runs outside
//! the emulation and sees a better one.

use Register::{Eax, Ebx, Ecx, Edx};
use std::arch::x86_64::__cpuid_count;

const EXTENDED: u32 = 0x8000_0000;

#[derive(Clone, Copy)]
enum Register {
    Eax,
    Ebx,
    Ecx,
    Edx,
}

/// The leaf and subleaf of CPUID, and a register of its answer.
type Word = (u32, u32, Register);
/// LLVM's names for some bits of a word.
type Bits = (Word, &'static [(&'static str, u32)]);

// The standard library's detection lacks some of the features that LLVM uses unasked.
const GENERAL: &[Bits] = &[
    ((1, 0, Ecx), &[("sse3", 0), ("pclmul", 1), ("ssse3", 9), ("cx16", 13), ("sse4.1", 19)]),
    ((1, 0, Ecx), &[("sse4.2", 20), ("crc32", 20), ("movbe", 22), ("popcnt", 23), ("aes", 25)]),
    ((1, 0, Ecx), &[("rdrnd", 30)]),
    ((7, 0, Ebx), &[("bmi", 3), ("bmi2", 8), ("rtm", 11), ("rdseed", 18), ("adx", 19)]),
    ((7, 0, Ebx), &[("sha", 29)]),
    ((7, 0, Ecx), &[("gfni", 8)]),
    ((7, 1, Eax), &[("raoint", 3), ("cmpccxadd", 7)]),
    ((7, 1, Edx), &[("prefetchi", 14), ("egpr", 21), ("push2pop2", 21), ("ppx", 21)]),
    ((7, 1, Edx), &[("ndd", 21), ("ccmp", 21), ("cf", 21), ("nf", 21)]),
    ((EXTENDED + 1, 0, Ecx), &[("sahf", 0), ("lzcnt", 5), ("sse4a", 6), ("prfchw", 8)]),
    ((EXTENDED + 1, 0, Ecx), &[("tbm", 21)]),
];
/// Usable only if the operating system saves the 256-bit registers.
const WITH_AVX: &[Bits] = &[
    ((1, 0, Ecx), &[("fma", 12), ("avx", 28), ("f16c", 29)]),
    ((7, 0, Ebx), &[("avx2", 5)]),
    ((7, 0, Ecx), &[("vaes", 9), ("vpclmulqdq", 10)]),
    ((7, 1, Eax), &[("sha512", 0), ("sm3", 1), ("sm4", 2), ("avxvnni", 4), ("avxifma", 23)]),
    ((7, 1, Edx), &[("avxvnniint8", 4), ("avxneconvert", 5), ("avxvnniint16", 10)]),
    ((EXTENDED + 1, 0, Ecx), &[("xop", 11), ("fma4", 16)]),
];
/// The same for the 512-bit registers.
const WITH_AVX512: &[Bits] = &[
    ((7, 0, Ebx), &[("avx512f", 16), ("evex512", 16), ("avx512dq", 17), ("avx512ifma", 21)]),
    ((7, 0, Ebx), &[("avx512cd", 28), ("avx512bw", 30), ("avx512vl", 31)]),
    ((7, 0, Ecx), &[("avx512vbmi", 1), ("avx512vbmi2", 6), ("avx512vnni", 11)]),
    ((7, 0, Ecx), &[("avx512bitalg", 12), ("avx512vpopcntdq", 14)]),
    ((7, 0, Edx), &[("avx512vp2intersect", 8), ("avx512fp16", 23)]),
    ((7, 1, Eax), &[("avx512bf16", 5)]),
    ((7, 1, Edx), &[("avx10.1-256", 19), ("avx10.1-512", 19)]),
];

/// An LLVM feature string that removes each absent feature.
pub(crate) fn absent_features() -> String {
    let absent = features().into_iter().filter(|(_, is_present)| !is_present);
    absent.map(|(name, _)| format!("-{name}")).collect::<Vec<_>>().join(",")
}

/// Each of LLVM's features that decides which instructions it chooses, and whether it is present.
fn features() -> Vec<(&'static str, bool)> {
    let groups = [
        (GENERAL, true),
        (WITH_AVX, is_x86_feature_detected!("avx")),
        (WITH_AVX512, is_x86_feature_detected!("avx512f")),
    ];
    let mut features = Vec::new();
    for (group, is_enabled) in groups {
        for &(word, bits) in group {
            let value = if is_enabled { read(word) } else { 0 };
            features.extend(bits.iter().map(|&(name, bit)| (name, value >> bit & 1 == 1)));
        }
    }
    features
}

/// The family and model, without the stepping, from which LLVM tunes the code.
pub(crate) fn model() -> u32 {
    read((1, 0, Eax)) & !0xf
}

fn read((leaf, subleaf, register): Word) -> u32 {
    #[allow(unused_unsafe, reason = "older compilers need it")]
    // SAFETY: every x86-64 CPU has the instruction.
    let cpuid = |leaf, subleaf| unsafe { __cpuid_count(leaf, subleaf) };
    // A leaf past the last gives the answer of another.
    if leaf > cpuid(leaf & EXTENDED, 0).eax || (subleaf > 0 && subleaf > cpuid(leaf, 0).eax) {
        return 0;
    }
    let answer = cpuid(leaf, subleaf);
    [answer.eax, answer.ebx, answer.ecx, answer.edx][register as usize]
}

#[cfg(test)]
mod tests {
    #[test]
    fn features_agree_with_the_standard_library() {
        let features = super::features();
        macro_rules! check {
            ($($name:tt),*) => {$(
                let expected = ($name, is_x86_feature_detected!($name));
                assert!(features.contains(&expected), "{expected:?}");
            )*};
        }
        check!("sse3", "ssse3", "sse4.1", "sse4.2", "sse4a", "popcnt", "movbe", "aes", "adx");
        check!("bmi2", "lzcnt", "tbm", "sha", "gfni", "avx", "avx2", "fma", "f16c");
        check!("avx512f", "avx512dq", "avx512cd", "avx512bw", "avx512vl", "avx512vbmi");
        check!("avx512vbmi2", "avx512vnni", "avx512bitalg", "avx512ifma", "avx512bf16");
    }
}
