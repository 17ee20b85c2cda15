//! Tells the runtime that the `operator new` inside a program is the one from `libstdc++.a`.
//!
//! At run time it looks like the model's own, which could count each payload's allocation. Only
//! the linker knows which it took, and its map says.

use crate::arguments::{Line, Link, Name};
use crate::process::Attempt;
use crate::support::Support;
use anyhow::Result;
use std::ffi::OsString;

/// Every linker's map names the members of an archive in this way. These hold `new`, `new[]` and
/// `delete[]`.
const STOCK_MEMBERS: [&str; 3] =
    ["libstdc++.a(new_op.o)", "libstdc++.a(new_opv.o)", "libstdc++.a(del_opv.o)"];

pub(super) fn may_be_linked(line: &Line, link: &Link) -> bool {
    line.options().any(|option| option == "-static-libstdc++")
        || link.inputs.iter().any(|input| match &input.name {
            Name::Path(path) => path.ends_with("libstdc++.a"),
            Name::Library(name) => {
                name == ":libstdc++.a" || name == "stdc++" && input.wants_archive
            }
        })
}

/// `run` links with the options that it is given.
pub(super) fn link(
    link: &Link,
    support: &Support,
    run: impl Fn(Vec<OsString>) -> Result<Attempt>,
) -> Result<Attempt> {
    let (map, mark) = (tempfile::NamedTempFile::new()?, support.stock_new_mark()?);
    let mark = vec!["-Xlinker".into(), mark.into()];
    let option = OsString::from_iter(["-Map=".as_ref(), map.path().as_os_str()]);
    let hopeful = run([&mark[..], &["-Xlinker".into(), option]].concat())?;
    let text = std::fs::read(map.path()).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let is_stock = STOCK_MEMBERS.iter().all(|member| text.contains(member));
    if !hopeful.status.success() || is_stock && !link.writes_map {
        return Ok(hopeful);
    }
    run(if is_stock { mark } else { Vec::new() })
}
