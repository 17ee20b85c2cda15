//! What both the optimiser and the profile say of code that another compiler built.

/// The reason and the remedy. `library` is the name of its file, or `None` for the executable, and
/// `is_mixed` if some of its other code has bitcode.
pub fn for_missing_bitcode(library: Option<&str>, is_mixed: bool) -> (String, String) {
    let name = library.unwrap_or("the program");
    let part = if is_mixed { "part of " } else { "" };
    let reason = format!("{part}{name} was not built with tweto-cxx, so it has no bitcode");
    let what = if is_mixed { "that part" } else { name };
    (
        reason,
        format!("compile {what} with tweto-cxx or tweto-cc, and without a sanitizer or coverage"),
    )
}
