//! Which of SystemC's headers a source file can take precompiled.

use std::path::Path;

use anyhow::Result;

use crate::files;

pub const MAIN_HEADERS: [&str; 2] = ["systemc.h", "systemc"];
/// These mean the same before SystemC's headers as after them.
const C_HEADERS: [&str; 4] = ["limits.h", "math.h", "stdio.h", "stdlib.h"];
const MAX_DEPTH: usize = 8;

/// A precompiled header changes nothing only if the source begins by including it, perhaps through
/// headers of its own.
pub fn first_header(source: &Path) -> Result<Option<&'static str>> {
    let mut file = source.to_owned();
    for _ in 0..MAX_DEPTH {
        let text = files::read(&file)?;
        let Some(name) = first_include(&text) else { break };
        if let Some(header) = MAIN_HEADERS.into_iter().find(|&header| header == name) {
            return Ok(Some(header));
        }
        file.set_file_name(name);
        if !file.is_file() {
            break;
        }
    }
    Ok(None)
}

/// What `text` includes before any other directive but an include guard.
fn first_include(text: &str) -> Option<&str> {
    let lines: Vec<_> = text.lines().filter_map(|line| line.trim().strip_prefix('#')).collect();
    let directives = match &lines[..] {
        [test, definition, rest @ ..] if is_guard(test, definition) => rest,
        all => all,
    };
    let names = directives.iter().map_while(|line| line.strip_prefix("include"));
    names.map(|name| name.trim_matches([' ', '"', '<', '>'])).find(|name| !C_HEADERS.contains(name))
}

/// A macro whose name starts with `SC_` may be a setting of SystemC's.
fn is_guard(test: &str, definition: &str) -> bool {
    let name = test.strip_prefix("ifndef").map(str::trim).filter(|name| !name.starts_with("SC_"));
    name.is_some() && name == definition.strip_prefix("define").map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::first_include;

    #[test]
    fn only_guards_and_c_headers_may_come_first() {
        for (start, may_come_first) in [
            ("", true),
            ("#ifndef A_H\n#define A_H\n#include <stdio.h>\n", true),
            ("#define SC_INCLUDE_FX\n", false),
            ("#ifndef SC_INCLUDE_FX\n#define SC_INCLUDE_FX\n", false),
            ("#ifdef RTL\n", false),
        ] {
            let text = format!("{start}#include \"systemc.h\"\n");
            assert_eq!(first_include(&text), may_come_first.then_some("systemc.h"), "{start}");
        }
    }
}
