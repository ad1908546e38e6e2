//! The gate's own copy of a log, which the auditor's code builds entry by entry. The gate acts on what this says.

use std::collections::HashMap;
use std::sync::LazyLock;

use client::{Client, Member};
use contract_lang::{Refusal, Signers, Version};
use ledger::tree::Hash;
use ledger::{
    Account, Body, Checked, Checkpoint, CommitId, Entry, Envelope, Fault, LogId, NoGame, Origin, PublicKey, Verifier,
};
use service::audit::{Auditor, Expectations};
use wording::{list, printable};

use crate::denial::{Denial, reasons};

/// So many entries are asked for at a time.
const PAGE_ENTRIES: u64 = 1000;
/// More members than this are counted and not named.
const LISTED_MEMBERS: usize = 12;

static NO_EXPECTATIONS: LazyLock<Expectations> = LazyLock::new(Expectations::default);

/// What the log has made of a commit that is watched.
#[derive(Clone)]
pub enum Fate {
    Accepted {
        time: u64,
        /// The size and the root of the tree that ends with its entry.
        size: u64,
        root: Hash,
    },
    /// The member with this name has declined it.
    Declined(String),
}

/// What a call still lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Waiting {
    /// The members whose signatures would help, like `people/ann`.
    pub wanted: Vec<String>,
    /// The rules that refuse it so far.
    pub missing: Vec<Refusal>,
}

impl std::fmt::Display for Waiting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.missing.is_empty() {
            return f.write_str("it has the signatures that it needs, and waits for the referee to enter it");
        }
        let mut names: Vec<String> = self.wanted.iter().take(LISTED_MEMBERS).cloned().collect();
        if self.wanted.len() > LISTED_MEMBERS {
            names.push(format!("{} more", self.wanted.len() - LISTED_MEMBERS));
        }
        let whom = if names.is_empty() { "other members".to_owned() } else { list(names, "or") };
        f.write_str(&printable(&format!("it waits for the signature of {whom}. So far {}", reasons(&self.missing))))
    }
}

/// The gate's own verdict on a commit with the signatures that it has so far.
pub struct Outlook {
    pub waiting: Waiting,
    /// The signatures with which it would pass now, if there are such.
    pub passing: Option<Envelope>,
}

pub struct Replica {
    auditor: Auditor<'static, NoGame>,
    verifier: Verifier,
    contract: String,
    /// The checkpoints that the referee signed earlier, and that the copy has yet to reach.
    promised: Vec<Checkpoint>,
    watched: HashMap<CommitId, Option<Fate>>,
    /// Once the log has been found unsound, nothing more is believed.
    fault: Option<Fault>,
}

impl Replica {
    /// Reads the charter of `log`. Without a name for the `contract`, the log must have only one.
    pub fn begin(
        client: &Client,
        origin: &Origin,
        log: LogId,
        contract: Option<&str>,
        promised: Vec<Checkpoint>,
    ) -> Result<Self, Denial> {
        let verifier = Verifier::default();
        let (mut entries, _) = client.raw_entries(log, 0, 1)?;
        let first = Checked::new(entries.pop().unwrap_or_default(), &verifier);
        if let Some(Entry { body: Body::Charter(charter), .. }) = first.entry()
            && (charter.game().is_some() || charter.version() == Version::One)
        {
            let advice = "make one with `contract create --contract NAME=KEY`";
            return Err(Denial::Unfit(format!("a gate needs a log of version 2 that is no game; {advice}")));
        }
        let (auditor, ..) = Auditor::<NoGame>::begin(origin, log, first, &NO_EXPECTATIONS)?;
        let names: Vec<&String> = auditor.log().accounts().keys().collect();
        let contract = match (contract, &names[..]) {
            (Some(name), _) => auditor.log().account(name).map(|_| name.to_owned())?,
            (None, [only]) => (*only).clone(),
            (None, _) => {
                let choices = list(names.iter().map(|name| wording::quoted(name)), "or");
                return Err(Denial::Unfit(format!("say which contract with --contract: {choices}")));
            }
        };
        let mut replica = Self { auditor, verifier, contract, promised, watched: HashMap::new(), fault: None };
        replica.check_promises()?;
        Ok(replica)
    }

    pub fn contract(&self) -> &str {
        &self.contract
    }

    /// From now on, notes what becomes of the commit `id`.
    pub fn watch(&mut self, id: CommitId) {
        self.watched.insert(id, None);
    }

    pub fn unwatch(&mut self, id: CommitId) {
        self.watched.remove(&id);
    }

    /// The first thing that the entries so far have made of the commit `id`.
    pub fn fate(&self, id: CommitId) -> Option<Fate> {
        self.watched.get(&id)?.clone()
    }

    /// Judges the log's entries until the copy has `size` of them, or with `None` to the log's end. In either case it
    /// goes as far as the referee has ever been seen to sign for.
    pub fn catch_up(&mut self, client: &Client, size: Option<u64>) -> Result<(), Denial> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone().into());
        }
        let signed_for = self.promised.iter().map(|checkpoint| checkpoint.size).chain(size).max().unwrap_or(0);
        let mut may_have_more = size.is_none();
        while may_have_more || self.size() < signed_for {
            let (entries, next) = client.raw_entries(self.auditor.log().id(), self.size(), PAGE_ENTRIES)?;
            if entries.is_empty() && self.size() < signed_for {
                return Err(Fault::at(self.size(), "the referee has signed for it, and does not serve it").into());
            }
            may_have_more &= next.is_some() && !entries.is_empty();
            if let Err(fault) = self.take_all(entries) {
                return Err(self.fault.insert(fault).clone().into());
            }
        }
        Ok(())
    }

    fn size(&self) -> u64 {
        self.auditor.log().size()
    }

    fn take_all(&mut self, entries: Vec<Vec<u8>>) -> Result<(), Fault> {
        // Waking the other cores costs more than checking one entry does.
        let checked = match <[Vec<u8>; 1]>::try_from(entries) {
            Ok([only]) => vec![Checked::new(only, &self.verifier)],
            Err(entries) => Checked::all(entries, &self.verifier),
        };
        for next in checked {
            let (entry, _) = self.auditor.push(next)?;
            self.check_promises()?;
            self.note_fate(&entry);
        }
        Ok(())
    }

    fn check_promises(&mut self) -> Result<(), Fault> {
        let tree = self.auditor.log().tree();
        for due in self.promised.extract_if(.., |checkpoint| checkpoint.size == tree.size()) {
            if due.root != tree.root() {
                let why = format!(
                    "the first {} entries are not those that it signed earlier: history was rewritten",
                    due.size
                );
                return Err(Fault::whole(why));
            }
        }
        Ok(())
    }

    fn note_fate(&mut self, entry: &Entry) {
        let Some(envelope) = entry.envelope() else { return };
        if !matches!(self.watched.get(&envelope.commit.id()), Some(None)) {
            return;
        }
        let fate = match (&entry.body, envelope.decliner()) {
            (Body::Commit(_), _) => {
                Fate::Accepted { time: entry.time, size: self.size(), root: self.auditor.log().tree().root() }
            }
            (_, Ok((key, _))) if entry.is_decline() => Fate::Declined(self.name_of(key)),
            _ => return,
        };
        self.watched.insert(envelope.commit.id(), Some(fate));
    }

    fn account(&self) -> Result<&Account, Denial> {
        Ok(self.auditor.log().account(&self.contract)?)
    }

    /// Checks that the contract has rules, and that `key` is one of its keys.
    pub fn check_fit_for(&self, key: &PublicKey) -> Result<(), Denial> {
        let account = self.account()?;
        if account.contract().rules().len() == 0 {
            let why = "the contract has no rule, so it would accept any call; give it some with `contract found`";
            return Err(Denial::Unfit(why.into()));
        }
        if !account.has_key(key) {
            return Err(Denial::Unfit(format!("the key {key} is not one of the contract's; have a member post it")));
        }
        Ok(())
    }

    fn name_of(&self, key: PublicKey) -> String {
        let path = self.account().ok().and_then(|account| Member::of(key, account.contract().state()).path);
        match path {
            Some(path) => path.trim_start_matches('/').trim_end_matches(".id").to_owned(),
            None => format!("the key {key:.16}…"),
        }
    }

    /// What `signed` lacks at the time `now`. Its signatures must have been verified.
    pub fn outlook(&self, signed: &Envelope, now: u64) -> Result<Outlook, Denial> {
        let contract = self.account()?.contract();
        let change = signed.commit.change();
        let signers: Signers = signed.signatures.keys().map(ToString::to_string).collect();
        let standing = contract.standing(change, &signers, now, &|| true);
        let prospects = contract.prospects(change, &standing, &Signers::new(), now, &|| true);
        if !prospects.can_pass {
            // A rule that only asks for a signature is not what stops the call.
            let everyone = signers.into_iter().chain(prospects.wanted).collect();
            let at_best = contract.standing(change, &everyone, now, &|| true).missing;
            return Err(Denial::Refused(if at_best.is_empty() { standing.missing } else { at_best }));
        }
        let passing = standing.missing.is_empty().then(|| {
            let mut passing = signed.clone();
            passing.signatures.retain(|key, _| standing.counted.contains(&key.to_string()));
            passing
        });
        let mut wanted: Vec<String> =
            prospects.wanted.iter().filter_map(|key| key.parse().ok()).map(|key| self.name_of(key)).collect();
        wanted.sort();
        Ok(Outlook { waiting: Waiting { wanted, missing: standing.missing }, passing })
    }
}
