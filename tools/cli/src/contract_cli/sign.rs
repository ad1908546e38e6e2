//! `contract sign`.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::Args;
use contract_lang::text::{count, quoted};
use serde_json::json;

use super::draft;
use crate::input;
use crate::outcome::Outcome;
use crate::terminal::{self, good};

/// Show a draft and add signatures to it
#[derive(Args)]
pub struct Sign {
    /// The draft file, which is updated in place; `-` reads and prints one
    file: PathBuf,
    /// The key files to sign with
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    key: Vec<PathBuf>,
}

impl Sign {
    pub fn run(self, json: bool) -> Outcome {
        let keys = input::secret_keys(&self.key)?;
        let piped = self.file == Path::new("-");
        // Signers who share a folder take turns, so that none writes over another's signature.
        let _turn =
            (!piped).then(|| File::open(ledger::files::folder_of(&self.file)).inspect(|folder| drop(folder.lock())));
        let mut envelope = draft::load(&self.file)?;
        keys.iter().for_each(|key| envelope.sign(key));
        if piped {
            terminal::json(&envelope);
            return Ok(true);
        }
        draft::save(&self.file, &envelope)?;
        let commit = &envelope.commit;
        if json {
            terminal::json(&json!({"id": commit.id(), "signers": envelope.signatures.keys().collect::<Vec<_>>()}));
        } else {
            say!("commit {:.12} for {} in log {:.12}", commit.id(), quoted(commit.contract()), commit.log());
            commit.change().actions().iter().for_each(|action| say!("  {action}"));
            say!("{}; it has {}", good("signed"), count(envelope.signatures.len(), "signature"));
        }
        Ok(true)
    }
}
