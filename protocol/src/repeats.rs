//! Stores a long list with few different items as those items and an index for each place. A
//! manifest has several lists with an item for each process.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::HashMap;
use std::hash::Hash;

pub(crate) fn serialize<T: Serialize + Eq + Hash, S: Serializer>(
    list: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let (mut items, mut known) = (Vec::new(), HashMap::new());
    let index = |item| {
        *known.entry(item).or_insert_with(|| {
            items.push(item);
            items.len() - 1
        })
    };
    let indices: Vec<_> = list.iter().map(index).collect();
    (items, indices).serialize(serializer)
}

pub(crate) fn deserialize<'d, T: Deserialize<'d> + Clone, D: Deserializer<'d>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let (items, indices) = <(Vec<T>, Vec<usize>)>::deserialize(deserializer)?;
    let list: Option<_> = indices.into_iter().map(|index| items.get(index).cloned()).collect();
    list.ok_or_else(|| D::Error::custom("an index names no item"))
}
