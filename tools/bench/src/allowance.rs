//! A contract of version 2 in which each of many agents has a daily budget, and the payments that they make.

use std::ops::Range;

use anyhow::Result;
use contract_lang::{Action, Version, limits};
use ledger::{Charter, Commit, CommitId, Envelope, LogId, Origin, SecretKey};
use rayon::prelude::*;

const CONTRACT: &str = "main";
/// For how long a payment floats, in milliseconds.
const LIFETIME: u64 = 60 * 60 * 1000;

const RULES: [(&str, &str); 3] = [
    ("agents_only", "always(+any_signed(/agents))"),
    ("positive", "always([+PAY -num_gt(posted(/pay/amount.num), 0)] false)"),
    ("daily", "always(+num_lte(sum([+PAY +signed_by(/agents/$k.id)] /pay/amount.num, 24h), 5000))"),
];

/// The keys of `count` agents.
pub fn agents(count: usize) -> Vec<SecretKey> {
    (0..count).into_par_iter().map(|number| SecretKey::insecure(&format!("agent {number}"))).collect()
}

/// One such contract. Its first agent is its founder.
pub struct Allowance<'a> {
    pub charter: Charter,
    pub log: LogId,
    agents: &'a [SecretKey],
}

impl<'a> Allowance<'a> {
    pub fn new(origin: &Origin, nonce: &str, agents: &'a [SecretKey]) -> Result<Self> {
        let charter = Charter::new(nonce, [(CONTRACT, agents[0].public())], None)?.with_version(Version::Two)?;
        Ok(Self { log: charter.log_id(origin), charter, agents })
    }

    /// The commits that post the agents' keys, and then the rules.
    pub fn founding(&self) -> Result<Vec<Envelope>> {
        let mut actions = Vec::new();
        for (number, agent) in self.agents.iter().enumerate() {
            actions.push(Action::post(format!("/agents/a{number}.id"), agent.public().to_string())?);
        }
        actions.extend(RULES.map(|(name, text)| Action::rule(name, text)));
        let mut head = None;
        let mut commits = Vec::new();
        for part in actions.chunks(limits::ACTIONS) {
            let commit = Commit::new(self.log, CONTRACT, head, part.to_vec())?;
            head = Some(commit.id());
            commits.push(commit.signed_by([&self.agents[0]]));
        }
        Ok(commits)
    }

    /// The floating payments with these numbers. The agents take turns, and `time_of` says when each is sent.
    pub fn payments(&self, numbers: Range<u64>, time_of: impl Fn(u64) -> u64 + Sync) -> Result<Vec<Envelope>> {
        let payment = |number: u64| {
            let commit = Commit::floating(self.log, CONTRACT, time_of(number) + LIFETIME, payment_actions()?)?;
            Ok(commit.with_nonce(&number.to_string())?.signed_by([self.payer(number)]))
        };
        numbers.into_par_iter().map(payment).collect()
    }

    /// The payment with this number, as a commit on the contract's `head`.
    pub fn payment_on_head(&self, number: u64, head: Option<CommitId>) -> Result<Envelope> {
        let commit = Commit::new(self.log, CONTRACT, head, payment_actions()?)?;
        Ok(commit.with_nonce(&number.to_string())?.signed_by([self.payer(number)]))
    }

    fn payer(&self, number: u64) -> &SecretKey {
        &self.agents[number as usize % self.agents.len()]
    }
}

fn payment_actions() -> Result<Vec<Action>> {
    Ok(vec![Action::named("PAY"), Action::post("/pay/amount.num", 1)?])
}
