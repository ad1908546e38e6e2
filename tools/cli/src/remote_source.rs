//! A running referee as the source of an audit, or of an export, of all its logs.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use client::Client;
use ledger::LogId;
use ledger::export::Trailer;
use service::audit::monitor::{Source, Stream};

/// The pause before a referee is asked again.
pub const PAUSE: Duration = Duration::from_secs(1);

/// Asks until the referee answers. It may be restarting, and that is when histories change.
pub fn patiently<T>(ask: impl Fn() -> Result<T, client::Error>) -> Result<T, client::Error> {
    let is_busy = |error: &client::Error| error.problem().is_some_and(|problem| problem.code == "busy");
    retry_while(ask, |error| is_unreachable(error) || is_busy(error))
}

/// The same, but a busy answer is an answer too.
pub fn until_reached<T>(ask: impl Fn() -> Result<T, client::Error>) -> Result<T, client::Error> {
    retry_while(ask, is_unreachable)
}

fn retry_while<T>(
    ask: impl Fn() -> Result<T, client::Error>,
    may_pass: impl Fn(&client::Error) -> bool,
) -> Result<T, client::Error> {
    let mut has_told = false;
    let tell_once = |error: &client::Error, _| {
        if !has_told {
            note!("waiting: {error}");
        }
        has_told = true;
    };
    ask.retry(ConstantBuilder::new().with_delay(PAUSE).without_max_times()).when(may_pass).notify(tell_once).call()
}

fn is_unreachable(error: &client::Error) -> bool {
    matches!(error, client::Error::Unreachable { .. })
}

/// Whether the referee says that it has no such thing.
pub fn is_not_found(error: &client::Error) -> bool {
    error.problem().is_some_and(|problem| problem.code == "not_found")
}

pub struct RemoteSource {
    client: Client,
    /// Whether to wait for a referee that is away.
    is_patient: bool,
    /// Where the last page of the list of logs began.
    last_page: AtomicU64,
}

impl RemoteSource {
    pub fn new(client: Client, is_patient: bool) -> Self {
        Self { client, is_patient, last_page: AtomicU64::new(0) }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The referee's answer, or `None` if it has no such log.
    ///
    /// A busy answer about one log is not waited out, since that log alone could then stop the audit of all others.
    pub fn ask<T>(&self, log: LogId, ask: impl Fn(&Client) -> Result<T, client::Error>) -> io::Result<Option<T>> {
        let answer = match (self.is_patient, log) {
            (true, LogId::REGISTER) => patiently(|| ask(&self.client)),
            (true, _) => until_reached(|| ask(&self.client)),
            (false, _) => ask(&self.client),
        };
        match answer {
            Err(error) if is_not_found(&error) => Ok(None),
            Err(error) if is_unreachable(&error) => Err(io::Error::new(ErrorKind::NotConnected, error)),
            other => other.map(Some).map_err(io::Error::other),
        }
    }
}

/// The items of each page that `next_page` gives, until it gives none or fails.
fn paged<'a, T: Send + 'a>(mut next_page: impl FnMut() -> io::Result<Option<Vec<T>>> + Send + 'a) -> Stream<'a, T> {
    let mut has_failed = false;
    let pages = std::iter::from_fn(move || {
        let page = if has_failed { None } else { next_page().transpose() }?;
        has_failed = page.is_err();
        Some(page.map_or_else(|error| vec![Err(error)], |items| items.into_iter().map(Ok).collect()))
    });
    Box::new(pages.flatten())
}

impl Source for RemoteSource {
    fn checkpoint(&self, log: LogId) -> io::Result<Option<Trailer>> {
        Ok(self.ask(log, |client| client.checkpoint(log))?.map(|note| Trailer::new(note, None)))
    }

    fn entries(&self, log: LogId, mut range: Range<u64>) -> Stream<'_, Vec<u8>> {
        paged(move || {
            if range.is_empty() {
                return Ok(None);
            }
            let mut page = self.ask(log, |client| client.raw_entries_in(log, range.clone()))?.unwrap_or_default();
            page.truncate(usize::try_from(range.end - range.start).unwrap_or(usize::MAX));
            range.start += page.len() as u64;
            Ok(Some(page).filter(|page| !page.is_empty()))
        })
    }

    fn logs(&self, only_new: bool) -> Stream<'_, (LogId, u64)> {
        let mut next = Some(if only_new { self.last_page.load(Relaxed) } else { 0 });
        paged(move || {
            let Some(start) = next else { return Ok(None) };
            let page = self.ask(LogId::REGISTER, |client| client.brief_logs(start))?;
            let page = page.ok_or_else(|| io::Error::other("it does not list its logs"))?;
            self.last_page.store(start, Relaxed);
            // Only going forward keeps a faulty referee from sending us round the same pages for ever.
            next = page.next.filter(|following| *following > start && !page.logs.is_empty());
            Ok(Some(page.logs.iter().map(|status| (status.log, status.size)).collect()))
        })
    }

    fn is_live(&self) -> bool {
        true
    }

    fn ask_to_register(&self, log: LogId) -> io::Result<()> {
        self.ask(log, |client| client.registered_checkpoint(log)).map(drop)
    }
}
