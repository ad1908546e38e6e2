//! Rules with terms, tallies and time, against a naive evaluator that adds up the whole history for every name.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::collections::BTreeMap;

use contract_lang::syntax::{Atom, Formula, Kind, Tally, Term};
use contract_lang::{Action, Change, Contract, Denial, Pattern, Rule, Signers, Version};
use fastrand::Rng;
use serde_json::{Value, json};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const MINUTE: u64 = 60_000;

/// A commit of the history, with the values before it.
struct PastCommit {
    before: BTreeMap<String, Value>,
    change: Change,
    signers: Signers,
    time: u64,
}

/// The commits that a rule has bound, up to the one that is looked at, and the name for its variable.
#[derive(Clone, Copy)]
struct View<'a> {
    commits: &'a [PastCommit],
    name: &'a str,
}

impl<'a> View<'a> {
    fn last(self) -> &'a PastCommit {
        self.commits.last().unwrap()
    }

    fn path(self, pattern: &Pattern) -> String {
        pattern.as_str().replace("$k", self.name)
    }

    fn posted(self, pattern: &Pattern) -> Option<Value> {
        self.last().change.posted(&self.path(pattern)).cloned()
    }

    fn value(self, term: &Term) -> Option<Value> {
        match term {
            Term::Stored(path) => self.last().before.get(&self.path(path)).cloned(),
            Term::Posted(path) => self.posted(path),
            Term::Constant(constant) => Some(constant.to_json()),
            Term::Tally(tally) => Some(self.total(tally).into()),
            _ => panic!("{term}"),
        }
    }

    fn total(self, tally: &Tally) -> i64 {
        let mut total = 0;
        for end in 1..=self.commits.len() {
            let then = Self { commits: &self.commits[..end], ..self };
            let age = self.last().time - then.last().time;
            let is_recent = tally.window.is_none_or(|window| age < window.milliseconds());
            if is_recent && tally.label.iter().all(|condition| then.holds(&condition.atom) == condition.positive) {
                let posted = |path| then.posted(path).map_or(0, |amount| amount.as_i64().unwrap());
                total += tally.summed.as_ref().map_or(1, posted);
            }
        }
        total
    }

    fn holds(self, atom: &Atom) -> bool {
        self.truth(atom).unwrap_or(false)
    }

    fn truth(self, atom: &Atom) -> Option<bool> {
        let number = |term| self.value(term)?.as_i64();
        let text = |term| Some(self.value(term)?.as_str()?.to_owned());
        // Every time in this test is within the first day, on a whole minute.
        let instant = |term| {
            let time = text(term)?;
            Some((time[11..13].parse::<u64>().unwrap() * 60 + time[14..16].parse::<u64>().unwrap()) * MINUTE)
        };
        let commit = self.last();
        Some(match atom {
            Atom::Plain(predicate) => {
                let path = predicate.path().map(|path| self.path(path)).unwrap_or_default();
                match predicate.name() {
                    "signed_by" => commit.signers.contains(commit.before.get(&path)?.as_str()?),
                    "modifies" => commit.change.paths().any(|changed| changed.is_under(&path)),
                    "state_exists" => commit.before.contains_key(&path),
                    action => commit.change.actions().contains(&Action::named(action)),
                }
            }
            Atom::Num(comparison, left, right) => comparison.holds(number(left)?, number(right)?),
            Atom::InRange(middle, low, high) => number(low)? <= number(middle)? && number(middle)? <= number(high)?,
            Atom::Text(test, left, right) if left.to_string().contains(".hash") => {
                test.holds(&text(left)?.to_lowercase(), &text(right)?.to_lowercase())
            }
            Atom::Text(test, left, right) => test.holds(&text(left)?, &text(right)?),
            Atom::PostsFlag(flag, path) => self.posted(path)? == json!(flag),
            Atom::PostsProperty(path, member) => self.posted(path)?.get(member).is_some(),
            Atom::Sets(path, constant) => {
                self.posted(path)?.to_string().to_lowercase() == constant.to_string().to_lowercase()
            }
            Atom::SetsFrom(target, source) => self.posted(target)? == *commit.before.get(&self.path(source))?,
            Atom::ModifiesOnly(roots) => {
                commit.change.paths().all(|path| roots.iter().any(|root| path.is_under(&self.path(root))))
            }
            Atom::Before(time) => commit.time < instant(time)?,
            Atom::After(time) => commit.time >= instant(time)?,
            _ => panic!("{atom}"),
        })
    }

    /// Whether `formula`, taken from the commit at `start` on, is still unbroken at the last commit.
    fn unbroken(self, formula: &Formula<Atom>, start: usize) -> bool {
        let end = self.commits.len();
        if let Kind::Constant(value) = formula.kind {
            return value;
        }
        if start == end {
            return true;
        }
        let first = Self { commits: &self.commits[..=start], ..self };
        match &formula.kind {
            Kind::Literal(literal) => first.holds(&literal.predicate) == literal.positive,
            Kind::Or(parts) => parts.iter().any(|part| self.unbroken(part, start)),
            Kind::Box(label, body) => {
                !label.iter().all(|one| first.holds(&one.predicate) == one.positive) || self.unbroken(body, start + 1)
            }
            Kind::Always(body) => (start..end).all(|from| self.unbroken(body, from)),
            Kind::Until(left, right) => {
                let released = (start..end).find(|from| self.unbroken(right, *from)).unwrap_or(end);
                (start..released).all(|from| self.unbroken(left, from))
            }
            _ => panic!("{formula}"),
        }
    }
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn random_number(rng: &mut Rng) -> String {
    let labels = [
        "",
        "+PAY",
        "-PAY +num_gt(posted(/pay.num), 1)",
        "+signed_by(/crew/$k.id)",
        "+modifies(/desk/$k.num) -GO",
        "+sets(/desk/$k.num, 2)",
        "+signed_by(/crew/$k.id) +before(/due/$k.datetime) +state_exists(/desk/$k.num)",
    ];
    let label = pick(rng, &labels);
    let window = pick(rng, &["", ", 30m", ", 30m", ", 2h"]);
    match rng.u8(..7) {
        0 => format!("count([{label}]{window})"),
        1 | 2 => format!("sum([{label}] /pay.num{window})"),
        3 => format!("sum([{label}] /desk/$k.num{window})"),
        4 => pick(rng, &["posted(/pay.num)", "posted(/desk/$k.num)"]).into(),
        _ => pick(rng, &["/cap.num", "/desk/$k.num"]).into(),
    }
}

/// A number that version 1 cannot speak of, so that comparing it is never a predicate of version 1.
fn random_new_number(rng: &mut Rng) -> String {
    std::iter::repeat_with(|| random_number(rng)).find(|term| !term.starts_with('/')).unwrap()
}

fn random_literal(rng: &mut Rng) -> String {
    let others = [
        "PAY",
        "signed_by(/crew/$k.id)",
        "modifies_only(/pay.num, /desk/$k.num, /cap.num)",
        "after(/due/$k.datetime)",
        "before(/due/$k.datetime)",
        "before(posted(/due/$k.datetime))",
        "after(\"1970-01-01T05:00:00Z\")",
        "sets(/pay.num, 2)",
        "sets_from(/pay.num, /desk/$k.num)",
        "sets_from(/desk/$k.num, /cap.num)",
        "text_eq(posted(/to.hash), /known/$k.hash)",
        "text_eq(/known/$k.hash, /to.hash)",
        "sets_from(/to.hash, /known/$k.hash)",
        "bool_true(posted(/on/$k.bool))",
        "has_property(posted(/o.json), \"a\")",
    ];
    let bound = |rng: &mut Rng| if rng.bool() { rng.i32(0..5).to_string() } else { "sum([+GO] /pay.num, 1h)".into() };
    let atom = match rng.u8(..8) {
        0..3 => pick(rng, &others).to_owned(),
        3 => format!("amount_in_range({}, {}, {})", random_number(rng), random_number(rng), bound(rng)),
        _ => {
            let left = random_new_number(rng);
            let right = if rng.bool() { rng.i32(0..5).to_string() } else { random_number(rng) };
            format!("num_{}({left}, {right})", pick(rng, &["eq", "gt", "gte", "lt", "lte"]))
        }
    };
    format!("{}{atom}", pick(rng, &["+", "-"]))
}

fn random_rule(rng: &mut Rng) -> String {
    let first = random_literal(rng);
    let second = random_literal(rng);
    match rng.u8(..4) {
        0 => format!("always([+PAY {first} {second}] false)"),
        1 => format!("always([{first} {second}] [+PAY] false)"),
        2 => format!("always([+GO {first}] (-PAY until {second}))"),
        _ => format!("always([+PAY +modifies(/on/$k.bool)] ({first} | -GO until {second}))"),
    }
}

fn random_change(rng: &mut Rng, state: &BTreeMap<String, Value>) -> Change {
    let mut posts = BTreeMap::new();
    for _ in 0..rng.u8(..4) {
        let name = pick(rng, &NAMES);
        let hash = json!(pick(rng, &["ab", "AB", "cd"]).repeat(32));
        let due = json!(format!("1970-01-01T{:02}:{}0:00Z", rng.u8(..12), rng.u8(..6)));
        let (path, value) = match rng.u8(..10) {
            0 | 1 => ("/pay.num".to_owned(), json!(rng.i32(-1..4))),
            2 | 3 => (format!("/desk/{name}.num"), json!(rng.i32(-1..4))),
            4 => ("/cap.num".to_owned(), json!(rng.i32(-1..5))),
            5 => (format!("/due/{name}.datetime"), due),
            6 => (format!("/known/{name}.hash"), hash),
            7 => ("/to.hash".to_owned(), hash),
            8 => (format!("/on/{name}.bool"), json!(rng.bool())),
            _ => ("/o.json".to_owned(), json!({pick(rng, &["a", "b"]): 1})),
        };
        posts.insert(path, value);
    }
    let mut actions = vec![Action::named(pick(rng, &["PAY", "PAY", "GO", "NOTE"]))];
    for (path, value) in posts {
        let deletes = state.contains_key(&path) && rng.u8(..5) == 0;
        actions.push(if deletes { Action::delete(path) } else { Action::post(path, value) }.unwrap());
    }
    Change::new(actions).unwrap()
}

#[test]
fn the_monitor_agrees_with_the_whole_history() {
    let mut accepted = 0;
    let mut refused = 0;
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let mut contract = Contract::new(Version::Two);
        let mut history: Vec<PastCommit> = Vec::new();
        // The rule comes late, so that it starts from a state with values and deadlines in it.
        let formula = random_rule(rng);
        let rule = Rule::new("r", &formula).unwrap_or_else(|error| panic!("{formula}: {error}"));
        let start = 6;
        for turn in 0..36 {
            let before: BTreeMap<_, _> =
                contract.state().under("/").map(|(path, value)| (path.to_string(), value.clone())).collect();
            let change = match turn {
                0 => Change::new(
                    NAMES.map(|name| Action::post(format!("/crew/{name}.id"), name.repeat(64)).unwrap()).into(),
                )
                .unwrap(),
                _ if turn + 1 == start => Change::new(vec![rule.action()]).unwrap(),
                _ => random_change(rng, &before),
            };
            let signers: Signers = NAMES.iter().filter(|_| rng.u8(..3) == 0).map(|name| name.repeat(64)).collect();
            // A refused commit leaves no time behind, so the next may be earlier than it was.
            let time = contract.time() + [0, 0, 10, 10, 30, 90][rng.usize(..6)] * MINUTE;
            history.push(PastCommit { before, change: change.clone(), signers: signers.clone(), time });
            let is_kept = |name| View { commits: &history[start..], name }.unbroken(rule.tree(), 0);
            let expected = turn < start || NAMES.into_iter().chain(["stranger"]).all(is_kept);

            if turn % 7 == 0 {
                contract = serde_json::from_str(&serde_json::to_string(&contract).unwrap()).unwrap();
            }
            let verdict = contract.judge_at(&change, &signers, time);
            assert_eq!(verdict.is_ok(), expected, "seed {seed}, turn {turn}: {formula}");
            let until = contract.verdict_lasts_until(&change, &signers, time);
            assert!(until > time, "seed {seed}, turn {turn}: {formula}");
            let later = contract.judge_at(&change, &signers, (until - 1).min(time + 10_000 * MINUTE));
            assert_eq!(later.is_ok(), expected, "seed {seed}, turn {turn}, until {until}: {formula}");
            match verdict {
                Ok(rules_after) => {
                    contract.apply(&change, rules_after);
                    accepted += 1;
                }
                Err(denial) => {
                    assert!(matches!(denial, Denial::Refused(_)), "seed {seed}: {denial}");
                    history.pop();
                    refused += 1;
                }
            }
        }
    }
    assert!(accepted > 8000 && refused > 1500, "{accepted} accepted, {refused} refused");
}
