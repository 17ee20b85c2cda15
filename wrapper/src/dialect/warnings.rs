//! Warning options, of which each compiler has hundreds that the other lacks.

use crate::arguments::is_among;
use crate::gcc::Gcc;

/// What `clang --autocomplete=-W` prints: on each line an option, a tab and perhaps its help.
const CLANGS: &str = include_str!(concat!(env!("OUT_DIR"), "/warnings.txt"));
/// clang takes these too.
const UNLISTED: &str = "-W -Werror -Wno-error -Weverything -Wno-everything -Wfatal-errors* \
    -Wno-fatal-errors* -Wsystem-headers -Wno-system-headers -Wframe-larger-than=* \
    -Werror-implicit-function-declaration";

/// clang makes errors of these warnings by itself, yet compiles the code as GCC does.
const ERRORS_BY_DEFAULT: [&str; 10] = [
    "register",
    "reserved-user-defined-literal",
    "invalid-constexpr",
    "missing-template-arg-list-after-template-kw",
    "elaborated-enum-base",
    "implicit-function-declaration",
    "implicit-int",
    "int-conversion",
    "incompatible-function-pointer-types",
    "return-mismatch",
];

pub(crate) fn is_warning(option: &str) -> bool {
    option.starts_with("-W") && !is_among("-Wa,* -Wl,* -Wp,*", option)
}

/// Those of `options` that are GCC's alone. One that neither compiler knows is left for clang to
/// complain of.
pub(super) fn only_gccs<'o>(options: impl Iterator<Item = &'o str>, gcc: &Gcc) -> Vec<&'o str> {
    let mut strange: Vec<_> = options.filter(|it| is_warning(it) && !is_clangs(it)).collect();
    let unknown = gcc.unknown_warnings(&strange);
    strange.retain(|option| !unknown.contains(option));
    strange
}

/// GCC gives some warnings a level, and 0 turns them off.
pub(super) fn turned_off(option: &str) -> Option<String> {
    let name = option.strip_prefix("-W")?.strip_suffix("=0")?;
    Some(format!("-Wno-{name}")).filter(|option| is_clangs(option))
}

/// What takes the place of `option` when warnings must not stop clang.
pub(crate) fn demoted(option: &str) -> Option<String> {
    match option {
        "-Werror" => Some("-Wno-error".into()),
        "-pedantic-errors" | "--pedantic-errors" => Some("-pedantic".into()),
        _ => option.strip_prefix("-Werror=").map(|name| format!("-W{name}")),
    }
}

pub(crate) fn demotions() -> impl Iterator<Item = String> {
    ERRORS_BY_DEFAULT.iter().map(|name| format!("-Wno-error={name}"))
}

fn is_clangs(option: &str) -> bool {
    let name = option.strip_prefix("-Werror=").or(option.strip_prefix("-Wno-error="));
    let plain = name.map_or(option.into(), |name| format!("-W{name}"));
    is_among(UNLISTED, &plain) || CLANGS.lines().any(|line| line.split('\t').next() == Some(&plain))
}
