//! Whose code a source file, a symbol or a library is, by its name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// TLM's sockets and payloads, ports and exports.
    Transport,
    /// `sc_time`, which both transport and the scheduler compute with.
    Time,
    /// The rest of `sc_core`, and Tweto's scheduler.
    Kernel,
    /// `sc_int` and its kin.
    Datatypes,
    /// The C and C++ libraries.
    Standard,
}

/// Tweto's runtime has no source lines, so its functions claim to be in these files.
pub const SCHEDULER_FILE: &str = "<tweto scheduler>";
pub const HELPERS_FILE: &str = "<tweto helpers>";
pub const DATA_TYPES_FILE: &str = "<tweto data types>";
pub const LIBRARY_FILE: &str = "<tweto library>";
/// For any other function without source lines.
pub const UNKNOWN_FILE: &str = "<unknown>";

/// Whether `file` is none of the made-up names above.
pub fn is_real_file(file: &str) -> bool {
    ![SCHEDULER_FILE, HELPERS_FILE, DATA_TYPES_FILE, LIBRARY_FILE, UNKNOWN_FILE].contains(&file)
}

/// The first match counts. `wrapper/embed/lines.h` knows the same folders.
const FILES: [(&str, Origin); 17] = [
    ("tlm_core/tlm_", Origin::Transport),
    ("tlm_utils/", Origin::Transport),
    ("sysc/communication/sc_port.", Origin::Transport),
    ("sysc/communication/sc_export.", Origin::Transport),
    (HELPERS_FILE, Origin::Transport),
    ("sysc/kernel/sc_time.", Origin::Time),
    ("sysc/kernel/", Origin::Kernel),
    ("sysc/communication/", Origin::Kernel),
    ("sysc/tracing/", Origin::Kernel),
    ("sysc/utils/", Origin::Kernel),
    (SCHEDULER_FILE, Origin::Kernel),
    ("sysc/datatypes/", Origin::Datatypes),
    (DATA_TYPES_FILE, Origin::Datatypes),
    (LIBRARY_FILE, Origin::Standard),
    ("include/c++/", Origin::Standard),
    ("lib/clang/", Origin::Standard),
    ("/usr/include/", Origin::Standard),
];

/// How the mangled name of a scope starts. The first match counts.
const SCOPES: [(&str, Origin); 14] = [
    ("3tlm", Origin::Transport),
    ("9tlm_utils", Origin::Transport),
    ("7sc_core9sc_port_b", Origin::Transport),
    ("7sc_core12sc_port_base", Origin::Transport),
    ("7sc_core9sc_export", Origin::Transport),
    ("7sc_core7sc_time", Origin::Time),
    ("7sc_core13sc_time_stamp", Origin::Time),
    ("7sc_core", Origin::Kernel),
    ("5sc_dt", Origin::Datatypes),
    ("9__gnu_cxx", Origin::Standard),
    ("10__cxxabiv1", Origin::Standard),
    ("S", Origin::Standard),
    ("nw", Origin::Standard),
    ("dl", Origin::Standard),
];

const STANDARD_LIBRARIES: [&str; 12] = [
    "libc.so",
    "libm.so",
    "libmvec.so",
    "libstdc++.so",
    "libc++.so",
    "libc++abi.so",
    "libgcc_s.so",
    "libpthread.so",
    "libdl.so",
    "libatomic.so",
    "ld-linux",
    "linux-vdso",
];

/// Each gives `None` for the user's own code.
impl Origin {
    pub fn of_file(path: &str) -> Option<Origin> {
        FILES.iter().find(|(part, _)| path.contains(part)).map(|&(_, origin)| origin)
    }

    pub fn of_symbol(mangled: &str) -> Option<Origin> {
        let Some(mut name) = mangled.strip_prefix("_Z") else {
            // The linker copies such functions out of the standard libraries' archives.
            let is_reserved = mangled.starts_with('_') || mangled == "atexit";
            return is_reserved.then_some(Origin::Standard);
        };
        if let Some(thunk) = name.strip_prefix("Th").or_else(|| name.strip_prefix("Tv")) {
            name = thunk.trim_start_matches(|c: char| c.is_ascii_digit() || c == 'n' || c == '_');
        }
        let name = name.trim_start_matches(['Z', 'N', 'K', 'V', 'R', 'O']);
        SCOPES.iter().find(|(scope, _)| name.starts_with(scope)).map(|&(_, origin)| origin)
    }

    /// `name` is that of the file, without its folder.
    pub fn of_library(name: &str) -> Option<Origin> {
        if name.starts_with("libsystemc.") || name.starts_with("libsystemc-") && has_version(name) {
            return Some(Origin::Kernel);
        }
        STANDARD_LIBRARIES.iter().any(|own| name.starts_with(own)).then_some(Origin::Standard)
    }
}

/// Tells `libsystemc-2.3.4.so` from `libsystemc-models.so`.
fn has_version(name: &str) -> bool {
    name.split_once('-').is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::Origin::{self, *};

    #[test]
    fn only_the_outermost_scope_of_a_symbol_counts() {
        for (symbol, origin) in [
            ("_ZN3Bus9transportERN3tlm19tlm_generic_payloadERN7sc_core7sc_timeE", None),
            ("_ZNK3tlm19tlm_generic_payload13get_extensionEj", Some(Transport)),
            ("_ZTv0_n24_N9tlm_utils22simple_target_socket_bI3BusE10fw_process", Some(Transport)),
            ("_ZThn16_N7sc_core9sc_signalIiE6updateEv", Some(Kernel)),
            ("_ZN7sc_core7sc_timeC1EdNS_12sc_time_unitE", Some(Time)),
            ("_ZNSt6vectorI3BusE9push_backEOS0_", Some(Standard)),
            ("_ZZN3Cpu3runEvENKUlvE_clEv", None),
            ("Scramble", None),
        ] {
            assert_eq!(Origin::of_symbol(symbol), origin, "{symbol}");
        }
    }

    #[test]
    fn a_name_that_only_resembles_a_library_is_the_users() {
        assert_eq!(Origin::of_file("/usr/include/tlm_utils/peq_with_get.h"), Some(Transport));
        assert_eq!(Origin::of_file("/home/me/sysc/cpu.cpp"), None);
        assert_eq!(Origin::of_library("libsystemc-2.3.4.so"), Some(Kernel));
        assert_eq!(Origin::of_library("libsystemc-models.so"), None);
        assert_eq!(Origin::of_library("libcpu.so"), None);
    }
}
