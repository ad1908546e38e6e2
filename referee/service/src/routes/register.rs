//! The register, as a transparency log like any other.

use std::sync::Arc;

use axum::extract::{RawPathParams, State};
use axum::http::HeaderMap;
use wire::{EntryPage, schema};

use super::entries::{self, BYTES};
use super::streams::{self, JSON_LINES};
use crate::http::{Answer, Caller, LogPath, Operation, Query, json};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let of_entries = entries::paged(Operation::new("listRegisterEntries", "The register's entries"))
        .answers::<EntryPage<schema::RegisterEntry>>(200, "A page");
    let of_checkpoint = Operation::new("getRegisterCheckpoint", "The register's latest checkpoint")
        .answers_with("text/plain", "A C2SP signed note");
    let of_tile = Operation::new("getRegisterTile", "A C2SP tile of the register")
        .path_parameter("tile", "Like `0/000.p/1` or `entries/x001/234`")
        .answers_with(BYTES, "Hashes, or a bundle of entries");
    let of_key = Operation::new("getRegisterVerifierKey", "The register's C2SP verifier key, for a witness")
        .answers_with("text/plain", "The key");
    let of_export = Operation::new("exportRegister", "The whole register")
        .answers_with(JSON_LINES, "An entry on each line, then the checkpoint");
    let of_registration = Operation::new("getRegistration", "A log's latest checkpoint, proved to be in the register")
        .answers::<schema::Registered>(200, "The checkpoint, and the receipt of its registration");
    GameRoutes::default()
        .get("/v1/register/entries", page::<P>, of_entries)
        .get("/v1/register/checkpoint", checkpoint::<P>, of_checkpoint)
        .get("/v1/register/tile/{*tile}", tile::<P>, of_tile)
        .get("/v1/register/vkey", verifier_key::<P>, of_key)
        .get("/v1/register/export", export::<P>, of_export)
        .get("/v1/logs/{log}/registration", registration::<P>, of_registration)
}

async fn page<P: Plug>(referee: State<Arc<Referee<P::Game>>>, caller: Caller, query: Query) -> Answer {
    entries::entries::<P>(referee, caller, LogPath::of_register(""), query).await
}

async fn checkpoint<P: Plug>(referee: State<Arc<Referee<P::Game>>>, caller: Caller) -> Answer {
    entries::checkpoint::<P>(referee, caller, LogPath::of_register("")).await
}

async fn tile<P: Plug>(
    referee: State<Arc<Referee<P::Game>>>,
    caller: Caller,
    headers: HeaderMap,
    path: Result<RawPathParams, axum::extract::rejection::RawPathParamsRejection>,
) -> Answer {
    let tile = path.iter().flatten().next().map_or("", |(_, tile)| tile);
    entries::tile::<P>(referee, caller, headers, LogPath::of_register(tile)).await
}

async fn verifier_key<P: Plug>(referee: State<Arc<Referee<P::Game>>>, caller: Caller) -> Answer {
    entries::verifier_key::<P>(referee, caller, LogPath::of_register("")).await
}

async fn export<P: Plug>(referee: State<Arc<Referee<P::Game>>>, caller: Caller) -> Answer {
    streams::export::<P>(referee, caller, LogPath::of_register("")).await
}

async fn registration<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
) -> Answer {
    let (_, trailer) = caller.work(move || Ok(referee.registered_checkpoint(log)?)).await?;
    json(&trailer)
}
