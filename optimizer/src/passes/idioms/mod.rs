//! The passes that know one idiom of SystemC's headers each.

pub(crate) mod blocks;
pub(crate) mod digits;
pub(crate) mod proxies;
pub(crate) mod ring;
pub(crate) mod rounding;
pub(crate) mod widths;

use crate::analysis::flow::Flow;
use crate::llvm::Value;

/// Whether `pointer`, which is derived from `origin`, may be in use after `origin` has run again. A
/// value can only be live at a place that its own definition dominates.
fn is_from_an_earlier_round(flow: &Flow, pointer: Value, origin: Value) -> bool {
    pointer != origin && flow.is_available(pointer, origin)
}
