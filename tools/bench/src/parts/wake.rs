//! How soon an agent that waits over MCP hears of a move.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use client::Client;
use ledger::Envelope;
use mcp::Seat;
use referee::protocol::Place;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::figure::Figure;
use crate::launcher::Launcher;
use crate::workload::SignedGame;

/// How long the agent is given to begin its wait, before the move is sent.
const HEAD_START: Duration = Duration::from_millis(30);
const SIGNATURES: usize = 4;

/// The agent plays Black, and waits for each of White's moves.
pub fn measure(launcher: &dyn Launcher, folder: &Path, plies: usize) -> Result<Figure> {
    let referee = launcher.start_referee(folder)?;
    let client = referee.client();
    let origin = client.identity()?.origin;
    let game = SignedGame::new(&origin, 0, plies, SIGNATURES)?;
    game.open(client)?;
    let place = Place::Log(game.charter.log_id(&origin));
    let keys = game.teams.black.keys.into_values().collect();
    let seat = Seat::new(client.clone(), place, keys, String::new())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;

    let mut longest = Duration::ZERO;
    let mut moves = game.moves.iter();
    while let Some(whites_move) = moves.next() {
        longest = longest.max(time_to_wake(client, &runtime, &seat, whites_move)?);
        if let Some(blacks_move) = moves.next() {
            client.submit(blacks_move)?;
        }
    }
    let work = format!("from a move's receipt to a waiting agent's answer, the longest of {}", plies.div_ceil(2));
    Ok(Figure::time(work, longest.as_secs_f64() * 1000.0, "ms", 50.0))
}

/// Submits a move while the agent at `seat` waits. The time runs from the mover's receipt, since no client knows any
/// sooner that the move is durable.
fn time_to_wake(client: &Client, runtime: &Runtime, seat: &Seat, envelope: &Envelope) -> Result<Duration> {
    std::thread::scope(|scope| {
        let agent = scope.spawn(|| {
            let answer = runtime.block_on(seat.call("wait_for_turn", Value::Null));
            (answer, Instant::now())
        });
        std::thread::sleep(HEAD_START);
        client.submit(envelope)?;
        let durable = Instant::now();
        let (answer, woken) = agent.join().map_err(|_| anyhow!("the agent failed"))?;
        ensure!(answer["statusCode"] == "AGENT_TURN", "the agent was told {}", answer["statusCode"]);
        Ok(woken.saturating_duration_since(durable))
    })
}
