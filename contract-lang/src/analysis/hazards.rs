//! What a contract can come to: deadlock and takeover.

use super::search::Found;
use super::{Analyst, Attempt, Certainty, Finding, Goal, Witness};
use crate::text::count;
use crate::{Action, Path, Severity, Signers};

fn probe() -> [Action; 1] {
    [Action::named("ANYTHING")]
}

impl Analyst {
    /// Whether the contract can be stopped for good or taken over: as its rules stand, and by adding one.
    pub fn hazards(&self) -> Vec<Finding> {
        [vec![self.deadlock()], self.takeover_by_keys(), self.by_a_new_rule()].concat()
    }

    /// Whether, after the commits in `witness`, nobody can do `goal` without the keys in `blockers`. It asks afresh,
    /// of the contract that the real checker arrived at.
    pub(super) fn is_blocked(&self, witness: &Witness, goal: &Goal, blockers: &Signers) -> bool {
        let there = Self::new(&witness.contract, std::slice::from_ref(goal), &self.options);
        there.and_then(|there| {
            super::rights::possible_without(there.model(), goal, blockers, &self.searcher.budget.next())
        }) == Ok(false)
    }

    fn nothing_found(code: &'static str, what: &str, certainty: Certainty) -> Finding {
        let message = match certainty {
            Certainty::Proved => format!("no {what} (proved)"),
            Certainty::Unknown => format!("{what}: {certainty}"),
            bounded => format!("found no {what} ({bounded})"),
        };
        Finding { certainty, ..Finding::new(code, Severity::Note, message, None) }
    }

    pub(super) fn deadlock(&self) -> Finding {
        let shown = self.searcher.deadlock().and_then(|found| {
            let stuck = self
                .witness()
                .after(&found.history)
                .filter(|stuck| self.is_blocked(stuck, &Goal::Anything, &Signers::new()));
            stuck
                .and_then(|stuck| stuck.refused_to_all(&probe(), &Signers::new()))
                .map(|stuck| (found, stuck))
                .ok_or(Certainty::Unknown)
        });
        let (found, witness) = match shown {
            Ok(shown) => shown,
            Err(certainty) => {
                return Self::nothing_found("no-deadlock", "deadlock under the rules as they stand", certainty);
            }
        };
        let message = match found.history.len() {
            0 => "no commit can be accepted".into(),
            commits => {
                format!("after {} by {}, no commit can be accepted", count(commits, "commit"), self.party(&found.keys))
            }
        };
        Finding::new("deadlock", Severity::Warning, message, Some(witness))
    }

    /// One member, or a stranger, who can take over a contract that has others is worth a warning.
    fn severity(&self, coalition: &[usize]) -> Severity {
        if coalition.len() < self.members().min(2) { Severity::Warning } else { Severity::Note }
    }

    fn smallest(
        code: &'static str,
        severity: Severity,
        message: String,
        certainty: Certainty,
        witness: Option<Witness>,
    ) -> Finding {
        let fewer = if certainty == Certainty::Proved { String::new() } else { format!("; fewer might ({certainty})") };
        let finding = Finding::new(code, severity, message, witness);
        Finding { message: finding.message.clone() + &fewer, certainty, ..finding }
    }

    fn takeover_by_keys(&self) -> Vec<Finding> {
        let already = self.rights(&Goal::Anything).map(|rights| rights.essential).unwrap_or_default();
        let searches = [(self.searcher.make_essential(&already), true), (self.searcher.lock_out(), false)];
        let (mut findings, mut least) = (Vec::new(), Certainty::Proved);
        for ((found, certainty), one_key) in searches {
            let finding = found.as_ref().and_then(|found| {
                let (message, witness) = self.show_takeover(found, one_key)?;
                Some(Self::smallest("takeover", self.severity(&found.keys), message, certainty, Some(witness)))
            });
            least = least.min(if found.is_some() && finding.is_none() { Certainty::Unknown } else { certainty });
            findings.extend(finding);
        }
        if findings.is_empty() {
            vec![Self::nothing_found("no-takeover", "takeover without a new rule", least)]
        } else {
            findings
        }
    }

    fn show_takeover(&self, found: &Found, one_key: bool) -> Option<(String, Witness)> {
        let blockers = self.key_texts(&found.blockers);
        let taken =
            self.witness().after(&found.history).filter(|taken| self.is_blocked(taken, &Goal::Anything, &blockers))?;
        let witness = taken.refused_to_all(&found.shown[0].actions, &blockers)?.after(&found.shown)?;
        let what = if one_key {
            format!("make every commit need {}", self.names(&found.blockers)[0])
        } else {
            "lock the others out".into()
        };
        Some((format!("with no new rule, {} can {what}", self.party(&found.keys)), witness))
    }

    /// No predicate can see what a new rule says, so whoever can add any rule can add the worst.
    fn by_a_new_rule(&self) -> Vec<Finding> {
        let (found, certainty) = self.searcher.fewest_ever(&Goal::RULE);
        let Some(found) = found else {
            return vec![Self::nothing_found("no-new-rule", "deadlock or takeover by a new rule", certainty)];
        };
        let now = self.rights(&Goal::RULE).and_then(|rights| self.power_of(&Goal::RULE, &rights, None)).ok();
        let who = now
            .filter(|now| now.needs == Some(found.keys.len()))
            .map_or_else(|| self.party(&found.keys), |now| now.takes);
        let adding = |formula: String| {
            let worse = |action: &Action| {
                if let Action::Rule { name, .. } = action { Action::rule(name, &formula) } else { action.clone() }
            };
            self.witness().after(&found.history)?.then(
                &Attempt { actions: found.shown[0].actions.iter().map(worse).collect(), ..found.shown[0].clone() },
                true,
            )
        };
        let stopped =
            adding("always(false)".into()).and_then(|stopped| stopped.refused_to_all(&probe(), &Signers::new()));
        let seized = self.usurper(&found).and_then(|(path, key)| {
            adding(format!("always(+signed_by({path}))"))?.refused_to_all(&probe(), &Signers::from([key]))
        });
        let outcomes = [
            ("takeover-by-rule", "takes over: every commit then needs one key", seized),
            ("deadlock-by-rule", "stops the contract for good", stopped),
        ];
        let shown = outcomes.into_iter().filter(|(.., witness)| witness.is_some());
        let findings: Vec<_> = shown
            .map(|(code, what, witness)| {
                Self::smallest(
                    code,
                    self.severity(&found.keys),
                    format!("{who} can add a rule that {what}"),
                    certainty,
                    witness,
                )
            })
            .collect();
        if findings.is_empty() {
            vec![Self::nothing_found("no-new-rule", "deadlock or takeover by a new rule", Certainty::Unknown)]
        } else {
            findings
        }
    }

    /// A key that is in the state once the rule is added, and a path that holds it: a signer's, if there is one.
    fn usurper(&self, found: &Found) -> Option<(Path, String)> {
        let after = self.witness().after(&found.history)?.after(&found.shown)?;
        let keys = after.contract.state().keys_under("/");
        keys.min_by_key(|(_, key)| !found.shown[0].signers.contains(*key))
            .map(|(path, key)| (path.clone(), key.to_owned()))
    }
}
