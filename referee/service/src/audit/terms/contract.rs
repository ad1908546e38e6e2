//! Holds one contract to its terms.
//!
//! A contract starts with its set-up: commits that only add expected rules, keys and values. Set-up ends when all of
//! those have arrived, and nothing else may happen before that. From then on the rules and keys must stay as they are,
//! and the expected rules must accept every commit.

use contract_lang::{Action, Change, Contract, Denial, Signers, Version};
use ledger::{Envelope, PublicKey};
use wording::quoted;

use super::part::{Mismatch, Part, kind_at};
use crate::audit::expect::Kind;
use crate::audit::{Expectations, Expected};

/// One contract of which something is expected.
pub(super) struct ContractTerms<'a> {
    /// Its name, quoted for messages.
    name: String,
    founder: PublicKey,
    /// A part for each kind of expectation that applies to it.
    parts: Vec<Part<'a>>,
    stage: Stage,
}

enum Stage {
    /// Every commit so far was set-up. The contract holds the values that those posted, and no rule.
    SettingUp(Contract),
    /// Set-up is over. If rules are expected, this is the contract as if one commit had founded it.
    ///
    /// The log's own verdicts are not enough. A rule that arrived early in set-up has watched the rest of it, which
    /// may have used the rule up: posting one more key satisfies `-PAY until +modifies(/board)` for good.
    Running(Option<Contract>),
}

/// The keys that signed `envelope`, as rules see them.
pub(super) fn signers_of(envelope: &Envelope) -> Signers {
    envelope.signatures.keys().map(PublicKey::to_string).collect()
}

impl<'a> ContractTerms<'a> {
    /// The terms of the contract `name` in a log of `version`, or nothing if no expectation applies to it.
    pub fn new(name: &str, founder: PublicKey, version: Version, expectations: &'a Expectations) -> Option<Self> {
        let parts: Vec<Part<'a>> =
            Kind::ALL.into_iter().filter_map(|kind| Part::new(kind, expectations.candidates(kind, name))).collect();
        if parts.is_empty() {
            return None;
        }
        Some(Self { name: quoted(name), founder, parts, stage: Stage::SettingUp(Contract::new(version)) })
    }

    /// Whether `expected` applies to this contract, and no commit has contradicted it.
    pub fn agrees_with(&self, expected: &Expected) -> bool {
        self.candidates(expected.kind).iter().any(|candidate| std::ptr::eq(*candidate, expected))
    }

    /// Checks a commit that the log accepted at `time`.
    pub fn check_commit(&mut self, envelope: &Envelope, time: u64) -> Result<(), String> {
        let change = envelope.commit.change();
        if let Stage::SettingUp(so_far) = &self.stage {
            let other_deed = change.actions().iter().find_map(|action| self.beyond_set_up(action, envelope, so_far));
            match other_deed {
                Some(deed) => self.end_set_up().map_err(|lack| self.too_early(&deed, &lack))?,
                None if self.parts.iter().any(Part::awaits_more) => return self.take_set_up(change, time),
                None => self.finish()?,
            }
        }
        // Values may change once set-up is over, so they are compared no longer.
        let mut lasting = self.parts.iter_mut().filter(|part| part.kind != Kind::Values);
        let unchanged = lasting.try_for_each(|part| part.take(change));
        unchanged.map_err(|mismatch| self.differs(&mismatch))?;

        let Stage::Running(Some(founded)) = &mut self.stage else { return Ok(()) };
        match founded.judge_at(change, &signers_of(envelope), time) {
            Ok(rules_after) => founded.apply(change, rules_after),
            Err(denial) => return Err(self.denied(&denial)),
        }
        Ok(())
    }

    /// Checks an illegal move that the log counted against this side because the side's rules agreed to it.
    pub fn check_foul(&mut self, envelope: &Envelope, time: u64) -> Result<(), String> {
        let deed = Deed::new("has an illegal move counted against it".into());
        self.end_set_up().map_err(|lack| self.too_early(&deed, &lack))?;
        let Stage::Running(Some(founded)) = &self.stage else { return Ok(()) };
        let verdict = founded.judge_at(envelope.commit.change(), &signers_of(envelope), time);
        verdict.map(drop).map_err(|denial| self.denied(&denial))
    }

    /// Checks that set-up is complete.
    pub fn finish(&mut self) -> Result<(), String> {
        self.end_set_up().map_err(|lack| self.differs(&lack))
    }

    fn candidates(&self, kind: Kind) -> &[&'a Expected] {
        self.parts.iter().find(|part| part.kind == kind).map_or(&[], Part::candidates)
    }

    /// What `action` does, if set-up cannot include it.
    ///
    /// An auditor who expects only rules says nothing of the keys, and the other way round. The founder could have
    /// chosen those freely in the first commit, so set-up may add any that the founder signs for. Nobody else may slip
    /// one in while the contract is still unguarded.
    fn beyond_set_up(&self, action: &Action, envelope: &Envelope, so_far: &Contract) -> Option<Deed> {
        let is_expected = |kind| !self.candidates(kind).is_empty();
        let by_founder = envelope.signatures.contains_key(&self.founder);
        match action {
            Action::Named { name } => Some(Deed::new(format!("takes the action {name}"))),
            Action::Delete { path } => Some(Deed::new(format!("deletes {path}"))),
            Action::Rule { .. } if is_expected(Kind::Rules) || by_founder => None,
            Action::Rule { name, .. } => Some(Deed {
                what: format!("adds the rule {name} without its founder's signature"),
                advice: Some("if that rule is expected, give --rules too"),
            }),
            Action::Post { path, .. } if kind_at(path) == Kind::Values => {
                let is_listed = self.candidates(Kind::Values).iter().any(|file| file.items.contains_key(path.as_str()));
                (!is_listed).then(|| Deed {
                    what: format!("posts {path}"),
                    advice: Some("if it was meant to start with that value, say so with --post"),
                })
            }
            Action::Post { .. } if is_expected(Kind::Keys) => None,
            Action::Post { path, value } if so_far.state().get(path.as_str()).is_some_and(|old| old != value) => {
                Some(Deed::new(format!("replaces the key {path}")))
            }
            Action::Post { .. } if by_founder => None,
            Action::Post { path, .. } => Some(Deed {
                what: format!("posts the key {path} without its founder's signature"),
                advice: Some("if that key is expected, give --roster too"),
            }),
        }
    }

    /// Takes in a commit that does nothing but add rules, keys and values.
    fn take_set_up(&mut self, change: &Change, time: u64) -> Result<(), String> {
        let as_expected = self.parts.iter_mut().try_for_each(|part| part.take(change));
        as_expected.map_err(|mismatch| self.differs(&mismatch))?;

        let posts: Vec<Action> = change.actions().iter().filter(|action| action.path().is_some()).cloned().collect();
        let Stage::SettingUp(so_far) = &mut self.stage else { return Ok(()) };
        so_far.wait_until(time);
        if !posts.is_empty() {
            let posts = Change::new(posts).map_err(|error| error.to_string())?;
            so_far.commit(&posts, &Signers::new()).map_err(|denial| denial.to_string())?;
        }
        Ok(())
    }

    /// Ends set-up, if it has not ended yet. It fails if something that is expected has not arrived.
    fn end_set_up(&mut self) -> Result<(), Mismatch> {
        let Stage::SettingUp(so_far) = &self.stage else { return Ok(()) };
        self.parts.iter_mut().try_for_each(Part::require_complete)?;
        // The files that are left all have the same rules, so any of them will do.
        let rule_file = self.candidates(Kind::Rules).first();
        let founded = rule_file
            .map(|file| Contract::founded_at(so_far.version(), so_far.time(), so_far.state().clone(), &file.rules));
        self.stage = Stage::Running(founded);
        Ok(())
    }

    fn differs(&self, Mismatch { kind, source, difference }: &Mismatch) -> String {
        format!("the {} of {} are not those of {source}: {difference}", kind.noun(), self.name)
    }

    fn too_early(&self, deed: &Deed, Mismatch { kind, source, difference }: &Mismatch) -> String {
        let advice = deed.advice.map(|advice| format!("; {advice}")).unwrap_or_default();
        format!(
            "{} {} before the {} of {source} are in force (going into this entry, {difference}){advice}",
            self.name,
            deed.what,
            kind.noun()
        )
    }

    fn denied(&self, denial: &Denial) -> String {
        format!(
            "the expected rules do not allow it: {denial}. The log took it only because {} was set up in several \
             commits, which its first rules counted as history",
            self.name
        )
    }
}

/// Something that a commit does beyond setting up its contract.
struct Deed {
    /// As a clause whose subject is the contract: "takes the action PAY".
    what: String,
    /// How the auditor can say that it was expected.
    advice: Option<&'static str>,
}

impl Deed {
    fn new(what: String) -> Self {
        Self { what, advice: None }
    }
}
