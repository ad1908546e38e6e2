//! The TOML form of a test file.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Commit, Expectation, Scenario, Suite, TimedScenario, key_of};
use crate::analysis::SCENARIO_START;
use crate::syntax::time::{Period, datetime_of, instant_of};
use crate::toml_reader::{self, Fields, Item, Key};
use crate::{Action, Change, Diagnostic, Path, Pattern, Source, Span, Type, Version, limits};
use wording::{closest, quoted};

impl Suite {
    /// Reads a test file. Spans refer to `source`.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        toml_reader::read(source, |top| {
            let top = top.fields(&["format", "members", "state", "scenario", "claim"])?;
            let mut reader = Reader::default();
            if let Some(format) = top.get("format") {
                reader.file.version = version(format)?;
            }
            reader.start(&top)?;
            for scenario in top.items("scenario") {
                reader.scenario(scenario)?;
            }
            for claim in top.items("claim") {
                reader.file.claims.extend(super::claim::read(claim, reader.file.version)?);
            }
            Ok(reader.file)
        })
    }
}

/// Fills in a [`Suite`], one table after another.
#[derive(Default)]
struct Reader {
    file: Suite,
}

fn path(text: &str, span: Span) -> Result<Path, Diagnostic> {
    Path::new(text).map_err(|error| Diagnostic::error("path", span, error.message).with_help(error.help))
}

/// Reads `format`, which may be written with quotes or without.
fn version(item: Item<'_>) -> Result<Version, Diagnostic> {
    let number = item.json()?.as_u64().or_else(|| item.text().ok()?.trim().parse().ok());
    let version = number.and_then(|number| Version::try_from(number).ok());
    version.ok_or_else(|| item.wrong("the format version 1 or 2").with_help("leave `format` out for version 2"))
}

/// The time of a commit whose `wait` or `at` is among `fields`, in a scenario that has come to the time `now`.
fn time_of_commit(fields: &Fields<'_>, now: u64) -> Result<u64, Diagnostic> {
    match (fields.get("wait"), fields.get("at")) {
        (None, None) => Ok(now),
        (Some(_), Some(at)) => {
            Err(Diagnostic::error("key", at.span(), "a commit has `wait` or `at`, not both").with_help("remove one"))
        }
        (Some(wait), None) => {
            // A capital `M` is not folded, since its author may well mean months.
            let text = wait.text().ok().map(str::trim).filter(|text| !text.ends_with('M'));
            let period = text.and_then(|text| text.to_lowercase().parse::<Period>().ok());
            let help = "write a whole number and s, m, h or d, like `wait = \"90m\"`";
            let period = period.ok_or_else(|| wait.wrong("a length of time").with_help(help))?;
            Ok(now.saturating_add(period.milliseconds()))
        }
        (None, Some(at)) => {
            let instant = at.json()?.as_str().and_then(|text| instant_of(text.trim()));
            let help = "write it with its zone, like `at = \"2027-03-01T09:00:00Z\"`";
            let instant = instant.ok_or_else(|| at.wrong("an RFC 3339 time, or a date").with_help(help))?;
            u64::try_from(instant).ok().filter(|time| *time >= now).ok_or_else(|| {
                let reached = i64::try_from(now).ok().and_then(datetime_of).unwrap_or("a later time".into());
                let message = format!("time never goes back, and this scenario has come to {reached}");
                Diagnostic::error("value", at.span(), message).with_help("give a later time, or use `wait`")
            })
        }
    }
}

impl Reader {
    /// Reads `[members]` and `[state]`, which make the starting state.
    fn start(&mut self, top: &Fields<'_>) -> Result<(), Diagnostic> {
        for (folder, names) in top.entries("members")? {
            let is_folder =
                Pattern::new(folder.text).is_ok_and(|pattern| pattern.kind().is_none() && !pattern.has_variable());
            if !is_folder {
                let help = "write the folder that holds the keys, like `\"/team\" = [\"alice\", \"bob\"]`";
                return Err(Diagnostic::error("path", folder.span, format!("{} is not a folder", quoted(folder.text)))
                    .with_help(help));
            }
            for item in names.items() {
                let name = item.text()?.trim();
                let path = path(&format!("{}/{name}.id", folder.text.trim_end_matches('/')), item.span())?;
                let key = self.key(name);
                self.set(&path, &key, item.span())?;
            }
        }
        for (key, item) in top.entries("state")? {
            let (path, value) = self.post(key, item)?;
            self.set(&path, &value, key.span)?;
        }
        Ok(())
    }

    fn set(&mut self, path: &Path, value: &Value, span: Span) -> Result<(), Diagnostic> {
        let fault = |message| Err(Diagnostic::error("value", span, message).with_help("remove this one"));
        if self.file.state.get(path.as_str()).is_some() {
            return fault(format!("{path} is given twice"));
        }
        if self.file.state.len() == limits::VALUES {
            return fault(format!("a contract has at most {} values", limits::VALUES));
        }
        self.file.state.post(path, value);
        Ok(())
    }

    /// The key of `name`, who from now on counts as a member.
    fn key(&mut self, name: &str) -> Value {
        self.file.names.insert(name.to_owned());
        key_of(name).into()
    }

    /// Reads `"/path" = value`.
    fn post(&mut self, key: Key<'_>, item: Item<'_>) -> Result<(Path, Value), Diagnostic> {
        let path = path(key.text, key.span)?;
        let value = match (path.kind(), item.text().ok().and_then(|text| text.strip_prefix('@'))) {
            (Type::Id, Some(name)) => self.key(name),
            _ => item.json()?,
        };
        if path.kind().admits(&value) {
            return Ok((path, value));
        }
        let help = match path.kind() {
            Type::Id => "write \"@name\" for a member's key".to_owned(),
            kind => format!("a path that ends in {kind} holds nothing else"),
        };
        Err(item.wrong(path.kind().description()).with_help(help))
    }

    fn scenario(&mut self, item: Item<'_>) -> Result<(), Diagnostic> {
        let fields = item.fields(&["name", "commit"])?;
        let name = fields.require("name", "\"what this shows\"")?.text()?.trim().to_owned();
        let mut commits = Vec::new();
        let mut times = Vec::new();
        for commit in fields.items("commit") {
            let fields =
                commit.fields(&["wait", "at", "post", "delete", "rule", "action", "signed", "expect", "by"])?;
            times.push(time_of_commit(&fields, times.last().copied().unwrap_or(SCENARIO_START))?);
            commits.push(self.commit(&fields, commit.span())?);
        }
        if commits.is_empty() {
            let message = format!("scenario {} has no commit, so it tests nothing", quoted(&name));
            return Err(
                Diagnostic::error("empty", item.span(), message).with_help("add a `[[scenario.commit]]` after it")
            );
        }
        self.file.scenarios.push(TimedScenario { scenario: Scenario { name, commits }, times });
        Ok(())
    }

    fn commit(&mut self, fields: &Fields<'_>, whole: Span) -> Result<Commit, Diagnostic> {
        let change = self.change(fields, whole)?;
        let signed = fields.items("signed").into_iter().map(|name| self.signer(name)).collect::<Result<_, _>>()?;
        let expect = fields.require("expect", "\"accepted\"` or `expect = \"refused\"")?;
        let is_accepted = expect.choice(&["accepted", "refused"])? == "accepted";
        let Some(by) = fields.get("by") else {
            let expectation = if is_accepted { Expectation::Accepted } else { Expectation::Refused };
            return Ok(Commit { change, signed, expect: expectation, span: expect.span() });
        };
        if is_accepted || by.items().is_empty() {
            let message = "`by` names one or more rules that refuse a refused commit";
            return Err(Diagnostic::error("value", by.span(), message).with_help("remove it"));
        }
        let mut refusing = BTreeSet::new();
        for name in by.items() {
            refusing.insert(name.text()?.trim().to_owned());
        }
        Ok(Commit { change, signed, expect: Expectation::RefusedBy(refusing), span: by.span() })
    }

    /// Reads the actions of a commit. An error about no one action points at the `whole` commit.
    fn change(&mut self, fields: &Fields<'_>, whole: Span) -> Result<Change, Diagnostic> {
        let mut actions = Vec::new();
        for (key, item) in fields.entries("post")? {
            let (path, value) = self.post(key, item)?;
            actions.push((Action::Post { path, value }, key.span));
        }
        for item in fields.items("delete") {
            actions.push((Action::Delete { path: path(item.text()?, item.span())? }, item.span()));
        }
        for (name, formula) in fields.entries("rule")? {
            actions.push((Action::rule(name.text, formula.text()?), formula.span()));
        }
        for item in fields.items("action") {
            actions.push((Action::named(item.text()?.trim().to_ascii_uppercase()), item.span()));
        }
        let (actions, spans): (Vec<_>, Vec<_>) = actions.into_iter().unzip();
        Change::new(actions).map_err(|error| match error.action {
            Some(index) => Diagnostic::error("commit", spans[index], error.message),
            None => {
                Diagnostic::error("commit", whole, error.message).with_help("use `post`, `delete`, `rule` or `action`")
            }
        })
    }

    /// Any name may sign, since strangers do. One that is nearly a member's is more likely a slip.
    fn signer(&mut self, item: Item<'_>) -> Result<String, Diagnostic> {
        let name = item.text()?.trim().trim_start_matches('@');
        if self.file.names.contains(name) {
            return Ok(name.to_owned());
        }
        if let Some(member) = self.file.names.iter().find(|member| member.eq_ignore_ascii_case(name)) {
            return Ok(member.clone());
        }
        if let Some(close) = closest(name, self.file.names.iter().map(String::as_str)) {
            let message = format!("{} is no member, so it signs as a stranger", quoted(name));
            let warning = Diagnostic::warning("stranger", item.span(), message);
            self.file.warnings.push(warning.with_help(format!("did you mean {}?", quoted(close))));
        }
        Ok(name.to_owned())
    }
}
