//! How soon an agent that waits over MCP hears of a move.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mcp::Seat;
use referee::chess::{Board, Team};
use referee::protocol::Place;
use serde_json::Value;
use shakmaty::Color;

use super::workload::SignedGame;
use super::{Figure, Target};
use crate::referee_cli::child::ChildReferee;

/// Long enough for a wait to be under way.
const SETTLE: Duration = Duration::from_millis(30);

/// The time runs from the mover's receipt, which is the first that any client knows of the move being durable.
pub fn measure(folder: &std::path::Path, plies: usize) -> Result<Figure> {
    let referee = ChildReferee::start(folder)?;
    let (client, origin) = (&referee.client, referee.client.identity()?.origin);
    let (game, keys) =
        (SignedGame::new(&origin, 0, plies, 4)?, Team::insecure(&Board::default(), Color::Black, "game 0").keys);
    game.open(client)?;
    let seat = Seat::new(
        client.clone(),
        Place::Log(game.charter.log_id(&origin)),
        keys.into_values().collect(),
        String::new(),
    )?;
    let (runtime, mut longest) = (tokio::runtime::Builder::new_current_thread().enable_time().build()?, Duration::ZERO);
    for pair in game.moves.chunks(2) {
        let (durable, woken, answer) = std::thread::scope(|scope| {
            let waiter = scope.spawn(|| (runtime.block_on(seat.call("wait_for_turn", Value::Null)), Instant::now()));
            std::thread::sleep(SETTLE);
            client.submit(&pair[0])?;
            let durable = Instant::now();
            let (answer, woken) = waiter.join().map_err(|_| anyhow::anyhow!("the agent failed"))?;
            anyhow::Ok((durable, woken, answer))
        })?;
        ensure!(answer["statusCode"] == "AGENT_TURN", "the agent was told {}", answer["statusCode"]);
        longest = longest.max(woken.saturating_duration_since(durable));
        pair.get(1).map(|reply| client.submit(reply)).transpose()?;
    }
    Ok(Figure {
        work: format!("from a move's receipt to a waiting agent's answer, the longest of {}", plies.div_ceil(2)),
        value: longest.as_secs_f64() * 1000.0,
        unit: "ms",
        reference: 50.0,
        against: "the time allowed".into(),
        target: Some(Target::AtMost(1.0)),
    })
}
