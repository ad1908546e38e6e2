//! The checks that a rule must pass before it is offered. Each failure is worded so that a model could repair it.

use std::collections::BTreeSet;
use std::sync::Arc;

use contract_lang::analysis::{Analyst, Goal, Options, review};
use contract_lang::{Change, Contract, Operand, Predicate, Rule, RuleFile, Signers, Source, limits};

use crate::{Author, Draft, Roster, Suggestion, phrases};

/// The analysis's warnings that mean a rule does not do what any sentence says.
const FATAL: [&str; 6] = ["never-refuses", "no-member", "threshold-too-high", "late-always", "no-always", "upper-case"];

const GAME_ACTIONS: [&str; 6] =
    ["RESIGN", "OFFER_DRAW", "ACCEPT_DRAW", "CLAIM_DRAW", "OFFER_TAKEBACK", "ACCEPT_TAKEBACK"];

/// Parses a draft as a rule file would hold it, under a name that `contract` does not use.
pub fn parse(draft: &Draft, contract: &Contract) -> Result<Arc<Rule>, String> {
    let stem = format!("{:.*}", limits::NAME_LENGTH - 6, draft.name);
    let stem = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) { stem } else { format!("r{stem}") };
    let names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    let name = names.into_iter().find(|name| contract.rules().all(|rule| rule.name() != name)).unwrap_or_default();
    let file = RuleFile::parse(&Source::new("", &format!("{name}: {}", draft.formula)))
        .map_err(|errors| errors[0].to_string())?;
    if let [rule] = file.rules() { Ok(rule.clone()) } else { Err("write one rule, not several".into()) }
}

pub fn vet(draft: &Draft, contract: &Contract, author: Author) -> Result<Suggestion, String> {
    let (rule, options) = (parse(draft, contract)?, Options::default());
    let alone = Analyst::new(&Contract::founded(contract.state().clone(), std::slice::from_ref(&rule)), &[], &options)
        .map_err(|error| error.to_string())?;
    if let Some(fault) = alone.lints().into_iter().find(|finding| FATAL.contains(&finding.code)) {
        return Err([Some(fault.message), fault.help].into_iter().flatten().collect::<Vec<_>>().join("; "));
    }
    if alone.power(&Goal::Anything).needs.is_none() {
        return Err("that rule would refuse every commit, for good".into());
    }
    let change = Change::new(vec![rule.action()]).map_err(|error| error.to_string())?;
    Ok(Suggestion { review: review(contract, &change, &Signers::new(), &options), rule, author })
}

/// Checks that a model's rule is made of what the sentence says: its numbers, names, paths and actions, and no others.
pub fn grounded(rule: &Rule, sentence: &str, contract: &Contract, roster: &Roster) -> Result<(), String> {
    let said = phrases::normalised(sentence);
    let words: BTreeSet<&str> = said.split([' ', '/', '.']).collect();
    // Words match by their start, so that "resigning" grounds RESIGN and "moves" grounds /moves.
    let mentions = |name: &str| {
        let alike = |part: &str| {
            words.iter().any(|word| *word == part || (part.len() > 3 && word.len() > 3 && word.starts_with(&part[..4])))
        };
        name.to_lowercase().split(['_', '-']).any(alike) || words.contains(name.to_lowercase().as_str())
    };
    let in_use = |predicate: &Predicate| {
        contract.rules().any(|rule| rule.formula().literals().any(|literal| literal.predicate == *predicate))
    };
    let said_numbers: BTreeSet<i64> = words.iter().filter_map(|word| word.parse().ok()).collect();
    let (mut numbers, mut segments) = (BTreeSet::new(), BTreeSet::new());
    for predicate in rule.formula().literals().map(|literal| &literal.predicate) {
        match predicate {
            Predicate::Threshold(count, _) => numbers.extend([*count as i64]),
            Predicate::Num(_, _, Operand::Number(number)) => numbers.extend([*number]),
            Predicate::InRange(_, low, high) => numbers.extend([*low, *high]),
            Predicate::Action(_) | Predicate::Rule | Predicate::Delete if !mentions(predicate.name()) => {
                return Err(format!("the sentence does not speak of {}; leave it out", predicate.name()));
            }
            // Any word would parse as a named action, so only one that is known to exist will do.
            Predicate::Action(name)
                if !GAME_ACTIONS.contains(&name.as_str()) && !sentence.contains(name) && !in_use(predicate) =>
            {
                return Err(format!(
                    "nothing is known of an action {name}; a sentence writes a new action in capitals"
                ));
            }
            _ => {}
        }
        for pattern in predicate.patterns() {
            let last = pattern
                .as_str()
                .split(['/', '.'])
                .filter(|part| !part.is_empty())
                .rev()
                .skip(usize::from(pattern.kind().is_some()))
                .find(|part| !part.starts_with('$'));
            let is_team = pattern.root() == roster.folder || pattern.root() == roster.top();
            if let Some(last) = last.filter(|last| !is_team && !mentions(last)) {
                return Err(format!("the sentence does not speak of {last}, so {pattern} has no place in the rule"));
            }
            if !is_team
                && pattern.kind().is_some()
                && !pattern.root().starts_with("/moves")
                && !sentence.contains(pattern.root())
                && contract.state().under(pattern.root()).next().is_none()
            {
                return Err(format!("neither the contract nor the sentence has the path {pattern}"));
            }
            segments.extend(last);
        }
    }
    let derived = |number: &i64| {
        words.contains("more") && said_numbers.contains(&(number - 1))
            || words.contains("majority") && *number == roster.size as i64 / 2 + 1
    };
    if let Some(invented) = numbers.iter().find(|number| !said_numbers.contains(number) && !derived(number)) {
        return Err(format!("the sentence does not have the number {invented}"));
    }
    if let Some(lost) = said_numbers.iter().find(|number| {
        **number > 1
            && **number != roster.size as i64
            && !numbers.contains(number)
            && !numbers.contains(&(**number + 1))
    }) {
        return Err(format!("the rule leaves out the sentence's number {lost}"));
    }
    let named = words.iter().filter_map(|word| roster.find(word).ok().flatten());
    named
        .into_iter()
        .find(|path| !segments.contains(path.stem()))
        .map_or(Ok(()), |path| Err(format!("the rule leaves out {path}, whom the sentence names")))
}
