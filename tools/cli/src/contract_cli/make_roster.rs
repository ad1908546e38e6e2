//! `contract roster`.

use std::path::Path;

use chess::PIECES;
use clap::Args;

use crate::outcome::Outcome;
use crate::roster::{Roster, member_name};
use crate::{input, terminal};

/// Print a roster file for public keys that members have handed in
#[derive(Args)]
pub struct MakeRoster {
    /// The members' .pub files; each is named after its file
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// The folder of the contract that is to hold the keys
    #[arg(long, default_value = PIECES, value_name = "PATH")]
    under: String,
}

impl MakeRoster {
    pub fn run(self, json: bool) -> Outcome {
        let mut members = Vec::new();
        for file in &self.files {
            members.push((member_name(Path::new(file)), input::public_key(file)?));
        }
        let roster = Roster::under(&self.under, members)?;
        if json {
            terminal::json(&roster.keys);
        } else {
            terminal::raw(roster.to_toml()?.as_bytes());
        }
        Ok(true)
    }
}
