//! Puts an instance's number in place of `$i`, and works out sums such as `$(0x1000 + i * 4KiB)`.

use super::tree::{Node, Value};
use crate::diagnostics::{Diagnostics, Location, quoted};
use crate::quantity;

pub fn substitute(node: &Node, index: usize, errors: &mut Diagnostics) -> Node {
    let fill = |text: &str, at: &Location, errors: &mut Diagnostics| {
        fill(text, index as i128).map_err(|cause| errors.gap(at, cause)).ok()
    };
    let value = match &node.value {
        Value::Null => Value::Null,
        Value::Text(text) => fill(text, &node.at, errors).map_or(Value::Null, Value::Text),
        Value::List(items) => {
            Value::List(items.iter().map(|item| substitute(item, index, errors)).collect())
        }
        Value::Map(entries) => {
            let entry = |(key, node): (&String, &Node)| {
                Some((fill(key, &node.at, errors)?, substitute(node, index, errors)))
            };
            Value::Map(entries.iter().filter_map(entry).collect())
        }
    };
    Node { value, at: node.at.clone() }
}

fn fill(text: &str, index: i128) -> Result<String, String> {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        result += before;
        rest = if let Some(after) = after.strip_prefix('i') {
            result += &index.to_string();
            after
        } else if let Some(after) = after.strip_prefix('(') {
            let value = after.split_once(')').and_then(|(sum, _)| evaluate(sum, index));
            let value = value.ok_or_else(|| {
                format!("{}: `$( )` takes numbers and `i`, joined by + - * / or %", quoted(text))
            })?;
            result += &value.to_string();
            after.split_once(')').unwrap_or_default().1
        } else {
            result.push('$');
            after.strip_prefix('$').unwrap_or(after)
        };
    }
    Ok(result + rest)
}

fn evaluate(sum: &str, index: i128) -> Option<i128> {
    let atom = |text: &str| match text.trim() {
        "i" | "$i" => Some(index),
        number => quantity::integer(number).ok(),
    };
    fold(sum, &['+', '-'], |term| fold(term, &['*', '/', '%'], atom))
}

/// Applies `operators` from left to right.
fn fold(text: &str, operators: &[char], operand: impl Fn(&str) -> Option<i128>) -> Option<i128> {
    let mut operands = text.split(operators).map(operand);
    let first = operands.next()??;
    text.matches(operators).zip(operands).try_fold(
        first,
        |left, (operator, right)| match operator {
            "+" => left.checked_add(right?),
            "-" => left.checked_sub(right?),
            "*" => left.checked_mul(right?),
            "/" => left.checked_div(right?),
            _ => left.checked_rem(right?),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn the_index_is_filled_in() {
        let filled = ["clint.timer$i", "$(0x100 + i * 1KiB - 1)", "$(i % 2)ns", "a$$i$"];
        let expected = ["clint.timer3", "3327", "1ns", "a$i$"];
        assert_eq!(filled.map(|text| fill(text, 3).unwrap()), expected);
        for text in ["$(i", "$(j)", "$(1 / 0)", "$()", "$((i))", "$(reboot)"] {
            assert!(fill(text, 3).is_err(), "{text}");
        }
    }
}
