//! `referee demo`: a recorded game through a real referee, with attempts to cheat, and its audit.

mod cheat;
mod narrator;
mod replay;

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chess::Options;
use clap::Args;
use contract_lang::Source;
use ledger::PublicKey;
use referee::audit::{Expectations, Failure, Report, audit_export};
use serde_json::{Value, json};
use wording::printable;

use self::narrator::Narrator;
use self::replay::Replay;
use super::audit_report;
use super::child::ChildReferee;
use crate::input;
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bad};

const OPERA: &str = include_str!("../../../../../examples/chess/opera.pgn");

/// Play a PGN game through a real referee with two sixteen-key teams, then audit its log
#[derive(Args)]
pub struct Demo {
    /// The game [default: Morphy's Opera game, 1858]
    pgn: Option<PathBuf>,
    /// Which game of the file, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    game: usize,
    /// Where the referee's data folder and the export go
    #[arg(long, value_name = "DIR", default_value = "countersign-demo")]
    out: PathBuf,
}

impl Demo {
    pub fn run(self, json: bool) -> Outcome {
        let source = match &self.pgn {
            Some(path) => input::source(path)?,
            None => Source::new("the Opera game", OPERA),
        };
        let (recorded, games) = chess::read_pgn(&source, self.game).map_err(usage)?;
        for doubt in &recorded.doubts {
            note!("warning: {}, {doubt}", printable(source.name()));
        }
        let fen = recorded.tags.contains_key("fen").then(|| recorded.start.fen());
        let options = Options { fen, ..Options::default() };
        // A position that no game may start from is refused now, before a referee is started for it.
        options.start().map_err(usage)?;

        let narrator = Narrator { silent: json };
        let data = self.out.join("data");
        let referee = ChildReferee::start(&std::env::current_exe()?, &data, None, &[])?;
        let key = referee.client.identity()?.public_key;
        narrator.tell(format!("A referee is serving {} from {}", referee.client.url(), shown(&data)));
        if games > 1 {
            narrator
                .tell(format!("The file has {games} games; this is game {}. Choose another with --game", self.game));
        }
        let mut replay = Replay::open(&referee.client, &recorded, &options, narrator)?;
        let unplayed_moves = replay.play(&recorded)?;
        let Replay { log, refusals, .. } = replay;
        let export = self.out.join("export.jsonl");
        let key_file = self.out.join("referee.pub");
        input::write(&export, referee.client.export(log)?)?;
        input::write(&key_file, format!("{key}\n").as_bytes())?;
        drop(referee);

        narrator.heading(&format!("The referee has stopped. Auditing {} offline", shown(&export)));
        let bytes = std::fs::read(&export)?;
        let report = audit(&bytes, &key)?;
        if !json {
            audit_report::print(&report, false);
        }
        let caught = self.tamper(bytes, &key, narrator)?;
        narrator.tell(format!("\nAudit it yourself: referee audit {} --key {}", shown(&export), shown(&key_file)));
        if json {
            terminal::json(&json!({
                "log": log,
                "public_key": key,
                "export": shown(&export),
                "warnings": recorded.doubts,
                "cut_short": unplayed_moves > 0,
                "unplayed_moves": unplayed_moves,
                "refusals": refusals,
                "audit": report,
                "tampered": caught,
            }));
        }
        Ok(true)
    }

    /// Changes one digit of a signature in the middle of the export, and expects the audit to notice.
    fn tamper(&self, mut bytes: Vec<u8>, key: &PublicKey, narrator: Narrator) -> Result<Value> {
        let offset = offset_in_a_signature(&bytes).context("the export has no signature")?;
        bytes[offset] = if bytes[offset] == b'0' { b'1' } else { b'0' };
        let path = self.out.join("tampered.jsonl");
        input::write(&path, &bytes[..])?;
        narrator.heading(&format!("Changing byte {offset}, and auditing {}", shown(&path)));
        let Err(Failure::Unsound { fault, .. }) = audit(&bytes, key) else { bail!("the audit missed a changed byte") };
        narrator.tell(format!("{}: {fault}", bad("NOT SOUND")));
        Ok(json!({"offset": offset, "fault": fault}))
    }
}

/// The offset of a hex digit in a signature of the export's middle commit.
fn offset_in_a_signature(export: &[u8]) -> Option<usize> {
    // In an entry, these bytes come right after the last signature.
    const AFTER_SIGNATURES: &[u8] = b"\"},\"time\":";
    let ends: Vec<usize> = (0..export.len()).filter(|&at| export[at..].starts_with(AFTER_SIGNATURES)).collect();
    ends.get(ends.len() / 2)?.checked_sub(10)
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

fn audit(export: &[u8], key: &PublicKey) -> Result<Report, Failure> {
    let (_log, report) = audit_export(Cursor::new(export), key, &Expectations::default(), &mut |_, _, _| {})?;
    Ok(report)
}
