//! `contract log`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use contract_lang::Action;
use ledger::Entry;
use referee::audit::KeyHistory;
use service::Filter;
use wording::count;

use super::verified::{self, VerifiedLog};
use crate::outcome::{Outcome, usage};
use crate::rows::{self, Format};
use crate::{describe, input, terminal};

/// Print a log's entries, or those that meet some conditions: from the referee, or from an export
#[derive(Args)]
#[command(after_help = "\
With --json and no --format, it prints the entries as the log has them.

Examples:
  contract log --follow
  contract log log.jsonl --key KEY --signer ann --action PAY --since 2027-03-01
  contract log log.jsonl --key KEY --verdict accepted --path /pay/amount.num --format csv")]
pub struct ShowLog {
    /// An export, to read in the place of the referee; `-` for standard input
    #[arg(value_name = "EXPORT")]
    file: Option<PathBuf>,
    /// Keep printing new entries until the game ends
    #[arg(short, long, conflicts_with_all = ["file", "key"])]
    follow: bool,
    /// Print each entry in full, with its time and its values [default: text with --key, or else one short line]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    log: VerifiedLog,
    #[command(flatten)]
    conditions: Conditions,
}

#[derive(Args)]
#[command(next_help_heading = "Conditions on an entry")]
struct Conditions {
    /// It is for this contract
    #[arg(long, value_name = "NAME")]
    contract: Option<String>,
    /// It was signed or declined by this key: its name or path at the time, its hex digits, or a file with it
    #[arg(long, value_name = "WHO")]
    signer: Option<String>,
    /// It has this named action; or, for POST, DELETE and RULE, an action of that kind
    #[arg(long, value_name = "NAME")]
    action: Option<String>,
    /// It posts or deletes at this path or below it. CSV then has only those actions
    #[arg(long)]
    path: Option<String>,
    /// It is `accepted`, `refused` or `declined`
    #[arg(long)]
    verdict: Option<service::Outcome>,
    /// It is of this time or later, like 2027-03-01 (in UTC) or 2027-03-01T09:00+01:00
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    since: Option<u64>,
    /// It is before this time
    #[arg(long, value_name = "TIME", value_parser = input::time)]
    until: Option<u64>,
    /// It has this text, in any case, in a name, a path, a value or a rule; or its id starts with it
    #[arg(long)]
    text: Option<String>,
}

/// Picks entries, and writes them.
struct Printer<'a> {
    filter: Filter,
    /// What a signer must be called.
    signer_name: Option<&'a str>,
    /// With `None`, an entry gets a short line, or is written as the log has it if `is_raw`.
    format: Option<Format>,
    is_raw: bool,
    printed: u64,
}

impl ShowLog {
    pub fn run(self, json: bool) -> Outcome {
        let is_audited = self.file.is_some() || self.log.has_key();
        let mut printer = self.printer(is_audited, json)?;
        if !is_audited {
            return self.print_from_referee(&mut printer);
        }
        let mut held = verified::held_output()?;
        printer.begin(&mut held)?;
        let log = self.log.read(self.file.as_deref(), &mut |_, entry, keys| printer.take(entry, keys, &mut held))?;
        verified::release(held)?;
        note!("{} of the {} in the sound log {}", printer.printed, count(log.size(), "entry"), log.id());
        Ok(true)
    }

    fn printer(&self, is_audited: bool, json: bool) -> Result<Printer<'_>> {
        let Conditions { contract, signer, action, path, verdict, since, until, text } = &self.conditions;
        let mut filter = Filter::default();
        filter.contract.clone_from(contract);
        filter.action = action.as_ref().map(|name| name.trim().to_ascii_uppercase());
        filter.verdict = *verdict;
        filter.time = Some(since.unwrap_or(0)..until.unwrap_or(u64::MAX));
        path.iter().for_each(|path| filter.set_path(path));
        text.iter().for_each(|text| filter.set_text(text));
        let signer = signer.as_deref().map(str::trim);
        // A member's name has no dot, and is never this long.
        let is_key = |who: &&str| (who.contains('.') && !who.ends_with(".id")) || who.len() == 64 || who.contains(' ');
        filter.signer = signer.filter(is_key).map(input::public_key).transpose()?;
        if json && self.format.is_some_and(|format| format != Format::Jsonl) {
            return Err(usage("--json does not go with that --format; give one of the two"));
        }
        let format = self.format.or((is_audited && !json).then_some(Format::Text));
        Ok(Printer {
            signer_name: signer.filter(|_| filter.signer.is_none()),
            filter,
            format,
            is_raw: json,
            printed: 0,
        })
    }

    fn print_from_referee(&self, printer: &mut Printer<'_>) -> Outcome {
        let client = self.log.at_referee.remote.client()?;
        let log = self.log.at_referee.log()?;
        let size = client.status(log)?.size;
        let mut keys = KeyHistory::default();
        let mut lines = Vec::new();
        printer.begin(&mut lines)?;
        for entry in client.events(log, 0)? {
            let entry = entry?;
            printer.take(&entry, &keys, &mut lines)?;
            terminal::copy(&std::mem::take(&mut lines)[..]);
            keys.add(&entry);
            let ends_the_game = describe::ruling_in(&entry).result.is_some();
            let has_caught_up = entry.index + 1 >= size;
            if ends_the_game || (has_caught_up && !self.follow) {
                return Ok(true);
            }
        }
        anyhow::bail!("the referee stopped before the log's end; run this again when it is back")
    }
}

impl Printer<'_> {
    fn begin(&self, out: &mut impl Write) -> Result<()> {
        if self.format == Some(Format::Csv) {
            writeln!(out, "{}", rows::CSV_HEADER.join(","))?;
        }
        Ok(())
    }

    /// Writes `entry` if it meets the conditions. `keys` are those before it.
    fn take(&mut self, entry: &Entry, keys: &KeyHistory, out: &mut impl Write) -> Result<()> {
        if !self.filter.matches(entry) || self.signer_name.is_some_and(|who| !keys.is_signed_by(entry, who)) {
            return Ok(());
        }
        self.printed += 1;
        match self.format {
            None if self.is_raw => {
                writeln!(out, "{}", terminal::safe_json(&String::from_utf8_lossy(&entry.to_bytes())))?
            }
            None => writeln!(out, "{}", describe::entry(entry, &keys.signers(entry)))?,
            Some(Format::Text) => writeln!(out, "{}", rows::text(entry, &keys.named_signers(entry)))?,
            Some(Format::Jsonl) => rows::write_json(out, &rows::json(entry, &keys.named_signers(entry)))?,
            Some(Format::Csv) => {
                let root = self.filter.path.as_deref();
                let is_wanted =
                    |action: &Action| root.is_none_or(|root| action.path().is_some_and(|path| path.is_under(root)));
                let mut table = csv::WriterBuilder::new().buffer_capacity(1024).from_writer(Vec::new());
                rows::write_csv(&mut table, entry, &keys.named_signers(entry), is_wanted)?;
                out.write_all(&table.into_inner()?)?;
            }
        }
        Ok(())
    }
}
