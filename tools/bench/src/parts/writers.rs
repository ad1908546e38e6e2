//! Many writers on one contract: how many of their commits are lost to a race.

use std::path::Path;

use anyhow::{Result, anyhow};
use client::Client;
use ledger::Envelope;
use referee::system_time;

use crate::allowance::{self, Allowance};
use crate::figure::{Figure, Target};
use crate::launcher::Launcher;

const WRITERS: u64 = 16;
const COMMITS_EACH: u64 = 200;

/// Each writer sends each of its commits once: first floating ones, and then ones on the head that it has just read.
pub fn measure(launcher: &dyn Launcher, folder: &Path) -> Result<Vec<Figure>> {
    let referee = launcher.start_referee(folder)?;
    let client = referee.client();
    let agents = allowance::agents(WRITERS as usize);
    let contract = Allowance::new(&client.identity()?.origin, "writers", &agents)?;
    client.create(&contract.charter)?;
    for envelope in contract.founding()? {
        client.submit(&envelope)?;
    }

    let now = system_time();
    let payments = contract.payments(0..WRITERS * COMMITS_EACH, |_| now)?;
    let floating = count_accepted(client, &|number| Ok(payments[number as usize].clone()))?;
    let on_head = count_accepted(client, &|number| {
        let head = client.status(contract.log)?.contracts.values().find_map(|found| found.head);
        contract.payment_on_head(number, head)
    })?;

    let figure = |kind: &str, accepted: u64, target| Figure {
        work: format!("accepted at the first try, {WRITERS} writers of commits {kind}"),
        value: accepted as f64,
        unit: "commits",
        reference: (WRITERS * COMMITS_EACH) as f64,
        against: "those sent".into(),
        target,
    };
    Ok(vec![figure("that float", floating, Some(Target::AtLeast(1.0))), figure("on the head", on_head, None)])
}

/// Runs all writers at once. `envelope` makes the commit with a number just before it is sent.
fn count_accepted(client: &Client, envelope: &(dyn Fn(u64) -> Result<Envelope> + Sync)) -> Result<u64> {
    let write = |writer: u64| -> Result<u64> {
        let mut accepted = 0;
        for turn in 0..COMMITS_EACH {
            match client.submit(&envelope(turn * WRITERS + writer)?) {
                Ok(answer) => accepted += u64::from(!answer.repeated),
                Err(client::Error::Refused(_)) => {}
                Err(other) => return Err(other.into()),
            }
        }
        Ok(accepted)
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().map(|writer| writer.join().map_err(|_| anyhow!("a writer failed"))?).sum()
    })
}
