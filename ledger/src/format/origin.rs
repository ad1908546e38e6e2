//! The name of a referee.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wording::{printable, quoted};

use super::{LogId, PublicKey};

/// Whether `name` can name a key in a signed note, where spaces and `+` separate the fields.
pub fn is_key_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|character: char| character == '+' || character.is_whitespace())
}

/// What stands for [`LogId::REGISTER`] in an origin line.
const REGISTER: &str = "register";

/// A referee's name. Each of its logs is named `<origin>/<log id>`, and its register `<origin>/register`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    /// The origin of a referee that was given none.
    pub fn of_key(key: &PublicKey) -> Self {
        Self(format!("countersign/{key:.16}"))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The origin line, and the key name, of one of this referee's logs.
    pub fn of_log(&self, log: &LogId) -> String {
        if *log == LogId::REGISTER { format!("{self}/{REGISTER}") } else { format!("{self}/{log}") }
    }

    /// The reverse of [`Self::of_log`].
    pub fn parse_line(line: &str) -> Option<(Self, LogId)> {
        let (origin, name) = line.rsplit_once('/')?;
        let log = match name {
            REGISTER => LogId::REGISTER,
            id => id.parse().ok().filter(|log| *log != LogId::REGISTER)?,
        };
        Some((origin.parse().ok()?, log))
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if !is_key_name(name) || printable(name) != name {
            return Err(format!(
                "{} cannot be an origin; use a name without spaces or `+`, like chess.example.org",
                quoted(name)
            ));
        }
        Ok(Self(name.to_owned()))
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
