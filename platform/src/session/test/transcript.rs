//! The guest's output, and the search in it. Each console has a stream of its own, so that two that
//! print at once do not break up each other's words.

use crate::design::test::Needle;
use regex_lite::Regex;

/// A pattern sees at most this much of a line, which keeps a search quick.
const LONGEST_LINE: usize = 1024;

pub struct Transcript {
    streams: Vec<Stream>,
    /// All streams, in the order of printing.
    pub whole: Vec<u8>,
    /// Once the run is over, a line needs no newline to be complete.
    pub is_over: bool,
}

#[derive(Clone, Default)]
struct Stream {
    bytes: Vec<u8>,
    /// The place of each byte in the whole.
    places: Vec<usize>,
    /// The end of the latest match that was taken. The next one cannot begin before it.
    taken: usize,
}

#[derive(Clone, Copy)]
pub struct Match {
    pub source: usize,
    end: usize,
    /// Where it ends in the whole.
    pub place: usize,
}

impl Transcript {
    pub fn new(sources: usize) -> Transcript {
        Transcript { streams: vec![Stream::default(); sources], whole: Vec::new(), is_over: false }
    }

    pub fn push(&mut self, source: usize, byte: u8) {
        self.streams[source].bytes.push(byte);
        self.streams[source].places.push(self.whole.len());
        self.whole.push(byte);
    }

    /// The first match that ends after `place`, in the source `only` or in any. Unless `overlaps`, it
    /// shares no byte with one that was taken.
    pub fn find(
        &self,
        needle: &Needle,
        only: Option<usize>,
        place: usize,
        overlaps: bool,
    ) -> Option<Match> {
        let streams = self.streams.iter().enumerate();
        let found = streams.filter_map(|(source, stream)| {
            let fresh = stream.places.partition_point(|&earlier| earlier < place);
            if only.is_some_and(|only| only != source) || fresh == stream.bytes.len() {
                return None;
            }
            let (bytes, start) = (&stream.bytes, if overlaps { 0 } else { stream.taken });
            let end = match needle {
                Needle::Text(text) => find_text(text.as_bytes(), bytes, start, fresh),
                Needle::Pattern(pattern) => {
                    find_pattern(pattern, bytes, start, fresh, self.is_over)
                }
            }?;
            Some(Match { source, end, place: stream.places[end.max(fresh + 1) - 1] + 1 })
        });
        found.min_by_key(|found| found.place)
    }

    pub fn take(&mut self, found: Match) {
        self.streams[found.source].taken = found.end;
    }

    /// The place of the last byte of each stream.
    pub fn last_places(&self) -> impl Iterator<Item = usize> {
        self.streams.iter().filter_map(|stream| stream.places.last().copied())
    }

    pub fn is_within_a_line(&self, source: usize) -> bool {
        self.streams[source].bytes.last().is_some_and(|&last| last != b'\n')
    }

    pub fn last_lines(&self, count: usize) -> Vec<String> {
        let lines = self.whole.split_inclusive(|&byte| byte == b'\n').rev().take(count);
        let show = |line: &[u8]| {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            String::from_utf8_lossy(&line[line.len().saturating_sub(LONGEST_LINE)..]).into_owned()
        };
        let mut lines: Vec<_> = lines.map(show).collect();
        lines.reverse();
        lines
    }
}

// Both give the end of a match that begins at `start` or later. Bytes before `fresh` have been
// searched already.

fn find_text(text: &[u8], bytes: &[u8], start: usize, fresh: usize) -> Option<usize> {
    let from = start.max((fresh + 1).saturating_sub(text.len()));
    let offset = bytes[from..].windows(text.len()).position(|window| window == text)?;
    Some(from + offset + text.len())
}

fn find_pattern(
    pattern: &Regex,
    bytes: &[u8],
    start: usize,
    fresh: usize,
    is_over: bool,
) -> Option<usize> {
    let earliest = fresh.saturating_sub(LONGEST_LINE);
    let line_start = bytes[earliest..fresh].iter().rposition(|&byte| byte == b'\n');
    let mut at = line_start.map_or(earliest, |newline| earliest + newline + 1);
    // The first byte of a line that was cut only keeps `^` from matching.
    let start = start.max(if line_start.is_none() && earliest > 0 { at + 1 } else { at });
    for line in bytes[at..].split_inclusive(|&byte| byte == b'\n') {
        // Offsets stay the same if each byte that is not UTF-8 becomes one that is.
        let chunks = line.utf8_chunks();
        let mut text: String =
            chunks.map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len())).collect();
        // More may follow an unfinished line, so neither `$` nor `\b` may match at its end yet.
        if !text.ends_with('\n') && !is_over {
            text.push('x');
        }
        let from = (start.saturating_sub(at)..line.len()).find(|&from| text.is_char_boundary(from));
        let found = from.and_then(|from| pattern.find_at(&text, from));
        if let Some(found) =
            found.filter(|found| found.start() < line.len() && found.end() <= line.len())
        {
            return Some(at + found.end());
        }
        at += line.len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many bytes of `output` it takes for the pattern to match.
    fn bytes_needed(pattern: &str, output: &[u8]) -> Option<usize> {
        let needle = Needle::Pattern(Regex::new(&format!("(?m){pattern}")).unwrap());
        let mut transcript = Transcript::new(1);
        let matches = |&index: &usize| {
            transcript.push(0, output[index]);
            transcript.find(&needle, None, index, false).is_some()
        };
        (0..output.len()).find(matches).map(|index| index + 1)
    }

    #[test]
    fn a_pattern_matches_a_prompt_at_once_and_an_anchor_only_at_a_real_end() {
        assert_eq!(bytes_needed("[#$] ", b"boot\n$ ls"), Some(7));
        assert_eq!(bytes_needed("^OK$", b"OKAY\nNOT OK\nOK\nrest"), Some(15));
        assert_eq!(bytes_needed(r"\b12\b", b"123 12 "), Some(7));
        assert_eq!(bytes_needed("^$", b"a\nb\n\n"), Some(5));
        assert_eq!(bytes_needed("x", b"abc"), None);
        assert_eq!(bytes_needed("caf\u{e9}", b"\xff caf\xc3\xa9"), Some(7));
        assert_eq!(bytes_needed("^b", &[&b"a"[..], &[b'b'; 1100]].concat()), None);
    }

    #[test]
    fn consoles_that_print_at_once_keep_their_words_and_their_order() {
        let mut transcript = Transcript::new(2);
        for (first, second) in b"ping".iter().zip(b"pong") {
            transcript.push(0, *first);
            transcript.push(1, *second);
        }
        let [ping, pong] = ["ping", "pong"].map(|text| Needle::Text(text.into()));
        let found = [&ping, &pong].map(|needle| transcript.find(needle, None, 0, false).unwrap());
        assert!(transcript.find(&pong, None, found[0].place, false).is_some());
        assert!(transcript.find(&ping, None, found[1].place, false).is_none());
        assert!(transcript.find(&ping, Some(1), 0, false).is_none());
    }
}
