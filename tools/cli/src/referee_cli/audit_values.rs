//! `referee audit --post`: the values that a contract is expected to start with.

use std::collections::BTreeMap;

use contract_lang::{Path, Type};
use referee::audit::Expected;
use serde_json::Value;

use crate::input::posted;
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
        let (contract, assignment) = split_off_contract(given);
        let (path, text) =
            assignment.split_once('=').ok_or("expected a path, `=` and a value, as in /limit.num=100")?;
        let path = Path::new(path).map_err(|error| error.to_string())?;
        if path.kind() == Type::Id {
            return Err(format!("{path} is a key; put it in the file that you give to --roster"));
        }
        let value = posted::value(&path, text)?;
        if !path.kind().admits(&value) {
            return Err(posted::wrong_type(&path, text));
        }
        Ok(Self { contract, path, value })
    }
}

/// Takes `CONTRACT=` off the front, if it is there. A path starts with `/`, and a contract's name never does.
fn split_off_contract(given: &str) -> (Option<String>, &str) {
    match given.find("=/") {
        Some(equals) if !given.starts_with('/') => (Some(given[..equals].to_owned()), &given[equals + 1..]),
        _ => (None, given),
    }
}

/// One expectation for each contract that `values` name, and one for the values that name none.
pub fn expected(values: &[StartingValue]) -> anyhow::Result<Vec<Expected>> {
    let mut by_contract: BTreeMap<Option<String>, BTreeMap<Path, Value>> = BTreeMap::new();
    for StartingValue { contract, path, value } in values {
        let of_contract = by_contract.entry(contract.clone()).or_default();
        let earlier = of_contract.insert(path.clone(), value.clone());
        if earlier.is_some() {
            return Err(usage(format!("--post gives {path} twice; keep the value that the contract started with")));
        }
    }
    Ok(by_contract.into_iter().map(|(contract, values)| Expected::values(contract, "--post", values)).collect())
}
