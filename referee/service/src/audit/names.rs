//! What each key was called at each entry of a log.
//!
//! A key is called by the last part of the path that holds it: the key at `/board/c.id` is `c`. A name can pass to
//! another key, and two folders can use one name. Once a name has had several keys, it no longer stands alone:
//! `c#2` is the second key that `/board/c.id` has held, and `/guests/c` is the `c` of that folder.

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::{Action, Change, Path, Type};
use ledger::{Account, Body, Entry, Envelope, Game, Log, PublicKey};
use serde::Serialize;

/// What a contract's founder is called while no path holds that key.
const FOUNDER: &str = "founder";

/// The keys that the contracts of one log have had. It grows with the keys that are posted, and with nothing else.
#[derive(Clone, Debug, Default)]
pub struct KeyHistory {
    contracts: BTreeMap<String, ContractKeys>,
}

/// A key that lost its path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReplacedKey {
    /// The entry that took it away.
    pub entry: u64,
    /// The path that held it.
    pub path: Path,
    /// The key.
    pub old: PublicKey,
    /// The key that took its place, or nothing if the path was deleted.
    pub new: Option<PublicKey>,
}

impl KeyHistory {
    /// Takes in the next entry of the log.
    pub fn add(&mut self, entry: &Entry) {
        match &entry.body {
            Body::Charter(charter) => {
                for (contract, founder) in charter.founders() {
                    self.contracts.insert(contract.clone(), ContractKeys::new(*founder));
                }
            }
            Body::Commit(envelope) => {
                if let Some(keys) = self.contracts.get_mut(envelope.commit.contract()) {
                    keys.apply(envelope.commit.change(), entry.index);
                }
            }
            Body::Refusal(..) | Body::Ruling => {}
        }
    }

    /// Who signed `entry`, in order of their names. Call it before [`Self::add`] takes that entry, since a commit is
    /// judged by the keys that were there before it. A key that has no name then is shown by its first digits.
    ///
    /// If the entry [is a decline](Entry::is_decline), the one name is that of the key that is against the commit.
    pub fn signers(&self, entry: &Entry) -> Vec<String> {
        self.named_signers(entry).into_iter().map(|(name, _)| name).collect()
    }

    /// The same, with the key beside each name.
    pub fn named_signers(&self, entry: &Entry) -> Vec<(String, PublicKey)> {
        let Some(envelope) = entry.envelope() else { return Vec::new() };
        let contract = self.contract(envelope.commit.contract());
        let name = |key| contract.and_then(|keys| keys.present_name(key)).unwrap_or_else(|| format!("{key:.8}…"));
        let mut named: Vec<(String, PublicKey)> = envelope.signatures.keys().map(|key| (name(key), *key)).collect();
        named.sort();
        named
    }

    /// Whether `entry` has a signature by a key that is called `who` just before it. That is a path such as
    /// `/board/c.id`, the last part of one such as `c`, a label such as `c#2`, or `founder`.
    pub fn is_signed_by(&self, entry: &Entry, who: &str) -> bool {
        let Some(envelope) = entry.envelope() else { return false };
        let Some(keys) = self.contract(envelope.commit.contract()) else { return false };
        let (name, number) = who.split_once('#').map_or((who, None), |(name, number)| (name, Some(number)));
        let bare = name.strip_suffix(".id").unwrap_or(name);
        envelope.signatures.keys().any(|key| {
            let is_meant = |path: &Path| {
                let is_named = path.stem() == bare || path.as_str().strip_suffix(".id") == Some(bare);
                let own_number = || keys.paths.get(path)?.numbers.get(key).map(usize::to_string);
                is_named && number.is_none_or(|number| own_number().as_deref() == Some(number))
            };
            let mut paths = keys.keys.get(key).into_iter().flat_map(|record| &record.held_at);
            (who == FOUNDER && *key == keys.founder) || paths.any(|(_, path)| is_meant(path))
        })
    }

    /// Whether every key has kept its paths and no name has had two keys, so that plain names tell the whole story.
    pub fn is_uneventful(&self) -> bool {
        self.contracts
            .values()
            .all(|keys| keys.replaced.is_empty() && !keys.names.values().any(|name| name.has_had_several_keys))
    }

    /// The keys of one contract.
    pub fn contract(&self, name: &str) -> Option<&ContractKeys> {
        self.contracts.get(name)
    }
}

/// The keys that one contract has had.
#[derive(Clone, Debug)]
pub struct ContractKeys {
    founder: PublicKey,
    /// Every path that has ever held a key.
    paths: BTreeMap<Path, PathRecord>,
    /// Every key that a path has ever held.
    keys: BTreeMap<PublicKey, KeyRecord>,
    /// Every name that a key has ever had.
    names: BTreeMap<String, NameRecord>,
    replaced: Vec<ReplacedKey>,
}

#[derive(Clone, Debug, Default)]
struct PathRecord {
    /// The key that it holds now, and the entry that put it there.
    holder: Option<(PublicKey, u64)>,
    /// Each key that it has held, numbered from 1. A key that comes back has its old number.
    numbers: BTreeMap<PublicKey, usize>,
}

#[derive(Clone, Debug)]
struct KeyRecord {
    first_path: Path,
    /// The paths that hold it now, each with the entry that put it there. The oldest gives the name, so that nobody can
    /// rename a member by posting that member's key somewhere else.
    held_at: BTreeSet<(u64, Path)>,
}

#[derive(Clone, Debug)]
struct NameRecord {
    first_key: PublicKey,
    /// Nothing for the founder, who has a name without a path.
    first_path: Option<Path>,
    has_had_several_keys: bool,
    has_had_several_paths: bool,
}

impl NameRecord {
    fn new(first_key: PublicKey, first_path: Option<Path>) -> Self {
        Self { first_key, first_path, has_had_several_keys: false, has_had_several_paths: false }
    }
}

impl ContractKeys {
    fn new(founder: PublicKey) -> Self {
        Self {
            founder,
            paths: BTreeMap::new(),
            keys: BTreeMap::new(),
            names: BTreeMap::from([(FOUNDER.to_owned(), NameRecord::new(founder, None))]),
            replaced: Vec::new(),
        }
    }

    /// The keys that were replaced or deleted, oldest first.
    pub fn replaced(&self) -> &[ReplacedKey] {
        &self.replaced
    }

    /// What to call `key` in a summary of the whole log: by the first path that held it, or as the founder.
    pub fn label(&self, key: &PublicKey) -> Option<String> {
        match self.keys.get(key) {
            Some(record) => Some(self.label_at(&record.first_path, key)),
            None => (*key == self.founder).then(|| FOUNDER.to_owned()),
        }
    }

    /// What to call `key` as a holder of `path`, so that it cannot be taken for another key of that name.
    pub fn label_at(&self, path: &Path, key: &PublicKey) -> String {
        let Some(name) = self.shared_name(path) else { return path.stem().to_owned() };
        let base = if name.has_had_several_paths { path.as_str().trim_end_matches(".id") } else { path.stem() };
        let numbers = self.paths.get(path).map(|record| &record.numbers).filter(|numbers| numbers.len() > 1);
        match numbers.and_then(|numbers| numbers.get(key)) {
            Some(number) => format!("{base}#{number}"),
            None => base.to_owned(),
        }
    }

    /// Whether `key` has a name now: a path holds it, or it is the founder's.
    pub(super) fn knows(&self, key: &PublicKey) -> bool {
        *key == self.founder || self.present_path(key).is_some()
    }

    /// The last part of the first path that held `key`, or "founder" if none has.
    pub(super) fn first_name(&self, key: &PublicKey) -> &str {
        self.keys.get(key).map_or(FOUNDER, |record| record.first_path.stem())
    }

    fn present_path(&self, key: &PublicKey) -> Option<&Path> {
        self.keys.get(key)?.held_at.first().map(|(_, path)| path)
    }

    fn present_name(&self, key: &PublicKey) -> Option<String> {
        let Some(path) = self.present_path(key) else { return (*key == self.founder).then(|| FOUNDER.to_owned()) };
        let label = self.label_at(path, key);
        Some(if self.shared_name(path).is_some() { format!("{label} ({key:.8}…)") } else { label })
    }

    /// The record of the name that `path` gives, if that name has had several keys.
    fn shared_name(&self, path: &Path) -> Option<&NameRecord> {
        self.names.get(path.stem()).filter(|name| name.has_had_several_keys)
    }

    fn apply(&mut self, change: &Change, entry: u64) {
        for action in change.actions() {
            match action {
                Action::Post { path, value } if path.kind() == Type::Id => {
                    self.set(path, value.as_str().and_then(|digits| digits.parse().ok()), entry);
                }
                Action::Delete { path } if path.kind() == Type::Id => self.set(path, None, entry),
                _ => {}
            }
        }
    }

    /// Notes that from `entry` on, `path` holds the key `new` or none.
    fn set(&mut self, path: &Path, new: Option<PublicKey>, entry: u64) {
        let place = self.paths.entry(path.clone()).or_default();
        if place.holder.map(|(key, _)| key) == new {
            return;
        }
        if let Some((old, since)) = place.holder.take() {
            self.replaced.push(ReplacedKey { entry, path: path.clone(), old, new });
            if let Some(record) = self.keys.get_mut(&old) {
                record.held_at.remove(&(since, path.clone()));
            }
        }
        let Some(key) = new else { return };
        place.holder = Some((key, entry));
        let next_number = place.numbers.len() + 1;
        place.numbers.entry(key).or_insert(next_number);

        let unseen_key = || KeyRecord { first_path: path.clone(), held_at: BTreeSet::new() };
        self.keys.entry(key).or_insert_with(unseen_key).held_at.insert((entry, path.clone()));

        let name = self.names.entry(path.stem().to_owned()).or_insert_with(|| NameRecord::new(key, Some(path.clone())));
        name.has_had_several_keys |= name.first_key != key;
        name.has_had_several_paths |= name.first_path.as_ref() != Some(path);
    }
}

/// What the contract of `account` calls `key` now.
fn name_in(account: &Account, key: &PublicKey) -> Option<String> {
    let by_path = account.contract().state().name_of(&key.to_string());
    by_path.or((*key == account.founder()).then_some(FOUNDER)).map(str::to_owned)
}

/// Who signed `envelope`, by the names that its contract has for them now; a stranger by the start of the key.
///
/// Names can pass from key to key, so the signers of a logged entry are named by [`KeyHistory::signers`] instead.
pub fn signer_names<G: Game>(log: &Log<G>, envelope: &Envelope) -> Vec<String> {
    let account = log.account(envelope.commit.contract()).ok();
    let name = |key| account.and_then(|account| name_in(account, key)).unwrap_or_else(|| format!("{key:.8}…"));
    let mut names: Vec<String> = envelope.signatures.keys().map(name).collect();
    names.sort();
    names
}
