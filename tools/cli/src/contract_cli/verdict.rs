//! Printing the referee's verdict on a commit. Each function gives the command's outcome.

use client::{Accepted, Ruling};
use ledger::CommitId;
use serde_json::json;

use crate::describe;
use crate::outcome::Outcome;
use crate::terminal::{self, good};

pub fn accepted(accepted: &Accepted, json: bool) -> Outcome {
    if json {
        terminal::json(accepted);
    } else {
        let verdict = good(if accepted.repeated { "already accepted" } else { "accepted" });
        say!("{verdict} as entry {}{}", accepted.index, ruling_suffix(accepted.ruling.as_ref()));
    }
    Ok(true)
}

pub fn would_be_accepted(id: CommitId, ruling: Option<&Ruling>, json: bool) -> Outcome {
    if json {
        // Unlike `wire::Preview`, this always has the member `ruling`, which is null outside a game.
        terminal::json(&json!({"id": id, "accepted": true, "ruling": ruling}));
    } else {
        say!("{}{}", good("would be accepted"), ruling_suffix(ruling));
    }
    Ok(true)
}

/// Prints a refusal. Any other error, such as a referee that cannot be reached, is no verdict and is passed on.
pub fn refused(error: client::Error, json: bool) -> Outcome {
    let client::Error::Refused(problem) = &error else { return Err(error.into()) };
    if json {
        terminal::json(problem);
    } else {
        for line in describe::refusal(problem) {
            say!("{line}");
        }
    }
    Ok(false)
}

fn ruling_suffix(ruling: Option<&Ruling>) -> String {
    match ruling {
        Some(ruling) => format!(": {}", describe::ruling(ruling)),
        None => String::new(),
    }
}
