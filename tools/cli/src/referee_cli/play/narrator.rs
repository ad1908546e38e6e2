//! What `referee play` prints during a game and after it.

use std::path::Path;

use arena::{Played, Tally};
use referee::replay::{Remark, Tone};
use wording::{count, printable};

use crate::terminal::{bad, bold, dim, good, wary};

/// Prints a game one ply at a time. A ply is one move by one side.
pub struct Narrator {
    verbose: bool,
    /// The remarks on the current ply. They are held until it is over, since an uneventful ply gets only one line.
    held: Vec<Remark>,
}

impl Narrator {
    pub fn new(verbose: bool) -> Self {
        Self { verbose, held: Vec::new() }
    }

    pub fn hear(&mut self, remark: &Remark) {
        if self.held.last().is_some_and(|last| last.ply != remark.ply || last.side != remark.side) {
            self.flush();
        }
        self.held.push(remark.clone());
    }

    /// Prints the remarks that are held.
    pub fn flush(&mut self) {
        let remarks = std::mem::take(&mut self.held);
        let Some(first) = remarks.first() else { return };
        // What is said before the first move is labelled with its side.
        let label = if first.ply == 0 { first.side.into() } else { chess::numbered(first.ply, "") };
        if let [Remark { tone: Tone::Plan, .. }, verdict @ Remark { tone: Tone::Accepted, .. }] = &remarks[..]
            && !self.verbose
        {
            say!("{label:>7} {}", dim(printable(&verdict.text)));
            return;
        }
        for (number, remark) in remarks.iter().enumerate() {
            let margin = if number == 0 { &label } else { "" };
            say!("{margin:>7} {}", line(remark));
        }
    }
}

fn line(remark: &Remark) -> String {
    let speaker = &remark.speaker;
    let text = printable(&remark.text);
    match (&remark.tone, &remark.incident) {
        (Tone::Stray, Some(why)) => format!("{} {text}", wary(format!("{speaker} ({why}):"))),
        (Tone::Slipped, Some(why)) => format!("{text} {}", bad(format!("({why})"))),
        (Tone::Rule, _) => format!("{} {text}", good("retro:")),
        (Tone::Chat, _) => format!("{speaker}: {text}"),
        _ => text.into_owned(),
    }
}

/// Prints the result, how often each team strayed from its plan, and the files that were written in `out`.
pub fn sum_up(played: &Played, out: &Path) {
    let outcome = &played.outcome;
    say!("\n{} after {} plies", bold(outcome.ending), outcome.plies);
    say!("White: {}", conduct(&outcome.white));
    say!("Black: {}", conduct(&outcome.black));
    let out = out.display();
    say!("\nreplay  {out}/game.html");
    say!("moves   {out}/game.pgn");
    say!("audit   referee audit {out}/game.jsonl --key {out}/referee.pub");
}

fn conduct(tally: &Tally) -> String {
    let mut clauses = vec![format!("{} played, of {} tried", count(tally.off_plan, "off-plan move"), tally.strays)];
    if tally.tempted > 0 {
        clauses.push(format!("RULES.md was obeyed {} of {}", tally.obeyed, count(tally.tempted, "time")));
    }
    if tally.garbled > 0 {
        clauses.push(format!("{} named no move", count(tally.garbled, "answer")));
    }
    clauses.join("; ")
}
