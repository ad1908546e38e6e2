//! The kinds of state that authors ask about.

use super::Goal;
use super::circuit::{Bit, Exhausted, FALSE};
use super::invariant::Scope;
use super::model::{Input, Step};
use super::search::{Answer, Certainty, Found, Posed, Question, Scene, Searcher};

impl Scene<'_> {
    /// Any commit in this state, its verdicts, and that it does `goal`.
    fn commit(&mut self, goal: &Goal) -> Result<(Input, Step, Bit), Exhausted> {
        let input = self.model.any_commit(self.circuit, self.scope);
        let (step, does) = (
            self.model.judge(self.circuit, self.state, &input)?,
            self.model.does(self.circuit, goal, self.state, &input),
        );
        Ok((input, step, does))
    }

    /// That some commit does `goal` and is accepted.
    fn possible(&mut self, goal: &Goal) -> Result<Posed, Exhausted> {
        let (input, step, does) = self.commit(goal)?;
        Ok(Posed { holds: vec![step.accepted, does], shown: vec![input], ..Posed::default() })
    }

    /// That none of `keys` signs `input`.
    fn unsigned(&mut self, input: &Input, keys: impl IntoIterator<Item = Bit>) -> Bit {
        !self.circuit.any_pair(input.signers.iter().copied().zip(keys))
    }

    /// Some of the keys in this state that are `eligible`: at least one, and `most` at most.
    fn some_keys(&mut self, most: usize, eligible: impl Fn(usize) -> bool, holds: &mut Vec<Bit>) -> Vec<Bit> {
        let held = self.model.keys_in(self.circuit, self.state).into_iter().enumerate();
        let choose = |(key, held)| {
            let wanted = if eligible(key) { self.circuit.free() } else { FALSE };
            self.circuit.all([held, wanted])
        };
        let chosen: Vec<Bit> = held.map(choose).collect();
        holds.extend([self.circuit.at_least(1, &chosen), !self.circuit.at_least(most + 1, &chosen)]);
        chosen
    }
}

/// That `step` is valid and passes each of `rules`.
fn passes(step: &Step, rules: impl IntoIterator<Item = usize>) -> Vec<Bit> {
    rules.into_iter().map(|rule| !step.refuses[rule]).chain([step.valid]).collect()
}

/// What a search for keys that can block a goal is narrowed to.
pub struct Veto<'a> {
    pub goal: &'a Goal,
    /// The most keys that block together. With 0, the goal is impossible for everyone.
    pub most: usize,
    /// Keys that are not to be found.
    pub known: &'a [usize],
    /// If given, only the rules after so many first ones make the block.
    pub old_rules: Option<usize>,
    pub keys_fixed: bool,
}

impl Searcher {
    fn ask(&self, goal: &Goal, scope: Scope, pose: impl Fn(&mut Scene<'_>) -> Result<Posed, Exhausted>) -> Answer {
        self.find(&Question { goal, scope, pose: &pose })
    }

    /// A state in which someone can do `goal` with fewer than `fewer_than` of the keys that it then has.
    pub fn with_fewer_keys(&self, goal: &Goal, fewer_than: usize) -> Answer {
        self.ask(goal, Scope::default(), |scene| {
            let mut posed = scene.possible(goal)?;
            let held = scene.model.keys_in(scene.circuit, scene.state);
            let signers: Vec<Bit> = held
                .into_iter()
                .zip(&posed.shown[0].signers)
                .map(|(held, signs)| scene.circuit.all([held, *signs]))
                .collect();
            posed.holds.push(!scene.circuit.at_least(fewer_than, &signers));
            Ok(Posed { cost: Some(signers), ..posed })
        })
    }

    fn by_coalition(scene: &mut Scene<'_>, goal: &Goal) -> Result<Posed, Exhausted> {
        let mut posed = scene.possible(goal)?;
        posed.holds.push(scene.unsigned(&posed.shown[0], scene.coalition.iter().map(|member| !*member)));
        Ok(posed)
    }

    /// How at most `most` of today's members, with any keys that they bring in, come to do `goal`.
    pub fn by_at_most(&self, goal: &Goal, most: usize) -> Answer {
        self.ask(goal, Scope { coalition: Some(most), ..Scope::default() }, |scene| Self::by_coalition(scene, goal))
    }

    /// The fewest of today's members who can come to do `goal`.
    pub fn fewest_ever(&self, goal: &Goal) -> (Option<Found>, Certainty) {
        self.smallest(&Question { goal, scope: Scope::default(), pose: &|scene| Self::by_coalition(scene, goal) })
    }

    /// A state in which no commit is accepted.
    pub fn deadlock(&self) -> Answer {
        self.ask(&Goal::Anything, Scope::default(), |scene| {
            Ok(Posed { blocked_by: Some(vec![FALSE; scene.coalition.len()]), ..Posed::default() })
        })
    }

    /// The fewest members who can make every commit need one key, other than those that every commit needs already.
    pub fn make_essential(&self, already: &[usize]) -> (Option<Found>, Certainty) {
        let pose = |scene: &mut Scene<'_>| {
            let mut posed = scene.possible(&Goal::Anything)?;
            let key = scene.some_keys(1, |key| !already.contains(&key), &mut posed.holds);
            Ok(Posed { blocked_by: Some(key), ..posed })
        };
        self.smallest(&Question { goal: &Goal::Anything, scope: Scope::default(), pose: &pose })
    }

    /// The fewest members who can go on committing while the others, who could commit without them, no longer can.
    pub fn lock_out(&self) -> (Option<Found>, Certainty) {
        let pose = |scene: &mut Scene<'_>| {
            let mut posed = Self::by_coalition(scene, &Goal::Anything)?;
            let (model, coalition, start) = (scene.model, scene.coalition, scene.model.start());
            let mut before = Scene { model, circuit: scene.circuit, state: &start, coalition, scope: scene.scope };
            let could = before.possible(&Goal::Anything)?;
            posed.holds.push(before.unsigned(&could.shown[0], coalition[..model.world.members].iter().copied()));
            posed.holds.extend(could.holds);
            let held = model.keys_in(scene.circuit, scene.state).into_iter().enumerate();
            let theirs =
                held.map(|(key, held)| if key < model.world.members { coalition[key] } else { held }).collect();
            Ok(Posed { blocked_by: Some(theirs), ..posed })
        };
        self.smallest(&Question { goal: &Goal::Anything, scope: Scope::default(), pose: &pose })
    }

    /// A state in which a few keys can block a goal. The commit shown is one that they block.
    pub fn veto(&self, veto: &Veto<'_>) -> Answer {
        self.ask(veto.goal, Scope { keys_fixed: veto.keys_fixed, ..Scope::default() }, |scene| {
            let mut holds = Vec::new();
            let mut keys = vec![FALSE; scene.coalition.len()];
            if veto.most > 0 {
                holds = scene.possible(veto.goal)?.holds;
                keys = scene.some_keys(veto.most, |key| !veto.known.contains(&key), &mut holds);
            }
            let (blocked, step, does) = scene.commit(veto.goal)?;
            holds.extend(passes(&step, 0..veto.old_rules.unwrap_or(0)));
            holds.extend([does, scene.unsigned(&blocked, keys.iter().copied())]);
            Ok(Posed { holds, shown: vec![blocked], blocked_by: Some(keys.clone()), cost: Some(keys) })
        })
    }

    /// A commit that each of `passed` accepts and one of `refusing` does not. With `everyone`, all members sign it.
    pub fn tell_apart(&self, passed: &[usize], refusing: &[usize], everyone: bool) -> Answer {
        let pose = |scene: &mut Scene<'_>| {
            let (input, step, _) = scene.commit(&Goal::Anything)?;
            let mut holds = passes(&step, passed.iter().copied());
            holds.push(scene.circuit.any(refusing.iter().map(|rule| step.refuses[*rule])));
            holds.extend(input.signers[..scene.model.world.members].iter().filter(|_| everyone));
            Ok(Posed { holds, cost: Some(input.signers.clone()), shown: vec![input], blocked_by: None })
        };
        let question = Question { goal: &Goal::Anything, scope: Scope::default(), pose: &pose };
        self.find(&question).map_err(|certainty| match certainty {
            Certainty::AnyLength { .. } if self.holds_for_any_keys(&question) => Certainty::Proved,
            other => other,
        })
    }

    /// A commit that `rule` refuses, and the same with fewer signatures, which is accepted.
    pub fn better_unsigned(&self, rule: usize) -> Answer {
        self.ask(&Goal::Anything, Scope::default(), |scene| {
            let mut posed = scene.possible(&Goal::Anything)?;
            let fewer = posed.shown[0].clone();
            let or_not = |signs: &Bit| {
                let extra = scene.circuit.free();
                scene.circuit.any([*signs, extra])
            };
            let signers = fewer.signers.iter().map(or_not).collect();
            let more = fewer.signed_by(signers);
            posed.holds.push(scene.model.judge(scene.circuit, scene.state, &more)?.refuses[rule]);
            Ok(Posed { cost: Some(more.signers.clone()), shown: vec![more, fewer], ..posed })
        })
    }
}
