//! Making a solution as small as it can be.

use super::{Bit, Circuit, Exhausted};

impl Circuit {
    /// Given a solution under `assumed`, finds one in which the fewest of `bits` are true. It adds that limit to
    /// `assumed`.
    pub fn minimise(&mut self, assumed: &mut Vec<Bit>, bits: &[Bit]) -> Result<(), Exhausted> {
        let mut enough = self.true_among(bits).len();
        let mut at_least = 0;
        let more_than = self.sorted(bits);
        self.budget.spend(1)?;
        while at_least < enough {
            let middle = (at_least + enough) / 2;
            if self.solve(&[assumed, &[!more_than[middle]][..]].concat())? {
                enough = self.true_among(bits).len();
            } else {
                at_least = middle + 1;
            }
        }
        assumed.extend(more_than.get(enough).map(|more| !*more));
        Ok(())
    }

    /// Given a solution under `assumed`, turns off each of `bits` that it can. It adds those to `assumed`.
    pub fn prune(&mut self, assumed: &mut Vec<Bit>, bits: &[Bit]) -> Result<(), Exhausted> {
        let open = bits.iter().copied().filter(|bit| matches!(bit, Bit::Open(_)));
        let (on, off): (Vec<Bit>, Vec<Bit>) = open.partition(|bit| self.value(*bit));
        assumed.extend(off.into_iter().map(|bit| !bit));
        // Most bits are on for no reason, so whole groups are tried first and halved only if they are needed.
        let mut groups = vec![&on[..]];
        while let Some(group) = groups.pop() {
            let turned_off: Vec<Bit> = group.iter().map(|bit| !*bit).collect();
            let is_off_already = turned_off.iter().all(|bit| self.value(*bit));
            if is_off_already || self.solve(&[assumed, &turned_off[..]].concat())? {
                assumed.extend(turned_off);
            } else if group.len() > 1 {
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([first, second]);
            }
        }
        Ok(())
    }
}
