//! `contract submit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ledger::Envelope;

use super::flags::Remote;
use super::sending::Sending;
use super::{draft_file, verdict};
use crate::outcome::{Outcome, usage};

/// Send a signed draft to the referee
#[derive(Args)]
pub struct Submit {
    /// The draft; of several copies of one draft, the signatures are joined
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    remote: Remote,
    /// Only ask what the verdict would be; the referee keeps nothing
    #[arg(long, conflicts_with = "sending")]
    check: bool,
    #[command(flatten)]
    sending: Sending,
}

impl Submit {
    pub fn run(self, json: bool) -> Outcome {
        let envelope = self.joined()?;
        let client = self.sending.client(self.remote.client()?);
        if self.check {
            return match client.check(&envelope) {
                Ok(ruling) => verdict::would_be_accepted(envelope.commit.id(), ruling.as_ref(), json),
                Err(error) => verdict::refused(error, json),
            };
        }
        self.sending.conclude(&client, &envelope, client.submit(&envelope), json)
    }

    /// The draft with the signatures from all of its copies.
    fn joined(&self) -> Result<Envelope> {
        let (first, others) = self.files.split_first().ok_or_else(|| usage("give a draft file"))?;
        let mut joined = draft_file::load(first)?;
        for file in others {
            let copy = draft_file::load(file)?;
            if copy.commit.id() != joined.commit.id() {
                return Err(usage(format!(
                    "{} and {} are different commits; submit one at a time",
                    first.display(),
                    file.display()
                )));
            }
            joined.signatures.extend(copy.signatures);
        }
        if joined.signatures.is_empty() {
            return Err(usage("the draft has no signature; run `contract sign` on it first"));
        }
        Ok(joined)
    }
}
