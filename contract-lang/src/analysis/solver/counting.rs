//! Counting true bits, by sorting them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Bit, Circuit, FALSE, TRUE};

impl Circuit {
    /// `count` bits that are free, except that the true ones come first. Counting such bits needs no gates.
    pub fn free_sequence(&mut self, count: usize) -> Vec<Bit> {
        let bits = self.free_bits(count);
        self.require_sorted(&bits);
        let number = self.in_sequence.len();
        for (place, bit) in bits.iter().enumerate() {
            self.in_sequence.insert(*bit, (number, place));
            // The negations, read backwards, are sorted as well.
            self.in_sequence.insert(!*bit, (number + 1, count - place));
        }
        bits
    }

    fn require_sorted(&mut self, bits: &[Bit]) {
        for pair in bits.windows(2) {
            self.require_any([pair[0], !pair[1]]);
        }
    }

    /// Demands that no two of `bits` hold.
    pub fn require_at_most_one(&mut self, bits: &[Bit]) {
        let mut an_earlier_one = FALSE;
        for bit in bits {
            self.require_any([!an_earlier_one, !*bit]);
            an_earlier_one = self.any([an_earlier_one, *bit]);
        }
    }

    /// Whether `count` or more of `bits` hold.
    pub fn at_least(&mut self, count: usize, bits: &[Bit]) -> Bit {
        match count {
            0 => TRUE,
            1 => self.any(bits.iter().copied()),
            _ if count > bits.len() => FALSE,
            _ => self.sorted(bits).get(count - 1).copied().unwrap_or(FALSE),
        }
    }

    /// `bits` with the true ones first: output `n` says that more than `n` hold. Outputs that must be false may be
    /// left off the end.
    pub fn sorted(&mut self, bits: &[Bit]) -> Rc<[Bit]> {
        if self.budget.spend(bits.len()).is_err() {
            return Rc::default();
        }
        let bits: Vec<Bit> = bits.iter().copied().filter(|bit| *bit != FALSE).collect();
        if let Some(known) = self.sortings.get(&bits) {
            return known.clone();
        }
        let mut runs = self.sorted_runs(&bits);
        while runs.len() > 1 {
            runs = runs.chunks(2).map(|pair| self.merge_runs(pair)).collect();
        }
        let mut sorted: Vec<Bit> = bits.iter().copied().filter(|bit| *bit == TRUE).collect();
        sorted.extend(runs.into_iter().flatten());
        let sorted: Rc<[Bit]> = sorted.into();
        self.sortings.insert(bits, sorted.clone());
        sorted
    }

    /// Splits the open bits into lists that are each known to be sorted.
    fn sorted_runs(&self, bits: &[Bit]) -> Vec<Vec<Bit>> {
        let mut runs = Vec::new();
        let mut sequences: BTreeMap<usize, Vec<(usize, Bit)>> = BTreeMap::new();
        for bit in bits.iter().filter(|bit| **bit != TRUE) {
            match self.in_sequence.get(bit) {
                Some((number, place)) => sequences.entry(*number).or_default().push((*place, *bit)),
                None => runs.push(vec![*bit]),
            }
        }
        for mut sequence in sequences.into_values() {
            sequence.sort_unstable();
            runs.push(sequence.into_iter().map(|(_, bit)| bit).collect());
        }
        runs
    }

    fn merge_runs(&mut self, runs: &[Vec<Bit>]) -> Vec<Bit> {
        let [left, right] = runs else { return runs.concat() };
        let merged = self.merge(left, right);
        // This follows from the gates, but the solver would be slow to find it out.
        self.require_sorted(&merged);
        merged
    }

    /// Batcher's odd-even merge of two sorted lists of any lengths.
    fn merge(&mut self, left: &[Bit], right: &[Bit]) -> Vec<Bit> {
        match (left, right) {
            ([], other) | (other, []) => return other.to_vec(),
            ([one], [other]) => return vec![self.any([*one, *other]), self.all([*one, *other])],
            _ => {}
        }
        let every_other = |bits: &[Bit], from: usize| bits.iter().copied().skip(from).step_by(2).collect::<Vec<_>>();
        let evens = self.merge(&every_other(left, 0), &every_other(right, 0));
        let odds = self.merge(&every_other(left, 1), &every_other(right, 1));
        let mut merged = vec![evens[0]];
        for place in 0..odds.len().max(evens.len() - 1) {
            match (odds.get(place), evens.get(place + 1)) {
                (Some(odd), Some(even)) => merged.extend([self.any([*odd, *even]), self.all([*odd, *even])]),
                (odd, even) => merged.extend(odd.or(even)),
            }
        }
        merged
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Budget, Stop};
    use super::*;

    #[test]
    fn every_input_is_counted_rightly() {
        for (loose, in_order) in [(0, 0), (1, 0), (7, 0), (10, 0), (0, 4), (3, 5), (5, 2)] {
            let mut circuit = Circuit::new(&Budget::new(1 << 30, &Stop::default()));
            let mut bits = circuit.free_bits(loose);
            let sequence = circuit.free_sequence(in_order);
            bits.extend(sequence.iter().enumerate().map(|(place, bit)| bit.is(place != 1)));
            let sorted = circuit.sorted(&[&bits[..], &[TRUE, FALSE]].concat());
            let mut solved = 0;
            for pattern in 0_u32..1 << bits.len() {
                let assumed: Vec<Bit> =
                    bits.iter().enumerate().map(|(place, bit)| bit.is(pattern >> place & 1 == 1)).collect();
                if circuit.solve(&assumed).unwrap() {
                    let expected: Vec<bool> = (0..=bits.len() as u32).map(|n| n <= pattern.count_ones()).collect();
                    assert_eq!(circuit.values(&sorted), expected);
                    solved += 1;
                }
            }
            assert_eq!(solved, (in_order + 1) << loose);
        }
    }
}
