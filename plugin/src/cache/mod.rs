//! What a run leaves in the cache for later ones.

pub(crate) mod backlog;
pub(crate) mod earlier_builds;
pub(crate) mod entries;
pub(crate) mod keys;
mod legend;
pub(crate) mod observations;
pub(crate) mod unstable_words;
