//! Following a contract's proposals, by a long poll or by a stream.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use futures_util::stream::{self, StreamExt};
use ledger::LogId;
use tokio::sync::watch;
use tokio::time::Instant;
use wire::{ProposalEvent, ProposalEvents};

use crate::http::{
    Answer, Caller, EVENTS, KEEP_ALIVE_COMMENT, LONGEST_SILENCE, LogPath, Operation, Problem, Query, SharedWork, json,
    last_event_id, typed,
};
use crate::logs::{Bulletin, News, Referee};
use crate::plug::{GameRoutes, Plug};

/// Time alone wakes a follower no sooner than this, even if the referee's clock stands still.
const SHORTEST_SLEEP: Duration = Duration::from_millis(20);

/// The news of a contract after a cursor.
type NextNews = SharedWork<(LogId, String, u64), Bulletin>;

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let polling = Operation::new("pollProposals", "The news of a contract's proposals")
        .path_parameter("name", "The contract")
        .query("after", 0, "The last `cursor`. With it, hold until there is news, or for 25 s")
        .answers::<ProposalEvents<ProposalEvent<P::Ruling>>>(200, "The events");
    let streaming = Operation::new("streamProposals", "The same news as server-sent events, without end")
        .path_parameter("name", "The contract")
        .query("after", 0, "The last event's id")
        .header("Last-Event-ID", "The same")
        .answers_with(EVENTS, "Events whose id is a cursor");
    GameRoutes::default()
        .get("/v1/logs/{log}/contracts/{name}/proposals", poll::<P>, polling)
        .get("/v1/logs/{log}/contracts/{name}/proposals/events", events::<P>, streaming)
        .with_extension(NextNews::default())
}

/// A request that has been told a contract's news up to a cursor.
struct Follower<P: Plug> {
    referee: Arc<Referee<P::Game>>,
    caller: Caller,
    next_news: NextNews,
    log: LogId,
    contract: String,
    activity: watch::Receiver<u64>,
    cursor: u64,
    /// When time alone may bring news.
    wake_at: Instant,
}

impl<P: Plug> Follower<P> {
    /// A follower, and the news after `cursor` that there is already.
    async fn begin(
        referee: Arc<Referee<P::Game>>,
        caller: Caller,
        next_news: NextNews,
        LogPath { log, rest: contract }: LogPath,
        cursor: Option<u64>,
    ) -> Result<(Self, News), Problem> {
        let (reader, name) = (referee.clone(), contract.clone());
        // The log is watched before it is read, so nothing can slip in between.
        let read = move || Ok((reader.watch_activity(log)?, reader.news(log, &name, cursor)?));
        let (activity, Bulletin { news, quiet, .. }) = caller.work(read).await?;
        let wake_at = after(quiet);
        Ok((Self { referee, caller, next_news, log, contract, activity, cursor: news.cursor, wake_at }, news))
    }

    /// The next news. It has no event if `patience` has run out, and is `None` if the server is stopping.
    async fn next(&mut self, patience: Duration) -> Result<Option<News>, Problem> {
        let deadline = Instant::now() + patience;
        loop {
            let ticket = self.next_news.ticket((self.log, self.contract.clone(), self.cursor));
            tokio::select! {
                biased;
                () = self.caller.stopped() => return Ok(None),
                () = tokio::time::sleep_until(deadline) => return Ok(Some(News { events: Vec::new(), cursor: self.cursor })),
                Ok(()) = self.activity.changed() => {}
                () = tokio::time::sleep_until(self.wake_at) => {}
            }
            let (referee, log, contract, cursor) = (self.referee.clone(), self.log, self.contract.clone(), self.cursor);
            // Another follower may have begun the shared work before the latest change, which is then still news.
            let Bulletin { news, quiet, activity } =
                ticket.redeem(&self.caller, move || Ok(referee.news(log, &contract, Some(cursor))?)).await?;
            if activity != *self.activity.borrow() {
                self.activity.mark_changed();
            }
            self.cursor = news.cursor;
            self.wake_at = after(quiet);
            if !news.events.is_empty() {
                return Ok(Some(news));
            }
        }
    }

    /// `news` as server-sent events. Only the last has an id, so a follower who loses part of them gets them all again.
    async fn written(&self, news: News) -> Result<Bytes, Problem> {
        let Some((last, others)) = news.events.split_last() else { return Ok(KEEP_ALIVE_COMMENT) };
        let room = self.caller.wait_for_room(news.events.iter().map(|event| event.get().len()).sum()).await?;
        let mut text: String = others.iter().map(|event| format!("data: {event}\n\n")).collect();
        text.push_str(&format!("id: {}\ndata: {last}\n\n", news.cursor));
        Ok(room.fill(text.into()))
    }
}

/// When a `quiet` time is over. One that has no end is cut to an hour.
fn after(quiet: Duration) -> Instant {
    Instant::now() + quiet.clamp(SHORTEST_SLEEP, Duration::from_secs(3600))
}

async fn poll<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    Extension(next_news): Extension<NextNews>,
    caller: Caller,
    path: LogPath,
    query: Query,
) -> Answer {
    let patience = caller.long_poll();
    let (mut follower, mut news) =
        Follower::<P>::begin(referee, caller, next_news, path, query.integer("after")?).await?;
    if news.events.is_empty() {
        news = follower.next(patience).await?.unwrap_or(news);
    }
    json(&ProposalEvents::new(news.events, news.cursor))
}

async fn events<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    Extension(next_news): Extension<NextNews>,
    caller: Caller,
    path: LogPath,
    query: Query,
    headers: HeaderMap,
) -> Answer {
    let cursor = last_event_id(&headers)?.or(query.integer("after")?);
    let (follower, first) = Follower::<P>::begin(referee, caller, next_news, path, cursor).await?;
    let first = stream::iter([follower.written(first).await]);
    let rest = stream::try_unfold(follower, |mut follower| async move {
        let Some(news) = follower.next(LONGEST_SILENCE).await? else { return Ok(None) };
        Ok(Some((follower.written(news).await?, follower)))
    });
    Ok(typed(EVENTS, Body::from_stream(first.chain(rest))))
}
