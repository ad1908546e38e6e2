//! The axioms of relations: what it says of two values that they compare in some way.

use std::collections::BTreeMap;

use super::axioms::{Axioms, Signal};
use super::facts::Profile;
use super::quantities::{Quantities, Quantity};
use crate::TextTest;
use crate::analysis::model::checks::{Fact, Link};
use crate::analysis::solver::{Budget, Exhausted};

impl Quantities {
    /// Every axiom of the model. Those from which more follows come first.
    pub fn axioms(&self, budget: &Budget) -> Result<Axioms, Exhausted> {
        let mut axioms = Axioms::new(budget);
        for place in &self.places.list {
            if let Some(untouched) = place.untouched {
                axioms.add(&[(Signal::State(untouched), true)], (Signal::State(place.occupied), true))?;
            }
        }
        for tally in &self.tallies {
            tally.add_axioms(&self.places.list, &mut axioms)?;
        }
        for nesting in &self.nestings {
            nesting.add_axioms(&self.tallies, &mut axioms)?;
        }
        for quantity in self.all() {
            self.profile(quantity).add_axioms(&mut axioms, budget)?;
        }
        for ((link, left, right), holds) in &self.relations {
            let sides = [self.profile(*left), self.profile(*right)];
            for side in sides {
                axioms.add(&[(*holds, true)], (side.exists, true))?;
            }
            match link {
                Link::AtMost => agree_with_bounds(*holds, sides, &mut axioms)?,
                Link::Same | Link::SameHash => agree_with_facts(*holds, sides, &mut axioms)?,
                Link::Includes(_) => {}
            }
        }
        self.relate_relations(&mut axioms, budget)?;
        Ok(axioms)
    }

    /// Any two numbers are in some order, equal values are related in every way, and each link is transitive.
    fn relate_relations(&self, axioms: &mut Axioms, budget: &Budget) -> Result<(), Exhausted> {
        let mut onward: BTreeMap<(Link, Quantity), Vec<(Quantity, Signal)>> = BTreeMap::new();
        for (&(link, left, right), &holds) in &self.relations {
            onward.entry((link, left)).or_default().push((right, holds));
            if link.is_symmetric() {
                onward.entry((link, right)).or_default().push((left, holds));
            }
            if link == Link::AtMost
                && let Some(reverse) = self.signal((link, right, left))
            {
                let [one, other] = [left, right].map(|side| (self.profile(side).exists, true));
                axioms.add(&[one, other, (reverse, false)], (holds, true))?;
            }
            if let Some(same) = self.signal((Link::Same, left, right)).filter(|_| link != Link::Same) {
                axioms.add(&[(same, true)], (holds, true))?;
            }
        }
        for (&(link, first), steps) in &onward {
            for (middle, first_step) in steps {
                for (last, second_step) in onward.get(&(link, *middle)).into_iter().flatten() {
                    budget.spend(8)?;
                    if let Some(whole) = self.signal((link, first, *last)).filter(|_| first != *last) {
                        axioms.add(&[(*first_step, true), (*second_step, true)], (whole, true))?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// `holds` says that the first side is at most the second.
fn agree_with_bounds(holds: Signal, [low, high]: [Profile<'_>; 2], axioms: &mut Axioms) -> Result<(), Exhausted> {
    for (bound, low_reaches) in low.bounds() {
        if let Some(high_reaches) = high.bound_up_to(bound) {
            axioms.add(&[(holds, true), (low_reaches, true)], (high_reaches, true))?;
        }
    }
    for (bound, high_reaches) in high.bounds() {
        // What misses a bound of `bound + 1` or less is at most `bound`.
        if let Some(low_exceeds) = low.bound_up_to(bound + 1) {
            axioms.add(&[(low.exists, true), (low_exceeds, false), (high_reaches, true)], (holds, true))?;
        }
    }
    Ok(())
}

/// `holds` says that the sides are equal. They then share their facts, and a fact that only one value has makes them so.
///
/// No fact tells hashes apart by the case of their letters. So for hashes the second half is true of [`Link::SameHash`]
/// alone, and is left out.
fn agree_with_facts(holds: Signal, [left, right]: [Profile<'_>; 2], axioms: &mut Axioms) -> Result<(), Exhausted> {
    for (fact, of_left) in left.each_fact() {
        let Some(of_right) = right.signal(fact) else { continue };
        axioms.add(&[(holds, true), (of_left, true)], (of_right, true))?;
        axioms.add(&[(holds, true), (of_right, true)], (of_left, true))?;
        if matches!(fact, Fact::Text(TextTest::Eq, _) | Fact::IsTrue) {
            axioms.add(&[(of_left, true), (of_right, true)], (holds, true))?;
        }
        if *fact == Fact::IsTrue {
            let both_are_false = [(left.exists, true), (right.exists, true), (of_left, false), (of_right, false)];
            axioms.add(&both_are_false, (holds, true))?;
        }
    }
    Ok(())
}
