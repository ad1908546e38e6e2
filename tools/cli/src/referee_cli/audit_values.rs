//! `referee audit --post`: the values that a contract is expected to start with.

use std::collections::BTreeMap;

use contract_lang::{Path, Type};
use referee::audit::Expected;
use serde_json::Value;
use wording::quoted;

use crate::outcome::usage;

/// One `--post`.
#[derive(Clone)]
pub struct StartingValue {
    contract: Option<String>,
    path: Path,
    value: Value,
}

impl StartingValue {
    /// For clap: `[CONTRACT=]PATH=VALUE`, with the value written as for `contract found --post`.
    pub fn parse(given: &str) -> Result<Self, String> {
        let (contract, assignment) = match given.split_once("=/") {
            Some((contract, _)) if !given.starts_with('/') => (Some(contract.to_owned()), &given[contract.len() + 1..]),
            _ => (None, given),
        };
        let (path, text) =
            assignment.split_once('=').ok_or("expected a path, `=` and a value, as in /limit.num=100")?;
        let path = Path::new(path).map_err(|error| error.to_string())?;
        let value = match path.kind() {
            Type::Id => return Err(format!("{path} is a key; put it in the file that you give to --roster")),
            Type::Num | Type::Bool | Type::Json => ledger::json::parse_body(text.as_bytes()).ok(),
            _ => Some(Value::from(text)),
        };
        match value.filter(|value| path.kind().admits(value)) {
            Some(value) => Ok(Self { contract, path, value }),
            None => Err(format!("{path} takes {}, not {}", path.kind().description(), quoted(text))),
        }
    }
}

/// One expectation for each contract that `values` name, and one for the values that name none.
pub fn expected(values: &[StartingValue]) -> anyhow::Result<Vec<Expected>> {
    let mut by_contract: BTreeMap<Option<String>, BTreeMap<Path, Value>> = BTreeMap::new();
    for StartingValue { contract, path, value } in values {
        if by_contract.entry(contract.clone()).or_default().insert(path.clone(), value.clone()).is_some() {
            return Err(usage(format!("--post gives {path} twice; keep the value that the contract started with")));
        }
    }
    Ok(by_contract.into_iter().map(|(contract, values)| Expected::values(contract, "--post", values)).collect())
}
