//! Entries in full, with their times, values and signers: as text, as JSON and as CSV.

use std::io::{self, Write};

use clap::ValueEnum;
use contract_lang::syntax::time::datetime_of;
use contract_lang::{Action, Path, Type};
use ledger::{Body, Entry, PublicKey};
use serde_json::{Value, json};
use service::Outcome;
use wording::{inert, list, printable};

use crate::describe;
use crate::terminal::{dim, safe_json};

/// The keys that signed an entry, each after its name.
pub type Signers = [(String, PublicKey)];

/// The forms in which an answer can be printed.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object on each line
    Jsonl,
    /// For a spreadsheet
    Csv,
}

/// The columns of [`write_csv`].
pub const CSV_HEADER: [&str; 12] = [
    "index", "time", "contract", "verdict", "reason", "signers", "commit", "ruling", "action", "name", "type", "value",
];

/// A time in Unix milliseconds as a date and time in UTC, to the millisecond.
pub fn exact_time(milliseconds: u64) -> String {
    i64::try_from(milliseconds).ok().and_then(datetime_of).unwrap_or_else(|| describe::time(milliseconds))
}

/// An entry with the names of its signers, and without their signatures.
pub fn json(entry: &Entry, signers: &Signers) -> Value {
    let mut row =
        json!({"index": entry.index, "time": entry.time, "date": exact_time(entry.time), "kind": entry.kind()});
    if let Some(commit) = entry.envelope().map(|envelope| &envelope.commit) {
        row["verdict"] = json!(Outcome::of(entry).map(Outcome::word));
        row["contract"] = json!(commit.contract());
        row["id"] = json!(commit.id());
        row["signers"] = signers.iter().map(|(name, key)| json!({"name": name, "key": key})).collect();
        row["actions"] = json!(commit.change().actions());
        row["nonce"] = json!(commit.nonce());
        row["expires"] = json!(commit.expires());
    }
    match &entry.body {
        Body::Refusal(_, error) => row["error"] = json!(error),
        Body::Charter(charter) => row["founders"] = json!(charter.founders()),
        _ => {}
    }
    if let Some(ruling) = &entry.ruling {
        row["ruling"] = ruling.clone();
    }
    row
}

pub fn write_json(out: &mut impl Write, row: &Value) -> io::Result<()> {
    writeln!(out, "{}", safe_json(&row.to_string()))
}

/// An entry's line, with its time, and then a line for each of its values and rules.
pub fn text(entry: &Entry, signers: &Signers) -> String {
    let names: Vec<String> = signers.iter().map(|(name, _)| name.clone()).collect();
    let mut text = format!("{} {}", dim(describe::time(entry.time)), describe::entry(entry, &names));
    for action in actions_of(entry).iter().filter(|action| !matches!(action, Action::Named { .. })) {
        text.push_str(&format!("\n    {}", action_text(action)));
    }
    if describe::signers(&names) != list(&names, "and") {
        text.push_str(&format!("\n    {}", dim(format!("the keys: {}", list(&names, "and")))));
    }
    text
}

/// One action, with its whole value.
pub fn action_text(action: &Action) -> String {
    let text = match action {
        Action::Post { path, value } => format!("{path} = {value}"),
        Action::Delete { path } => format!("{path} is deleted"),
        Action::Rule { name, formula } => format!("{name}: {formula}"),
        Action::Named { name } => name.clone(),
    };
    printable(&text).into_owned()
}

fn actions_of(entry: &Entry) -> &[Action] {
    entry.envelope().map_or(&[], |envelope| envelope.commit.change().actions())
}

/// Writes a row for each action of an entry that `is_wanted`, or a single row if it has no action.
pub fn write_csv(
    out: &mut csv::Writer<impl Write>,
    entry: &Entry,
    signers: &Signers,
    is_wanted: impl Fn(&Action) -> bool,
) -> io::Result<()> {
    let commit = entry.envelope().map(|envelope| &envelope.commit);
    let reason = match &entry.body {
        Body::Refusal(_, error) if !error.rules.is_empty() => error.rules.join(" "),
        Body::Refusal(_, error) if !entry.is_decline() => error.code.clone(),
        _ => String::new(),
    };
    let of_entry = [
        entry.index.to_string(),
        exact_time(entry.time),
        text_cell(commit.map_or("", |commit| commit.contract())),
        Outcome::of(entry).map_or(entry.kind(), Outcome::word).to_owned(),
        text_cell(&reason),
        text_cell(&signers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join("; ")),
        commit.map(|commit| digits_cell(&commit.id().to_string())).unwrap_or_default(),
        text_cell(&entry.ruling.as_ref().map(|_| describe::ruling(&describe::ruling_in(entry))).unwrap_or_default()),
    ];
    let mut rows: Vec<[String; 4]> =
        actions_of(entry).iter().filter(|action| is_wanted(action)).map(cells_of).collect();
    if commit.is_none() {
        rows.push(Default::default());
    }
    Ok(rows.iter().try_for_each(|of_action| out.write_record(of_entry.iter().chain(of_action)))?)
}

fn cells_of(action: &Action) -> [String; 4] {
    match action {
        Action::Post { path, value } => ["POST".into(), path.to_string(), type_name(path), value_cell(path, value)],
        Action::Delete { path } => ["DELETE".into(), path.to_string(), type_name(path), String::new()],
        Action::Rule { name, formula } => ["RULE".into(), text_cell(name), String::new(), text_cell(formula)],
        Action::Named { name } => [text_cell(name), String::new(), String::new(), String::new()],
    }
}

/// The type of the values at `path`, like `num`.
pub fn type_name(path: &Path) -> String {
    path.kind().to_string().trim_start_matches('.').to_owned()
}

/// A value for a cell. Numbers, flags and dates stay what they are, and everything else stays text.
pub fn value_cell(path: &Path, value: &Value) -> String {
    match (path.kind(), value) {
        (Type::Num | Type::Bool, _) => value.to_string(),
        (Type::Text, Value::String(text)) => text_cell(text),
        (Type::Json, _) => text_cell(&value.to_string()),
        (Type::Id | Type::Hash, Value::String(digits)) => digits_cell(digits),
        (_, Value::String(text)) => inert(&printable(text)),
        (_, other) => text_cell(&other.to_string()),
    }
}

/// Hex digits for a cell. Only the few that read as a number get an apostrophe, so the others can be looked up as they are.
fn digits_cell(digits: &str) -> String {
    if digits.parse::<f64>().is_ok() { format!("'{digits}") } else { digits.to_owned() }
}

/// Text for a cell. It gets an apostrophe before it if a spreadsheet could take it for a formula, a number, a date or a
/// flag. So does text that starts with an apostrophe, so taking one away always gives the text back.
pub fn text_cell(text: &str) -> String {
    let text = printable(text);
    let start = text.trim_start();
    let could_be_converted = start.starts_with(|first: char| first.is_ascii_digit() || ".'$€£(#".contains(first))
        || ["true", "false"].iter().any(|flag| start.trim_end().eq_ignore_ascii_case(flag))
        || could_be_date(start);
    if could_be_converted { format!("'{text}") } else { inert(&text) }
}

/// Whether `text` starts with the name of a month and has a digit, as `MARCH1` and `Sep 2` do.
fn could_be_date(text: &str) -> bool {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let starts_with_month = text.get(..3).is_some_and(|start| MONTHS.contains(&start.to_ascii_lowercase().as_str()));
    starts_with_month && text.contains(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_convert_gets_an_apostrophe() {
        assert_eq!(["MARCH1", "sep 2", "market", "x1"].map(text_cell), ["'MARCH1", "'sep 2", "market", "x1"]);
        assert_eq!(["0012", "12e4", "12f4"].map(digits_cell), ["'0012", "'12e4", "12f4"]);
    }
}
