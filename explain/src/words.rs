//! Names and numbers as they are shown.

use tweto_protocol::report::{Part, Profile, Source};

/// Spells out what a terminal would obey, or what would reorder the text around it.
pub fn printable(text: &str) -> String {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spell = |c: char| if is_active(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spell).collect()
}

/// Lines for a terminal.
pub(crate) fn lines(lines: &[String]) -> String {
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// A C++ function's name without its parameters, and with `<>` for the arguments of templates.
pub(crate) fn short(function: &str) -> String {
    let function = function.split_once("virtual thunk to ").map_or(function, |(_, real)| real);
    let function = function.replace("(anonymous namespace)::", "");
    let (mut name, mut depth, mut rest) = (String::new(), 0usize, function.as_str());
    while let Some(next) = rest.chars().next() {
        let taken = if let Some(after) = rest.strip_prefix("operator") {
            let symbols = ["()", "<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "<", ">"];
            "operator".len()
                + symbols.iter().find(|s| after.starts_with(**s)).map_or(0, |s| s.len())
        } else {
            next.len_utf8()
        };
        match next {
            '<' | '(' => {
                name += if depth == 0 && next == '<' { "<>" } else { "" };
                depth += 1;
            }
            '>' | ')' if depth > 0 => depth -= 1,
            _ if depth == 0 => name += &rest[..taken],
            _ => {}
        }
        rest = &rest[taken..];
    }
    if depth == 0 && !name.is_empty() { name.trim_end_matches(" const").into() } else { function }
}

pub(crate) fn place(source: &Source) -> String {
    format!("{}:{}", source.file, source.line)
}

const LONGEST_PLACE: usize = 48;

/// As [`place`], but a long path keeps only its last folder.
pub(crate) fn short_place(source: &Source) -> String {
    let place = place(source);
    match place.rmatch_indices('/').nth(1) {
        Some((cut, _)) if place.len() > LONGEST_PLACE => format!("…{}", &place[cut..]),
        _ => place,
    }
}

/// The first `most`, and how many are left.
pub(crate) fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<_> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub(crate) fn share(samples: u64, profile: &Profile) -> f64 {
    (100.0 * samples as f64 / profile.samples.max(1) as f64).min(100.0)
}

pub(crate) fn percent(samples: u64, profile: &Profile) -> String {
    match share(samples, profile) {
        share if samples > 0 && share < 0.5 => "<1%".into(),
        share => format!("{share:.0}%"),
    }
}

pub(crate) fn parts(profile: &Profile) -> [(Part, u64); 4] {
    [
        (Part::Model, profile.model),
        (Part::Transport, profile.transport),
        (Part::Scheduler, profile.scheduler),
        (Part::WithoutBitcode, profile.without_bitcode),
    ]
}

/// Each is within the four parts. Those with no time are left out.
pub(crate) fn topics(profile: &Profile) -> Vec<(&'static str, u64)> {
    let all = [
        ("data types", profile.data_types),
        ("tracing", profile.tracing),
        ("reporting", profile.reporting),
        ("Tweto's checks", profile.checks),
    ];
    all.into_iter().filter(|&(_, samples)| samples > 0).collect()
}

pub(crate) fn specialised(profile: &Profile) -> String {
    let [specialised, possible] =
        [profile.specialised, profile.with_bitcode].map(|it| percent(it, profile));
    format!("{specialised} of the time, of the {possible} in code that has bitcode")
}

pub(crate) fn part_name(part: Part) -> &'static str {
    match part {
        Part::Model => "model",
        Part::Transport => "transport",
        Part::Scheduler => "scheduler",
        Part::WithoutBitcode => "without bitcode",
    }
}

/// With fewer samples, a share may well be out by ten points.
pub(crate) const ENOUGH_SAMPLES: u64 = 100;

pub(crate) fn extent(profile: &Profile) -> String {
    let caveat = if profile.samples < ENOUGH_SAMPLES { ", too few to rely on" } else { "" };
    let samples = counted(profile.samples as usize, "sample", "samples");
    format!("{samples} in {:.2} s{caveat}", profile.cpu_seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_keeps_its_scopes_and_operators() {
        for (long, expected) in [
            ("Ram::read(unsigned long, std::vector<int>&) const", "Ram::read"),
            ("a::socket<Bus, 32u, b<c>>::process::call(p&)", "a::socket<>::process::call"),
            (
                "(anonymous namespace)::Cpu::run()::$_0::operator()(int)",
                "Cpu::run::$_0::operator()",
            ),
            ("non-virtual thunk to Ram::write(int)", "Ram::write"),
            ("port<I>::operator->()", "port<>::operator->"),
            ("operator<<(std::ostream&, Größe const&)", "operator<<"),
            ("lib<.so+0x10", "lib<.so+0x10"),
        ] {
            assert_eq!(short(long), expected);
        }
    }
}
