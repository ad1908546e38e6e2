//! Looking for a history of the sample model that reaches a target, shortest first.

use std::ops::RangeInclusive;

use super::evidence::Evidence;
use super::question::{Posed, Question, Scene, some_members};
use super::replay::Replay;
use crate::Signers;
use crate::analysis::model::{Attempt, Commit, KeyAccess, Later, Model, NamedKey, SampleModel};
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, TRUE};
use wording::count;

/// With more members than this, all who may sign a commit of the history do so, unless signing can count against it.
/// That spares the solver a count of signatures for each commit.
const LARGE_ROSTER: usize = 24;

/// A real history that reaches a target.
#[derive(Clone)]
pub struct Example {
    /// The history, as the real checker has accepted it, and any wait after it.
    pub there: Replay,
    /// The commits that the target speaks of, in the state that the history leaves.
    pub shown: Vec<Attempt>,
    /// The coalition, the signers or the blockers, as the target has it.
    pub party: Vec<NamedKey>,
    /// The keys without which the deed cannot be done, if the target says so.
    pub blockers: Vec<NamedKey>,
}

impl Example {
    pub fn party_names(&self) -> Vec<String> {
        self.party.iter().map(|named| named.name.clone()).collect()
    }

    pub fn party_keys(&self) -> Signers {
        self.party.iter().map(|named| named.key.clone()).collect()
    }

    pub fn blocking_keys(&self) -> Signers {
        self.blockers.iter().map(|named| named.key.clone()).collect()
    }

    /// How long its history is, in words: "2 commits", "1 commit and a wait".
    pub fn length(&self) -> String {
        match (self.there.commit_count(), self.there.has_waited()) {
            (0, true) => "a wait".into(),
            (commits, true) => format!("{} and a wait", count(commits, "commit")),
            (commits, false) => count(commits, "commit"),
        }
    }

    /// Whether the target is met with no commit and no wait.
    pub fn is_immediate(&self) -> bool {
        self.there.commit_count() == 0 && !self.there.has_waited()
    }

    /// For a target with blockers: the history, the deed refused to everyone else, and the deed done with their help.
    pub fn shows_the_block(&self) -> Option<Evidence> {
        let refused = self.there.clone().refuses_to_all_but(&self.blocking_keys(), &self.shown[0].actions)?;
        refused.ends_by_accepting(&self.shown[0])
    }
}

/// A history of one of these `lengths` that the sample model says reaches the target. Only the history has been
/// replayed; what the target says of its end is still to be confirmed.
pub fn find(
    model: &SampleModel,
    question: &Question,
    lengths: RangeInclusive<usize>,
    may_change: KeyAccess<'_>,
    budget: &Budget,
) -> Result<Option<Example>, Exhausted> {
    let mut circuit = Circuit::new(budget);
    let coalition = question.has_coalition().then(|| question.any_coalition(&mut circuit, model.slice()));
    let state = Bit::constants(model.start());
    let mut walk = Walk { model, question, circuit, coalition, state, history: Vec::new(), escapes: Vec::new() };
    for length in lengths {
        while walk.history.len() < length {
            walk.add_commit(may_change)?;
        }
        let end = model.after_any_wait(&mut walk.circuit, &walk.state);
        if let Some(posed) = walk.reach_target(&end)? {
            return Ok(walk.example(&end, &posed));
        }
    }
    Ok(None)
}

/// A history of growing length in a circuit.
struct Walk<'a> {
    model: &'a SampleModel,
    question: &'a Question,
    circuit: Circuit,
    coalition: Option<Vec<Bit>>,
    /// The state after the history.
    state: Vec<Bit>,
    /// Each commit, after the wait before it.
    history: Vec<(Later, Commit)>,
    escapes: Vec<Escape>,
}

/// A wait and a commit, as constants, that did the deed in a state where it was guessed to be blocked.
#[derive(Clone)]
struct Escape {
    wait: Vec<Bit>,
    commit: Commit,
}

impl Walk<'_> {
    fn add_commit(&mut self, may_change: KeyAccess<'_>) -> Result<(), Exhausted> {
        let slice = self.model.slice();
        let all_sign = slice.member_count() > LARGE_ROSTER && !slice.programs().any(|rule| rule.signing_can_hurt());
        let members = match &self.coalition {
            Some(coalition) if all_sign => coalition.clone(),
            None if all_sign => vec![TRUE; slice.member_count()],
            coalition => some_members(&mut self.circuit, slice, coalition.as_deref()),
        };
        let may_change = |path: &str| !self.question.keys_fixed && may_change(path);
        let commit = self.model.any_commit(&mut self.circuit, members, &may_change);
        let later = self.model.after_any_wait(&mut self.circuit, &self.state);
        let verdict = self.model.judge(&mut self.circuit, &later.state, &commit)?;
        self.circuit.require(verdict.accepted);
        self.state = self.model.next(&mut self.circuit, &later.state, &commit, &verdict)?;
        self.history.push((later, commit));
        Ok(())
    }

    /// Whether the state at the `end` of the history can be the target. If so, the circuit's solution is a small such
    /// history.
    fn reach_target(&mut self, end: &Later) -> Result<Option<Posed>, Exhausted> {
        let scene = Scene {
            model: self.model,
            circuit: &mut self.circuit,
            state: &end.state,
            coalition: self.coalition.as_deref(),
            may_change: &|_| true,
        };
        let posed = scene.pose(&self.question.target)?;
        let mut wanted = posed.holds.clone();
        let mut escapes_excluded = 0;
        // Making a solution small is costly, so it waits until there is one that has no escape.
        let mut is_worth_shrinking = posed.blockers.is_none();
        loop {
            while let Some(escape) = self.escapes.get(escapes_excluded).cloned() {
                escapes_excluded += 1;
                wanted.push(!self.works(end, &escape, posed.blockers.as_deref().unwrap_or_default())?);
            }
            if !self.circuit.solve(&wanted)? {
                return Ok(None);
            }
            if is_worth_shrinking {
                // If the work runs out here, the last solution is still an example.
                let _ = self.shrink(wanted.clone(), end, &posed);
            }
            match self.escape(end, &posed)? {
                Some(escape) => self.escapes.push(escape),
                None if is_worth_shrinking => return Ok(Some(posed)),
                None => is_worth_shrinking = true,
            }
        }
    }

    fn shrink(&mut self, mut assumed: Vec<Bit>, end: &Later, posed: &Posed) -> Result<(), Exhausted> {
        self.circuit.minimise(&mut assumed, &posed.party)?;
        let waits = self.history.iter().map(|(later, _)| later).chain([end]).flat_map(|later| &later.wait);
        self.circuit.prune(&mut assumed, &waits.copied().collect::<Vec<_>>())?;
        let commits: Vec<&Commit> = self.history.iter().map(|(_, commit)| commit).chain(&posed.shown).collect();
        self.model.tidy(&mut self.circuit, assumed, &commits)
    }

    /// Whether `escape` does the deed after the history, if `blockers` do not sign it.
    fn works(&mut self, end: &Later, escape: &Escape, blockers: &[Bit]) -> Result<Bit, Exhausted> {
        let willing = escape.commit.signers.iter().zip(blockers);
        let signers = willing.map(|(willing, blocks)| self.circuit.all([*willing, !*blocks])).collect();
        let state = self.model.after_wait(&mut self.circuit, &end.state, &escape.wait);
        succeeds(self.model, &mut self.circuit, &state, &escape.commit.signed_by(signers))
    }

    /// A commit that does the deed in the solution's state without its blockers, at once or later. One that does little
    /// and that everyone is willing to sign works in the most other states.
    fn escape(&self, end: &Later, posed: &Posed) -> Result<Option<Escape>, Exhausted> {
        let Some(blockers) = &posed.blockers else { return Ok(None) };
        let mut circuit = Circuit::new(&self.circuit.budget);
        let Later { state, wait, .. } =
            self.model.after_any_wait(&mut circuit, &Bit::constants(&self.circuit.values(&end.state)));
        let members = circuit.free_bits(self.model.slice().member_count());
        let willing = self.model.any_commit(&mut circuit, members, &|_| true);
        let blockers = Bit::constants(&self.circuit.values(blockers));
        let signers = willing.signers.iter().zip(blockers).map(|(willing, blocks)| circuit.all([*willing, !blocks]));
        let commit = willing.signed_by(signers.collect());
        let mut assumed = vec![succeeds(self.model, &mut circuit, &state, &commit)?];
        let with_everyone = [&assumed[..], &willing.signers].concat();
        if circuit.solve(&with_everyone)? {
            assumed = with_everyone;
        } else if !circuit.solve(&assumed)? {
            return Ok(None);
        }
        circuit.prune(&mut assumed, &willing.actions)?;
        circuit.prune(&mut assumed, &willing.signers.iter().map(|signs| !*signs).collect::<Vec<_>>())?;
        let actions = Bit::constants(&circuit.values(&willing.actions));
        let commit = Commit { actions, signers: Bit::constants(&circuit.values(&willing.signers)) };
        Ok(Some(Escape { wait: Bit::constants(&circuit.values(&wait)), commit }))
    }

    /// The solution as real commits. It is `None` if the real checker refuses the history.
    fn example(&self, end: &Later, posed: &Posed) -> Option<Example> {
        let attempt = |commit: &Commit| self.model.attempt(&self.circuit, commit);
        let after_wait = |replay: Replay, later: &Later| {
            let time = self.model.time_after(&self.circuit, later, replay.contract.time());
            replay.waits_until(time)
        };
        let keys = |bits: &[Bit]| {
            self.circuit.true_among(bits).into_iter().map(|key| self.model.keys()[key].clone()).collect()
        };
        let history: Vec<Attempt> = self.history.iter().map(|(_, commit)| attempt(commit)).collect();
        let shown: Vec<Attempt> = posed.shown.iter().map(attempt).collect();
        let start = Replay::new(&self.model.slice().baseline, &self.circuit.budget.next_task());
        let mut replay = start.naming(self.model.keys(), history.iter().chain(&shown));
        for ((later, _), attempt) in self.history.iter().zip(&history) {
            replay = after_wait(replay, later)?.accepts(attempt)?;
        }
        Some(Example {
            there: after_wait(replay, end)?,
            shown,
            party: keys(&posed.party),
            blockers: keys(posed.blockers.as_deref().unwrap_or_default()),
        })
    }
}

/// Whether `commit` is accepted in `state` and does the deed.
pub fn succeeds(model: &dyn Model, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Result<Bit, Exhausted> {
    let verdict = model.judge(circuit, state, commit)?;
    let does_deed = model.does_deed(circuit, state, commit, &verdict);
    Ok(circuit.all([verdict.accepted, does_deed]))
}
