//! The monitor against a naive evaluator, which reads each rule over the whole history and keeps nothing.
#![allow(clippy::unwrap_used, clippy::panic)]

mod common;

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::syntax::{Formula, Kind, Literal};
use contract_lang::testfile::key_of;
use contract_lang::{Action, Change, Contract, Denial, Operand, Predicate, Rule, Signers};
use fastrand::Rng;
use serde_json::Value;

/// A commit of the history, with the values before it.
struct PastCommit {
    before: BTreeMap<String, Value>,
    actions: Vec<Action>,
    signers: Signers,
}

fn under(path: &str, root: &str) -> bool {
    format!("{path}/").starts_with(&format!("{}/", root.trim_end_matches('/')))
}

fn holds(literal: &Literal, commit: &PastCommit, name: &str) -> bool {
    let path = literal.predicate.path().map(|path| path.as_str().replace("$n", name)).unwrap_or_default();
    let keys = commit.before.iter().filter(|(at, _)| at.ends_with(".id") && under(at, &path));
    let keys: Signers = keys.map(|(_, key)| key.as_str().unwrap().to_owned()).collect();
    let signed = keys.intersection(&commit.signers).count();
    let posts: BTreeMap<&str, &Value> = (commit.actions.iter())
        .filter_map(
            |action| if let Action::Post { path, value } = action { Some((path.as_str(), value)) } else { None },
        )
        .collect();
    let value = commit.before.get(&path).cloned().unwrap_or_default();
    let truth = match &literal.predicate {
        Predicate::SignedBy(_) | Predicate::AnySigned(_) => signed > 0,
        Predicate::AllSigned(_) => signed > 0 && signed == keys.len(),
        Predicate::Threshold(needed, _) => signed as u64 >= *needed,
        Predicate::Modifies(_) => commit.actions.iter().filter_map(Action::path).any(|at| under(at.as_str(), &path)),
        Predicate::PostsUnder(_) => posts.keys().any(|at| under(at, &path)),
        Predicate::Sets(_, text) => posts.get(path.as_str()).is_some_and(|posted| *posted == text),
        Predicate::PostsOwnKey(_) => {
            posts.get(path.as_str()).is_some_and(|key| commit.signers.contains(key.as_str().unwrap()))
        }
        Predicate::StateExists(_) => commit.before.keys().any(|at| under(at, &path)),
        Predicate::HasProperty(_, member) => value.pointer(&format!("/{}", member.replace('.', "/"))).is_some(),
        Predicate::Text(_, _, constant) => value.as_str().is_some_and(|text| match literal.predicate.name() {
            "text_eq" => text == constant,
            "text_contains" => text.contains(constant),
            "text_starts_with" => text.starts_with(constant),
            _ => text.ends_with(constant),
        }),
        Predicate::Num(_, _, operand) => {
            let right = match operand {
                Operand::Number(number) => Some(*number),
                Operand::Path(other) => commit.before.get(&other.as_str().replace("$n", name)).and_then(Value::as_i64),
            };
            value.as_i64().zip(right).is_some_and(|(left, right)| match literal.predicate.name() {
                "num_eq" => left == right,
                "num_gt" => left > right,
                "num_gte" => left >= right,
                "num_lt" => left < right,
                _ => left <= right,
            })
        }
        Predicate::InRange(_, low, high) => value.as_i64().is_some_and(|number| *low <= number && number <= *high),
        Predicate::Bool(wanted, _) => value.as_bool() == Some(*wanted),
        Predicate::Post => !posts.is_empty(),
        Predicate::Delete => commit.actions.iter().any(|action| matches!(action, Action::Delete { .. })),
        Predicate::Rule => commit.actions.iter().any(|action| matches!(action, Action::Rule { .. })),
        Predicate::Action(wanted) => commit.actions.contains(&Action::named(wanted)),
    };
    truth == literal.positive
}

/// Whether `commits` leave `formula` unbroken, or `None` if there are no commits and its constants do not settle it.
fn verdict(formula: &Formula, commits: &[PastCommit], name: &str) -> Option<bool> {
    // One `decisive` verdict settles the whole: `false` for `&`, and `true` for `|`.
    let combine = |verdicts: Vec<Option<bool>>, decisive: bool| {
        if verdicts.contains(&Some(decisive)) {
            Some(decisive)
        } else if verdicts.contains(&None) {
            None
        } else {
            Some(!decisive)
        }
    };
    let of = |part| verdict(part, commits, name);
    let from = |part, start: usize| verdict(part, &commits[start..], name) != Some(false);
    Some(match &formula.kind {
        Kind::Constant(value) => *value,
        Kind::Not(body) => !of(body)?,
        Kind::And(parts) => combine(parts.iter().map(of).collect(), false)?,
        Kind::Or(parts) => combine(parts.iter().map(of).collect(), true)?,
        Kind::Implies(left, right) => combine(vec![of(left).map(|truth| !truth), of(right)], true)?,
        _ if commits.is_empty() => return None,
        Kind::Literal(literal) => holds(literal, &commits[0], name),
        Kind::Box(label, body) => !label.iter().all(|literal| holds(literal, &commits[0], name)) || from(body, 1),
        Kind::Always(body) => (0..commits.len()).all(|start| from(body, start)),
        Kind::Until(left, right) => {
            let released = (0..commits.len()).find(|start| from(right, *start)).unwrap_or(commits.len());
            (0..released).all(|start| from(left, start))
        }
        Kind::Diamond(..) | Kind::Eventually(_) => panic!("not a rule"),
    })
}

fn random_rule(rng: &mut Rng, name: &str) -> Action {
    let depth = rng.u32(1..4);
    let body = common::formula(rng, common::EVERY_PREDICATE, depth);
    let trigger = [(); 2].map(|()| common::literal(rng, common::EVERY_PREDICATE)).join(" ");
    Action::rule(name, if rng.u8(..4) == 0 { body } else { format!("always([{trigger}] ({body}))") })
}

#[test]
fn the_monitor_agrees_with_the_whole_history() {
    let mut accepted = 0;
    let mut refused = 0;
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let mut contract = Contract::default();
        let mut state = BTreeMap::new();
        let mut history = Vec::new();
        // Each rule, with the place in the history from which it binds.
        let mut rules: Vec<(Rule, usize)> = Vec::new();
        for turn in 0..30 {
            let mut actions = common::change(rng, contract.state()).actions().to_vec();
            if turn == 0 {
                actions =
                    ["a", "b", "c"].map(|name| Action::post(format!("/crew/{name}.id"), key_of(name)).unwrap()).into();
            }
            if turn % 10 == 0 {
                actions.push(random_rule(rng, &format!("r{turn}")));
            }
            let signers = common::signers(rng);
            history.push(PastCommit { before: state.clone(), actions: actions.clone(), signers: signers.clone() });
            let broken = rules.iter().filter(|(rule, start)| {
                let names = common::PEOPLE.iter().chain(&["stranger"]);
                names.into_iter().any(|name| verdict(rule.formula(), &history[*start..], name) == Some(false))
            });
            let expected: BTreeSet<String> = broken.map(|(rule, _)| rule.name().to_owned()).collect();

            if turn % 7 == 0 {
                contract = serde_json::from_str(&serde_json::to_string(&contract).unwrap()).unwrap();
            }
            let found: BTreeSet<String> = match contract.commit(&Change::new(actions.clone()).unwrap(), &signers) {
                Ok(()) => BTreeSet::new(),
                Err(Denial::Refused(refusals)) => refusals.into_iter().map(|refusal| refusal.name).collect(),
                Err(other) => panic!("seed {seed}: {other}"),
            };
            assert_eq!(
                found,
                expected,
                "seed {seed}, turn {turn}: {:?}",
                rules.iter().map(|(rule, _)| rule.text()).collect::<Vec<_>>()
            );

            if !expected.is_empty() {
                refused += 1;
                history.pop();
                continue;
            }
            accepted += 1;
            for action in actions {
                match action {
                    Action::Post { path, value } => {
                        state.insert(path.to_string(), value);
                    }
                    Action::Delete { path } => {
                        state.remove(path.as_str());
                    }
                    Action::Rule { name, formula } => rules.push((Rule::new(&name, &formula).unwrap(), history.len())),
                    Action::Named { .. } => {}
                }
            }
        }
    }
    assert!(accepted > 4000 && refused > 4000, "{accepted} accepted, {refused} refused");
}

#[test]
fn printing_and_reading_again_keeps_the_tree() {
    let shape = |formula: &Formula| -> Vec<_> {
        formula.descendants().map(|part| std::mem::discriminant(&part.kind)).collect()
    };
    for seed in 0..2000 {
        let text = common::formula(&mut Rng::with_seed(seed), common::EVERY_PREDICATE, 3);
        let first = Rule::new("r", &text).unwrap();
        let again = Rule::new("r", &first.formula().to_string()).unwrap();
        assert_eq!(shape(again.formula()), shape(first.formula()), "{text}");
        assert_eq!(again.formula().to_string(), first.formula().to_string());
    }
}
