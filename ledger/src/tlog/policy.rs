//! C2SP tlog-policy: the logs and the witnesses that someone trusts, and which of the witnesses are enough.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use wording::quoted;

use super::WitnessKey;
use super::note::{KeyType, NoteKey};
use crate::format::PublicKey;

/// The quorum that asks for no cosignature.
const NOBODY: &str = "none";

/// Why a text is not a policy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {why}")]
#[non_exhaustive]
pub struct PolicyError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub why: String,
}

/// A trust policy. The default one asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The origin line and the key of each log. The key is `None` if it is not an Ed25519 one.
    logs: Vec<(String, Option<PublicKey>)>,
    /// The witnesses and the groups. A group comes after its members.
    parties: Vec<Party>,
    /// The place of the party that must have cosigned.
    quorum: Option<usize>,
    /// The only cosignatures that count, unless both kinds do.
    only: Option<Cosigned>,
}

/// What a witness has cosigned, when it vouches for a checkpoint of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cosigned {
    /// That very checkpoint. The witness cosigns no other history of the log.
    Log,
    /// A register that has the checkpoint. The witness does not read that, so it may have another history too.
    Register,
}

#[derive(Clone, Debug)]
enum Party {
    Witness {
        key: WitnessKey,
        url: Option<String>,
    },
    /// A witness whose kind of signature cannot be checked here. It never counts as having cosigned.
    Unchecked,
    /// It has cosigned if so many of the parties at these places have.
    Group {
        needed: usize,
        members: Vec<usize>,
    },
}

impl Policy {
    /// The policy that asks for every one of `witnesses`.
    pub fn all_of(witnesses: &[WitnessKey]) -> Self {
        Self::default().and_all_of(witnesses)
    }

    /// The policy that asks for its own quorum, and for every one of `witnesses` beside that.
    pub fn and_all_of(mut self, witnesses: &[WitnessKey]) -> Self {
        let mut members = Vec::from_iter(self.quorum);
        for key in witnesses {
            let is_it = |party: &Party| matches!(party, Party::Witness { key: known, .. } if known == key);
            members.push(self.parties.iter().position(is_it).unwrap_or_else(|| {
                self.parties.push(Party::Witness { key: key.clone(), url: None });
                self.parties.len() - 1
            }));
        }
        self.quorum = Some(self.parties.len());
        self.parties.push(Party::Group { needed: members.len(), members });
        self
    }

    /// The policy for which only one `kind` of cosignature counts.
    pub fn counting_only(self, kind: Cosigned) -> Self {
        Self { only: Some(kind), ..self }
    }

    /// Whether cosignatures of this `kind` count.
    pub fn counts(&self, kind: Cosigned) -> bool {
        self.only.is_none_or(|only| only == kind)
    }

    /// The origin line and the key of each log that it names. The key is `None` if it is not an Ed25519 one.
    pub fn logs(&self) -> &[(String, Option<PublicKey>)] {
        &self.logs
    }

    /// Each witness whose cosignatures can be checked, with its URL if the policy gives one.
    pub fn witnesses(&self) -> impl Iterator<Item = (&WitnessKey, Option<&str>)> {
        self.parties.iter().filter_map(|party| match party {
            Party::Witness { key, url } => Some((key, url.as_deref())),
            Party::Unchecked | Party::Group { .. } => None,
        })
    }

    /// How many of its witnesses sign in a way that cannot be checked here, such as with ML-DSA.
    pub fn unchecked_witnesses(&self) -> usize {
        self.parties.iter().filter(|party| matches!(party, Party::Unchecked)).count()
    }

    /// Whether the witnesses for which `has_cosigned` is true make up the quorum.
    pub fn is_met(&self, has_cosigned: impl Fn(&WitnessKey) -> bool) -> bool {
        let mut met: Vec<bool> = Vec::with_capacity(self.parties.len());
        for party in &self.parties {
            met.push(match party {
                Party::Witness { key, .. } => has_cosigned(key),
                Party::Unchecked => false,
                Party::Group { needed, members } => members.iter().filter(|place| met[**place]).count() >= *needed,
            });
        }
        self.quorum.is_none_or(|place| met[place])
    }
}

impl FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        let mut reader = Reader::default();
        for (line, content) in (1..).zip(text.lines()) {
            let words: Vec<&str> = content.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
            reader.take(&words).map_err(|why| PolicyError { line, why })?;
        }
        if !reader.has_quorum {
            let why = "the policy ends without a quorum; add `quorum NAME`, or `quorum none`".to_owned();
            return Err(PolicyError { line: text.lines().count().max(1), why });
        }
        Ok(reader.policy)
    }
}

/// A policy that is being read.
#[derive(Default)]
struct Reader<'a> {
    policy: Policy,
    /// The place of each party, by its name.
    places: HashMap<&'a str, usize>,
    /// The parties that are in a group. Each may be in one, so that no witness counts twice.
    grouped: HashSet<usize>,
    log_keys: HashSet<Vec<u8>>,
    witness_keys: HashSet<Vec<u8>>,
    has_quorum: bool,
}

impl<'a> Reader<'a> {
    fn take(&mut self, words: &[&'a str]) -> Result<(), String> {
        let Some((keyword, rest)) = words.split_first().filter(|(first, _)| !first.starts_with('#')) else {
            return Ok(());
        };
        match (keyword.to_ascii_lowercase().as_str(), rest) {
            ("log", [key] | [key, _]) => self.log(key),
            ("witness", [name, key]) => self.witness(name, key, None),
            ("witness", [name, key, url]) => self.witness(name, key, Some(url)),
            ("group", [name, needed, members @ ..]) if !members.is_empty() => self.group(name, needed, members),
            ("quorum", [name]) => self.quorum(name),
            _ => Err("expected `log KEY [URL]`, `witness NAME KEY [URL]`, `group NAME NUMBER MEMBER…` or \
                      `quorum NAME`, or a line that starts with `#`"
                .to_owned()),
        }
    }

    fn log(&mut self, text: &str) -> Result<(), String> {
        let (name, key_type, bytes) = verifier_key(text)?;
        let mut key = None;
        if key_type == KeyType::Ed25519 as u8 {
            let is_written_so =
                |key: &PublicKey| NoteKey { name, key_type: KeyType::Ed25519, key: *key }.verifier_key() == text;
            let whole = bytes[..].try_into().ok().map(PublicKey).filter(is_written_so);
            key = Some(whole.ok_or("the log's key is damaged; copy it again")?);
        }
        if !self.log_keys.insert(bytes) {
            return Err("an earlier log has the same key; of a referee, name only its register".to_owned());
        }
        self.policy.logs.push((name.to_owned(), key));
        Ok(())
    }

    fn witness(&mut self, name: &'a str, text: &str, url: Option<&str>) -> Result<(), String> {
        let (_, key_type, bytes) = verifier_key(text)?;
        if !self.witness_keys.insert(bytes) {
            return Err("an earlier witness has the same key; keep one of the two".to_owned());
        }
        let party = if [KeyType::CosignatureV1 as u8, KeyType::Ed25519 as u8].contains(&key_type) {
            Party::Witness { key: text.parse()?, url: url.map(str::to_owned) }
        } else {
            Party::Unchecked
        };
        self.define(name, party)
    }

    fn group(&mut self, name: &'a str, needed: &str, names: &[&str]) -> Result<(), String> {
        let needed = match needed.to_ascii_lowercase().as_str() {
            "any" => Some(1),
            "all" => Some(names.len()),
            digits => digits.parse().ok().filter(|needed| (1..=names.len()).contains(needed)),
        };
        let needed = needed.ok_or_else(|| format!("expected `any`, `all`, or a number from 1 to {}", names.len()))?;
        let mut members = Vec::new();
        for member in names {
            let place = self.place_of(member)?;
            if !self.grouped.insert(place) {
                return Err(format!("{} is in a group already, and would count twice; list it once", quoted(member)));
            }
            members.push(place);
        }
        self.define(name, Party::Group { needed, members })
    }

    fn quorum(&mut self, name: &str) -> Result<(), String> {
        if std::mem::replace(&mut self.has_quorum, true) {
            return Err("this is a second quorum; join the two in a group".to_owned());
        }
        if name != NOBODY {
            self.policy.quorum = Some(self.place_of(name)?);
        }
        Ok(())
    }

    fn define(&mut self, name: &'a str, party: Party) -> Result<(), String> {
        if name == NOBODY || self.places.insert(name, self.policy.parties.len()).is_some() {
            return Err(format!("the name {} is taken; choose another", quoted(name)));
        }
        self.policy.parties.push(party);
        Ok(())
    }

    fn place_of(&self, name: &str) -> Result<usize, String> {
        let place = self.places.get(name).copied();
        place.ok_or_else(|| format!("no earlier line defines a witness or a group called {}", quoted(name)))
    }
}

/// The name, the type and the key's bytes in `NAME+ID+KEY`.
fn verifier_key(text: &str) -> Result<(&str, u8, Vec<u8>), String> {
    let read = || {
        let (name, rest) = text.split_once('+')?;
        let (_key_id, encoded) = rest.split_once('+')?;
        let decoded = BASE64_STANDARD.decode(encoded).ok()?;
        let (key_type, key) = decoded.split_first()?;
        Some((name, *key_type, key.to_vec()))
    };
    read().ok_or_else(|| format!("{} is not a verifier key, which is written NAME+ID+KEY", quoted(text)))
}
