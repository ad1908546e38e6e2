//! The state bits of the quantities: at the start, after a commit, and after time has passed.

use super::facts::{bits_of_number, bits_of_value};
use super::quantities::{Quantities, Quantity, Relation};
use super::tallies::has_negative;
use crate::State;
use crate::analysis::model::checks::{Link, magnitude};
use crate::analysis::model::counters::Counter;
use crate::analysis::solver::{Bit, Circuit, FALSE, TRUE};

impl Quantities {
    /// Their bits for the values in `state`, the pasts of `counters` and `time`, if no commit has written to a member's
    /// slot.
    pub fn bits_of(&self, state: &State, counters: &[Counter], time: u64) -> Vec<bool> {
        let mut occupied = vec![false; self.places.list.len()];
        for path in state.paths_under("/") {
            occupied[self.places.of_path(path.as_str())] = true;
        }
        let mut bits = Vec::new();
        for (place, occupied) in self.places.list.iter().zip(occupied) {
            bits.push(occupied);
            bits.extend(place.untouched.map(|_| true));
            bits.extend(bits_of_value(&place.facts, state.get(&place.path)));
        }
        bits.extend(bits_of_number(&self.clock_bounds, time.into()));
        for (tally, counter) in self.tallies.iter().zip(counters) {
            bits.extend(bits_of_number(&tally.bounds, counter.past.total));
            bits.push(has_negative(&counter.past));
        }
        bits.extend(self.nestings.iter().map(|nesting| nesting.holds_at_first(counters)));

        let value = |quantity| match quantity {
            Quantity::Stored(slot) => state.get(&self.places.list[slot].path),
            _ => None,
        };
        let number = |quantity| match quantity {
            Quantity::Total(place) => Some(counters[place].past.total),
            Quantity::Clock => Some(time.into()),
            _ => value(quantity).and_then(magnitude).map(i128::from),
        };
        bits.extend(self.state_relations().map(|((link, left, right), _)| match link {
            Link::AtMost => number(left).zip(number(right)).is_some_and(|(left, right)| left <= right),
            _ => value(left).zip(value(right)).is_some_and(|(left, right)| link.holds(left, right)),
        }));
        bits
    }

    /// Their bits after a commit. `counted` says of each counter whether it takes the commit's amount.
    pub fn after_commit(&self, circuit: &mut Circuit, state: &[Bit], actions: &[Bit], counted: &[Bit]) -> Vec<Bit> {
        let places = &self.places.list;
        let mut next = Vec::new();
        for place in places {
            let posts = actions[place.posts];
            let deletes = actions[place.deletes];
            let is_left_alone = circuit.all([!posts, !deletes]);
            let surely_occupied = circuit.any_pair([(posts, TRUE), (state[place.occupied], !deletes)]);
            // A rest may hold many values, so a delete need not empty it.
            let possibly_occupied =
                if place.is_rest { circuit.any([posts, state[place.occupied]]) } else { surely_occupied };
            next.push(circuit.between(surely_occupied, possibly_occupied));
            next.extend(place.untouched.map(|untouched| circuit.all([state[untouched], is_left_alone])));
            for (stored, posted) in place.stored_facts.clone().zip(place.posted_facts.clone()) {
                next.push(circuit.any_pair([(actions[posted], TRUE), (state[stored], is_left_alone)]));
            }
        }
        next.extend(&state[self.clock.clone()]);
        for (tally, is_counted) in self.tallies.iter().zip(counted) {
            next.extend(tally.after(circuit, places, state, actions, *is_counted));
        }
        for nesting in &self.nestings {
            let sign = self.tallies[nesting.outer].sign_of_amount(places, actions);
            next.push(nesting.after(circuit, state, counted, sign));
        }
        for (relation, _) in self.state_relations() {
            next.push(self.relation_after_commit(circuit, relation, state, actions, counted));
        }
        next
    }

    /// A relation holds afterwards if it holds now between what its sides become. Where that is not kept, it is free.
    fn relation_after_commit(
        &self,
        circuit: &mut Circuit,
        (link, left, right): Relation,
        state: &[Bit],
        actions: &[Bit],
        counted: &[Bit],
    ) -> Bit {
        let [lefts, rights] = [left, right].map(|quantity| match quantity {
            Quantity::Stored(slot) => {
                let place = &self.places.list[slot];
                let is_left_alone = circuit.all([!actions[place.posts], !actions[place.deletes]]);
                vec![(actions[place.posts], Quantity::Posted(slot)), (is_left_alone, quantity)]
            }
            Quantity::Total(place) => vec![(counted[place], Quantity::Raised(place)), (!counted[place], quantity)],
            _ => vec![(TRUE, quantity)],
        });
        let mut surely = Vec::new();
        let mut possibly = Vec::new();
        for (left_case, left) in &lefts {
            for (right_case, right) in &rights {
                let case = circuit.all([*left_case, *right_case]);
                let known = self.signal((link, *left, *right)).map(|signal| signal.read(state, actions));
                surely.push((case, known.unwrap_or(FALSE)));
                possibly.push((case, known.unwrap_or(TRUE)));
            }
        }
        let [surely, possibly] = [surely, possibly].map(|cases| circuit.any_pair(cases));
        circuit.between(surely, possibly)
    }

    /// `state` after any wait. The clock can only rise. A total with a window can fall, and can rise only by losing a
    /// negative amount. The result may break the axioms.
    pub fn after_wait(&self, circuit: &mut Circuit, state: &[Bit]) -> Vec<Bit> {
        let may_fall = |quantity| Bit::Known(quantity != Quantity::Clock && self.moves_with_time(quantity));
        let may_rise = |quantity| match quantity {
            Quantity::Total(place) if self.moves_with_time(quantity) => state[self.tallies[place].may_have_negative],
            _ => Bit::Known(quantity == Quantity::Clock),
        };
        let mut later = state.to_vec();
        let mut loosen = |circuit: &mut Circuit, bit: usize, may_turn_off: Bit, may_turn_on: Bit| {
            let surely = circuit.all([state[bit], !may_turn_off]);
            let possibly = circuit.any([state[bit], may_turn_on]);
            later[bit] = circuit.between(surely, possibly);
        };
        let totals = self.tallies.iter().enumerate().map(|(place, tally)| (Quantity::Total(place), &tally.total));
        for (quantity, bits) in totals.chain([(Quantity::Clock, &self.clock)]) {
            for bit in bits.clone() {
                loosen(circuit, bit, may_fall(quantity), may_rise(quantity));
            }
        }
        // Only numbers and times move, and so only orders change.
        for ((_, low, high), bit) in self.state_relations() {
            let may_turn_off = circuit.any([may_rise(low), may_fall(high)]);
            let may_turn_on = circuit.any([may_fall(low), may_rise(high)]);
            loosen(circuit, bit, may_turn_off, may_turn_on);
        }
        later
    }
}
