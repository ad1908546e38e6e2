//! The entries of a register: the one log in which a referee records all its other logs.

use contract_lang::limits::MAX_INTEGER;
use serde_json::Value;

use super::{Frontier, Hash};
use crate::format::LogId;

/// The register's word that the first `size` entries of `log` have this `root`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Registration {
    /// The log.
    pub log: LogId,
    /// The number of entries. With 1, this records the log's creation.
    pub size: u64,
    /// The root of the tree over them.
    pub root: Hash,
}

impl Registration {
    /// The registration of all that is in `tree`.
    pub fn of(log: LogId, tree: &Frontier) -> Self {
        Self { log, size: tree.size(), root: tree.root() }
    }
}

/// One entry of a register.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum RegisterEntry {
    /// A log has been created, or has grown.
    Log(Registration),
    /// The registrations before this entry cover every entry, of any log, whose time is before `before`.
    Complete {
        /// A time in Unix milliseconds.
        before: u64,
    },
}

impl RegisterEntry {
    /// No entry has more bytes than this.
    pub const MOST_BYTES: usize = 165;

    /// Its RFC 8785 form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let text = match self {
            Self::Log(Registration { log, size, root }) => {
                format!(r#"{{"kind":"log","log":"{log}","root":"{root}","size":{size}}}"#)
            }
            Self::Complete { before } => format!(r#"{{"before":{before},"kind":"complete"}}"#),
        };
        text.into_bytes()
    }

    /// Reads an entry. It is `None` unless `bytes` are exactly what [`Self::to_bytes`] gives.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        if bytes.len() > Self::MOST_BYTES {
            return None;
        }
        let members: Value = serde_json::from_slice(bytes).ok()?;
        let number = |name: &str| members[name].as_u64().filter(|number| *number <= MAX_INTEGER.unsigned_abs());
        let entry = match members["kind"].as_str()? {
            "log" => Self::Log(Registration {
                log: members["log"].as_str()?.parse().ok().filter(|log| *log != LogId::REGISTER)?,
                size: number("size").filter(|size| *size > 0)?,
                root: Hash::parse_hash(members["root"].as_str()?).ok()?,
            }),
            "complete" => Self::Complete { before: number("before")? },
            _ => return None,
        };
        (entry.to_bytes() == bytes).then_some(entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_entry_has_the_most_bytes() {
        let size = MAX_INTEGER.unsigned_abs();
        let longest = RegisterEntry::Log(Registration { log: LogId([7; 32]), size, root: Hash([9; 32]) });
        assert_eq!(longest.to_bytes().len(), RegisterEntry::MOST_BYTES);
        assert_eq!(RegisterEntry::parse(&longest.to_bytes()), Some(longest));
    }
}
