//! Divides each image that has bitcode into pieces, which may move apart when it is built again.
//!
//! Each piece is an object of its own to specialised code, which so depends on no distance between
//! two of them. Read-only memory is cut at every symbol: nothing is stored there, so it does no harm
//! if a cut falls inside an array. Variables are cut only where one is known to end.

use crate::observe::probes;
use tweto_protocol::snapshot::{Memory, Snapshot};
use tweto_protocol::symbols::ProgramSymbols;
use tweto_protocol::{Address, Span};

/// All images, whole or in pieces.
pub(crate) fn of(snapshot: &Snapshot, symbols: &ProgramSymbols, memory: &dyn Memory) -> Vec<Span> {
    let mut named: Vec<Address> = symbols.named().map(|(_, address)| address).collect();
    named.sort_unstable();
    named.dedup();
    let inside = |span: Span| {
        let [first, last] = [span.start, span.end].map(|at| named.partition_point(|&it| it < at));
        &named[first..last.max(first)]
    };
    let mut pieces = Vec::new();
    for (index, image) in snapshot.images.iter().enumerate() {
        let mut cuts = vec![image.span.start, image.span.end];
        if snapshot.has_bitcode(index) {
            for &span in &image.read_only {
                cuts.extend(inside(span).iter().chain([&span.start, &span.end]));
            }
            cuts.extend(image.zeroed.and_then(|span| inside(span).first()));
            // An edit changes the size of its unit's bitcode and the number of its counters.
            for unit in snapshot.units.iter().filter(|unit| unit.image == index) {
                cuts.extend(probes::counters_of(unit, image, memory).map(|span| span.end));
                cuts.push(unit.bitcode.end);
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        pieces.extend(cuts.windows(2).map(|pair| Span { start: pair[0], end: pair[1] }));
    }
    pieces
}
