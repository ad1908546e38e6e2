//! The questions that can be asked. Each asks whether some history leads to a state of some kind.
//!
//! A question is put to both models in the same words, so a proof and an example are always about the same thing.

use crate::analysis::goal::Deed;
use crate::analysis::model::{Commit, Focus, KeyAccess, Model, Slice, Verdict, some_members_in_order};
use crate::analysis::solver::{Bit, Circuit, Exhausted, FALSE, TRUE};
use crate::eval::program::Program;

/// A kind of state, at some time. "The deed" is that of the question's focus. A *coalition* is some of today's members, who alone
/// of those sign on the way there, with any keys that they bring in.
#[derive(Clone)]
pub enum Target {
    /// A commit does the deed, and fewer than so many of the keys that the state then has sign it.
    DoneWithFewer(usize),
    /// A coalition does the deed.
    DoneByCoalition,
    /// All of the rules `passed` accept some commit, and one of `refusing` does not.
    Refused { passed: Vec<usize>, refusing: Vec<usize>, signed_by_all: bool },
    /// This rule refuses a commit that is accepted with fewer signatures.
    BetterUnsigned(usize),
    /// A coalition leaves a state that accepts no commit.
    Deadlock,
    /// The deed can be done, but not without one of at most so many keys.
    Veto(usize),
    /// A coalition makes every commit need one key, which is none of the focus's members.
    Essential,
    /// A coalition can go on committing while the other members, who at first could, no longer can.
    LockOut,
    /// Some actions pass the rules `kept` under the former keys, and are now refused whoever signs.
    /// With `blockers` above 0: they are refused only without at most so many keys, none of the focus's members,
    /// while as many other keys can be missing.
    Narrowed { kept: Vec<usize>, blockers: usize },
    /// The focus's members do without any other member what a stranger cannot. If a number is given, the first so many
    /// rules must also refuse it to them under the former keys.
    NewKeysAlone { refused_by_old_rules: Option<usize> },
}

#[derive(Clone)]
pub struct Question {
    pub target: Target,
    pub focus: Focus,
    /// The most members in the coalition, for a target that has one.
    pub largest_coalition: Option<usize>,
    /// Whether only histories that leave every key alone count.
    pub keys_fixed: bool,
}

impl Question {
    pub fn new(target: Target, focus: Focus) -> Self {
        Self { target, focus, largest_coalition: None, keys_fixed: false }
    }

    /// Whether at most `largest` of today's members can come to do `deed`.
    pub fn by_coalition(deed: Deed, largest: Option<usize>) -> Self {
        Self { largest_coalition: largest, ..Self::new(Target::DoneByCoalition, Focus::on(deed)) }
    }

    /// Whether some commit passes the rules `passed` and is refused by one of `refusing`.
    pub fn refused(passed: &[usize], refusing: &[usize]) -> Self {
        let target = Target::Refused { passed: passed.to_vec(), refusing: refusing.to_vec(), signed_by_all: false };
        Self::new(target, Focus { rules: refusing.to_vec(), ..Focus::default() })
    }

    pub fn has_coalition(&self) -> bool {
        matches!(self.target, Target::DoneByCoalition | Target::Deadlock | Target::Essential | Target::LockOut)
    }

    /// Whether the answer depends on who is in the coalition. If not, a proof may as well take every member.
    pub fn limits_coalition(&self) -> bool {
        self.has_coalition() && (self.largest_coalition.is_some() || matches!(self.target, Target::LockOut))
    }

    /// A free bit for each member, which says that the member is in the coalition.
    pub fn any_coalition(&self, circuit: &mut Circuit, slice: &Slice) -> Vec<Bit> {
        let coalition = some_members_in_order(circuit, slice);
        if let Some(largest) = self.largest_coalition {
            let too_many = circuit.at_least(largest + 1, &coalition);
            circuit.require(!too_many);
        }
        coalition
    }
}

/// A free bit for each member, which can be true only for one in `coalition`, if there is one.
pub fn some_members(circuit: &mut Circuit, slice: &Slice, coalition: Option<&[Bit]>) -> Vec<Bit> {
    let choose = |member: usize| {
        let chosen = circuit.free_and_likely();
        circuit.all([chosen, coalition.map_or(TRUE, |coalition| coalition[member])])
    };
    (0..slice.member_count()).map(choose).collect()
}

/// A target, said of one state in a circuit.
#[derive(Default)]
pub struct Posed {
    /// All of these hold.
    pub holds: Vec<Bit>,
    /// If given, it must also be that no commit does the deed without one of these keys. A circuit cannot say that,
    /// so the search has to.
    pub blockers: Option<Vec<Bit>>,
    /// The commits to show with an example.
    pub shown: Vec<Commit>,
    /// One bit for each key that an example names, and of which it should have few: its coalition, signers or blockers.
    pub party: Vec<Bit>,
}

/// One state of a model, of which a target can be said.
pub struct Scene<'a> {
    pub model: &'a dyn Model,
    pub circuit: &'a mut Circuit,
    pub state: &'a [Bit],
    /// `None` stands for all members.
    pub coalition: Option<&'a [Bit]>,
    /// Which keys an accepted commit of the coalition can change.
    pub may_change: KeyAccess<'a>,
}

impl Scene<'_> {
    pub fn pose(mut self, target: &Target) -> Result<Posed, Exhausted> {
        match target {
            Target::DoneWithFewer(count) => self.done_with_fewer(*count),
            Target::DoneByCoalition => self.done_by_coalition(),
            Target::Refused { passed, refusing, signed_by_all } => self.refused(passed, refusing, *signed_by_all),
            Target::BetterUnsigned(rule) => self.better_unsigned(*rule),
            Target::Deadlock => {
                let nobody = vec![FALSE; self.model.held_keys(self.circuit, self.state).len()];
                Ok(Posed { blockers: Some(nobody), party: self.coalition_bits(), ..Posed::default() })
            }
            Target::Veto(most) => self.veto(*most),
            Target::Essential => Ok(Posed { party: self.coalition_bits(), ..self.veto(1)? }),
            Target::LockOut => self.lock_out(),
            Target::Narrowed { kept, blockers } => self.narrowed(kept, *blockers),
            Target::NewKeysAlone { refused_by_old_rules } => self.new_keys_alone(*refused_by_old_rules),
        }
    }

    fn coalition_bits(&self) -> Vec<Bit> {
        self.coalition.unwrap_or_default().to_vec()
    }

    /// The one choice of members that a question may put in order. A coalition, if there is one, has been that choice.
    fn main_choice(&mut self) -> Vec<Bit> {
        match self.coalition {
            None => some_members_in_order(self.circuit, self.model.slice()),
            Some(_) => self.other_choice(),
        }
    }

    fn other_choice(&mut self) -> Vec<Bit> {
        some_members(self.circuit, self.model.slice(), None)
    }

    fn any_commit(&mut self, members: Vec<Bit>) -> Commit {
        self.model.any_commit(self.circuit, members, &|_| true)
    }

    fn judge(&mut self, commit: &Commit) -> Result<Verdict, Exhausted> {
        self.model.judge(self.circuit, self.state, commit)
    }

    fn judge_under_former_keys(&mut self, commit: &Commit) -> Result<Verdict, Exhausted> {
        let (state, commit) = self.model.with_former_keys(self.circuit, self.state, commit);
        self.model.judge(self.circuit, &state, &commit)
    }

    /// That `commit` is accepted and does the deed.
    fn succeeds(&mut self, commit: Commit) -> Result<(Posed, Verdict), Exhausted> {
        let verdict = self.judge(&commit)?;
        let does_deed = self.model.does_deed(self.circuit, self.state, &commit, &verdict);
        Ok((Posed { holds: vec![verdict.accepted, does_deed], shown: vec![commit], ..Posed::default() }, verdict))
    }

    /// Some keys in the state, none of them the focus's members, and that there are from 1 to `most`.
    fn some_keys(&mut self, most: usize) -> (Vec<Bit>, Bit) {
        let held = self.model.held_keys(self.circuit, self.state);
        let mut chosen = self.main_choice();
        chosen.extend(self.circuit.free_bits(held.len() - chosen.len()));
        let mut conditions: Vec<Bit> = self.model.slice().focus.members.iter().map(|member| !chosen[*member]).collect();
        for (chosen, held) in chosen.iter_mut().zip(held) {
            conditions.push(self.circuit.implies(*chosen, held));
            if held == FALSE {
                *chosen = FALSE;
            }
        }
        conditions.push(self.circuit.at_least(1, &chosen));
        conditions.push(!self.circuit.at_least(most + 1, &chosen));
        (chosen, self.circuit.all(conditions))
    }

    fn done_with_fewer(&mut self, count: usize) -> Result<Posed, Exhausted> {
        let members = self.main_choice();
        let commit = self.model.any_commit(self.circuit, members, self.may_change);
        let (mut posed, verdict) = self.succeeds(commit)?;
        let commit = &posed.shown[0];
        posed.holds.push(self.model.fewer_sign(self.circuit, count, self.state, commit, &verdict));
        let held = self.model.held_keys(self.circuit, self.state).into_iter().zip(&commit.signers);
        posed.party = held.map(|(held, signs)| self.circuit.all([held, *signs])).collect();
        Ok(posed)
    }

    fn done_by_coalition(&mut self) -> Result<Posed, Exhausted> {
        let members = match self.coalition {
            None => self.main_choice(),
            coalition => some_members(self.circuit, self.model.slice(), coalition),
        };
        let commit = self.model.any_commit(self.circuit, members, self.may_change);
        Ok(Posed { party: self.coalition_bits(), ..self.succeeds(commit)?.0 })
    }

    fn refused(&mut self, passed: &[usize], refusing: &[usize], signed_by_all: bool) -> Result<Posed, Exhausted> {
        let members = if signed_by_all { vec![TRUE; self.model.slice().member_count()] } else { self.main_choice() };
        let commit = self.any_commit(members.clone());
        let verdict = self.judge(&commit)?;
        let passes = verdict.passes(self.circuit, passed.iter().copied());
        let is_refused = self.circuit.any(refusing.iter().map(|rule| verdict.refuses[*rule]));
        Ok(Posed { holds: vec![passes, is_refused], shown: vec![commit], party: members, blockers: None })
    }

    /// It shows the refused commit, and then the accepted one.
    fn better_unsigned(&mut self, rule: usize) -> Result<Posed, Exhausted> {
        let members = self.main_choice();
        let refused = self.any_commit(members.clone());
        let keep_or_drop = |signs: &Bit| self.circuit.between(FALSE, *signs);
        let accepted = refused.signed_by(refused.signers.iter().map(keep_or_drop).collect());
        let holds = vec![self.judge(&refused)?.refuses[rule], self.judge(&accepted)?.accepted];
        Ok(Posed { holds, shown: vec![refused, accepted], party: members, blockers: None })
    }

    /// It shows a commit that does the deed with the blockers' help.
    fn veto(&mut self, most: usize) -> Result<Posed, Exhausted> {
        let (blockers, are_few) = self.some_keys(most);
        let members = self.other_choice();
        let commit = self.any_commit(members);
        let (mut posed, _) = self.succeeds(commit)?;
        posed.holds.push(are_few);
        Ok(Posed { party: blockers.clone(), blockers: Some(blockers), ..posed })
    }

    fn lock_out(&mut self) -> Result<Posed, Exhausted> {
        let mut posed = self.done_by_coalition()?;
        let coalition = self.coalition_bits();
        let outsiders: Vec<Bit> = coalition.iter().map(|member| !*member).collect();
        let others = some_members(self.circuit, self.model.slice(), Some(&outsiders));
        let by_others = self.any_commit(others);
        let at_first = self.model.judge(self.circuit, &Bit::constants(self.model.start()), &by_others)?;
        posed.holds.push(at_first.accepted);
        // Every key that has come in since is taken to be the coalition's.
        let mut blockers = self.model.held_keys(self.circuit, self.state);
        blockers[..coalition.len()].copy_from_slice(&coalition);
        Ok(Posed { blockers: Some(blockers), ..posed })
    }

    /// It shows the commit as it used to pass, the same refused to all but the blockers, and if there are blockers,
    /// the same accepted without other keys.
    fn narrowed(&mut self, kept: &[usize], most: usize) -> Result<Posed, Exhausted> {
        let slice = self.model.slice();
        let held = self.model.held_keys(self.circuit, self.state);
        let (blockers, are_few) = if most == 0 { (vec![FALSE; held.len()], TRUE) } else { self.some_keys(most) };
        let members = if most == 0 { self.main_choice() } else { self.other_choice() };
        let before = self.any_commit(members);
        let a_blocker_signs = self.circuit.any_pair(blockers.iter().copied().zip(before.signers.iter().copied()));
        let now = self.judge(&before)?;
        let passed_before = if slice.focus.former_keys.is_empty() {
            now.passes(self.circuit, kept.iter().copied())
        } else {
            self.judge_under_former_keys(&before)?.passes(self.circuit, kept.iter().copied())
        };

        let with_the_rest = before.signed_by(self.model.joined_by_all_but(self.circuit, &before, &blockers));
        let refusals = self.judge(&with_the_rest)?.refuses;
        // Under the same keys, an old rule that passed the commit passes it with more signatures too, unless signing
        // can count against it.
        let can_refuse = |(rule, program): &(&usize, &Program)| {
            kept.binary_search(rule).is_err() || !slice.focus.former_keys.is_empty() || program.signing_can_hurt()
        };
        let suspects = slice.rules.iter().zip(slice.programs()).filter(can_refuse);
        let is_still_refused = self.circuit.any(suspects.map(|(rule, _)| refusals[*rule]));
        let mut holds =
            vec![are_few, !a_blocker_signs, passed_before, now.well_formed, !now.accepted, is_still_refused];
        let mut shown = vec![before.clone(), with_the_rest];

        if most > 0 {
            let members = self.other_choice();
            let without_others = before.signed_by(self.any_commit(members).signers);
            holds.push(self.judge(&without_others)?.accepted);
            let signing = held.iter().zip(&without_others.signers);
            let absent: Vec<Bit> = signing.map(|(held, signs)| self.circuit.all([*held, !*signs])).collect();
            for count in 1..=most {
                let so_many_block = self.circuit.at_least(count, &blockers);
                let so_many_are_absent = self.circuit.at_least(count, &absent);
                holds.push(self.circuit.implies(so_many_block, so_many_are_absent));
            }
            shown.push(without_others);
        }
        Ok(Posed { holds, shown, party: blockers, blockers: None })
    }

    /// It shows the commit refused to a stranger, and then accepted.
    fn new_keys_alone(&mut self, refused_by_old_rules: Option<usize>) -> Result<Posed, Exhausted> {
        let slice = self.model.slice();
        let choice = self.main_choice();
        let mut members = vec![FALSE; slice.member_count()];
        for member in &slice.focus.members {
            members[*member] = choice[*member];
        }
        let by_new_keys = self.any_commit(members.clone());
        let mut by_stranger = by_new_keys.clone();
        by_stranger.signers[..members.len()].fill(FALSE);
        let mut holds = vec![!self.judge(&by_stranger)?.accepted, self.judge(&by_new_keys)?.accepted];
        if let Some(old_rules) = refused_by_old_rules {
            holds.push(!self.judge_under_former_keys(&by_new_keys)?.passes(self.circuit, 0..old_rules));
        }
        Ok(Posed { holds, shown: vec![by_stranger, by_new_keys], party: members, blockers: None })
    }
}
