//! A game between two teams whose 32 agents have one key each, and know of each other only through the referee.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Barrier, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use client::{Client, Consent, EventKind};
use ledger::{Commit, CommitId, LogId, SecretKey};
use referee::chess::side_name;
use shakmaty::Color;

use crate::figure::{Figure, Target};
use crate::launcher::Launcher;
use crate::workload::SignedGame;

const AGENTS: usize = 32;

/// What the agents share for the measurement alone.
struct Match<'a> {
    client: &'a Client,
    log: LogId,
    /// The moves to propose.
    moves: Vec<&'a Commit>,
    all_follow: Barrier,
    proposed_at: Mutex<HashMap<CommitId, Instant>>,
}

pub fn measure(launcher: &dyn Launcher, folder: &Path, plies: usize) -> Result<Vec<Figure>> {
    let referee = launcher.start_referee(folder)?;
    let client = referee.client();
    let origin = client.identity()?.origin;
    let game = SignedGame::new(&origin, 0, plies, 1)?;
    game.open(client)?;
    let shared = Match {
        client,
        log: game.charter.log_id(&origin),
        moves: game.moves.iter().map(|envelope| &envelope.commit).collect(),
        all_follow: Barrier::new(AGENTS),
        proposed_at: Mutex::default(),
    };
    let requests_before = requests(client)?;
    let delays = std::thread::scope(|scope| {
        let seats = Color::ALL
            .into_iter()
            .flat_map(|side| game.teams[side].keys.values().enumerate().map(move |seat| (side, seat)));
        let shared = &shared;
        let agents: Vec<_> =
            seats.map(|(side, (number, key))| scope.spawn(move || play(shared, side, key, number == 0))).collect();
        agents
            .into_iter()
            .map(|agent| agent.join().map_err(|_| anyhow!("an agent failed"))?)
            .collect::<Result<Vec<_>>>()
    })?;
    let longest = delays.into_iter().flatten().fold(0.0, f64::max);
    Ok(vec![
        Figure {
            work: format!("requests for a move, {AGENTS} agents with one key each"),
            value: (requests(client)? - requests_before) / plies as f64,
            unit: "requests",
            reference: 20.0,
            against: "the requests allowed".into(),
            target: Some(Target::AtMost(1.0)),
        },
        Figure::time(
            format!("from sending a proposal until a teammate hears of it, the longest in {plies} moves"),
            longest,
            "ms",
            50.0,
        ),
    ])
}

/// The requests that the referee has answered.
fn requests(client: &Client) -> Result<f64> {
    let metrics = String::from_utf8(client.get("/metrics")?)?;
    let counts = metrics.lines().filter(|line| line.starts_with("countersign_http_responses_total"));
    counts
        .map(|line| {
            line.rsplit(' ').next().and_then(|count| count.parse::<f64>().ok()).context("a metric has no number")
        })
        .sum()
}

/// One agent. It gives the milliseconds that it took to first hear of each of its side's moves.
fn play(shared: &Match<'_>, side: Color, key: &SecretKey, is_captain: bool) -> Result<Vec<f64>> {
    let Match { client, log, moves, .. } = shared;
    let keys = std::slice::from_ref(key);
    let proposed_at = || shared.proposed_at.lock().map_err(|_| anyhow!("an agent failed"));
    let mut delays = HashMap::new();
    for event in client.follow_proposals(*log, side_name(side)) {
        let event = event?;
        if event.event == EventKind::Start {
            shared.all_follow.wait();
        }
        if let Some(proposal) = &event.proposal {
            let sent = proposed_at()?.get(&proposal.id).copied().context("an unknown proposal was heard of")?;
            if !is_captain {
                delays.entry(proposal.id).or_insert(sent.elapsed().as_secs_f64() * 1000.0);
            }
            // More events may be waiting that were made before this agent's signature came.
            if event.event == EventKind::Opened && proposal.waits_for(&key.public()) {
                client.sign_proposal(proposal, keys, Consent::Withheld)?;
            }
        }
        let plies_made = match (event.event, event.ruling.and_then(|ruling| ruling.ply)) {
            (_, Some(ply)) => ply as usize,
            (EventKind::Start, _) => 0,
            _ => continue,
        };
        let Some(next) = moves.get(plies_made) else { break };
        if is_captain && next.contract() == side_name(side) {
            // A real captain has to read the position in order to choose, so that request is counted.
            client.log_status(*log)?;
            proposed_at()?.insert(next.id(), Instant::now());
            client.propose(next, keys, Consent::Withheld)?;
        }
    }
    Ok(delays.into_values().collect())
}
