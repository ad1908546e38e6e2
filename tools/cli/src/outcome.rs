//! How a command ends: 0 if all is well, 1 if the answer is no or the work failed, 2 if it was asked wrongly.

use std::process::ExitCode;

use contract_lang::{Diagnostic, Source};
use serde_json::json;
use wording::printable;

use crate::terminal::{self, bad};

/// `Ok(false)` is a no that the command has already reported.
pub type Outcome = anyhow::Result<bool>;

/// The command cannot start on what it was given.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

pub fn usage(message: impl ToString) -> anyhow::Error {
    Usage(message.to_string()).into()
}

/// A file that the command needs has errors.
#[derive(Debug, thiserror::Error)]
#[error("{} has errors", .0.name())]
pub struct BadFile(pub Source, pub Vec<Diagnostic>);

pub fn exit(outcome: Outcome, as_json: bool) -> ExitCode {
    let error = match outcome {
        Ok(passed) => return ExitCode::from(u8::from(!passed)),
        Err(error) => error,
    };
    let message = printable(&format!("{error:#}")).into_owned();
    let mut document = json!({"error": message});
    if let Some(BadFile(source, diagnostics)) = error.downcast_ref() {
        diagnostics.iter().for_each(|diagnostic| note!("{}\n", diagnostic.render(source, true)));
        document["diagnostics"] = diagnostics.iter().map(|diagnostic| diagnostic.to_json(source)).collect();
    }
    if let Some(problem) = error.downcast_ref().and_then(client::Error::problem) {
        document["problem"] = json!(problem);
    }
    note!("{} {message}", bad("error:"));
    if as_json {
        terminal::json(&document);
    }
    ExitCode::from(if error.is::<Usage>() || error.is::<BadFile>() { 2 } else { 1 })
}
