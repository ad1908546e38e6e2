//! Checking that a model's rule is grounded in the sentence: that it is made of the sentence's numbers, names, paths and
//! actions, and of no others. Each failure is worded so that the model could repair it.

use std::collections::BTreeSet;

use contract_lang::syntax::time::Period;
use contract_lang::syntax::{Atom, Constant, Term};
use contract_lang::{Contract, Operand, Pattern, Predicate, Rule};
use regex_lite::Regex;
use wire::chess::GAME_ACTIONS;

use crate::actions::actions_in;
use crate::periods::{PERIOD, period};
use crate::roster::Roster;
use crate::words::normalised;

/// Two words that share this many first letters count as one, so that "resigning" mentions RESIGN.
const STEM_LETTERS: usize = 4;

/// The first way in which `rule` departs from `sentence`, if there is one.
pub fn check(rule: &Rule, sentence: &str, contract: &Contract, roster: &Roster) -> Result<(), String> {
    let atoms: Vec<&Atom> = rule.tree().literals().flat_map(|literal| literal.predicate.with_conditions()).collect();
    let rest = without_windows(&normalised(sentence), &atoms)?;
    let ground = Ground { sentence, words: rest.split([' ', '/', '.']).collect(), contract, roster };
    let mut numbers = BTreeSet::new();
    let mut names = BTreeSet::new();
    for atom in atoms {
        numbers.extend(numbers_in(atom));
        if let Some(predicate) = atom.as_plain() {
            ground.check_action(predicate)?;
        }
        for pattern in atom.patterns() {
            ground.check_path(pattern)?;
            names.extend(last_name(pattern));
        }
    }
    ground.check_numbers(&numbers)?;
    ground.check_members(&names)
}

/// Checks that the windows in `atoms` are the lengths of time in the normalised sentence `text`, and takes those out of it.
fn without_windows(text: &str, atoms: &[&Atom]) -> Result<String, String> {
    let windows: Vec<Period> = atoms.iter().flat_map(|atom| atom.tallies()).filter_map(|tally| tally.window).collect();
    if windows.is_empty() {
        return Ok(text.to_owned());
    }
    let pattern = Regex::new(&format!(r"\b{PERIOD}\b")).map_err(|error| error.to_string())?;
    let mut stated = BTreeSet::new();
    for words in pattern.find_iter(text) {
        let length = period(words.as_str())?.milliseconds();
        if !windows.iter().any(|window| window.milliseconds() == length) {
            return Err(format!("the rule leaves out the sentence's length of time, {}", words.as_str()));
        }
        stated.insert(length);
    }
    match windows.iter().find(|window| !stated.contains(&window.milliseconds())) {
        Some(window) => Err(format!("the sentence does not have the length of time {window}")),
        None => Ok(pattern.replace_all(text, "").into_owned()),
    }
}

fn numbers_in(atom: &Atom) -> Vec<i64> {
    // A comparison with 0 says "some" or "none", for which a sentence needs no number.
    let stated = |term: &Term| match term {
        Term::Constant(Constant::Number(number)) if *number != 0 => Some(*number),
        _ => None,
    };
    match atom {
        Atom::Plain(Predicate::Threshold(count, _)) => vec![*count as i64],
        Atom::Plain(Predicate::Num(_, _, Operand::Number(number))) | Atom::Sets(_, Constant::Number(number)) => {
            vec![*number]
        }
        Atom::Plain(Predicate::InRange(_, low, high)) => vec![*low, *high],
        Atom::Num(_, _, limit) => stated(limit).into_iter().collect(),
        Atom::InRange(_, low, high) => [low, high].into_iter().filter_map(stated).collect(),
        _ => Vec::new(),
    }
}

/// The last part of a path that is neither its type nor a variable: `moves` in `/moves/$k.text`.
fn last_name(pattern: &Pattern) -> Option<&str> {
    let mut parts = pattern.as_str().split(['/', '.']).filter(|part| !part.is_empty());
    if pattern.kind().is_some() {
        parts.next_back();
    }
    parts.rfind(|part| !part.starts_with('$'))
}

/// All that a rule may draw on.
struct Ground<'a> {
    /// The sentence as it was typed.
    sentence: &'a str,
    /// Its words in lower case, with numbers in digits and paths taken apart.
    words: BTreeSet<&'a str>,
    contract: &'a Contract,
    roster: &'a Roster,
}

impl Ground<'_> {
    /// Whether the sentence has `name`, or a word like one of its parts.
    fn mentions(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let has_word_like = |part: &str| match part.get(..STEM_LETTERS) {
            Some(stem) => self.words.iter().any(|word| word.starts_with(stem)),
            None => self.words.contains(part),
        };
        self.words.contains(name.as_str()) || name.split(['_', '-']).any(has_word_like)
    }

    fn check_action(&self, predicate: &Predicate) -> Result<(), String> {
        let is_action = matches!(predicate, Predicate::Action(_) | Predicate::Rule | Predicate::Delete);
        if is_action && !self.mentions(predicate.name()) {
            return Err(format!("the sentence does not speak of {}; leave it out", predicate.name()));
        }
        // Any word would parse as a named action, so only one that is known to exist will do.
        if let Predicate::Action(name) = predicate
            && !GAME_ACTIONS.contains(&name.as_str())
            && !self.sentence.contains(name)
            && !actions_in(self.contract).any(|in_use| in_use == name)
        {
            return Err(format!("nothing is known of an action {name}; a sentence writes a new action in capitals"));
        }
        Ok(())
    }

    fn check_path(&self, pattern: &Pattern) -> Result<(), String> {
        let root = pattern.root();
        // A sentence can speak of signatures without naming the folder that holds the team's keys.
        if root == self.roster.folder || root == self.roster.top() {
            return Ok(());
        }
        if let Some(name) = last_name(pattern)
            && !self.mentions(name)
        {
            return Err(format!("the sentence does not speak of {name}, so {pattern} has no place in the rule"));
        }
        // Paths under /moves are known although they do not exist before a piece's first move.
        let is_known = root.starts_with("/moves")
            || self.sentence.contains(root)
            || self.contract.state().paths_under(root).next().is_some();
        if pattern.kind().is_some() && !is_known {
            return Err(format!("neither the contract nor the sentence has the path {pattern}"));
        }
        Ok(())
    }

    /// Checks that the rule, which has the numbers `in_rule`, neither invents a number nor loses one.
    fn check_numbers(&self, in_rule: &BTreeSet<i64>) -> Result<(), String> {
        let in_sentence: BTreeSet<i64> = self.words.iter().filter_map(|word| word.parse().ok()).collect();
        let team_size = self.roster.size as i64;
        for &number in in_rule.difference(&in_sentence) {
            // "More than eight" is nine, and so is a majority of sixteen.
            let is_one_more = self.words.contains("more") && in_sentence.contains(&number.saturating_sub(1));
            let is_majority = self.words.contains("majority") && number == team_size / 2 + 1;
            if !is_one_more && !is_majority {
                return Err(format!("the sentence does not have the number {number}"));
            }
        }
        for &number in in_sentence.difference(in_rule) {
            // A rule can say "no", "one" and "all sixteen" without a number.
            let needs_no_number = number <= 1 || number == team_size;
            if !needs_no_number && !in_rule.contains(&number.saturating_add(1)) {
                return Err(format!("the rule leaves out the sentence's number {number}"));
            }
        }
        Ok(())
    }

    /// Checks that each member whom the sentence names is among the names `in_rule`.
    fn check_members(&self, in_rule: &BTreeSet<&str>) -> Result<(), String> {
        for word in &self.words {
            if let Ok(Some(path)) = self.roster.find(word)
                && !in_rule.contains(path.stem())
            {
                return Err(format!("the rule leaves out {path}, whom the sentence names"));
            }
        }
        Ok(())
    }
}
