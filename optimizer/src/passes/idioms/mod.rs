//! The passes that know one idiom of SystemC's headers each.

pub(crate) mod digits;
pub(crate) mod proxies;
pub(crate) mod ring;
pub(crate) mod rounding;
