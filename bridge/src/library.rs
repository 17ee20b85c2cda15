//! What is known, by name, of the functions and variables of SystemC, of the C and C++ libraries,
//! and of Tweto's runtime. Every name here is mangled.

/// The least severity at which a report is taken to end the run.
pub const SC_ERROR: u64 = 2;
/// From a ring of temporaries, which starts with its index, to the pointer to its slots.
pub const RING_SLOTS: i64 = 8;
/// On the data types' own calls of `new` and `delete`.
pub const BLOCK_MARK: &str = "tweto-block";
/// Only the runtime's switch of threads clobbers this register, which even a call preserves.
pub const SWITCH_CLOBBER: &str = "~{r15}";
/// The bytes that `spare_room` in `runtime/helpers/blocks.h` promises.
pub const SPARE_ROOM: u64 = 128;
/// The namespace of the runtime's helpers and scheduler.
pub const RUNTIME_NAMESPACE: &str = "5tweto12_GLOBAL__N_1";

/// `sc_report_handler::report`, whose first argument is the severity.
pub fn is_report(name: &str) -> bool {
    name.starts_with("_ZN7sc_core17sc_report_handler6reportE")
}

/// A model's endless loop does not return either, so failures are known by name.
pub fn is_failure(name: &str) -> bool {
    name.starts_with("_ZN7sc_core19sc_assertion_failed")
        || name.starts_with("_ZNK9tlm_utils") && name.contains("13display_error")
        || name.starts_with("_ZSt") && name.contains("__throw_")
        || matches!(name, "__cxa_throw" | "__cxa_rethrow" | "__assert_fail" | "abort")
}

/// The range checks of `sc_int` and `sc_uint` report an error, and abort if that does not throw.
pub fn never_returns(name: &str) -> bool {
    let classes = ["_ZNK5sc_dt11sc_int_base", "_ZNK5sc_dt12sc_uint_base"];
    let member = classes.iter().find_map(|class| name.strip_prefix(class));
    matches!(member, Some("13invalid_rangeEii" | "13invalid_indexEi" | "14invalid_lengthEv"))
}

/// The insertions and the `flush` of `std::ostream`. Those that take a manipulator are left out.
pub fn returns_its_stream(name: &str) -> bool {
    let is_member = |member: &str| {
        ["9_M_insertI", "3putE", "5writeE", "5flushE"].iter().any(|it| member.starts_with(it))
            || member.strip_prefix("lsE").is_some_and(|number| number.len() == 1)
    };
    name.starts_with("_ZSt16__ostream_insertI") || name.strip_prefix("_ZNSo").is_some_and(is_member)
}

/// Whether this function of a system `library` runs no code but that library's own. It then cannot
/// reach the kernel. Allocating is left out, since the program may have its own `malloc`.
pub fn is_self_contained(library: &str, name: &str) -> bool {
    const OF_C: [&str; 23] = [
        "rand",
        "rand_r",
        "srand",
        "random",
        "random_r",
        "srandom",
        "drand48",
        "lrand48",
        "mrand48",
        "erand48",
        "memcpy",
        "memmove",
        "memset",
        "memcmp",
        "bcmp",
        "memchr",
        "strlen",
        "strcmp",
        "strncmp",
        "strchr",
        "strrchr",
        "strstr",
        "__errno_location",
    ];
    const OF_CXX: [&str; 6] = [
        "_ZSt29_Rb_tree_insert_and_rebalance",
        "_ZSt28_Rb_tree_rebalance_for_erase",
        "_ZNSt8__detail15_List_node_base",
        "_ZNKSt8__detail20_Prime_rehash_policy",
        "_ZSt11_Hash_bytes",
        "__dynamic_cast",
    ];
    match library.split_once(".so") {
        Some(("libm", _)) => true,
        Some(("libc", _)) => OF_C.contains(&name),
        Some(("libstdc++", _)) => OF_CXX.iter().any(|start| name.starts_with(start)),
        _ => false,
    }
}

/// These are self-contained too, where the allocator is the stock one. `operator new` is not, since
/// it calls the program's handler when it fails.
pub fn is_plain_allocation(library: &str, name: &str) -> bool {
    match library.split_once(".so") {
        Some(("libc", _)) => {
            matches!(name, "malloc" | "calloc" | "realloc" | "free" | "malloc_usable_size")
        }
        Some(("libstdc++", _)) => matches!(name, "_ZdlPv" | "_ZdlPvm" | "_ZdaPv" | "_ZdaPvm"),
        _ => false,
    }
}

/// Where a function writes its text, as `runtime/scheduler/output.h` has it.
#[derive(Clone, Copy)]
pub enum Output {
    Memory,
    Standard,
    File,
    Stream,
}

/// For a function of a system `library` that only formats or writes. Also gives the position of the
/// argument that names the file or the stream, or zero.
pub fn output_of(library: &str, name: &str) -> Option<(Output, usize)> {
    const END_OF_LINE: &str = "_ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_";
    let fortified = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    match (library.split_once(".so")?.0, fortified.unwrap_or(name)) {
        ("libc", "sprintf" | "snprintf" | "vsprintf" | "vsnprintf") => Some((Output::Memory, 0)),
        ("libc", "printf" | "vprintf" | "puts" | "putchar") => Some((Output::Standard, 0)),
        ("libc", "fprintf" | "vfprintf" | "fflush") => Some((Output::File, 0)),
        ("libc", "fputs" | "fputc" | "putc") => Some((Output::File, 1)),
        ("libc", "fwrite") => Some((Output::File, 3)),
        ("libstdc++", _) if name.contains("__ostream_insertIw") => None,
        ("libstdc++", _) if returns_its_stream(name) || name == END_OF_LINE => {
            Some((Output::Stream, 0))
        }
        _ => None,
    }
}

pub fn is_spare_room(name: &str) -> bool {
    name.contains(RUNTIME_NAMESPACE) && name.contains("10spare_roomEv")
}

/// The 32-bit field at this `offset` in a vector of this `width`, if it is its length or its number of
/// digits.
pub fn vector_field(offset: i64, width: u64) -> Option<u64> {
    match offset {
        8 => Some(width),
        12 => Some(width.div_ceil(32)),
        _ => None,
    }
}

/// The ring of temporaries that this static guard is for. SystemC 3 makes each at its first use.
pub fn ring_of_guard(name: &str) -> Option<String> {
    let local =
        name.strip_prefix("_ZGVZ").filter(|it| involves_data_types(it) && it.ends_with("4pool"));
    local.map(|local| format!("_ZZ{local}"))
}

pub fn is_ring_constructor(name: &str) -> bool {
    name.starts_with("_ZN7sc_core8sc_vpoolI") && ["EC1E", "EC2E"].iter().any(|it| name.contains(it))
}

pub fn is_take_block(name: &str) -> bool {
    name.contains(RUNTIME_NAMESPACE) && name.contains("10take_blockEm")
}

pub fn is_keep_block(name: &str) -> bool {
    name.contains(RUNTIME_NAMESPACE) && name.contains("10keep_blockEPv")
}

pub fn is_array_delete(name: &str) -> bool {
    name.starts_with("_ZdaPv")
}

pub fn is_destructor(name: &str) -> bool {
    ["D0Ev", "D1Ev", "D2Ev"].iter().any(|suffix| name.ends_with(suffix))
}

pub fn is_in_sc_core(name: &str) -> bool {
    ["_ZN7sc_core", "_ZNK7sc_core"].iter().any(|scope| name.starts_with(scope))
}

/// The convenience sockets are templates, and so are compiled with the model.
pub fn involves_tlm_utils(name: &str) -> bool {
    name.contains("9tlm_utils")
}

pub fn involves_data_types(name: &str) -> bool {
    name.contains("5sc_dt")
}

/// An extension's ID has four bytes, is const, and is set when its library is loaded.
pub fn is_extension_id(name: &str) -> bool {
    name.starts_with("_ZN3tlm13tlm_extensionI") && name.ends_with("E2IDE")
}

/// Whether this function of the integer types, or a helper for one, is done with the proxies that it
/// is given when it returns. Only those that make a concatenation are not.
pub fn keeps_no_proxy(name: &str) -> bool {
    const CLASSES: [&str; 7] =
        ["sc_int", "sc_uint", "sc_signed", "sc_unsigned", "sc_bigint", "sc_biguint", "sc_concat"];
    let inside = ["_ZN5sc_dt", "_ZNK5sc_dt"].iter().find_map(|scope| name.strip_prefix(scope));
    let Some(rest) = inside else {
        return name.contains(RUNTIME_NAMESPACE) && involves_data_types(name);
    };
    match rest.trim_start_matches(|c: char| c.is_ascii_digit()) {
        operator if operator == rest => !operator.starts_with("cm"),
        member => CLASSES.iter().any(|it| member.starts_with(it)) && !name.contains("10initialize"),
    }
}

/// Templates that exist to call the model.
pub fn is_call_wrapper(name: &str) -> bool {
    ["17_Function_handler", "15sc_spawn_object", "St5_Bind"].iter().any(|part| name.contains(part))
}

/// The runtime's copies of `std::map`'s steps.
pub fn is_tree_helper(name: &str) -> bool {
    ["9next_node", "13previous_node"].iter().any(|part| name.contains(part))
}

/// The kernel's trace files, what they hold for each traced value, and the runtime's writer.
pub fn is_tracing(name: &str) -> bool {
    let has_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    name.contains("7sc_core") && has_any(&["trace_cycle", "sc_trace", "vcd_", "wif_"])
        || name.contains(RUNTIME_NAMESPACE) && has_any(&["10trace_step", "13write_changes"])
}

pub fn is_reporting(name: &str) -> bool {
    name.contains("7sc_core") && name.contains("sc_report")
}

/// The functions of the kernel's QuickThreads, which are C.
pub const THREAD_SWITCHES: [&str; 2] = ["qt_", "sc_cor_"];
