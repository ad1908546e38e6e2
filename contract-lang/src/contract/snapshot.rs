//! The serde form of a [`Contract`].
//!
//! What is left of a rule refers to the parts of its compiled form by number. Other code might compile the rule
//! otherwise, and would then give wrong verdicts. So a snapshot has the hash of this crate's source, and is refused if
//! that differs.

use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Contract, Running};
use crate::eval::monitor::SavedMonitor;
use crate::eval::names::{Name, Names, Numbering};
use crate::{Rule, State, Version};

const SOURCE_HASH: &str = env!("SOURCE_HASH");

#[derive(Serialize, Deserialize)]
struct Saved {
    source_hash: String,
    version: Version,
    time: u64,
    state: State,
    /// The names that the monitors refer to by number.
    names: Vec<Name>,
    rules: Vec<SavedRule>,
}

/// The rule is compiled again when it is loaded.
#[derive(Serialize, Deserialize)]
struct SavedRule {
    name: String,
    text: String,
    monitor: SavedMonitor,
}

impl Serialize for Contract {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut numbering = Numbering::default();
        let save = |Running { rule, monitor }: &Running| SavedRule {
            name: rule.name().to_owned(),
            text: rule.text().to_owned(),
            monitor: monitor.save(&mut numbering),
        };
        let rules = self.rules.iter().map(save).collect();
        let saved = Saved {
            source_hash: SOURCE_HASH.to_owned(),
            version: self.version,
            time: self.time,
            state: self.state.clone(),
            names: numbering.names,
            rules,
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Contract {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Saved::deserialize(deserializer)?;
        if saved.source_hash != SOURCE_HASH {
            return Err(D::Error::custom("other code saved this contract; replay its commits instead"));
        }
        let mut names = Names::default();
        let numbered: Vec<Name> = saved.names.into_iter().map(|name| names.share(&name)).collect();
        let mut rules = Vec::with_capacity(saved.rules.len());
        for SavedRule { name, text, monitor } in saved.rules {
            let rule = Rule::new(&name, &text).map_err(D::Error::custom)?;
            let monitor =
                monitor.load(&numbered).ok_or_else(|| D::Error::custom("a rule has a name that is not listed"))?;
            rules.push(Running { rule: Arc::new(rule), monitor: Arc::new(monitor) });
        }
        let mut contract =
            Self { version: saved.version, time: saved.time, state: saved.state, rules, names, rules_footprint: 0 };
        contract.measure_rules();
        Ok(contract)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Change, Signers};

    const ONCE: &str = "always([+post_to_path(/v/$k.text)] always([+post_to_path(/v/$k.text)] false))";

    #[test]
    fn a_name_that_many_rules_remember_is_kept_and_saved_once() {
        let rules: Vec<_> = (0..64).map(|n| Arc::new(Rule::new(&format!("r{n}"), ONCE).unwrap())).collect();
        let mut contract = Contract::founded(State::default(), &rules);
        let before = contract.footprint();
        let path = format!("/v/{}.text", "x".repeat(30_000));
        let post = Change::new(vec![Action::post(path.as_str(), "y").unwrap()]).unwrap();
        contract.commit(&post, &Signers::new()).unwrap();
        contract.commit(&Change::new(vec![Action::delete(path).unwrap()]).unwrap(), &Signers::new()).unwrap();

        let saved = serde_json::to_string(&contract).unwrap();
        assert!(saved.len() < 60_000, "{}", saved.len());
        let loaded: Contract = serde_json::from_str(&saved).unwrap();
        assert!((30_000..90_000).contains(&(loaded.footprint() - before)));
        assert_eq!(
            loaded.judge(&post, &Signers::new()).unwrap_err(),
            contract.judge(&post, &Signers::new()).unwrap_err()
        );
    }

    #[test]
    fn what_other_code_saved_is_refused() {
        let saved = serde_json::to_string(&Contract::default()).unwrap();
        assert!(serde_json::from_str::<Contract>(&saved).is_ok());
        let error = serde_json::from_str::<Contract>(&saved.replace(SOURCE_HASH, "0123456789abcdef")).unwrap_err();
        assert!(error.to_string().contains("other code"), "{error}");
    }
}
