//! Finds a few suspects whose exclusion is enough, by halving.

use anyhow::Result;

/// After this many trials, the suspects that are left all stay in the answer.
const MAX_TRIALS: usize = 100;

/// `is_enough` must hold for all of `suspects`, and not for none. It holds for the answer.
pub fn smallest<T: Clone>(
    suspects: &[T],
    is_enough: impl FnMut(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    Search { is_enough, trials: 0 }.beside(&[], suspects)
}

struct Search<F> {
    is_enough: F,
    trials: usize,
}

impl<F> Search<F> {
    /// The part of `suspects` that is needed as well as `given`.
    fn beside<T: Clone>(&mut self, given: &[T], suspects: &[T]) -> Result<Vec<T>>
    where
        F: FnMut(&[T]) -> Result<bool>,
    {
        if suspects.len() <= 1 || self.trials >= MAX_TRIALS {
            return Ok(suspects.to_vec());
        }
        let (left, right) = suspects.split_at(suspects.len() / 2);
        for half in [left, right] {
            self.trials += 1;
            if (self.is_enough)(&[given, half].concat())? {
                return self.beside(given, half);
            }
        }
        let left = self.beside(&[given, right].concat(), left)?;
        let right = self.beside(&[given, &left].concat(), right)?;
        Ok([left, right].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(count: usize, culprits: &[usize], most_trials: usize) {
        let (suspects, mut trials) = ((0..count).collect::<Vec<_>>(), 0);
        let found = smallest(&suspects, |excluded| {
            trials += 1;
            Ok(culprits.iter().all(|culprit| excluded.contains(culprit)))
        });
        assert_eq!(found.unwrap(), culprits);
        assert!(trials <= most_trials, "{trials} trials for {culprits:?}");
    }

    #[test]
    fn finds_every_culprit_in_few_trials() {
        check(1, &[0], 0);
        check(1000, &[999], 20);
        check(1000, &[3, 500, 501], 45);
        check(1000, &(0..1000).collect::<Vec<_>>(), MAX_TRIALS + 1);
    }
}
