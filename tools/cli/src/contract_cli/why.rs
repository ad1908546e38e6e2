//! `contract why`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use contract_lang::{Contract, Reason, Signers};
use ledger::{Body, Entry, PublicKey};
use serde_json::{Value, json};
use wording::printable;

use super::verified::{VerifiedLog, no_such_entry};
use crate::outcome::{Outcome, usage};
use crate::rows::{self, Format};
use crate::terminal::{self, bad, bold, dim, good};

/// Audit a log, and say rule by rule why one entry was accepted or refused
#[derive(Args)]
#[command(allow_missing_positional = true, after_help = "Example:\n  contract why log.jsonl 17 --key KEY")]
pub struct Why {
    /// An export, to read in the place of the referee; `-` for standard input
    #[arg(value_name = "EXPORT")]
    file: Option<PathBuf>,
    /// The entry's index
    #[arg(value_name = "N")]
    index: u64,
    /// How to print it
    #[arg(long, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    log: VerifiedLog,
}

/// An entry, and what each rule made of it.
struct Explained {
    entry: Entry,
    signers: Vec<(String, PublicKey)>,
    /// Each rule's part, and its text.
    rules: Vec<(Reason, String)>,
}

impl Why {
    pub fn run(self, json: bool) -> Outcome {
        let mut before: BTreeMap<String, Contract> = BTreeMap::new();
        let mut explained = None;
        let log = self.log.read(self.file.as_deref(), &mut |log, entry, keys| {
            if entry.index + 1 == self.index {
                before =
                    log.accounts().iter().map(|(name, account)| (name.clone(), account.contract().clone())).collect();
            } else if entry.index == self.index {
                let rules = reasons(entry, &std::mem::take(&mut before));
                explained = Some(Explained { entry: entry.clone(), signers: keys.named_signers(entry), rules });
            }
            Ok(())
        })?;
        let explained = explained.ok_or_else(|| no_such_entry(self.index, &log))?;
        match self.format {
            Format::Text if json => {
                let entry = rows::json(&explained.entry, &explained.signers);
                terminal::json(&json!({"entry": entry, "summary": explained.summary(), "rules": explained.rows()}));
            }
            _ if json && self.format == Format::Csv => return Err(usage("give either --json or --format csv")),
            Format::Text => explained.print_text(),
            Format::Jsonl => explained.rows().iter().for_each(|row| terminal::json_text(&row.to_string())),
            Format::Csv => explained.print_csv()?,
        }
        Ok(true)
    }
}

/// Each rule's part in the verdict on `entry`. There is none unless the rules decided it.
fn reasons(entry: &Entry, before: &BTreeMap<String, Contract>) -> Vec<(Reason, String)> {
    let envelope = match &entry.body {
        Body::Commit(envelope) => envelope,
        Body::Refusal(envelope, error) if !error.rules.is_empty() => envelope,
        _ => return Vec::new(),
    };
    let Some(contract) = before.get(envelope.commit.contract()) else { return Vec::new() };
    let signers: Signers = envelope.signatures.keys().map(ToString::to_string).collect();
    let texts = contract.rules().map(|rule| rule.text().to_owned());
    contract.reasons(envelope.commit.change(), &signers, entry.time).into_iter().zip(texts).collect()
}

impl Explained {
    /// The verdict's ground, in one sentence.
    fn summary(&self) -> String {
        match &self.entry.body {
            Body::Charter(_) => "This is the charter, which starts the log. No rule judges it.".into(),
            Body::Ruling => "The side to move had run out of time. No rule judges that.".into(),
            Body::Commit(envelope) if !envelope.commit.is_floating() && envelope.commit.parent().is_none() => {
                "It was accepted as the contract's first commit, which needs only the founder's signature.".into()
            }
            Body::Commit(_) if self.rules.is_empty() => "It was accepted, since the contract had no rule yet.".into(),
            Body::Commit(_) => "It was accepted, since no rule refused it.".into(),
            Body::Refusal(..) if self.entry.is_decline() => {
                "A member declined this commit. No rule judges that.".into()
            }
            Body::Refusal(_, error) if error.rules.is_empty() => {
                format!("It was refused as {}, before any rule judged it.", printable(&error.code))
            }
            Body::Refusal(..) => {
                "It was refused with these signatures. It may have been accepted later with others.".into()
            }
        }
    }

    fn print_text(&self) {
        say!("{}\n\n{}", rows::text(&self.entry, &self.signers), self.summary());
        for (Reason { rule, passes, why, .. }, formula) in &self.rules {
            let verdict = if *passes { good("passes") } else { bad("refuses") };
            say!("\n{} {verdict}: {}\n  {}", bold(rule), printable(why), dim(printable(formula)));
        }
    }

    fn rows(&self) -> Vec<Value> {
        let (index, date) = (self.entry.index, rows::exact_time(self.entry.time));
        let row = |(Reason { rule, passes, why, .. }, formula): &(Reason, String)| json!({"index": index, "date": date, "rule": rule, "passes": passes, "why": why, "formula": formula});
        self.rules.iter().map(row).collect()
    }

    fn print_csv(&self) -> Result<()> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(["index", "date", "rule", "passes", "why", "formula"])?;
        for (Reason { rule, passes, why, .. }, formula) in &self.rules {
            let [rule, why, formula] = [rule, why, formula].map(|text| rows::text_cell(text));
            let (index, date) = (self.entry.index.to_string(), rows::exact_time(self.entry.time));
            table.write_record([index, date, rule, passes.to_string(), why, formula])?;
        }
        terminal::raw(&table.into_inner()?);
        Ok(())
    }
}
