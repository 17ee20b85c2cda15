//! Prints IR in a form that does not depend on the host, or on the order in which slots were made.

use super::program::Program;
use crate::llvm::{Function, Value};
use crate::remarks::sites;
use crate::world::{DOUBTFUL, Word, World};
use std::cmp::Reverse;

/// Slots and `natives` are named after the file's globals.
pub(super) fn print(
    function: Function,
    program: &Program,
    world: &World,
    natives: Vec<(String, Word)>,
) -> String {
    assert!(function.is_valid(), "{}", function.print());
    // Attributes are printed only as a number.
    let settled = function.calls().into_iter().filter(|&call| sites::is_settled(call));
    settled.for_each(|call| call.set_node("tweto.settled", &[]));
    let mut text = function.print();
    let mut slots = world.slots();
    slots.extend(natives.into_iter().filter(|(name, _)| name.starts_with("native")));
    slots.sort_by_key(|(slot, _)| Reverse(slot.len()));
    // The mark keeps a name from being replaced a second time.
    for (slot, word) in slots {
        let doubt = if slot.ends_with(DOUBTFUL) { DOUBTFUL } else { "" };
        let name = format!("@\0{}{doubt}", program.names[&word.address()]);
        text = text.replace(&format!("@{slot}"), &name);
    }
    let mut weights = function.instructions().into_iter().filter_map(weights);
    let mut show = |line: String| match line.contains("!prof") {
        true => line.replace("!prof", &format!("!prof {:?}", weights.next().unwrap())) + "\n",
        false => line + "\n",
    };
    let text = text.replace('\0', "");
    text.lines().map(without_numbering).filter(|line| !line.is_empty()).map(&mut show).collect()
}

fn weights(branch: Value) -> Option<Vec<u64>> {
    let items = branch.metadata("prof")?.operands();
    Some(items.filter(|item| item.as_text().is_none()).filter_map(Value::as_integer).collect())
}

/// Drops comments, and the numbers of attribute groups and metadata.
fn without_numbering(line: &str) -> String {
    let code = line.split(';').next().unwrap_or_default().trim_end().split(' ');
    let is_number = |word: &str| {
        word.strip_prefix(['#', '!'])
            .is_some_and(|n| n.trim_end_matches(',').parse::<u32>().is_ok())
    };
    code.filter(|word| !is_number(word)).collect::<Vec<_>>().join(" ")
}
