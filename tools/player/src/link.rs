//! The links by which people pass on a game or a table.

use std::fmt;
use std::path::Path;

use client::Error;
use ledger::{LogId, Rejection, SecretKey};
use protocol::{Kind, Place, table_charter};
use serde_json::json;

use crate::remote::Remote;

/// A referee's URL, with a place there or without. It is displayed as the link to the browser's board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The referee.
    pub url: String,
    /// The game or the table.
    pub place: Option<Place>,
    /// The seed of the key that lets a guest sit down at that table.
    pub invitation: Option<[u8; 32]>,
}

impl Link {
    /// Reads a referee's URL, a link to its board, or any URL of one of its logs; `None` if it has been cut short. The
    /// spaces and line breaks that copying from a terminal adds are ignored.
    pub fn parse(text: &str) -> Option<Self> {
        let text: String = text.split_whitespace().collect();
        if let Some((url, rest)) = text.split_once("/v1/logs/") {
            let id = rest.split(['/', '?', '#']).next()?;
            let log = id.to_lowercase().parse().ok()?;
            return Some(Self { place: Some(Place::Log(log)), ..Self::to_referee(url) });
        }
        let Some((url, fragment)) = text.split_once("/board#") else { return Some(Self::to_referee(&text)) };
        let place = match parameter(fragment, "table") {
            Some(table) => Place::Table(table.parse().ok()?),
            None => Place::Log(parameter(fragment, "log")?.parse().ok()?),
        };
        let invitation = match parameter(fragment, "invite") {
            Some(seed) => Some(hex::decode_to_array(seed).ok()?),
            None => None,
        };
        Some(Self { place: Some(place), invitation, ..Self::to_referee(url) })
    }

    fn to_referee(url: &str) -> Self {
        Self { url: url.trim_end_matches('/').into(), place: None, invitation: None }
    }

    /// The link to a game.
    pub fn to_game(remote: &Remote, log: LogId) -> Self {
        Self { url: remote.client.url().into(), place: Some(Place::Log(log)), invitation: None }
    }

    /// The place at `remote` that [`Self::save`] kept in this file, if any.
    pub fn load(path: &Path, remote: &Remote) -> Option<Self> {
        let fragment = std::fs::read_to_string(path).ok()?;
        Self::parse(&format!("{}/board#{fragment}", remote.client.url()))
    }

    /// Keeps its place and its invitation, and not its URL, which may change.
    pub fn save(&self, path: &Path) -> std::io::Result<()> {
        let link = self.to_string();
        let fragment = link.rsplit('#').next().unwrap_or_default();
        ledger::files::replace_private(path, fragment.as_bytes())
    }

    /// Opens a table whose host is the holder of `key`, and gives the link for its guest.
    pub fn to_new_table(remote: &Remote, key: &SecretKey) -> Result<Self, Error> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| Rejection::malformed("the system's randomness", error))?;
        let invitation = SecretKey::from_seed(seed).public();
        let table = remote.client.create(&table_charter("table", key.public(), invitation)?)?;
        Ok(Self { url: remote.client.url().into(), place: Some(Place::Table(table)), invitation: Some(seed) })
    }

    /// Has the holder of `key` take its chair at the table: the host's if that is its own, or else the guest's. It does
    /// nothing if it has one already, or the link is not to a table.
    pub fn sit(
        &self,
        remote: &Remote,
        key: &SecretKey,
        kind: Kind,
        name: Option<&str>,
        team: bool,
    ) -> Result<(), Error> {
        let Some(place @ Place::Table(_)) = self.place else { return Ok(()) };
        let mut keys = vec![key.clone()];
        keys.extend(self.invitation.map(SecretKey::from_seed));
        remote.arrange(place, &keys, "sit", json!({"kind": kind, "name": name, "team": team}))?;
        Ok(())
    }
}

/// The value of `name` in a fragment like `table=…&invite=…`. The values are all hex, so nothing in them is escaped.
fn parameter<'a>(fragment: &'a str, name: &str) -> Option<&'a str> {
    fragment.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)?;
        match self.place {
            None => {}
            Some(Place::Log(log)) => write!(f, "/board#log={log}")?,
            Some(Place::Table(table)) => write!(f, "/board#table={table}")?,
        }
        if let Some(seed) = self.invitation {
            write!(f, "&invite={}", hex::encode(seed))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_read_in_each_of_its_forms() {
        let id = "ab".repeat(32);
        let seed = "01".repeat(32);
        let invitation = format!("http://h:1/x/board#table={id}&invite={seed}");
        assert_eq!(Link::parse(&invitation.replace("&", "\r\n &")).unwrap().to_string(), invitation);
        for game in [format!("v1/logs/{id}"), format!("v1/logs/{}/view", id.to_uppercase()), format!("board#log={id}")]
        {
            assert_eq!(
                Link::parse(&format!("http://h/{game}")).unwrap().to_string(),
                format!("http://h/board#log={id}")
            );
        }
        assert_eq!(Link::parse("h:1/"), Some(Link { url: "h:1".into(), place: None, invitation: None }));
        assert_eq!(Link::parse(&invitation[..invitation.len() - 2]), None);
    }
}
