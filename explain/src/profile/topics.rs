//! Finds the samples that were spent on data types, tracing, reporting or Tweto's own checks.
//!
//! The outermost of these counts, so that a trace file's use of `sc_bv` is tracing.

use super::binary::Frame;
use std::rc::Rc;
use tweto_bridge::library;
use tweto_bridge::origin::Origin;
use tweto_protocol::samples::ImageKind;

#[derive(Clone, Copy)]
pub(super) enum Topic {
    DataTypes,
    Tracing,
    Reporting,
    Checks,
}

/// `stack` has the innermost frame first.
pub(super) fn of(stack: &[Rc<Frame>]) -> Option<Topic> {
    stack.iter().rev().find_map(|frame| {
        let of_symbol = || match frame.symbol.as_deref()? {
            symbol if library::is_tracing(symbol) => Some(Topic::Tracing),
            symbol if library::is_reporting(symbol) => Some(Topic::Reporting),
            symbol => is_data_type(Origin::of_symbol(symbol)),
        };
        let inlined = || frame.scopes.iter().find_map(|it| is_data_type(Origin::of_file(&it.file)));
        let checks = (frame.image == ImageKind::Plugin).then_some(Topic::Checks);
        checks.or_else(of_symbol).or_else(inlined)
    })
}

fn is_data_type(origin: Option<Origin>) -> Option<Topic> {
    (origin == Some(Origin::Datatypes)).then_some(Topic::DataTypes)
}
