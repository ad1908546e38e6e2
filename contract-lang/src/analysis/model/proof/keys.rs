//! What the proof model knows of keys and signatures.
//!
//! It knows the key in a slot only while no commit has written there. Any other key is *unknown*: it may be new, it
//! may be a member's, and two unknown keys may be one. So a count of signatures is known only to lie between two bounds.

use std::collections::BTreeMap;
use std::ops::Range;

use super::places::{Place, Places};
use crate::analysis::solver::{Bit, Circuit, FALSE};

/// Who signs a commit.
pub struct Signatures<'a> {
    pub members: &'a [Bit],
    /// For each place, that some unknown key in it signs.
    pub some_unknown: &'a [Bit],
    /// For each place, that all unknown keys in it sign. It matters only for a rest, which may hold many.
    pub all_unknown: &'a [Bit],
}

/// The keys of one state.
pub struct Keys<'a> {
    places: &'a Places,
    /// For each place, that it still holds its member's key.
    known: Vec<Bit>,
    /// For each place, that it holds some other key.
    pub unknown: Vec<Bit>,
}

impl<'a> Keys<'a> {
    pub fn new(circuit: &mut Circuit, places: &'a Places, state: &[Bit]) -> Self {
        let known: Vec<Bit> = places.list.iter().map(|place| place.untouched.map_or(FALSE, |bit| state[bit])).collect();
        let is_unknown = |(place, known): (&Place, &Bit)| {
            if place.holds_keys { circuit.all([state[place.occupied], !*known]) } else { FALSE }
        };
        let unknown = places.list.iter().zip(&known).map(is_unknown).collect();
        Self { places, known, unknown }
    }

    /// For each member with a slot in `range`, that the member's key is known to be there.
    pub fn members_in(&self, circuit: &mut Circuit, range: Range<usize>) -> Vec<(usize, Bit)> {
        let mut slots: BTreeMap<usize, Vec<Bit>> = BTreeMap::new();
        for place in range {
            if let Some(member) = self.places.list[place].member {
                slots.entry(member).or_default().push(self.known[place]);
            }
        }
        slots.into_iter().map(|(member, slots)| (member, circuit.any(slots))).collect()
    }

    /// One bit for each different key in `range` that is known to be there and that signs.
    pub fn known_signers(&self, circuit: &mut Circuit, range: Range<usize>, members: &[Bit]) -> Vec<Bit> {
        let held = self.members_in(circuit, range);
        held.into_iter().map(|(member, is_there)| circuit.all([is_there, members[member]])).collect()
    }

    /// Whether surely, and whether possibly, `count` different keys in `range` sign.
    pub fn at_least(
        &self,
        circuit: &mut Circuit,
        count: usize,
        range: Range<usize>,
        signatures: &Signatures<'_>,
    ) -> [Bit; 2] {
        let mut signers = self.known_signers(circuit, range.clone(), signatures.members);
        let enough_known = circuit.at_least(count, &signers);
        let mut in_slots = Vec::new();
        let mut in_rests = Vec::new();
        for place in range {
            let signs = circuit.all([self.unknown[place], signatures.some_unknown[place]]);
            if self.places.list[place].is_rest { in_rests.push(signs) } else { in_slots.push(signs) }
        }
        if count <= 1 {
            let some_key_signs = circuit.any(in_slots.into_iter().chain(in_rests).chain([enough_known]));
            return [some_key_signs; 2];
        }
        // At best each slot adds a key of its own, and a rest adds any number.
        signers.extend(in_slots);
        let enough_at_best = circuit.at_least(count, &signers);
        [enough_known, circuit.any(in_rests.into_iter().chain([enough_at_best]))]
    }

    /// Whether there are keys in `range` and all of them sign.
    pub fn all_sign(&self, circuit: &mut Circuit, range: Range<usize>, signatures: &Signatures<'_>) -> Bit {
        let mut absences = Vec::new();
        for index in range.clone() {
            let place = &self.places.list[index];
            absences.extend(place.member.map(|member| (self.known[index], !signatures.members[member])));
            absences.push((self.unknown[index], !signatures.some_unknown[index]));
            if place.is_rest {
                absences.push((self.unknown[index], !signatures.all_unknown[index]));
            }
        }
        let has_keys = circuit.any(range.flat_map(|place| [self.known[place], self.unknown[place]]));
        let one_is_absent = circuit.any_pair(absences);
        circuit.all([has_keys, !one_is_absent])
    }
}
