//! Many writers on one log, against the same writers on a log each.

use std::path::Path;

use anyhow::Result;
use client::Client;
use contract_lang::Action;
use ledger::{Charter, Commit, SecretKey};

use super::moves;
use crate::connection::{self, Connection, Submitter};
use crate::figure::{Figure, Target};
use crate::launcher::Launcher;
use crate::timing::median;

const WRITERS: usize = 32;
/// The two kinds of load take turns so often, so that other work on the machine slows both alike.
const ROUNDS: usize = 5;

/// Each writer has a contract of its own, so no commit is lost to a race.
pub fn measure(launcher: &dyn Launcher, folder: &Path, commits_each: usize) -> Result<Figure> {
    let referee = launcher.start_referee(folder)?;
    let mut on_one_log = Vec::new();
    let mut on_many_logs = Vec::new();
    for round in 0..ROUNDS {
        on_one_log.push(rate(referee.client(), round, WRITERS, commits_each)?);
        on_many_logs.push(rate(referee.client(), round, 1, commits_each)?);
    }
    Ok(Figure {
        work: format!("accepted commits, {WRITERS} writers on one log"),
        value: median(on_one_log),
        unit: "a second",
        reference: median(on_many_logs),
        against: "a log for each".into(),
        target: Some(Target::AtLeast(0.8)),
    })
}

/// Commits a second, on new logs that have `writers_per_log` writers.
fn rate(client: &Client, round: usize, writers_per_log: usize, commits_each: usize) -> Result<f64> {
    let origin = client.identity()?.origin;
    let writers: Vec<(String, SecretKey)> = (0..WRITERS)
        .map(|number| (format!("writer{number}"), SecretKey::insecure(&format!("writer {number}"))))
        .collect();
    let mut submitters = Vec::new();
    for sharing in writers.chunks(writers_per_log) {
        let founders = sharing.iter().map(|(name, key)| (name.as_str(), key.public()));
        let charter = Charter::new(&format!("round {round}"), founders, None)?;
        client.create(&charter)?;
        for (name, key) in sharing {
            let mut head = None;
            let mut requests = Vec::new();
            for number in 0..commits_each {
                let commit = Commit::new(charter.log_id(&origin), name, head, vec![Action::post("/n.num", number)?])?;
                head = Some(commit.id());
                requests.push(connection::request(&commit.signed_by([key])));
            }
            submitters.push(Submitter { connections: vec![Connection::to(client)?], requests });
        }
    }
    moves::rate(submitters)
}
