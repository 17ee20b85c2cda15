//! After an edit, a new build takes over the earlier one's code exactly when that is still right.

use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tweto_tests::{Outcome, Program, fixture, systemc_flags, tool, with_scratch};

const FILES: [&str; 6] = ["greet", "main", "data", "mix", "shape", "gcc"];

/// The file without its extension, some text in it, and what replaces that.
type Edit = (&'static str, &'static str, &'static str);

/// `tests/rebuilt`, built and run until the cache has its best code.
struct Project {
    folder: PathBuf,
    flags: &'static [&'static str],
    printed: String,
}

fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

impl Project {
    fn new(folder: &Path, flags: &'static [&'static str]) -> Result<Project> {
        let mut project = Project { folder: folder.into(), flags, printed: String::new() };
        for file in FILES {
            project.compile((file, "", ""), file)?;
        }
        let program = project.link(None)?;
        let runs = (0..4).map(|_| run(&program)).collect::<Result<Vec<_>>>()?;
        ensure!(runs[3].report["cache"] == "hit" && is_guided(&runs[3]), "{:#}", runs[3].report);
        project.printed = runs[3].stdout.clone();
        succeed(Command::new("cp").current_dir(folder).args(["-a", "cache", "filled"]))?;
        Ok(project)
    }

    fn compile(&self, (file, old, new): Edit, object: &str) -> Result<()> {
        let (sources, name) = (fixture("rebuilt"), format!("{file}.cpp"));
        let text = fs::read_to_string(sources.join(&name))?;
        ensure!(text.contains(old), "{name} has no {old}");
        fs::write(self.folder.join(&name), text.replacen(old, new, 1))?;
        let mut command =
            self.command(if file == "gcc" { "g++".into() } else { tool("tweto-cxx") });
        command.args(systemc_flags("--cflags")?).arg("-I").arg(sources);
        succeed(command.args(["-c", &name, "-o", &format!("{object}.o")]))
    }

    /// `edited.o` takes the place of any `replaced` file.
    fn link(&self, replaced: Option<&str>) -> Result<Program> {
        let objects =
            FILES.map(|it| format!("{}.o", if Some(it) == replaced { "edited" } else { it }));
        let mut command = self.command(tool("tweto-cxx"));
        succeed(command.args(objects).args(systemc_flags("--libs")?).args(["-o", "sim"]))?;
        Ok(Program::new(self.folder.join("sim"), &self.folder).env("TWETO", "eager"))
    }

    fn command(&self, compiler: PathBuf) -> Command {
        let mut command = Command::new(compiler);
        command.current_dir(&self.folder).args(["-std=c++17", "-O2", "-pthread"]).args(self.flags);
        command
    }

    /// The edited program, with the cache as the first build left it.
    fn edited(&self, edit: Edit) -> Result<Program> {
        fs::remove_dir_all(self.folder.join("cache"))?;
        succeed(Command::new("cp").current_dir(&self.folder).args(["-a", "filled", "cache"]))?;
        self.compile(edit, "edited")?;
        self.link(Some(edit.0))
    }
}

/// Fails unless the hot thread is specialised, and the run prints what a native one does.
fn run(program: &Program) -> Result<Outcome> {
    let (native, outcome) = (program.env("TWETO", "off").run()?, program.run()?);
    ensure!(native.status.success() && outcome.status.success(), "{native:?} {outcome:?}");
    ensure!(outcome.stdout == native.stdout, "expected {}: {outcome:?}", native.stdout);
    ensure!(outcome.stderr.is_empty() && outcome.optimized("processes") > 0, "{outcome:?}");
    Ok(outcome)
}

fn is_guided(outcome: &Outcome) -> bool {
    outcome.report["guided"] == true
}

const COLD_EDITS: [Edit; 5] = [
    ("main", r#""cold %d\n", 1"#, r#""cold %d\n", 2"#),
    ("greet", "hello", "good morning"),
    ("greet", "std::puts(", "if (!std::getenv(\"?\")) std::putchar('>');\nstd::puts("),
    (
        "greet",
        "{ std::puts(",
        r#"{ static int calls[100]; std::printf("%d", ++calls[std::rand() % 100]); std::puts("#,
    ),
    (
        "main",
        "sc_start();",
        "sc_start();\nfor (int dot = 0; dot < std::rand() % 9 + 1; ++dot) std::puts(\".\");",
    ),
];

fn check_cold_edits(flags: &'static [&'static str]) -> Result<()> {
    with_scratch("rebuilds", |folder| {
        let project = Project::new(folder, flags)?;
        for edit in COLD_EDITS {
            let program = project.edited(edit)?.env("TWETO_OPTIMIZER", folder.join("absent"));
            for mode in ["auto", "eager"] {
                let outcome = run(&program.env("TWETO", mode))?;
                ensure!(outcome.stdout != project.printed, "{edit:?} changed nothing");
                ensure!(outcome.report["cache"] == "hit", "{edit:?}: {:#}", outcome.report);
            }
        }
        Ok(())
    })
}

#[test]
fn an_edit_to_cold_code_needs_no_compile() -> Result<()> {
    check_cold_edits(&[])
}

#[test]
fn so_it_is_at_fixed_addresses_and_with_debug_information() -> Result<()> {
    check_cold_edits(&["-g", "-fno-pie", "-no-pie"])
}

/// Each changes what the hot thread does, and most leave its own function as it is.
const HOT_EDITS: [Edit; 13] = [
    ("mix", "sum * 33", "sum * 35"),
    ("mix", "round < 1000", "round > 1000"),
    ("mix", "state.high >> 3", "int(state.high << 9) >> 3"),
    ("mix", "1.5", "2.5"),
    ("mix", "case 4", "case 5"),
    ("mix", "0123", "4567"),
    ("mix", "unsigned char low", "signed char low"),
    ("data", "{3, 4}", "{3, 5}"),
    (
        "shape",
        "Coloured {",
        "Coloured { unsigned area(unsigned side) override { return 2 * side; }",
    ),
    ("shape", "Padding, Coloured", "Padding, private Coloured"),
    ("shape", "if (round > 400000) ", "throw int(round); "),
    ("greet", "first ^= round", "throw int(round)"),
    ("gcc", "return *word;", "if (++*word % 64 == 0) pause_thread(); return *word;"),
];

/// These print the same, if the code follows what has moved.
const MOVES: [Edit; 2] =
    [("shape", "words[2]", "words[20]"), ("data", "first, second", "first, gap[16], second")];

#[test]
fn an_edit_to_what_the_code_relies_on_takes_effect() -> Result<()> {
    with_scratch("rebuilds", |folder| {
        let project = Project::new(folder, &[])?;
        for edit in HOT_EDITS.into_iter().chain(MOVES) {
            let outcome = run(&project.edited(edit)?)?;
            ensure!(outcome.report["cache"] == "miss", "{edit:?} went unnoticed");
            ensure!((outcome.stdout == project.printed) == MOVES.contains(&edit), "{edit:?}");
        }
        Ok(())
    })
}

#[test]
fn the_observation_outlasts_an_edit_that_keeps_the_hot_functions_shapes() -> Result<()> {
    with_scratch("rebuilds", |folder| {
        let project = Project::new(folder, &[])?;
        let same_shape = run(&project.edited(HOT_EDITS[0])?)?;
        ensure!(same_shape.report["cache"] == "miss" && is_guided(&same_shape), "{same_shape:?}");
        let branch = ("mix", "case 4", "case 2: stir(state, sum); break; case 4");
        ensure!(!is_guided(&run(&project.edited(branch)?)?));
        Ok(())
    })
}

#[test]
fn code_whose_lines_have_moved_only_stands_in() -> Result<()> {
    with_scratch("rebuilds", |folder| {
        let project = Project::new(folder, &[])?;
        let program = project.edited(("main", "struct Hot", "\n\nstruct Hot"))?;
        let at_once =
            run(&program.env("TWETO", "auto").env("TWETO_OPTIMIZER", folder.join("absent")))?;
        let compiled = run(&program)?;
        ensure!(compiled.report["cache"] == "miss" && is_guided(&compiled), "{compiled:?}");
        let lines = |outcome: &Outcome| outcome.report["site_list"].to_string();
        ensure!(lines(&at_once) != lines(&compiled), "{:#}", compiled.report);
        Ok(())
    })
}
