//! Recognises a kernel that was built with `DEBUG_SYSTEMC`. Its cycle stops after too many delta
//! cycles, which Tweto's does not. No symbol shows the option, so this looks for the warning's text.

use memchr::memmem::Finder;
use tweto_protocol::snapshot::{Image, Memory, Unit};
use tweto_protocol::{Address, Span, Spans};

/// The plugin may lie in the same segment as the kernel, so it must not hold the text itself.
const WORDS: [&str; 6] = ["of", "delta", "cycles", "exceeds", "the", "limit"];
const PIECE: u64 = 1 << 16;

/// `some_text` is one of the kernel's string constants, which all share a segment.
pub(crate) fn limits_delta_cycles(
    some_text: Address,
    images: &[Image],
    units: &[Unit],
    memory: &dyn Memory,
) -> bool {
    let mut segments = images.iter().flat_map(|image| &image.read_only);
    let Some(&segment) = segments.find(|segment| segment.contains(some_text)) else { return false };
    let text = std::hint::black_box(WORDS).join(" ");
    let finder = Finder::new(&text);
    let has_text = |span: Span| {
        (span.start.0..span.end.0).step_by(PIECE as usize).any(|start| {
            let end = span.end.min(Address(start + PIECE + text.len() as u64));
            let bytes = memory.bytes(Span { start: Address(start), end });
            bytes.is_some_and(|bytes| finder.find(&bytes).is_some())
        })
    };
    // With a static kernel, most of the segment is bitcode.
    let bitcode: Spans = units.iter().map(|unit| unit.bitcode).collect();
    let mut start = segment.start;
    for skipped in bitcode.iter().filter(|&skipped| segment.covers(skipped)) {
        if has_text(Span { start, end: skipped.start }) {
            return true;
        }
        start = skipped.end;
    }
    has_text(Span { start, end: segment.end })
}
