//! A call, as the actions of the commit that stands for it.

use std::cmp::Reverse;
use std::fmt;

use contract_lang::limits::MAX_INTEGER;
use contract_lang::{Action, Type};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use wording::quoted;

use crate::declared::{Declared, folded};
use crate::denial::Denial;

/// The folder under which a call is described.
const FOLDER: &str = "/call";
/// The most top-level arguments in a call.
const MOST_ARGUMENTS: usize = 128;
/// The bytes of a commit that its arguments may take. The rest is left for its header and the tool's name.
const ARGUMENT_BYTES: usize = ledger::limits::SIGNED_BYTES - 2048;
/// The most bytes that a post takes beside its value and the argument's name.
const POST_BYTES: usize = 64;
/// The most bytes that an argument takes beside its name, if only its hash is shown.
const HASH_BYTES: usize = 2 * 80 + POST_BYTES;

/// A hash of all that a call asks for. Two calls with the same fingerprint are the same call, made twice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The salt under which one argument was hashed.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Salt {
    argument: String,
    salt: String,
}

/// One call of a tool or a command.
#[derive(Clone, Debug)]
pub struct Call {
    tool: String,
    arguments: Map<String, Value>,
    actions: Vec<Action>,
    salts: Vec<Salt>,
    fingerprint: Fingerprint,
    is_read_only: bool,
}

impl Call {
    /// The named action that the commit of a call has.
    pub const ACTION: &str = "CALL";

    /// A call of `tool`. An argument goes into the commit as a salted hash if it is too large, or if one of `secrets`
    /// names it or anything inside it.
    pub fn of_tool(
        tool: &str,
        declared: &Declared,
        mut arguments: Map<String, Value>,
        secrets: &[String],
    ) -> Result<Self, Denial> {
        if arguments.len() > MOST_ARGUMENTS {
            return Err(Denial::BadCall(format!("it has more than {MOST_ARGUMENTS} arguments; send fewer")));
        }
        for (name, value) in &mut arguments {
            normalise(value);
            declared.check(name, value).map_err(Denial::BadCall)?;
        }
        arguments.sort_keys();

        let hidden = names_to_hide(&arguments, declared, secrets);
        let mut shown = Map::new();
        let mut posts = Vec::new();
        let mut salts = Vec::new();
        for (name, value) in &arguments {
            let posted = if hidden.contains(&name) {
                let salt = crate::random_hex()?;
                let hash = hex::encode(Sha256::digest(format!("{salt}{value}")));
                salts.push(Salt { argument: name.clone(), salt });
                shown.insert(name.clone(), format!("sha256:{hash}").into());
                Some((Type::Hash, hash.into()))
            } else {
                shown.insert(name.clone(), value.clone());
                type_of(value).map(|kind| (kind, value.clone()))
            };
            if let Some((kind, value)) = posted.filter(|_| declared.has_path(name)) {
                posts.push(post(&format!("arg/{name}{kind}"), value)?);
            }
        }

        let mut actions = vec![Action::named(Self::ACTION), post("tool.text", tool.into())?];
        actions.extend(posts);
        actions.push(post("arguments.text", Value::Object(shown).to_string().into())?);
        // A model that sends a call again may put null for an argument that it had left out.
        let given: Vec<(&String, &Value)> = arguments.iter().filter(|(_, value)| !value.is_null()).collect();
        let fingerprint = fingerprint(&json!([tool, given]));
        Ok(Self { tool: tool.to_owned(), arguments, actions, salts, fingerprint, is_read_only: false })
    }

    /// A run of `program` with `arguments`. The commit has the `further` actions too. If one of those is a named
    /// action, it takes the place of [`Self::ACTION`].
    pub fn of_command(program: &str, arguments: &[String], further: Vec<Action>) -> Result<Self, Denial> {
        if let Some(path) = further.iter().filter_map(Action::path).find(|path| path.is_under(FOLDER)) {
            let why =
                format!("{} is in {FOLDER}, which describes the command; choose another path", quoted(path.as_str()));
            return Err(Denial::BadCall(why));
        }
        let mut actions = further;
        if !actions.iter().any(|action| matches!(action, Action::Named { .. })) {
            actions.insert(0, Action::named(Self::ACTION));
        }
        actions.push(post("tool.text", program.into())?);
        actions.push(post("arguments.text", json!(arguments).to_string().into())?);
        Ok(Self {
            tool: program.to_owned(),
            arguments: Map::new(),
            fingerprint: fingerprint(&json!(actions)),
            actions,
            salts: Vec::new(),
            is_read_only: false,
        })
    }

    /// The same call, of a tool that changes nothing. If its outcome is lost, it may be made again.
    pub fn read_only(self, is_read_only: bool) -> Self {
        Self { is_read_only, ..self }
    }

    /// The name of the tool or the program.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The arguments that the commit stands for, and so the only ones with which the tool may be called.
    pub fn arguments(&self) -> &Map<String, Value> {
        &self.arguments
    }

    /// What its commit does.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// What a retry of it has in common with it.
    pub fn fingerprint(&self) -> &Fingerprint {
        &self.fingerprint
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    pub(crate) fn salts(&self) -> &[Salt] {
        &self.salts
    }
}

fn fingerprint(call: &Value) -> Fingerprint {
    Fingerprint(blake3::hash(call.to_string().as_bytes()).to_hex().to_string())
}

fn post(name: &str, value: Value) -> Result<Action, Denial> {
    Action::post(format!("{FOLDER}/{name}"), value).map_err(|error| Denial::BadCall(error.to_string()))
}

/// Gives an argument one spelling, which the rules and the tool both get. `9e2` and `900.0` become `900`.
fn normalise(value: &mut Value) {
    let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() <= MAX_INTEGER as f64;
    if let Some(whole) = value.as_f64().filter(is_whole) {
        *value = (whole as i64).into();
    }
    value.sort_all_objects();
}

/// The type under which rules can see `value`, if they can.
fn type_of(value: &Value) -> Option<Type> {
    [Type::Text, Type::Num, Type::Bool].into_iter().find(|kind| kind.admits(value))
}

/// Whether `value` is or has an object with a member that `is_secret`.
fn holds_secret(value: &Value, is_secret: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::Object(members) => members.iter().any(|(name, inner)| is_secret(name) || holds_secret(inner, is_secret)),
        Value::Array(items) => items.iter().any(|item| holds_secret(item, is_secret)),
        _ => false,
    }
}

/// The arguments with secrets, and as many of the largest others as it takes for the commit to fit.
fn names_to_hide<'a>(arguments: &'a Map<String, Value>, declared: &Declared, secrets: &[String]) -> Vec<&'a String> {
    let secrets: Vec<String> = secrets.iter().map(|name| folded(name)).collect();
    let is_secret = |name: &str| !secrets.is_empty() && secrets.contains(&folded(name));
    let mut hidden = Vec::new();
    let mut sizes = Vec::new();
    let mut bytes = 0;
    for (name, value) in arguments {
        // A name stands in a path, and in the text of all arguments, where it is escaped twice.
        bytes += 3 * json!(name).to_string().len();
        if is_secret(name) || holds_secret(value, &is_secret) {
            hidden.push(name);
            bytes += HASH_BYTES;
            continue;
        }
        let text = value.to_string();
        let at_own_path = if declared.has_path(name) && type_of(value).is_some() { text.len() + POST_BYTES } else { 0 };
        let size = at_own_path + Value::String(text).to_string().len();
        sizes.push((Reverse(size), name));
        bytes += size;
    }
    sizes.sort();
    for (Reverse(size), name) in sizes {
        if bytes <= ARGUMENT_BYTES || size <= HASH_BYTES {
            break;
        }
        hidden.push(name);
        bytes -= size - HASH_BYTES;
    }
    hidden
}

#[cfg(test)]
mod tests {
    use ledger::{Commit, LogId};

    use super::*;

    fn call(schema: Value, arguments: &str, secrets: &[&str]) -> Result<Call, Denial> {
        let secrets: Vec<String> = secrets.iter().map(|name| name.to_string()).collect();
        let declared = Declared::of_schema(schema.as_object().unwrap());
        Call::of_tool("pay", &declared, serde_json::from_str(arguments).unwrap(), &secrets)
    }

    fn posted(call: &Call) -> Map<String, Value> {
        let posts = call.actions().iter().filter_map(|action| match action {
            Action::Post { path, value } => Some((path.to_string(), value.clone())),
            _ => None,
        });
        posts.collect()
    }

    fn payment() -> Value {
        json!({"properties": {
            "amount": {"type": "number"}, "to": {"type": "string"}, "a/b": {}, "tags": {"type": "array"},
            "force": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
        }})
    }

    #[test]
    fn declared_strings_whole_numbers_and_flags_get_paths() {
        let call =
            call(payment(), r#"{"to": "bo", "amount": 9e2, "force": true, "a/b": 1, "tags": [0.5]}"#, &[]).unwrap();
        let expected = json!({
            "/call/tool.text": "pay",
            "/call/arg/amount.num": 900,
            "/call/arg/force.bool": true,
            "/call/arg/to.text": "bo",
            "/call/arguments.text": r#"{"a/b":1,"amount":900,"force":true,"tags":[0.5],"to":"bo"}"#,
        });
        assert_eq!(Value::Object(posted(&call)), expected);
        assert_eq!(json!(call.arguments()).to_string(), expected["/call/arguments.text"]);
    }

    #[test]
    fn a_number_that_rules_cannot_hold_has_no_path() {
        for amount in ["900.5", "9007199254740992", "9007199254740993", "1e300", "null"] {
            let call = call(payment(), &format!(r#"{{"amount": {amount}}}"#), &[]).unwrap();
            assert_eq!(posted(&call).len(), 2, "{amount}");
        }
    }

    #[test]
    fn what_a_lenient_tool_could_read_otherwise_is_refused() {
        let mut open = payment();
        open["additionalProperties"] = true.into();
        for arguments in [
            r#"{"amount": "900"}"#,
            r#"{"force": "true"}"#,
            r#"{"Amount": 9}"#,
            r#"{"tagſ": []}"#,
            r#"{"to_": ""}"#,
            r#"{"ａmount": 9}"#,
            r#"{"__proto__": {"amount": 9}}"#,
        ] {
            assert!(matches!(call(open.clone(), arguments, &[]), Err(Denial::BadCall(_))), "{arguments}");
        }
        assert_eq!(posted(&call(open, r#"{"sum": 9}"#, &[]).unwrap()).len(), 2);
        assert!(call(payment(), r#"{"sum": 9}"#, &[]).is_err());
    }

    #[test]
    fn a_secret_is_a_salted_hash_at_any_depth() {
        let arguments = r#"{"to": "hunter2", "tags": [{"API-Key": "hunter2"}], "amount": 1}"#;
        let [first, second] = [(); 2].map(|()| call(payment(), arguments, &["To", "api_key"]).unwrap());
        assert!(!json!(first.actions()).to_string().contains("hunter2"));
        let salt = &first.salts().iter().find(|salt| salt.argument == "to").unwrap().salt;
        assert_eq!(posted(&first)["/call/arg/to.hash"], hex::encode(Sha256::digest(format!("{salt}\"hunter2\""))));
        assert_ne!(posted(&first)["/call/arg/to.hash"], posted(&second)["/call/arg/to.hash"]);
        assert_eq!(first.fingerprint(), second.fingerprint());
    }

    #[test]
    fn a_call_of_any_size_fits_a_commit_and_keeps_its_small_arguments() {
        for character in ["a", "\"", "\u{1}", "😀"] {
            for length in (0..40_000).step_by(487) {
                let arguments =
                    json!({"amount": 5, "to": character.repeat(length), "tags": [character.repeat(length / 2)]});
                let call = call(payment(), &arguments.to_string(), &[]).unwrap();
                Commit::floating(LogId([0; 32]), "main", 1, call.actions().to_vec()).unwrap();
                assert_eq!(posted(&call)["/call/arg/amount.num"], 5);
                assert!(length > 1000 || call.salts().is_empty());
            }
        }
    }
}
