//! A stand-alone contract in a log of version 2, for the tests of floating commits.

use std::time::Duration;

use client::Client;
use contract_lang::{Action, Version};
use ledger::{Charter, Commit, Envelope, LogId, SecretKey};

/// Ann, Bob and Cy, of whom any two can commit. Together they may pay so much in a day.
pub struct Treasury {
    pub log: LogId,
    /// When its floating commits expire.
    expires: u64,
}

pub fn key(name: &str) -> SecretKey {
    SecretKey::insecure(name)
}

/// `commit` with a signature by each of the keys in `names`.
pub fn signed(commit: &Commit, names: &str) -> Envelope {
    commit.signed_by(&names.split_whitespace().map(key).collect::<Vec<_>>())
}

/// The code with which the referee refused.
#[track_caller]
pub fn code<T: std::fmt::Debug>(answer: Result<T, client::Error>) -> String {
    answer.unwrap_err().problem().unwrap().code.clone()
}

impl Treasury {
    pub fn found(client: &Client, daily_budget: u64) -> Self {
        let charter = Charter::new("treasury", [("main", key("ann").public())], None).unwrap();
        let log = client.create(&charter.with_version(Version::Two).unwrap()).unwrap();
        let seat = |name| Action::post(format!("/team/{name}.id"), key(name).public().to_string()).unwrap();
        let mut actions = ["ann", "bob", "cy"].map(seat).to_vec();
        actions.push(Action::rule("two", "always(+threshold(2, /team))"));
        actions.push(Action::rule("daily", format!("always(+num_lte(sum(/pay/amount.num, 24h), {daily_budget}))")));
        client.submit(&signed(&Commit::new(log, "main", None, actions).unwrap(), "ann")).unwrap();

        let in_an_hour = client.draft_floating(log, "main", vec![Action::named("NOTE")], Duration::from_secs(3600));
        Self { log, expires: in_an_hour.unwrap().expires().unwrap() }
    }

    /// A floating commit with these actions.
    pub fn floating(&self, actions: Vec<Action>) -> Commit {
        Commit::floating(self.log, "main", self.expires, actions).unwrap()
    }

    /// A floating payment of 1, which `nonce` tells apart from the others.
    pub fn payment(&self, nonce: &str) -> Commit {
        self.floating(vec![Action::post("/pay/amount.num", 1).unwrap()]).with_nonce(nonce).unwrap()
    }
}
