//! Whole numbers as rows of bits, in two's complement, with the lowest bit first.

use super::{Bit, Circuit, FALSE, TRUE};

/// The lowest `width` bits of `number`.
pub fn binary(number: i128, width: usize) -> impl Iterator<Item = bool> {
    (0..width).map(move |place| number >> place.min(127) & 1 == 1)
}

impl Circuit {
    /// The number beside the one bit of `choices` that holds, or 0 if none does.
    pub fn chosen_number(&mut self, choices: &[(i64, Bit)], width: usize) -> Vec<Bit> {
        let has_digit = |place: usize| choices.iter().filter(move |(number, _)| number >> place.min(63) & 1 == 1);
        (0..width).map(|place| self.any(has_digit(place).map(|(_, bit)| *bit))).collect()
    }

    /// The sum of two numbers of one width, which must be enough for the sum too.
    pub fn sum(&mut self, left: &[Bit], right: &[Bit]) -> Vec<Bit> {
        let mut carry = FALSE;
        let mut digits = Vec::new();
        for (one, other) in left.iter().zip(right) {
            let half = self.differ(*one, *other);
            digits.push(self.differ(half, carry));
            carry = self.any_pair([(*one, *other), (half, carry)]);
        }
        digits
    }

    /// Whether `left` is at most `right`. They must have one width.
    pub fn is_at_most(&mut self, left: &[Bit], right: &[Bit]) -> Bit {
        let mut so_far = TRUE;
        for (place, (one, other)) in left.iter().zip(right).enumerate() {
            // The highest bit is the sign, which counts the other way round.
            let (low, high) = if place + 1 == left.len() { (*other, *one) } else { (*one, *other) };
            let is_not_greater = self.any([!low, high]);
            so_far = self.any_pair([(!low, high), (is_not_greater, so_far)]);
        }
        so_far
    }

    fn differ(&mut self, one: Bit, other: Bit) -> Bit {
        self.any_pair([(one, !other), (!one, other)])
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Budget, Stop};
    use super::*;

    #[test]
    fn small_numbers_are_added_and_compared_rightly() {
        let mut circuit = Circuit::new(&Budget::new(1 << 30, &Stop::default()));
        let constant = |number: i64| binary(number.into(), 6).map(Bit::Known).collect::<Vec<_>>();
        for left in -15..16 {
            assert_eq!(circuit.chosen_number(&[(3, FALSE), (left, TRUE)], 6), constant(left));
            for right in -15..16 {
                assert_eq!(circuit.sum(&constant(left), &constant(right)), constant(left + right));
                assert_eq!(circuit.is_at_most(&constant(left), &constant(right)), Bit::Known(left <= right));
            }
        }
    }
}
