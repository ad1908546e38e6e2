//! What an audit found in a sound log.

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::Action;
use ledger::{Account, Body, Entry, Envelope, LogId, PublicKey};
use serde::Serialize;
use serde_json::Value;

use super::KeyHistory;
use crate::Log;
use crate::chess::{Intent, Reason};

/// Plies listed for one key that backed two moves; the rest are counted.
const LISTED_PLIES: usize = 16;

/// A summary of a sound log. Its size follows the number of keys and rules, not of entries.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The log.
    pub log: LogId,
    /// Its entries.
    pub size: u64,
    /// The root of their tree, in base64.
    pub root: String,
    /// Accepted commits.
    pub commits: u64,
    /// Logged refusals.
    pub refusals: u64,
    /// Signatures verified.
    pub signatures: u64,
    /// Each contract, by name.
    pub contracts: BTreeMap<String, ContractReport>,
    /// The game, if it is one.
    pub game: Option<GameReport>,
    /// The expectations that were met, in words.
    pub confirmed: Vec<String>,
}

/// One contract of a sound log.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ContractReport {
    /// Its rules, oldest first.
    pub rules: Vec<RuleReport>,
    /// What each key signed while it was one of the contract's, and what its founder signed.
    pub signers: BTreeMap<PublicKey, SignerReport>,
    /// Signatures by keys that were not its own at that entry.
    pub strangers: u64,
    /// Logged refusals, by error code.
    pub refusals: BTreeMap<String, u64>,
    /// The keys that backed two different moves for one ply. That is honest team play, and no fault.
    pub double_signers: BTreeMap<PublicKey, DoubleSigner>,
}

/// One rule of a contract.
#[derive(Clone, Debug, Serialize)]
pub struct RuleReport {
    /// Its name.
    pub name: String,
    /// Its text.
    pub formula: String,
    /// The entry that added it.
    pub added: u64,
    /// The logged refusals that name it.
    pub refusals: u64,
}

/// What one key signed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SignerReport {
    /// The name of the first path that held it, or "founder". Several keys can have had one name;
    /// [`ContractKeys::label`](super::ContractKeys::label) tells them apart.
    pub name: String,
    /// Accepted moves.
    pub moves: u64,
    /// Other accepted commits.
    pub commits: u64,
    /// Refused commits.
    pub refused: u64,
}

/// How often a key backed more than one move in one position, as a member does who would be content with either.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DoubleSigner {
    /// At how many plies.
    pub count: u64,
    /// The first of those plies.
    pub plies: Vec<u64>,
}

/// Where a game stands.
#[derive(Clone, Debug, Serialize)]
pub struct GameReport {
    /// `1-0`, `0-1`, `1/2-1/2`, or `*` if it goes on.
    pub result: String,
    /// Why it ended.
    pub reason: Option<Reason>,
    /// The moves that stand.
    pub plies: usize,
    /// The last position.
    pub fen: String,
}

fn name_of(account: &Account, key: &PublicKey) -> Option<String> {
    account
        .contract()
        .state()
        .name_of(&key.to_string())
        .or((*key == account.founder()).then_some("founder"))
        .map(str::to_owned)
}

/// Who signed `envelope`, by the names that its contract has for them now; a stranger by the start of the key.
///
/// Names can pass from key to key, so the signers of a logged entry are named by [`KeyHistory::signers`] instead.
pub fn signer_names(log: &Log, envelope: &Envelope) -> Vec<String> {
    let account = log.account(envelope.commit.contract()).ok();
    let name = |key| account.and_then(|account| name_of(account, key)).unwrap_or_else(|| format!("{key:.8}…"));
    let mut names: Vec<String> = envelope.signatures.keys().map(name).collect();
    names.sort();
    names
}

/// Builds a [`Report`] entry by entry.
pub struct Tally {
    report: Report,
    keys: KeyHistory,
    /// The moves that each key has signed, for each side's last plies.
    consent: BTreeMap<(u64, String), BTreeMap<PublicKey, BTreeSet<String>>>,
}

impl Tally {
    pub fn new(log: &Log) -> Self {
        let contracts = log.accounts().keys().map(|name| (name.clone(), ContractReport::default())).collect();
        let report = Report {
            log: log.id(),
            size: 0,
            root: String::new(),
            commits: 0,
            refusals: 0,
            signatures: 0,
            contracts,
            game: None,
            confirmed: Vec::new(),
        };
        Self { report, keys: KeyHistory::default(), consent: BTreeMap::new() }
    }

    /// Counts an entry that `log` has just taken.
    pub fn add(&mut self, log: &Log, entry: &Entry) {
        // Signers count as what they were before the entry, so its changes to the keys come last.
        if let Some(envelope) = entry.envelope() {
            self.count(log, entry, envelope);
        }
        self.keys.add(entry);
    }

    fn count(&mut self, log: &Log, entry: &Entry, envelope: &Envelope) {
        let name = envelope.commit.contract();
        let change = envelope.commit.change();
        let Some(contract) = self.report.contracts.get_mut(name) else { return };
        let Some(keys) = self.keys.contract(name) else { return };
        self.report.signatures += envelope.signatures.len() as u64;
        if let Body::Refusal(_, error) = &entry.body {
            self.report.refusals += 1;
            *contract.refusals.entry(error.code.clone()).or_default() += 1;
            contract
                .rules
                .iter_mut()
                .filter(|rule| error.rules.contains(&rule.name))
                .for_each(|rule| rule.refusals += 1);
        } else {
            self.report.commits += 1;
            contract.rules.extend(change.actions().iter().filter_map(|action| match action {
                Action::Rule { name, formula } => {
                    Some(RuleReport { name: name.clone(), formula: formula.clone(), added: entry.index, refusals: 0 })
                }
                _ => None,
            }));
        }
        let ruled = |member| entry.ruling.as_ref().is_some_and(|ruling| ruling.get(member).is_some());
        for key in envelope.signatures.keys() {
            if !keys.knows(key) {
                contract.strangers += 1;
                continue;
            }
            let signer = contract.signers.entry(*key).or_default();
            match entry.body {
                Body::Refusal(..) => signer.refused += 1,
                _ if ruled("uci") => signer.moves += 1,
                _ => signer.commits += 1,
            }
        }
        if ruled("fen") && !ruled("uci") {
            // After a takeback, signing another move for the same ply is the point.
            self.consent.clear();
        }
        self.note_consent(log, envelope);
    }

    fn note_consent(&mut self, log: &Log, envelope: &Envelope) {
        let (name, change) = (envelope.commit.contract(), envelope.commit.change());
        let (Some(game), Ok(Some(Intent::Move { text, .. }))) = (log.game(), Intent::of(change)) else { return };
        let Some(contract) = self.report.contracts.get_mut(name) else { return };
        let Some(keys) = self.keys.contract(name) else { return };
        // A loser of the race can be logged until its side's next commit, by which time two more plies may stand.
        let window = game.board().ply().saturating_sub(3)..=game.board().ply() + 1;
        let Some(ply) = change.posted(crate::chess::PLY).and_then(Value::as_u64).filter(|ply| window.contains(ply))
        else {
            return;
        };
        self.consent.retain(|(ply, _), _| window.contains(ply));
        let consent = self.consent.entry((ply, name.to_owned())).or_default();
        for key in envelope.signatures.keys().filter(|key| keys.knows(key)) {
            let moves = consent.entry(*key).or_default();
            if moves.len() < 2 && moves.insert(text.to_owned()) && moves.len() == 2 {
                let double = contract.double_signers.entry(*key).or_default();
                double.count += 1;
                double.plies.extend((double.plies.len() < LISTED_PLIES).then_some(ply));
            }
        }
    }

    pub fn finish(mut self, log: &Log, confirmed: Vec<String>) -> Report {
        for (name, contract) in &mut self.report.contracts {
            let Some(keys) = self.keys.contract(name) else { continue };
            for (key, signer) in &mut contract.signers {
                signer.name = keys.first_name(key).to_owned();
            }
        }
        let game = log.game().map(|game| GameReport {
            result: game.result(),
            reason: game.ending().map(|ending| ending.reason),
            plies: game.moves().len(),
            fen: game.board().fen(),
        });
        Report { size: log.size(), root: log.tree().root().to_string(), game, confirmed, ..self.report }
    }
}
