//! Where a log and its contracts stand.

use std::sync::Arc;

use axum::extract::State;
use ledger::Sequencer;
use wire::{Contract, LogStatus};

use crate::http::{Answer, Caller, LogPath, Operation, Query, json};
use crate::logs::{Error, Referee};
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let of_log = Operation::new("getStatus", "Where a log stands")
        .query("wait", 0, "Hold until the log has more entries than this, or for 25 s")
        .answers::<LogStatus<P::Status>>(200, "Its status");
    let of_contract = Operation::new("getContract", "A contract's state, rules and proposals")
        .path_parameter("name", "The contract")
        .query("proposals", 0, "With 0, list no proposal, so that a full pool does not slow the answer")
        .answers::<Contract>(200, "The contract");
    GameRoutes::default().get("/v1/logs/{log}", status::<P>, of_log).get(
        "/v1/logs/{log}/contracts/{name}",
        contract::<P>,
        of_contract,
    )
}

fn status_of<P: Plug>(open: &Sequencer<P::Game>) -> LogStatus<P::Status> {
    LogStatus::of(open, |game| P::status(game, open.log()))
}

async fn status<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    query: Query,
) -> Answer {
    let answer = {
        let referee = referee.clone();
        move || json(&referee.read(log, status_of::<P>)?)
    };
    let Some(seen) = query.integer("wait")? else { return caller.work(answer).await };
    let mut size = caller.work(move || Ok(referee.watch(log)?)).await?;
    tokio::select! {
        _ = size.wait_for(|size| *size > seen) => {}
        () = tokio::time::sleep(caller.limits().long_poll) => {}
        () = caller.stopped() => {}
    }
    caller.resume(answer).await
}

async fn contract<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, rest: name }: LogPath,
    query: Query,
) -> Answer {
    let lists_proposals = query.integer("proposals")? != Some(0);
    let look = move |open: &Sequencer<P::Game>| -> Result<Contract, Error> {
        if lists_proposals {
            Contract::of(open, &name)
        } else {
            Ok(Contract::without_proposals(open.log().account(&name)?))
        }
    };
    caller.work(move || json(&referee.read(log, look)??)).await
}
