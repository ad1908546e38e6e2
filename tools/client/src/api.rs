//! One method for each route.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::time::Duration;

use contract_lang::Action;
use ledger::export::{Download, Trailer};
use ledger::tree::leaf_hash;
use ledger::{Body, Charter, Checkpoint, Commit, Entry, Envelope, LogId, ProvedEntry, PublicKey, Receipt, SecretKey};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use wire::chess::Ruling;
use wire::{Created, EntryPage, Identity, Preview};

use crate::documents::{Accepted, ContractView, Declined, LogStatus, Logs, Page, Status};
use crate::error::Error;
use crate::requests::Requests;

/// A referee, as its clients see it. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) requests: Requests,
    /// The referee's key, if the caller knows it.
    pub(crate) referee_key: Option<PublicKey>,
}

fn bad_answer(error: impl ToString) -> Error {
    Error::BadAnswer(error.to_string())
}

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(body).map_err(bad_answer)
}

/// `path` with a query of these parameters.
pub(crate) fn with_query(path: &str, parameters: &[(&str, u64)]) -> String {
    let pairs = parameters.iter().map(|(name, number)| (name, number.to_string()));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    format!("{path}?{query}")
}

/// Where the routes of `log` are. It may be [`LogId::REGISTER`].
fn tree_path(log: LogId) -> String {
    if log == LogId::REGISTER { "/v1/register".to_owned() } else { format!("/v1/logs/{log}") }
}

pub(crate) fn contract_path(log: LogId, name: &str) -> String {
    format!("/v1/logs/{log}/contracts/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

impl Client {
    /// A client for the referee at `url`. Nothing is sent yet.
    pub fn new(url: &str) -> Result<Self, Error> {
        Ok(Self { requests: Requests::new(url)?, referee_key: None })
    }

    /// The same client, with the token that creating a log may need, and that a private referee needs for everything.
    pub fn with_token(mut self, token: Option<String>) -> Self {
        self.requests.token = token;
        self
    }

    /// The same client, trying so many more times when the referee is busy or the connection breaks. Usually 3.
    pub fn with_retries(mut self, retries: u32) -> Self {
        self.requests.retries = retries;
        self
    }

    /// The same client, trying again for about so long instead, which can outlast a restart of the referee.
    pub fn with_patience(mut self, patience: Duration) -> Self {
        self.requests.patience = Some(patience);
        self
    }

    /// The same client, with the key that must have signed the checkpoint of a log that it [replays](Self::replay).
    /// Without this, it asks the referee for its key.
    pub fn with_referee_key(mut self, key: PublicKey) -> Self {
        self.referee_key = Some(key);
        self
    }

    /// The referee's URL.
    pub fn url(&self) -> &str {
        &self.requests.url
    }

    /// The token that it sends.
    pub fn token(&self) -> Option<&str> {
        self.requests.token.as_deref()
    }

    /// The body of any route, such as `/metrics`.
    pub fn get(&self, path: &str) -> Result<Vec<u8>, Error> {
        self.requests.read(self.requests.send(path, None)?)
    }

    fn text(&self, path: &str) -> Result<String, Error> {
        String::from_utf8(self.get(path)?).map_err(bad_answer)
    }

    /// The answer, and whether the request made something new.
    pub(crate) fn post<T: DeserializeOwned>(&self, path: &str, body: &[u8]) -> Result<(T, bool), Error> {
        let response = self.requests.send(path, Some(body))?;
        let created = response.status() == 201;
        Ok((parse(&self.requests.read(response)?)?, created))
    }

    /// The referee's origin and key, on its own word.
    pub fn identity(&self) -> Result<Identity, Error> {
        parse(&self.get("/v1/key")?)
    }

    /// Creates a log, or finds the one that this charter made before.
    pub fn create(&self, charter: &Charter) -> Result<LogId, Error> {
        let (created, _) = self.post::<Created>("/v1/logs", &charter.to_bytes())?;
        Ok(created.log)
    }

    /// A page of the referee's logs. The first starts at 0.
    pub fn logs(&self, start: u64) -> Result<Logs, Error> {
        parse(&self.get(&with_query("/v1/logs", &[("start", start)]))?)
    }

    /// The largest such page, without what it says of each log's game.
    pub fn brief_logs(&self, start: u64) -> Result<wire::Logs<IgnoredAny>, Error> {
        parse(&self.get(&with_query("/v1/logs", &[("start", start), ("limit", 200)]))?)
    }

    /// A page of its logs, newest first: the latest, or those before the `next` of an earlier page.
    pub fn latest_logs(&self, before: Option<u64>, limit: usize) -> Result<Logs, Error> {
        let before = before.unwrap_or(contract_lang::limits::MAX_INTEGER.unsigned_abs());
        parse(&self.get(&with_query("/v1/logs", &[("before", before), ("limit", limit as u64)]))?)
    }

    /// Where a log stands.
    pub fn status(&self, log: LogId) -> Result<Status, Error> {
        self.status_with(log)
    }

    /// Where a log stands, with `G` for what its status says of its game.
    pub fn status_with<G: DeserializeOwned>(&self, log: LogId) -> Result<wire::Status<G>, Error> {
        parse(&self.get(&format!("/v1/logs/{log}"))?)
    }

    /// Where a log stands, with its version, the referee's time, and the takebacks of its game.
    pub fn log_status(&self, log: LogId) -> Result<LogStatus, Error> {
        self.log_status_with(log)
    }

    /// The same, with `G` for what its status says of its game.
    pub fn log_status_with<G: DeserializeOwned>(&self, log: LogId) -> Result<wire::LogStatus<G>, Error> {
        parse(&self.get(&format!("/v1/logs/{log}"))?)
    }

    /// A floating commit with these actions, which expires `lifetime` after the referee's present time.
    pub fn draft_floating(
        &self,
        log: LogId,
        contract: &str,
        actions: Vec<Action>,
        lifetime: Duration,
    ) -> Result<Commit, Error> {
        Ok(self.log_status_with::<IgnoredAny>(log)?.draft_floating(contract, actions, lifetime)?)
    }

    /// Where a log stands once it has more than `size` entries, or after 25 seconds.
    pub fn wait(&self, log: LogId, size: u64) -> Result<Status, Error> {
        parse(&self.get(&with_query(&format!("/v1/logs/{log}"), &[("wait", size)]))?)
    }

    /// A contract's state, rules and open proposals.
    pub fn contract(&self, log: LogId, name: &str) -> Result<ContractView, Error> {
        self.whole_contract(log, name).map(ContractView::from)
    }

    /// The same, with its founder, its rules in English, and the keys that have declined each proposal.
    pub fn whole_contract(&self, log: LogId, name: &str) -> Result<wire::Contract, Error> {
        parse(&self.get(&contract_path(log, name))?)
    }

    /// The same with no proposal listed, which costs the same however many are waiting.
    pub fn contract_without_proposals(&self, log: LogId, name: &str) -> Result<wire::Contract, Error> {
        parse(&self.get(&with_query(&contract_path(log, name), &[("proposals", 0)]))?)
    }

    /// Submits a signed commit.
    pub fn submit(&self, envelope: &Envelope) -> Result<Accepted, Error> {
        let path = format!("/v1/logs/{}/commits", envelope.commit.log());
        let (answer, is_new) = self.post(&path, &envelope.to_bytes())?;
        Ok(Accepted::new(answer, !is_new))
    }

    /// Declines `commit` with `key`, which also takes back any signature that the key has given to it.
    pub fn decline(&self, commit: &Commit, key: &SecretKey) -> Result<Declined, Error> {
        self.submit_decline(&commit.try_declined_by(key)?)
    }

    /// Submits a decline that has been signed elsewhere, as by [`Commit::declined_by`].
    pub fn submit_decline(&self, envelope: &Envelope) -> Result<Declined, Error> {
        let (key, _) = envelope.decliner()?;
        let path = format!("/v1/logs/{}/declines", envelope.commit.log());
        let (answer, is_new) = self.post(&path, &envelope.to_bytes())?;
        let declined = Declined::new(answer, key, !is_new);
        if declined.id != envelope.commit.id() {
            return Err(bad_answer("it is about another commit than the one that was declined"));
        }
        Ok(declined)
    }

    /// The verdict that a commit would get, as its ruling if it would be accepted. The referee keeps nothing.
    pub fn check(&self, envelope: &Envelope) -> Result<Option<Ruling>, Error> {
        self.check_with(envelope)
    }

    /// The same, with `R` for what a game makes of a commit.
    pub fn check_with<R: DeserializeOwned>(&self, envelope: &Envelope) -> Result<Option<R>, Error> {
        let path = format!("/v1/logs/{}/check", envelope.commit.log());
        let (preview, _) = self.post::<Preview<R>>(&path, &envelope.to_bytes())?;
        Ok(preview.ruling)
    }

    /// Checks that a receipt is signed by `key`, and proves an entry of `log` that accepts its commit.
    pub fn verify_receipt(&self, log: LogId, accepted: &Accepted, key: &PublicKey) -> Result<Checkpoint, Error> {
        Ok(self.verify_acceptance(log, accepted, key)?.0)
    }

    /// Does the same, and gives the receipt together with its entry, so that it can be verified with nothing else.
    pub fn proved_entry(&self, log: LogId, accepted: &Accepted, key: &PublicKey) -> Result<ProvedEntry, Error> {
        Ok(self.verify_acceptance(log, accepted, key)?.1)
    }

    fn verify_acceptance(
        &self,
        log: LogId,
        accepted: &Accepted,
        key: &PublicKey,
    ) -> Result<(Checkpoint, ProvedEntry), Error> {
        let accepts_it = |entry: &Entry| matches!(&entry.body, Body::Commit(sent) if sent.commit.id() == accepted.id);
        self.verify_entry(log, &accepted.receipt, key, accepts_it)
    }

    /// Checks that the receipt of a decline is signed by `key`, and proves an entry of `log` that is that decline.
    pub fn verify_decline_receipt(
        &self,
        log: LogId,
        declined: &Declined,
        key: &PublicKey,
    ) -> Result<Checkpoint, Error> {
        let is_meant = |sent: &Envelope| sent.commit.id() == declined.id && sent.signatures.contains_key(&declined.key);
        let declines_it = |entry: &Entry| entry.is_decline() && entry.envelope().is_some_and(is_meant);
        Ok(self.verify_entry(log, &declined.receipt, key, declines_it)?.0)
    }

    /// Checks that `receipt` is signed by `key`, and proves an entry of `log` that `is_meant`.
    fn verify_entry(
        &self,
        log: LogId,
        receipt: &str,
        key: &PublicKey,
        is_meant: impl Fn(&Entry) -> bool,
    ) -> Result<(Checkpoint, ProvedEntry), Error> {
        let wrong = |why: &dyn std::fmt::Display| bad_answer(format!("the receipt: {why}"));
        let receipt = Receipt::parse(receipt).map_err(|error| wrong(&error))?;
        let checkpoint = Checkpoint::open(&receipt.note, key).map_err(|error| wrong(&error))?;
        let entry = self.entries(log, receipt.index, 1)?.entries.pop();
        let entry = entry
            .filter(|entry| checkpoint.log == log && is_meant(entry))
            .ok_or_else(|| wrong(&"it is for another commit"))?;
        let entry = entry.to_bytes();
        receipt.proves(&checkpoint, leaf_hash(&entry)).map_err(|error| wrong(&error))?;
        Ok((checkpoint, ProvedEntry { entry, receipt }))
    }

    /// Up to `limit` entries from `start` on.
    pub fn entries(&self, log: LogId, start: u64, limit: u64) -> Result<Page, Error> {
        let (entries, next) = self.raw_entries(log, start, limit)?;
        let entries = entries.iter().map(|entry| Entry::parse(entry));
        Ok(Page { entries: entries.collect::<Result<_, _>>().map_err(bad_answer)?, next })
    }

    /// The exact bytes of those entries, and where the next page starts.
    pub fn raw_entries(&self, log: LogId, start: u64, limit: u64) -> Result<(Vec<Vec<u8>>, Option<u64>), Error> {
        self.page_of_entries(log, &[("start", start), ("limit", limit)])
    }

    /// The exact bytes of the first entries in `range`: as many as fit a page. `log` may be [`LogId::REGISTER`].
    pub fn raw_entries_in(&self, log: LogId, range: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        let limit = range.end.saturating_sub(range.start).max(1);
        let (entries, _) =
            self.page_of_entries(log, &[("start", range.start), ("end", range.end), ("limit", limit)])?;
        Ok(entries)
    }

    fn page_of_entries(&self, log: LogId, query: &[(&str, u64)]) -> Result<(Vec<Vec<u8>>, Option<u64>), Error> {
        let path = with_query(&format!("{}/entries", tree_path(log)), query);
        let page: EntryPage<Box<RawValue>> = parse(&self.get(&path)?)?;
        Ok((page.entries.iter().map(|entry| entry.get().into()).collect(), page.next))
    }

    /// The entries from `start` on, and then each new one as it comes. It ends when the referee stops.
    pub fn events(&self, log: LogId, start: u64) -> Result<impl Iterator<Item = Result<Entry, Error>> + use<>, Error> {
        let response = self.requests.send(&with_query(&format!("/v1/logs/{log}/events"), &[("start", start)]), None)?;
        let requests = self.requests.clone();
        Ok(BufReader::new(response.into_body().into_reader()).lines().filter_map(move |line| match line {
            Ok(line) => Some(Entry::parse(line.strip_prefix("data: ")?.as_bytes()).map_err(bad_answer)),
            Err(error) => Some(Err(requests.unreachable(error))),
        }))
    }

    /// A log's latest checkpoint, as a signed note. `log` may be [`LogId::REGISTER`].
    pub fn checkpoint(&self, log: LogId) -> Result<String, Error> {
        self.text(&format!("{}/checkpoint", tree_path(log)))
    }

    /// The same, with the proof that the referee's register has it. Nothing is verified.
    pub fn registered_checkpoint(&self, log: LogId) -> Result<Trailer, Error> {
        parse(&self.get(&format!("/v1/logs/{log}/registration"))?)
    }

    /// A receipt that holds the entry `index`. Nothing is verified.
    pub fn receipt(&self, log: LogId, index: u64) -> Result<ProvedEntry, Error> {
        ProvedEntry::parse(&self.text(&format!("/v1/logs/{log}/receipts/{index}"))?).map_err(bad_answer)
    }

    /// A log's latest checkpoint, which must be signed by `key`.
    pub fn verified_checkpoint(&self, log: LogId, key: &PublicKey) -> Result<Checkpoint, Error> {
        let checkpoint = Checkpoint::open(&self.checkpoint(log)?, key);
        let checkpoint = checkpoint.map_err(|error| bad_answer(format!("the log's checkpoint: {error}")))?;
        if checkpoint.log == log { Ok(checkpoint) } else { Err(bad_answer("the checkpoint is for another log")) }
    }

    /// A log's export, as it arrives. `log` may be [`LogId::REGISTER`]. Reading fails if the export is cut short.
    pub fn export(&self, log: LogId) -> Result<impl Read + use<>, Error> {
        let response = self.requests.send(&format!("{}/export", tree_path(log)), None)?;
        Ok(Download::new(response.into_body().into_reader()))
    }

    /// A game as PGN.
    pub fn pgn(&self, log: LogId) -> Result<String, Error> {
        self.text(&format!("/v1/logs/{log}/pgn"))
    }
}
