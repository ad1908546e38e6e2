//! Reading a contract's proposals, signing one, and waiting for what becomes of it.

use std::time::Duration;

use ledger::{Commit, CommitId, Envelope, LogId, SecretKey};
use wire::chess::Ruling;
use wire::{Cosignatures, EventKind, ProposalEvent, ProposalEvents, ProposalStatus, ProposalView};

use crate::api::{Client, contract_path, parse, with_query};
use crate::cosign::Consent;
use crate::documents::Accepted;
use crate::error::Error;

/// This keeps a wait from spinning if something answers its long polls at once.
const PAUSE_AFTER_NO_NEWS: Duration = Duration::from_millis(100);

/// One piece of news about a contract's proposals.
pub type Event = ProposalEvent<Ruling>;

/// What has come of sending signatures.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Sent {
    /// The commit is in the log.
    Accepted(Accepted),
    /// Rules refuse it so far, as this answer says.
    Waiting(Box<wire::Problem>),
}

/// How a wait for a commit has ended. One that has expired or is void gives [`Error::Refused`] instead.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Ending {
    /// The commit is in the log.
    Accepted(Accepted),
    /// No further signature can make it pass for now, or the referee keeps none for it. It may still be open.
    Stuck(Box<ProposalView>),
}

/// Checks all that can be checked of `view` without the log: its id, whom it is for, and its signatures.
pub(crate) fn check(view: &ProposalView, log: LogId) -> Result<(), Error> {
    let Envelope { commit, signatures } = &view.envelope;
    let is_signed = view.signers.len() == signatures.len()
        && view.signers.iter().all(|signer| signatures.contains_key(&signer.key))
        && signatures.iter().all(|(key, signature)| key.verifies(commit.signed_bytes(), signature));
    if view.id != commit.id() || commit.log() != log || !is_signed {
        return Err(Error::BadAnswer(format!("proposal {} is not the signed commit that it claims to be", view.id)));
    }
    Ok(())
}

/// The same for the proposal of an event about `contract`.
pub(crate) fn check_event(event: &Event, log: LogId, contract: &str) -> Result<(), Error> {
    match &event.proposal {
        Some(view) if view.envelope.commit.contract() != contract => {
            Err(Error::BadAnswer(format!("proposal {} is for another contract", view.id)))
        }
        Some(view) => check(view, log),
        None => Ok(()),
    }
}

fn checked(view: ProposalView, log: LogId, id: CommitId) -> Result<ProposalView, Error> {
    check(&view, log)?;
    if view.id == id { Ok(view) } else { Err(Error::BadAnswer(format!("it is not about the commit {id}"))) }
}

fn sent(answer: Result<Accepted, Error>) -> Result<Sent, Error> {
    match answer {
        Err(Error::Refused(problem)) if problem.code == "rule_refused" => Ok(Sent::Waiting(problem)),
        answer => answer.map(Sent::Accepted),
    }
}

impl Client {
    /// The open proposals of `contract`.
    pub fn proposals(&self, log: LogId, contract: &str) -> Result<Vec<ProposalView>, Error> {
        Ok(self.poll_proposals(log, contract, None)?.events.into_iter().filter_map(|event| event.proposal).collect())
    }

    /// The news of the proposals of `contract` after a `cursor`, as soon as there is some, or after 25 seconds. With no
    /// cursor it is at once, and is [`EventKind::Start`] and the open proposals.
    pub fn poll_proposals(
        &self,
        log: LogId,
        contract: &str,
        cursor: Option<u64>,
    ) -> Result<ProposalEvents<Event>, Error> {
        let path = format!("{}/proposals", contract_path(log, contract));
        let news: ProposalEvents<Event> =
            parse(&self.get(&with_query(&path, cursor.map(|after| ("after", after)).as_slice()))?)?;
        news.events.iter().try_for_each(|event| check_event(event, log, contract))?;
        Ok(news)
    }

    /// The proposal `id`, which is open or has been accepted.
    pub fn proposal(&self, log: LogId, id: CommitId) -> Result<ProposalView, Error> {
        checked(parse(&self.get(&format!("/v1/logs/{log}/proposals/{id}"))?)?, log, id)
    }

    /// What a signer should know of `draft`, with its own signatures and the pooled ones. The referee keeps nothing.
    pub fn preview(&self, draft: &Envelope) -> Result<ProposalView, Error> {
        let log = draft.commit.log();
        let (view, _) = self.post(&format!("/v1/logs/{log}/preview"), &draft.to_bytes())?;
        checked(view, log, draft.commit.id())
    }

    /// Signs `commit` and submits it. If it adds a rule or changes keys, it is signed only with `consent`. The envelope
    /// that comes back is the one to [wait for](Self::wait_for).
    pub fn propose(&self, commit: &Commit, keys: &[SecretKey], consent: Consent) -> Result<(Envelope, Sent), Error> {
        let mut envelope = commit.signed_by([]);
        self.cosign(&mut envelope, keys, consent)?;
        let sent = sent(self.submit(&envelope))?;
        Ok((envelope, sent))
    }

    /// Signs `proposal`, and sends the new signatures alone. The rest is as in [`Self::propose`].
    pub fn sign_proposal(
        &self,
        proposal: &ProposalView,
        keys: &[SecretKey],
        consent: Consent,
    ) -> Result<(Envelope, Sent), Error> {
        let mut envelope = proposal.envelope.clone();
        self.cosign(&mut envelope, keys, consent)?;
        envelope.signatures.retain(|signer, _| keys.iter().any(|key| key.public() == *signer));
        let sent = sent(self.submit_signatures(&envelope))?;
        Ok((envelope, sent))
    }

    /// Does [`Self::submit`], but sends the commit itself only if the referee turns out not to have it.
    pub fn submit_signatures(&self, envelope: &Envelope) -> Result<Accepted, Error> {
        let path = format!("/v1/logs/{}/proposals/{}/signatures", envelope.commit.log(), envelope.commit.id());
        let body = serde_json::json!(Cosignatures::from(envelope.clone())).to_string();
        match self.post(&path, body.as_bytes()) {
            Ok((answer, is_new)) => Ok(Accepted::new(answer, !is_new)),
            Err(Error::Refused(problem)) if problem.status == 404 => self.submit(envelope),
            Err(other) => Err(other),
        }
    }

    /// Submits `envelope`, and waits until others have completed it or cannot. It is sent again whenever that may
    /// matter, so a pool that the referee has lost gets these signatures back. `on_news` hears of each change.
    pub fn wait_for(&self, envelope: &Envelope, mut on_news: impl FnMut(&ProposalView)) -> Result<Ending, Error> {
        let commit = &envelope.commit;
        let mut cursor = None;
        loop {
            let news = self.poll_proposals(commit.log(), commit.contract(), cursor)?;
            cursor = Some(news.cursor);
            if news.events.is_empty() {
                std::thread::sleep(PAUSE_AFTER_NO_NEWS);
            }
            let is_about_it = |event: &Event| event.proposal.as_ref().is_some_and(|view| view.id == commit.id());
            if !news.events.iter().any(|event| event.event == EventKind::Start || is_about_it(event)) {
                continue;
            }
            if let Sent::Accepted(accepted) = sent(self.submit(envelope))? {
                return Ok(Ending::Accepted(accepted));
            }
            let view = self.preview(envelope)?;
            match view.status {
                ProposalStatus::Open if view.missing.is_empty() => {
                    // Those signatures pass, and the referee takes a part only of what comes from several senders.
                    let mut passing = view.envelope;
                    passing.signatures.retain(|key, _| view.not_counted.iter().all(|left| left.signer.key != *key));
                    sent(self.submit(&passing))?;
                }
                ProposalStatus::Open if view.can_pass => on_news(&view),
                ProposalStatus::Accepted => return self.submit(envelope).map(Ending::Accepted),
                _ => return Ok(Ending::Stuck(Box::new(view))),
            }
        }
    }
}
