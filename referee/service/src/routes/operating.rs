//! The routes that are about the referee itself.

use std::sync::Arc;

use axum::extract::State;
use wire::{Health, Identity};

use crate::http::{Answer, Caller, Operation, json, typed};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let of_key = Operation::new("getKey", "The referee's identity").answers::<Identity>(200, "Its origin and key");
    let of_health =
        Operation::new("getHealth", "Whether the referee takes commits").answers::<Health>(200, "It does").public();
    let of_metrics = Operation::new("getMetrics", "Prometheus metrics")
        .answers_with("application/openmetrics-text", "OpenMetrics text");
    GameRoutes::default().get("/v1/key", identity::<P>, of_key).get("/healthz", health::<P>, of_health).get(
        "/metrics",
        metrics::<P>,
        of_metrics,
    )
}

async fn identity<P: Plug>(State(referee): State<Arc<Referee<P::Game>>>) -> Answer {
    let notary = referee.notary();
    json(&Identity { origin: notary.origin().clone(), public_key: notary.public_key() })
}

/// This and the metrics queue, and are never refused for load, since that is when an operator needs them.
async fn health<P: Plug>(State(referee): State<Arc<Referee<P::Game>>>, caller: Caller) -> Answer {
    caller.resume(move || Ok(referee.health()?)).await?;
    json(&Health::Ok)
}

async fn metrics<P: Plug>(State(referee): State<Arc<Referee<P::Game>>>, caller: Caller) -> Answer {
    let metrics = caller.resume(move || Ok(referee.metrics())).await?;
    Ok(typed("application/openmetrics-text; version=1.0.0; charset=utf-8", metrics))
}
