//! Where a log and its contracts stand.

use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use ledger::{LogId, Sequencer};
use wire::{Budgets, Contract, ContractReading, LogStatus};

use crate::http::{Answer, Caller, JSON, LogPath, Operation, Query, SharedWork, json, json_bytes, typed};
use crate::logs::{Error, Referee};
use crate::plug::{GameRoutes, Plug};

/// The readers of a log that takes more memory than this take turns, since each makes a copy.
const LARGE_BYTES: usize = 8 << 20;

/// The status that a log has once it has grown past a size.
type NextStatuses = SharedWork<(LogId, u64), Bytes>;

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let of_log = Operation::new("getStatus", "Where a log stands")
        .query("wait", 0, "Hold until the log has more entries than this, or for 25 s")
        .answers::<LogStatus<P::Status>>(200, "Its status");
    let of_contract = Operation::new("getContract", "A contract's state, rules and proposals")
        .path_parameter("name", "The contract")
        .query("proposals", 0, "With 0, list no proposal, so that a full pool does not slow the answer")
        .answers::<Contract>(200, "The contract");
    let of_budgets = Operation::new("getBudgets", "What is left of a contract's budgets")
        .path_parameter("name", "The contract")
        .answers::<Budgets>(200, "The budgets");
    GameRoutes::default()
        .get("/v1/logs/{log}/contracts/{name}/budgets", budgets::<P>, of_budgets)
        .get("/v1/logs/{log}", status::<P>, of_log)
        .get("/v1/logs/{log}/contracts/{name}", contract::<P>, of_contract)
        .with_extension(NextStatuses::default())
}

fn status_of<P: Plug>(open: &Sequencer<P::Game>) -> LogStatus<P::Status> {
    LogStatus::of(open, |game| P::status(game, open.log()))
}

async fn status<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    Extension(next_statuses): Extension<NextStatuses>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    query: Query,
) -> Answer {
    let answer = {
        let referee = referee.clone();
        move || json_bytes(&referee.read(log, status_of::<P>)?)
    };
    let Some(seen) = query.integer("wait")? else { return Ok(typed(JSON, caller.work(answer).await?)) };
    let mut size = caller.work(move || Ok(referee.watch(log)?)).await?;
    let ticket = next_statuses.ticket((log, seen));
    let has_grown = tokio::select! {
        grown = size.wait_for(|size| *size > seen) => grown.is_ok(),
        () = tokio::time::sleep(caller.long_poll()) => false,
        () = caller.stopped() => false,
    };
    let status = if has_grown { ticket.redeem(&caller, answer).await? } else { caller.resume(answer).await? };
    Ok(typed(JSON, status))
}

async fn contract<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, rest: name }: LogPath,
    query: Query,
) -> Answer {
    let lists_proposals = query.integer("proposals")? != Some(0);
    let work = move || {
        if !lists_proposals {
            let is_large = |open: &Sequencer<P::Game>| open.log().footprint() > LARGE_BYTES;
            let look = |open: &Sequencer<P::Game>| open.log().account(&name).map(Contract::without_proposals);
            if let Some(contract) = referee.read(log, |open| (!is_large(open)).then(|| look(open)))? {
                return json(&contract?);
            }
            return referee.read_then(log, look, |contract| json(&contract?))?;
        }
        let look = |open: &Sequencer<P::Game>| ContractReading::begin::<_, Error>(open, &name);
        referee.read_then(log, look, |reading| json(&reading?.finish()))?
    };
    caller.work(work).await
}

async fn budgets<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, rest: name }: LogPath,
) -> Answer {
    let work = move || {
        let look = |open: &Sequencer<P::Game>| {
            open.log().account(&name).map(|account| (account.contract().clone(), open.time()))
        };
        json(&referee.read_then(log, look, |seen| seen.map(|(contract, time)| Budgets::of(&contract, time)))??)
    };
    caller.work(work).await
}
