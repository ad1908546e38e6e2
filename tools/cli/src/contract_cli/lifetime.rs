//! The flags that say how long a draft lasts, and whether it is tied to the contract's head.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use client::{Client, LogStatus};
use contract_lang::syntax::time::instant_of;
use contract_lang::{Action, Type, Version};
use ledger::Commit;
use ledger::limits::LIFETIME_MILLISECONDS;
use wording::quoted;

use crate::outcome::usage;
use crate::{describe, input};

/// How long a floating draft lasts without `--expires`.
const USUAL_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Args)]
#[command(next_help_heading = "In a log of version 2")]
pub struct Lifetime {
    /// How long it can be accepted, such as 1h, or until when, such as 2030-01-31T12:00:00Z [default: 24h if it floats]
    #[arg(long, value_name = "WHEN", value_parser = expiry)]
    expires: Option<Expiry>,
    /// Tie it to the present head, so that any other accepted commit voids it
    #[arg(long)]
    on_head: bool,
    /// Let it float although it adds rules or keys. It may then land in another state than was reviewed
    #[arg(long, conflicts_with = "on_head")]
    float: bool,
    /// Text that tells it apart from an otherwise equal draft, such as an invoice's number
    #[arg(long, value_name = "TEXT")]
    nonce: Option<String>,
}

#[derive(Clone, Copy)]
enum Expiry {
    After(Duration),
    /// In Unix milliseconds.
    At(u64),
}

fn expiry(text: &str) -> Result<Expiry, String> {
    let text = text.trim();
    if let Some(instant) = instant_of(text) {
        return Ok(Expiry::At(instant.try_into().unwrap_or(0)));
    }
    match input::period(text) {
        Some(period) => Ok(Expiry::After(period)),
        None => Err(format!(
            "{} is no time; write a whole number and s, m, h or d, like `90m`, or a time like `2030-01-31T12:00:00Z`",
            quoted(text)
        )),
    }
}

impl Lifetime {
    /// Whether a draft with `actions` for `contract` is to float.
    pub fn floats(&self, status: &LogStatus, contract: &str, actions: &[Action]) -> Result<bool> {
        if status.version == Version::One {
            if self.float || self.expires.is_some() || self.nonce.is_some() {
                return Err(usage(
                    "this log is of version 1, where every commit is tied to the head; leave out --expires, --float and --nonce",
                ));
            }
            return Ok(false);
        }
        let is_first = status.contracts.get(contract).is_some_and(|found| found.head.is_none());
        let is_game_action =
            status.game.is_some() && actions.iter().any(|action| matches!(action, Action::Named { .. }));
        if self.float && is_first {
            return Err(usage("a contract's first commit cannot float; leave out --float"));
        }
        if self.float && is_game_action {
            return Err(usage(
                "in a game, a named action cannot float, or it could be kept for later; leave out --float",
            ));
        }
        let stays_on_head = self.on_head || is_first || is_game_action || actions.iter().any(adds_rule_or_key);
        Ok(self.float || !stays_on_head)
    }

    /// The floating commit with these actions.
    pub fn floating(
        &self,
        client: &Client,
        status: &LogStatus,
        contract: &str,
        actions: Vec<Action>,
    ) -> Result<Commit> {
        let lifetime = self.lifetime(status.time)?.unwrap_or(USUAL_LIFETIME);
        if let Some(Expiry::At(_)) = self.expires {
            return self.with_nonce(status.draft_floating(contract, actions, lifetime).map_err(usage)?);
        }
        // What is wrong with the flags or the actions is found first, since only that is an error of usage.
        self.with_nonce(status.draft_floating(contract, actions.clone(), lifetime).map_err(usage)?)?;
        Ok(client.draft_shared(status, contract, actions, lifetime, self.nonce.as_deref())?)
    }

    /// The commit with these actions on the contract's head.
    pub fn on_head(&self, status: &LogStatus, contract: &str, actions: Vec<Action>) -> Result<Commit> {
        let mut commit = status.draft(contract, actions).map_err(usage)?;
        if let Some(lifetime) = self.lifetime(status.time)? {
            commit = commit.with_expiry(status.time + u64::try_from(lifetime.as_millis())?).map_err(usage)?;
        }
        self.with_nonce(commit)
    }

    /// How long `--expires` lets a draft last from the referee's time `now`.
    fn lifetime(&self, now: u64) -> Result<Option<Duration>> {
        let lifetime = match self.expires {
            None => return Ok(None),
            Some(Expiry::After(lifetime)) => lifetime,
            Some(Expiry::At(time)) => Duration::from_millis(time.saturating_sub(now)),
        };
        if lifetime.is_zero() || lifetime > Duration::from_millis(LIFETIME_MILLISECONDS) {
            let now = describe::time(now);
            return Err(usage(format!(
                "--expires must lie within the 30 days after the referee's time, which is {now}"
            )));
        }
        Ok(Some(lifetime))
    }

    fn with_nonce(&self, commit: Commit) -> Result<Commit> {
        match &self.nonce {
            Some(nonce) => commit.with_nonce(nonce).map_err(usage),
            None => Ok(commit),
        }
    }
}

/// Such an action changes who decides. Its review is exact only for the head on which it was made.
fn adds_rule_or_key(action: &Action) -> bool {
    match action {
        Action::Rule { .. } => true,
        Action::Post { path, .. } => path.kind() == Type::Id,
        Action::Delete { .. } | Action::Named { .. } => false,
    }
}
