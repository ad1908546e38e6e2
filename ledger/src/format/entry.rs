//! The entries of a log, which are the leaves of its tree.

use contract_lang::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::Object;
use super::{Charter, Envelope, Rejection, json, limits};

/// The version of a log whose charter names none. [`Charter::version`] gives that of any log.
pub const FORMAT_VERSION: u64 = 1;

/// One entry.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its place in the log, from 0.
    pub index: u64,
    /// When the referee made it, in Unix milliseconds.
    pub time: u64,
    /// What it records.
    pub body: Body,
    /// What the game says of it.
    pub ruling: Option<Value>,
}

/// The kinds of entry.
#[derive(Clone, Debug)]
pub enum Body {
    /// The first entry.
    Charter(Charter),
    /// An accepted commit, with the signatures that passed.
    Commit(Envelope),
    /// A refused commit, with its signatures as sent; or a [decline](Entry::is_decline).
    Refusal(Envelope, EntryError),
    /// A ruling that no commit caused, as when time runs out.
    Ruling,
}

/// What a log keeps of the reason for a refusal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntryError {
    /// The rejection's code.
    pub code: String,
    /// The first of the rules that refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

impl EntryError {
    /// The code of a logged decline.
    pub const DECLINED: &str = "declined";

    pub(crate) fn declined() -> Self {
        Self { code: Self::DECLINED.to_owned(), rules: Vec::new() }
    }
}

impl From<&Rejection> for EntryError {
    fn from(rejection: &Rejection) -> Self {
        let rules = rejection.rules().iter().take(limits::LOGGED_RULES).map(|refusal| refusal.name.clone());
        Self { code: rejection.code().to_owned(), rules: rules.collect() }
    }
}

impl Entry {
    /// Its `kind`.
    pub fn kind(&self) -> &'static str {
        match self.body {
            Body::Charter(_) => "charter",
            Body::Commit(_) => "commit",
            Body::Refusal(..) => "refusal",
            Body::Ruling => "ruling",
        }
    }

    /// Whether it records that a key declines a commit, as only a log of version 2 can. Its one signature is then
    /// against the commit, and not for it.
    pub fn is_decline(&self) -> bool {
        matches!(&self.body, Body::Refusal(_, error) if error.code == EntryError::DECLINED)
    }

    /// The commit that it accepts, refuses or declines, with its signatures.
    pub fn envelope(&self) -> Option<&Envelope> {
        match &self.body {
            Body::Commit(envelope) | Body::Refusal(envelope, _) => Some(envelope),
            Body::Charter(_) | Body::Ruling => None,
        }
    }

    /// Its RFC 8785 form. Members are written in their sorted order, around parts that are already canonical.
    pub fn to_bytes(&self) -> Vec<u8> {
        // This is only an estimate, which spares the buffer from growing.
        let size = self.envelope().map_or(0, |sent| sent.commit.canonical().len() + 200 * sent.signatures.len());
        let mut out = Vec::with_capacity(size + 400);
        out.push(b'{');
        if let Body::Charter(charter) = &self.body {
            out.extend([b"\"charter\":", &charter.to_bytes()[..], b","].concat());
        }
        if let Some(Envelope { commit, .. }) = self.envelope() {
            out.extend(b"\"commit\":");
            out.extend(commit.canonical());
            if let Body::Refusal(_, error) = &self.body {
                out.extend(b",\"error\":");
                json::write_canonical(&mut out, error);
            }
            out.extend(format!(",\"id\":\"{}\",", commit.id()).as_bytes());
        }
        out.extend(format!("\"index\":{},\"kind\":\"{}\"", self.index, self.kind()).as_bytes());
        if let Some(ruling) = &self.ruling {
            out.extend(b",\"ruling\":");
            json::write_canonical(&mut out, ruling);
        }
        if let Some(envelope) = self.envelope() {
            envelope.write_signatures(&mut out);
        }
        out.extend(format!(",\"time\":{}", self.time).as_bytes());
        if let Body::Charter(charter) = &self.body {
            out.extend(format!(",\"version\":{}", charter.version()).as_bytes());
        }
        out.push(b'}');
        out
    }

    /// Reads an entry. It does not check that `bytes` are exactly [`Self::to_bytes`].
    pub fn parse(bytes: &[u8]) -> Result<Self, Rejection> {
        Rejection::unless_within(bytes.len(), limits::ENTRY_BYTES, "bytes in an entry")?;
        let value = json::parse(bytes, limits::JSON_DEPTH).map_err(|error| Rejection::malformed("entry", error))?;
        let mut fields = Object::new("entry", value)?;
        let body = match fields.text("kind")?.as_str() {
            "charter" => Body::Charter(take_charter(&mut fields)?),
            "commit" => Body::Commit(Envelope::take_from(&mut fields)?),
            "refusal" => {
                let error = serde_json::from_value(fields.value("error")?);
                let error =
                    error.map_err(|_| fields.fault("error", "expected a code, and perhaps the names of rules"))?;
                Body::Refusal(Envelope::take_from(&mut fields)?, error)
            }
            "ruling" => Body::Ruling,
            _ => return Err(fields.fault("kind", "expected `charter`, `commit`, `refusal` or `ruling`")),
        };
        Ok(Self {
            index: fields.number("index")?,
            time: fields.number("time")?,
            body,
            ruling: fields.optional("ruling", Object::value)?,
        })
    }
}

/// Takes the charter out of a log's first entry, which must repeat the charter's version.
fn take_charter(entry: &mut Object) -> Result<Charter, Rejection> {
    let number = entry.number("version")?;
    let Ok(version) = Version::try_from(number) else {
        let why = format!("the log is of version {number}, and this release reads 1 to {}; upgrade", Version::LATEST);
        return Err(entry.fault("version", why));
    };
    let charter = Charter::from_json(entry.value("charter")?)?;
    if charter.version() != version {
        let why = format!("it is {version}, but the charter asks for version {}", charter.version());
        return Err(entry.fault("version", why));
    }
    Ok(charter)
}
