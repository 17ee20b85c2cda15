//! `TWETO_EXCLUDE`.

use crate::subject::{unchecked, with_subject};
use anyhow::{Result, ensure};
use tweto_tests::{Outcome, Program};

fn native_processes(outcome: &Outcome) -> Vec<&str> {
    let processes = outcome.report["process_list"].as_array().into_iter().flatten();
    processes.filter(|p| p["optimized"] == false).filter_map(|p| p["name"].as_str()).collect()
}

#[test]
fn excluded_processes_run_natively_without_another_compile() -> Result<()> {
    with_subject(|folder| {
        let program = Program::new(folder.join("sim"), folder).env("TWETO", "eager");
        let program = unchecked(&program.arg("remap-3"));
        let right = program.env("TWETO", "off").run()?.stdout;
        ensure!(program.run()?.stdout != right, "the fault does not show");
        std::fs::write(folder.join("list"), "spy.look\nreader[3]\n")?;
        let lists: [(&str, &[&str]); 5] = [
            ("reader[3].run", &["reader[3].run"]),
            ("reader[2]", &["reader[2].run"]),
            ("reader[0],*[3].r*", &["reader[0].run", "reader[3].run"]),
            ("spy reader[1]", &["reader[1].run", "spy.look"]),
            ("@list", &["reader[3].run", "spy.look"]),
        ];
        for (list, names) in lists {
            let outcome = program.env("TWETO_EXCLUDE", list).run()?;
            ensure!(native_processes(&outcome) == names, "{list}: {outcome:?}");
            ensure!(outcome.report["cache"] == "hit" && !outcome.stderr.contains("tweto"));
            let is_mended = names.contains(&"reader[3].run");
            ensure!((outcome.stdout == right) == is_mended, "{list}: {outcome:?}");
        }
        Ok(())
    })
}

#[test]
fn a_wrong_list_gets_one_line() -> Result<()> {
    with_subject(|folder| {
        let program = Program::new(folder.join("sim"), folder).env("TWETO", "eager");
        for (list, line, optimized) in
            [("spy,nobody", "no process is named nobody", 4), ("@absent", "cannot read", 0)]
        {
            let outcome = program.env("TWETO_EXCLUDE", list).run()?;
            ensure!(
                outcome.stderr.contains(&format!("tweto: TWETO_EXCLUDE: {line}")),
                "{outcome:?}"
            );
            ensure!(outcome.optimized("processes") == optimized && outcome.status.success());
        }
        Ok(())
    })
}
