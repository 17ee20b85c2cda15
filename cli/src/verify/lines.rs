//! Reads output of any size and content as lines, leaving out those that may differ.

use regex_lite::Regex;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// A longer line is read in pieces.
const PIECE: u64 = 1 << 20;
/// How much of a line is shown before and after the place of interest.
const BEFORE: usize = 60;
const AFTER: usize = 60;
/// A VCD file's date takes at most this many lines.
const DATE_LINES: u64 = 4;

pub struct Lines<'l> {
    reader: Box<dyn BufRead + 'l>,
    ignored: &'l [Regex],
    /// What Tweto itself printed, with its newline.
    own_line: Option<String>,
    newlines: u64,
    is_in_date: bool,
    /// The line last read, and its number. It is empty at the end.
    pub text: Vec<u8>,
    pub number: u64,
    pub ignored_count: u64,
}

impl<'l> Lines<'l> {
    pub fn new(source: impl Read + 'l, ignored: &'l [Regex], own_line: Option<String>) -> Self {
        let (reader, text) = (Box::new(BufReader::new(source)), Vec::new());
        let (newlines, number, ignored_count) = (0, 0, 0);
        Lines {
            reader,
            ignored,
            own_line,
            newlines,
            is_in_date: false,
            text,
            number,
            ignored_count,
        }
    }

    pub fn advance(&mut self) -> io::Result<()> {
        loop {
            self.text.clear();
            self.number = self.newlines + 1;
            self.read()?;
            // The program may have been in the middle of a line.
            if let Some(own) = self.own_line.take_if(|own| self.text.ends_with(own.as_bytes())) {
                self.text.truncate(self.text.len() - own.len());
                self.read()?;
            }
            if self.text.is_empty() || !(self.is_date() || self.is_ignored()) {
                return Ok(());
            }
            self.ignored_count += 1;
        }
    }

    fn read(&mut self) -> io::Result<()> {
        (&mut self.reader).take(PIECE).read_until(b'\n', &mut self.text)?;
        self.newlines += u64::from(self.text.ends_with(b"\n"));
        Ok(())
    }

    /// A VCD file opens with the time at which it was written.
    fn is_date(&mut self) -> bool {
        let opens = self.number == 1 && self.text.starts_with(b"$date");
        let is_date = opens || self.is_in_date && self.number <= DATE_LINES;
        self.is_in_date = is_date && !self.text.trim_ascii_end().ends_with(b"$end");
        is_date
    }

    fn is_ignored(&self) -> bool {
        let line = self.text.strip_suffix(b"\n").unwrap_or(&self.text);
        self.ignored.iter().any(|pattern| pattern.is_match(&String::from_utf8_lossy(line)))
    }
}

/// The part of `line` around `column`, safe for a terminal.
pub fn excerpt(line: &[u8], column: usize) -> String {
    let (start, end) = (column.saturating_sub(BEFORE), line.len().min(column + AFTER));
    let mut text = String::from(if start > 0 { "..." } else { "" });
    for chunk in line[start.min(end)..end].utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                _ if character.is_control() => text.extend(character.escape_default()),
                _ => text.push(character),
            }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text + if end < line.len() { "..." } else { "" }
}

/// The last line of a file that is not blank.
pub fn last(path: &Path) -> Option<String> {
    let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
    let _ = file.seek(SeekFrom::End(-(PIECE as i64)));
    file.read_to_end(&mut tail).ok()?;
    let line = tail.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?.trim_ascii_start();
    (!line.is_empty()).then(|| excerpt(line, BEFORE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        let ignored = [Regex::new("^took .* s$").unwrap()];
        let mut lines = Lines::new(text.as_bytes(), &ignored, Some("tweto: slow\n".into()));
        let mut kept = Vec::new();
        while lines.advance().is_ok() && !lines.text.is_empty() {
            kept.extend(&lines.text);
        }
        assert_eq!(String::from_utf8_lossy(&kept), expected);
    }

    #[test]
    fn only_what_may_differ_is_left_out() {
        check("a\ntook 3 s\nit took 3 s\nb", "a\nit took 3 s\nb");
        check("loading...tweto: slow\ndone\ntweto: slow\n", "loading...done\ntweto: slow\n");
        check("tweto: finished\n", "tweto: finished\n");
        check("$date\n  today\n$end\n#0\n$date\n", "#0\n$date\n");
        check("$date today $end\n#0\n", "#0\n");
        check("$date\n1\n2\n3\n4\n", "4\n");
    }

    #[test]
    fn an_excerpt_is_short_and_printable() {
        assert_eq!(excerpt(b"\x1b[2J\xff \xc2\xb5s", 0), "\\u{1b}[2J\\xff \u{b5}s");
        assert_eq!(excerpt(&[b'x'; 1000], 500), format!("...{}...", "x".repeat(BEFORE + AFTER)));
    }
}
