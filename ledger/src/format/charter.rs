//! A log's first entry: its contracts, their founders, and the game if there is one.
//!
//! A contract's founder is the key that must sign its first commit.

use std::collections::BTreeMap;

use contract_lang::{Verbatim, Version};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use wording::{quoted, suggest};

use super::json::Object;
use super::{LogId, Origin, PublicKey, Rejection, json, limits};

/// A well-formed charter. Whether its `game` makes sense is for the game to say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Charter {
    json: Value,
    version: Version,
    founders: BTreeMap<String, PublicKey>,
}

impl Charter {
    /// A charter of version 1 with these founders, by contract, and no shown names.
    pub fn new<'a>(
        nonce: &str,
        founders: impl IntoIterator<Item = (&'a str, PublicKey)>,
        game: Option<Value>,
    ) -> Result<Self, Rejection> {
        let contracts: BTreeMap<_, _> =
            founders.into_iter().map(|(name, key)| (name, json!({"founder": key}))).collect();
        let mut charter = json!({"nonce": nonce, "contracts": contracts});
        if let Some(game) = game {
            charter["game"] = game;
        }
        Self::from_json(charter)
    }

    /// The same charter, with `shown` as the name to show for `contract`.
    pub fn with_name(mut self, contract: &str, shown: &str) -> Result<Self, Rejection> {
        self.json["names"][contract] = shown.into();
        Self::from_json(self.json)
    }

    /// The same charter for a log of `version`. Each version gives the log another id.
    pub fn with_version(mut self, version: Version) -> Result<Self, Rejection> {
        if version != Version::One {
            self.json["version"] = version.number().into();
        } else if let Some(members) = self.json.as_object_mut() {
            members.remove("version");
        }
        Self::from_json(self.json)
    }

    /// Reads a request's body.
    pub fn parse(body: &[u8]) -> Result<Self, Rejection> {
        Self::from_json(json::parse_body(body)?)
    }

    pub(crate) fn from_json(json: Value) -> Result<Self, Rejection> {
        let mut fields =
            Object::new("body", json.clone())?.only(&["nonce", "contracts", "names", "game", "version"])?;
        fields.text("nonce")?;
        fields.optional("game", Object::object)?;
        let founders = take_founders(&mut fields)?;
        let version = take_version(&mut fields)?;
        let charter = Self { json, version, founders };
        if let Some(names) = fields.optional("names", Object::object)? {
            for (contract, shown) in names.into_members() {
                charter.founder(&contract).map_err(|error| fields.fault("names", error))?;
                if !shown.is_string() {
                    return Err(json::wrong_type("names", "a string", &shown));
                }
            }
        }
        Rejection::unless_within(charter.to_bytes().len(), limits::SIGNED_BYTES, "bytes in a charter")?;
        Ok(charter)
    }

    /// Its RFC 8785 form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        json::write_canonical(&mut bytes, &self.json);
        bytes
    }

    /// The id of its log at the referee of this origin.
    pub fn log_id(&self, origin: &Origin) -> LogId {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("countersign/log/v1\n{origin}\n").as_bytes()).update(&self.to_bytes());
        LogId(*hasher.finalize().as_bytes())
    }

    /// The version of the format by which every entry of its log is judged.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The text that tells it from an otherwise equal charter.
    pub fn nonce(&self) -> &str {
        self.json["nonce"].as_str().unwrap_or_default()
    }

    /// Each contract's founder.
    pub fn founders(&self) -> &BTreeMap<String, PublicKey> {
        &self.founders
    }

    /// The founder of `contract`, or the error for a contract that does not exist.
    pub fn founder(&self, contract: &str) -> Result<PublicKey, Rejection> {
        self.founders.get(contract).copied().ok_or_else(|| self.no_contract(contract))
    }

    pub(crate) fn no_contract(&self, name: &str) -> Rejection {
        Rejection::NoContract { name: name.to_owned(), hint: suggest(name, self.founders.keys().map(String::as_str)) }
    }

    /// The name to show for `contract`, if the charter gives one.
    pub fn shown_name(&self, contract: &str) -> Option<&str> {
        self.json["names"][contract].as_str()
    }

    /// The game's options, if the log is a game.
    pub fn game(&self) -> Option<&Value> {
        self.json.get("game")
    }
}

/// Takes the member `version` of a charter. Version 1 is written only by leaving the member out, so that one agreement
/// cannot have two logs of the same version.
fn take_version(charter: &mut Object) -> Result<Version, Rejection> {
    let Some(number) = charter.optional("version", Object::number)? else { return Ok(Version::One) };
    match Version::try_from(number) {
        Ok(Version::One) => Err(charter.fault("version", "a charter of version 1 has no such member; leave it out")),
        Ok(version) => Ok(version),
        Err(why) => Err(charter.fault("version", why)),
    }
}

/// Takes the member `contracts` of a charter, and gives the founder of each.
fn take_founders(charter: &mut Object) -> Result<BTreeMap<String, PublicKey>, Rejection> {
    let mut founders = BTreeMap::new();
    for (name, contract) in charter.object("contracts")?.into_members() {
        if matches!(name.as_str(), "" | "." | "..") {
            let why = format!("{} cannot name a contract, since no URL could", quoted(&name));
            return Err(charter.fault("contracts", why));
        }
        let mut contract = Object::new(format!("contracts.{}", quoted(&name)), contract)?.only(&["founder"])?;
        let founder: PublicKey = contract.parsed("founder")?;
        founder.check_usable().map_err(|why| contract.fault("founder", why))?;
        founders.insert(name, founder);
    }
    if founders.is_empty() {
        return Err(charter.fault("contracts", "a log needs a contract, like {\"main\": {\"founder\": KEY}}"));
    }
    Ok(founders)
}

impl Serialize for Charter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Charter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Verbatim::value(deserializer)?).map_err(serde::de::Error::custom)
    }
}
