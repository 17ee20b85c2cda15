//! Turns a command line that was written for GCC into one for clang.

mod options;
pub(crate) mod warnings;

use crate::arguments::{Line, Role, is_among};
use crate::gcc::Gcc;
use anyhow::Result;
use options::Treatment;
use std::ffi::OsString;

/// clang's driver has coroutines only from C++20, which would change the standard that SystemC
/// checks when it is linked. Verilator defines the macro again whenever it sees clang.
const COROUTINES: [&str; 4] =
    ["-Xclang", "-fcoroutines", "-D__cpp_impl_coroutine=201902L", "-Wno-macro-redefined"];
/// clang refuses these where they have no effect.
const FOR_COVERAGE: &str = "-fprofile-exclude-files=* -fprofile-filter-files=*";

pub(crate) struct Translation {
    pub line: Line,
    /// Why clang cannot compile anything as this command asks.
    pub obstacle: Option<String>,
}

pub(crate) fn for_clang(line: &Line, gcc: &Gcc) -> Result<Translation> {
    let all: Vec<_> = line.options().collect();
    let foreign_warnings = warnings::only_gccs(all.iter().copied(), gcc);
    let standard = all.iter().rev().find(|it| it.starts_with("-std=") || it.starts_with("--std="));
    let has_cpp20 = standard.is_some_and(|standard| standard.contains("++2"));
    let has_coverage = all.iter().any(|it| is_among("--coverage -coverage -fprofile-arcs", it));
    let treat = |option: &str, later: &[&str]| {
        // clang will not see the later option, and so must not see the one that it takes back.
        let is_taken_back = options::opposite(option).is_some_and(|opposite| {
            later.contains(&&*opposite) && options::treatment(&opposite) == Treatment::Drop
        });
        let is_idle = !has_coverage && is_among(FOR_COVERAGE, option);
        if is_taken_back || is_idle {
            Treatment::Drop
        } else if option == "-fcoroutines" && !has_cpp20 {
            Treatment::Replace(COROUTINES.map(Into::into).into())
        } else if foreign_warnings.contains(&option) {
            Treatment::Replace(warnings::turned_off(option).into_iter().collect())
        } else {
            options::treatment(option)
        }
    };

    let (mut later, mut obstacle, mut drops_value) = (&all[..], None, false);
    let line = line.rewritten(|word| match word.role {
        Role::Option(option) => {
            later = &later[1..];
            let treatment = treat(option, later);
            drops_value = treatment == Treatment::Drop;
            match treatment {
                Treatment::Keep => None,
                Treatment::Drop => Some(Vec::new()),
                Treatment::Replace(words) => Some(words.into_iter().map(OsString::from).collect()),
                Treatment::NeedsGcc(effect) => {
                    obstacle.get_or_insert(format!("clang cannot honour {option}, which {effect}"));
                    Some(Vec::new())
                }
            }
        }
        Role::Value(_) if drops_value => Some(Vec::new()),
        _ => None,
    })?;
    Ok(Translation { line, obstacle })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translate(command: &str) -> (String, Option<String>) {
        let line = Line::read(command.split(' ').map(Into::into).collect()).unwrap();
        let Translation { line, obstacle } = for_clang(&line, &Gcc::new(crate::CXX)).unwrap();
        (line.arguments().join(" ".as_ref()).into_string().unwrap(), obstacle)
    }

    #[test]
    fn options_are_dropped_respelt_or_kept() {
        for (command, expected) in [
            ("-flto=4 -flto=thin -fmax-errors=3", "-flto -flto=thin -ferror-limit=3"),
            ("--param a=1 -fno-gnu-unique a.cpp -o -fweb", "a.cpp -o -fweb"),
            (
                "-fno-tree-vectorize -fno-tree-pre -Xclang -fweb",
                "-fno-tree-vectorize -Xclang -fweb",
            ),
            ("-ftrapv -fsignaling-nans -fno-trapv -fno-signaling-nans -g", "-g"),
            ("-fno-trapv -ftrapv -fwrapv -fno-wrapv", "-ftrapv -fwrapv -fno-wrapv"),
            ("-Wa,--noexecstack -Wa,-al", "-Wa,--noexecstack -fno-integrated-as -Wa,-al"),
            ("-Wall -Wlogical-op -Werror=restrict -Wno-psabi -Wtypo", "-Wall -Wno-psabi -Wtypo"),
            ("-Werror -Wimplicit-fallthrough=0", "-Werror -Wno-implicit-fallthrough"),
            ("-fcoroutines -std=gnu++20 -finput-charset=UTF-8", "-std=gnu++20"),
        ] {
            assert_eq!(translate(command), (expected.into(), None), "{command}");
        }
    }

    #[test]
    fn an_option_that_changes_the_meaning_is_an_obstacle() {
        let (_, obstacle) = translate("-fno-unsigned-bitfields -funsigned-bitfields");
        assert!(obstacle.unwrap().contains("-funsigned-bitfields, which makes"));
    }
}
