//! Compiles with clang, and turns to GCC where clang refuses what GCC takes.
//!
//! | clang | GCC | Result |
//! |---|---|---|
//! | Compiles the file | Is not asked | clang's object |
//! | Stops at a warning | Accepts the file | clang's object, and the warning |
//! | Refuses the file or an option | Compiles it | GCC's object, and one line |
//! | Refuses it | Refuses it | clang's errors alone |

use crate::Wrapper;
use crate::arguments::{Line, Role, is_among};
use crate::dialect::{self, Translation, warnings};
use crate::process::Attempt;
use crate::response;
use anyhow::{Result, bail};
use std::ffi::{OsStr, OsString};
use std::path::Path;

/// When a probe makes an error of one of these warnings, that is its question.
const SIGNS_OF_A_MISSING_FEATURE: [&str; 4] =
    ["-Wunknown-", "-Wignored-", "-Wunused-command-line-argument", "-Wimplicit-function-"];
const MAKE_NO_CODE: &str = "-E --preprocess -M -MM -fsyntax-only";

impl Wrapper {
    /// Runs a command that has sources and does not link.
    pub(crate) fn compile(&self, line: &Line) -> Result<Attempt> {
        let sources: Vec<_> = line.sources().collect();
        if let [source] = &sources[..] {
            return self.compile_one(line, source.text);
        }
        let Translation { line: translated, obstacle } = dialect::for_clang(line, &self.gcc)?;
        let has_one_output = line.options().any(|it| is_among("-o* --output* -MF*", it));
        if let Some(obstacle) = obstacle {
            anyhow::ensure!(!has_one_output, "{obstacle}; compile one file at a time");
        } else {
            let together = self.clang.attempt(&translated, &self.input)?;
            if has_one_output || !may_try_again(line, &together) {
                return Ok(together);
            }
        }
        sources.iter().try_fold(Attempt::default(), |done, source| {
            Ok(done.then(self.compile_one(&line.with_only(source)?, source.text)?))
        })
    }

    /// Compiles each source of a link into `folder`, and returns the link of those objects.
    pub(crate) fn compile_apart(&self, line: &Line, folder: &Path) -> Result<(Attempt, Line)> {
        let object = |position: usize| OsString::from(folder.join(format!("{position}.o")));
        let quiet = || OsString::from("-Qunused-arguments");
        let mut done = Attempt::default();
        for source in line.sources() {
            let options = [quiet(), "-c".into(), "-o".into(), object(source.position)];
            let alone = line.with_only(&source)?.preceded_by(options)?;
            done = done.then(self.compile_one(&alone, source.text)?);
        }
        let link = line.rewritten(|word| match word.role {
            Role::Source => Some(vec![object(word.position)]),
            Role::Option(option) | Role::Value(option) => option.starts_with("-x").then(Vec::new),
            Role::Input => None,
        })?;
        Ok((done, link.preceded_by([quiet()])?))
    }

    fn compile_one(&self, line: &Line, source: &OsStr) -> Result<Attempt> {
        let Translation { line: translated, obstacle } = dialect::for_clang(line, &self.gcc)?;
        if let Some(obstacle) = obstacle {
            if !self.may_fall_back {
                bail!("{obstacle}; remove the option, or unset TWETO_FALLBACK");
            }
            let Some(attempt) = self.gcc.compile(line, source, &self.input)? else {
                bail!("{obstacle}; remove the option, or install {}", self.gcc.program.display());
            };
            return Ok(self.announce(attempt, line, source, &obstacle));
        }

        let mut refusal = self.clang.attempt(&translated, &self.input)?;
        if !may_try_again(line, &refusal) {
            return Ok(refusal);
        }
        if self.may_be_a_warning(&refusal) {
            if !self.gcc.accepts(line, &self.input)? {
                return Ok(refusal);
            }
            refusal = self.clang.attempt(&lenient(&translated)?, &self.input)?;
        }
        if !refusal.failed_in_compiler() || !self.may_fall_back || self.is_probe {
            return Ok(refusal);
        }
        Ok(match self.gcc.compile(line, source, &self.input)? {
            Some(attempt) if attempt.status.success() => {
                let cause = format!("clang refuses it ({})", first_error(&refusal.text()));
                self.announce(attempt, line, source, &cause)
            }
            _ => refusal,
        })
    }

    fn may_be_a_warning(&self, refusal: &Attempt) -> bool {
        let text = refusal.text();
        let is_asked = SIGNS_OF_A_MISSING_FEATURE.iter().any(|sign| text.contains(sign));
        let is_warning = text.contains("[-Werror") || first_error(&text).contains("[-W");
        is_warning && !(self.is_probe && is_asked)
    }

    fn announce(&self, attempt: Attempt, line: &Line, source: &OsStr, cause: &str) -> Attempt {
        let makes_code = !line.options().any(|option| is_among(MAKE_NO_CODE, option));
        if !attempt.status.success() || !makes_code {
            return attempt;
        }
        let gcc = self.gcc.program.file_name().unwrap_or_default().display();
        let source = source.display();
        self.warn(attempt, &format!("{gcc} compiled {source}, which will run natively: {cause}"))
    }
}

/// A pipe can be read only once.
pub(crate) fn may_try_again(line: &Line, attempt: &Attempt) -> bool {
    attempt.failed_in_compiler() && !line.sources().any(|it| response::is_pipe(it.text.as_ref()))
}

fn lenient(line: &Line) -> Result<Line> {
    let demoted = line.rewritten(|word| match word.role {
        Role::Option(option) => Some(vec![warnings::demoted(option)?.into()]),
        _ => None,
    })?;
    demoted.preceded_by(warnings::demotions().map(OsString::from))
}

/// Without colours, and without the word by which tools find errors in a log.
fn first_error(messages: &str) -> String {
    let line = messages.lines().find(|line| line.contains("error: ")).unwrap_or("it crashed");
    let mut pieces = line.split('\x1b');
    let start = pieces.next();
    let rest = pieces.map(|piece| piece.split_once('m').unwrap_or_default().1);
    let plain: String = start.into_iter().chain(rest).collect();
    plain.replacen("fatal error: ", "", 1).replacen("error: ", "", 1)
}
