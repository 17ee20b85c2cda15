//! What a run leaves in the cache for later ones.

pub(crate) mod entries;
pub(crate) mod history;
pub(crate) mod observations;
pub(crate) mod unstable_words;
