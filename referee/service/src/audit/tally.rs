//! Building a [`Report`] entry by entry.

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::Version;
use ledger::{Body, Entry, Envelope, Game, Log, PublicKey};

use super::names::KeyHistory;
use super::report::{ContractReport, Report, RuleReport};
use crate::plug::{BackedMove, Plug};

/// So many plies are listed for one key that backed two moves. The rest are only counted.
const LISTED_PLIES: usize = 16;

/// For each key, up to two of the moves that it has backed at one ply.
type MovesByKey = BTreeMap<PublicKey, BTreeSet<String>>;

#[derive(Default)]
pub struct Tally {
    commits: u64,
    refusals: u64,
    signatures: u64,
    contracts: BTreeMap<String, ContractReport>,
    keys: KeyHistory,
    /// The moves that have been backed at each of the last plies, by ply and contract.
    backed: BTreeMap<(u64, String), MovesByKey>,
}

impl Tally {
    pub fn new<G: Game>(log: &Log<G>) -> Self {
        let contracts = log.accounts().keys().map(|name| (name.clone(), ContractReport::default())).collect();
        Self { contracts, ..Self::default() }
    }

    /// Counts an entry that `log` has just taken.
    pub fn add<P: Plug>(&mut self, log: &Log<P::Game>, entry: &Entry) {
        // Signers count as what they were before the entry, so its changes to the keys come last.
        if let Some(envelope) = entry.envelope()
            && entry.is_decline()
            && log.version() != Version::One
        {
            // Its signature is against the commit, so the key has neither signed that nor backed its move.
            self.count_verdict(entry, envelope);
            self.signatures += 1;
        } else if let Some(envelope) = entry.envelope() {
            let tallied = log.game().map(|game| P::tally(game, entry)).unwrap_or_default();
            self.count_verdict(entry, envelope);
            self.count_signers(entry, envelope, tallied.is_move);
            if tallied.takes_back {
                self.backed.clear();
            }
            if let Some(backed) = tallied.backs {
                self.count_double_signers(envelope, &backed);
            }
        }
        self.keys.add(entry);
    }

    fn count_verdict(&mut self, entry: &Entry, envelope: &Envelope) {
        let Some(contract) = self.contracts.get_mut(envelope.commit.contract()) else { return };
        if let Body::Refusal(_, error) = &entry.body {
            self.refusals += 1;
            *contract.refusals.entry(error.code.clone()).or_default() += 1;
            for rule in contract.rules.iter_mut().filter(|rule| error.rules.contains(&rule.name)) {
                rule.refusals += 1;
            }
            return;
        }
        self.commits += 1;
        for rule in envelope.commit.change().rules() {
            let name = rule.name().to_owned();
            contract.rules.push(RuleReport { name, formula: rule.text().to_owned(), added: entry.index, refusals: 0 });
        }
    }

    fn count_signers(&mut self, entry: &Entry, envelope: &Envelope, is_move: bool) {
        let name = envelope.commit.contract();
        let Some(contract) = self.contracts.get_mut(name) else { return };
        let Some(keys) = self.keys.contract(name) else { return };
        self.signatures += envelope.signatures.len() as u64;
        for key in envelope.signatures.keys() {
            if !keys.knows(key) {
                contract.strangers += 1;
                continue;
            }
            let signer = contract.signers.entry(*key).or_default();
            match entry.body {
                Body::Refusal(..) => signer.refused += 1,
                _ if is_move => signer.moves += 1,
                _ => signer.commits += 1,
            }
        }
    }

    fn count_double_signers(&mut self, envelope: &Envelope, backed: &BackedMove) {
        let name = envelope.commit.contract();
        let Some(contract) = self.contracts.get_mut(name) else { return };
        let Some(keys) = self.keys.contract(name) else { return };
        if !backed.open_plies.contains(&backed.ply) {
            return;
        }
        self.backed.retain(|(ply, _), _| backed.open_plies.contains(ply));
        let moves_by_key = self.backed.entry((backed.ply, name.to_owned())).or_default();
        for key in envelope.signatures.keys().filter(|key| keys.knows(key)) {
            let moves = moves_by_key.entry(*key).or_default();
            if moves.len() == 2 {
                continue;
            }
            moves.insert(backed.text.clone());
            if moves.len() == 2 {
                let double_signer = contract.double_signers.entry(*key).or_default();
                double_signer.count += 1;
                if double_signer.plies.len() < LISTED_PLIES {
                    double_signer.plies.push(backed.ply);
                }
            }
        }
    }

    pub fn finish<P: Plug>(mut self, log: &Log<P::Game>, confirmed: Vec<String>) -> Report<P::Outcome> {
        for (name, contract) in &mut self.contracts {
            let Some(keys) = self.keys.contract(name) else { continue };
            for (key, signer) in &mut contract.signers {
                signer.name = keys.first_name(key).to_owned();
            }
        }
        Report {
            log: log.id(),
            size: log.size(),
            root: log.tree().root().to_string(),
            commits: self.commits,
            refusals: self.refusals,
            signatures: self.signatures,
            contracts: self.contracts,
            game: log.game().map(P::outcome),
            confirmed,
        }
    }
}
