//! `contract roster`.

use std::path::Path;

use anyhow::Result;
use chess::PIECES;
use clap::Args;
use client::keys::{OpenSshKey, is_openssh_line};
use ledger::PublicKey;

use crate::outcome::{Outcome, usage};
use crate::roster::{Roster, member_name};
use crate::{input, terminal};

/// Print a roster file for public keys that members have handed in
#[derive(Args)]
pub struct MakeRoster {
    /// The members' .pub files, each named after its file; or a list of OpenSSH keys, such as authorized_keys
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
            members.extend(members_in(file)?);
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

/// The name and the key of each member in `file`.
///
/// An OpenSSH key is named after its comment, as `ann` after `ann@laptop`, unless it is alone in a file whose name says
/// whose it is.
fn members_in(file: &str) -> Result<Vec<(String, PublicKey)>> {
    let path = Path::new(file);
    let name_of_file = member_name(path);
    let source = input::source(path)?;
    let is_key = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let lines: Vec<(usize, &str)> =
        (1..).zip(source.text().lines().map(str::trim)).filter(|(_, line)| is_key(line)).collect();
    if !lines.iter().any(|(_, line)| is_openssh_line(line)) {
        return Ok(vec![(name_of_file, input::public_key(file)?)]);
    }
    let is_anonymous = name_of_file.starts_with("id_") || name_of_file.starts_with("authorized_keys") || file == "-";
    let member = |(number, line): &(usize, &str)| {
        let fault = |why: &str| usage(format!("{file}, line {number}: {why}"));
        let OpenSshKey { key, comment, .. } = line.parse().map_err(|why: String| fault(&why))?;
        if lines.len() == 1 && !is_anonymous {
            return Ok((name_of_file.clone(), key));
        }
        let user = comment.split('@').next().unwrap_or_default().trim();
        let name = user.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
        if name.trim_matches('_').is_empty() {
            return Err(fault("the key has no name; write its holder's after it"));
        }
        Ok((name, key))
    };
    lines.iter().map(member).collect()
}
