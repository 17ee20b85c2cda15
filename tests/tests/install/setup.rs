//! `tweto setup` and `tweto completions`.

use crate::machine::{Machine, tools};
use anyhow::{Result, ensure};
use tweto_tests::with_scratch;

#[test]
fn its_files_go_beside_bin_and_can_be_removed_alone() -> Result<()> {
    with_scratch("setup", |folder| {
        let machine = Machine::new(folder, &folder.join("prefix/bin")).env("TOOLS", tools());
        let prepare = r#"mkdir -p prefix/{bin,share/man/man1}; cp "$TOOLS/tweto" prefix/bin
                         touch prefix/share/man/man1/other.1"#;
        machine.run(prepare, &[])?;
        machine.run("tweto setup >/dev/null; man -w tweto-doctor", &["prefix/share/man/man1/"])?;
        let left = machine.run("tweto setup --remove >&2; find prefix/share -mindepth 1", &[])?;
        ensure!(left.stdout.lines().count() == 3 && left.stdout.contains("other.1"), "{left:?}");
        machine.expect("touch file; tweto setup --prefix file", 2, &["file/share", "--prefix"])?;
        Ok(())
    })
}

#[test]
fn bash_completes_commands_and_options_but_no_hidden_ones() -> Result<()> {
    with_scratch("setup", |folder| {
        let machine = Machine::new(folder, &tools());
        let complete = |words: &str| {
            let script = format!(
                r#"set +e; eval "$(tweto completions bash)"; COMP_WORDS=(tweto {words})
                   COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                   _tweto tweto "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
            );
            machine.run(&script, &[]).map(|outcome| outcome.stdout)
        };
        ensure!(complete("d")? == "doctor\n" && complete("verify --ig")? == "--ignore\n");
        Ok(())
    })
}
