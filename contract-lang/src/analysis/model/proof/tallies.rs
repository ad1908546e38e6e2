//! What the proof model knows of tallies: bounds on each total, and how a commit moves it.
//!
//! It keeps neither the amounts nor their times. So when time passes, any of the amounts may leave a window.

use std::collections::BTreeSet;
use std::ops::Range;

use super::axioms::{Axioms, Literal, Signal};
use super::facts::{Profile, SIGNS};
use super::places::Place;
use crate::analysis::model::checks::Fact;
use crate::analysis::model::counters::{Counter, Past};
use crate::analysis::solver::{Bit, Circuit, Exhausted, FALSE, TRUE};

/// A count is known exactly for up to so many commits more than it has at the start.
const COUNTED_EXACTLY: i64 = 24;

/// The bits of one counter.
pub struct TallyBits {
    /// They rise.
    pub bounds: Vec<Fact>,
    /// For a sum, the slot at which its amounts are posted.
    pub summed: Option<usize>,
    pub has_window: bool,
    /// The state bits of the bounds on its total.
    pub total: Range<usize>,
    /// The state bit that is false only if none of its amounts is negative.
    pub may_have_negative: usize,
    /// The first action bit of the bounds on what its total would be, if the commit were counted.
    pub raised: usize,
}

/// Two counters of the same amounts. The window of the first is no longer than that of the second.
pub struct Nesting {
    pub inner: usize,
    pub outer: usize,
    /// The state bit that is true only if no commit has added less to the outer than to the inner, or less than 0.
    /// The inner total is then at most the outer, at any time.
    pub bit: usize,
}

/// The bounds to keep for `counter`, with `asked` among them.
pub fn bounds_to_keep(counter: &Counter, mut asked: BTreeSet<Fact>) -> Vec<Fact> {
    let highest = asked.iter().filter_map(Fact::bound).max().unwrap_or(0);
    if let Ok(first) = i64::try_from(counter.past.total) {
        let steps = if counter.summed.is_some() { 1 } else { highest.saturating_sub(first).clamp(1, COUNTED_EXACTLY) };
        asked.extend((first..=first.saturating_add(steps)).map(Fact::AtLeast));
    }
    asked.extend(SIGNS);
    asked.into_iter().collect()
}

/// Whether `past` has a negative amount, or adds up to less than 0.
pub fn has_negative(past: &Past) -> bool {
    past.total < 0 || past.amounts.iter().any(|(_, amount)| *amount < 0)
}

impl TallyBits {
    pub fn total(&self) -> Profile<'_> {
        Profile { exists: Signal::Always, facts: &self.bounds, first: Signal::State(self.total.start) }
    }

    pub fn raised(&self) -> Profile<'_> {
        Profile { first: Signal::Action(self.raised), ..self.total() }
    }

    /// Adds what is known of the total, and of its sum with the commit's amount.
    pub fn add_axioms(&self, places: &[Place], axioms: &mut Axioms) -> Result<(), Exhausted> {
        // Each list has premises about the amount, with the least, or the most, that the amount then is.
        let mut floors: Vec<(Vec<Literal>, i128)> = Vec::new();
        let mut ceilings: Vec<(Vec<Literal>, i128)> = Vec::new();
        match self.summed.map(|slot| places[slot].posted()) {
            None => {
                floors.push((Vec::new(), 1));
                ceilings.push((Vec::new(), 1));
            }
            Some(amount) => {
                for (bound, reaches) in amount.bounds() {
                    floors.push((vec![(reaches, true)], bound));
                    ceilings.push((vec![(amount.exists, true), (reaches, false)], bound - 1));
                }
            }
        }
        for (bound, reaches) in self.total().bounds() {
            if bound == 0 {
                axioms.add(&[(Signal::State(self.may_have_negative), false)], (reaches, true))?;
            }
            for (premises, least) in &floors {
                if let Some(reached) = self.raised().bound_up_to(bound + least) {
                    axioms.add(&[premises, &[(reaches, true)][..]].concat(), (reached, true))?;
                }
            }
            for (premises, most) in &ceilings {
                if let Some(missed) = self.raised().bound_above(bound - 1 + most) {
                    axioms.add(&[premises, &[(reaches, false)][..]].concat(), (missed, false))?;
                }
            }
        }
        Ok(())
    }

    /// That the commit has an amount for it, if its label is met.
    pub fn has_amount(&self, places: &[Place]) -> Signal {
        self.summed.map_or(Signal::Always, |slot| Signal::Action(places[slot].posts))
    }

    /// Whether the amount of a commit that has one is below 0, and whether it is above 0.
    pub fn sign_of_amount(&self, places: &[Place], actions: &[Bit]) -> [Bit; 2] {
        let Some(slot) = self.summed else { return [FALSE, TRUE] };
        let has = |fact: &Fact| places[slot].posted().signal(fact).map(|signal| signal.read(&[], actions));
        [!has(&SIGNS[0]).unwrap_or(FALSE), has(&SIGNS[1]).unwrap_or(TRUE)]
    }

    /// Its state bits after a commit. `is_counted` says that the commit meets its label and has an amount.
    pub fn after(
        &self,
        circuit: &mut Circuit,
        places: &[Place],
        state: &[Bit],
        actions: &[Bit],
        is_counted: Bit,
    ) -> Vec<Bit> {
        let bounds = self.total.clone().zip(self.raised..);
        let mut next: Vec<Bit> = bounds
            .map(|(total, raised)| circuit.any_pair([(is_counted, actions[raised]), (!is_counted, state[total])]))
            .collect();
        let [is_negative, _] = self.sign_of_amount(places, actions);
        next.push(circuit.any_pair([(state[self.may_have_negative], TRUE), (is_counted, is_negative)]));
        next
    }
}

impl Nesting {
    /// Whether the bit is true of these two pasts, which is so if the inner holds nothing.
    pub fn holds_at_first(&self, counters: &[Counter]) -> bool {
        counters[self.inner].past == Past::default() && !has_negative(&counters[self.outer].past)
    }

    /// Adds that the outer total reaches each bound that the inner does. One amount raises both alike.
    pub fn add_axioms(&self, tallies: &[TallyBits], axioms: &mut Axioms) -> Result<(), Exhausted> {
        let inner = &tallies[self.inner];
        let outer = &tallies[self.outer];
        for (low, high) in [(inner.total(), outer.total()), (inner.raised(), outer.raised())] {
            for (bound, reaches) in low.bounds() {
                if let Some(reached) = high.bound_up_to(bound) {
                    axioms.add(&[(Signal::State(self.bit), true), (reaches, true)], (reached, true))?;
                }
            }
        }
        Ok(())
    }

    /// The bit after a commit whose amount has this `sign`. `counted` says of each counter whether it takes the amount.
    pub fn after(&self, circuit: &mut Circuit, state: &[Bit], counted: &[Bit], sign: [Bit; 2]) -> Bit {
        let [is_negative, is_positive] = sign;
        let lowers_outer = circuit.all([counted[self.outer], is_negative]);
        let raises_inner_alone = circuit.all([counted[self.inner], !counted[self.outer], is_positive]);
        circuit.all([state[self.bit], !lowers_outer, !raises_inner_alone])
    }
}
