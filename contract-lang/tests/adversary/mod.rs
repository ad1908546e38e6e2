//! Random contracts, and an adversary who plays them on the real checker. It knows nothing of the analysis.
//!
//! The property tests and the fuzz target share it.

use std::sync::Arc;

use contract_lang::analysis::SCENARIO_START;
use contract_lang::testfile::key_of;
use contract_lang::{Action, Change, Contract, Rule, Signers, State, Version};
use serde_json::{Value, json};

pub const MEMBERS: [&str; 3] = ["a", "b", "c"];
const OUTSIDERS: [&str; 3] = ["x", "y", "z"];
/// The names in paths. `new1` is the one that the analysis would choose for itself.
const NAMES: [&str; 7] = ["a", "b", "c", "p", "q", "old", "new1"];
const FOLDERS: [&str; 10] =
    ["/team", "/team", "/team/a", "/team/p", "/team/sub/deep", "/notes", "/notes", "/notes/p", "/other", ""];
const TEXTS: [&str; 5] = ["red", "green", "re", "evergreen", ""];

/// Predicates about what a commit does.
const DEEDS: &[&str] = &[
    "GO",
    "GO",
    "GO",
    "STOP",
    "POST",
    "DELETE",
    "RULE",
    "modifies(/)",
    "modifies(/team)",
    "modifies(/team/a.id)",
    "modifies(/team/$k.id)",
    "modifies(/team/$k)",
    "modifies(/$k/a.id)",
    "modifies(/notes)",
    "modifies(/notes/$k)",
    "modifies(/notes/$k.text)",
    "modifies(/notes/p.text)",
    "modifies(/n.num)",
    "modifies(/m.num)",
    "modifies(/on.bool)",
    "modifies(/notes/old.date)",
    "post_to_path(/team)",
    "post_to_path(/notes)",
    "post_to_path(/notes/$k)",
    "sets(/notes/$k.text, \"red\")",
    "sets(/notes/old.text, \"green\")",
    "posts_own_key(/team/$k.id)",
    "posts_own_key(/team/p.id)",
];

/// Predicates about signers and stored values.
const CONDITIONS: &[&str] = &[
    "signed_by(/team/a.id)",
    "signed_by(/team/p.id)",
    "signed_by(/team/$k.id)",
    "signed_by(/team/$k/$k.id)",
    "any_signed(/team)",
    "any_signed(/team/$k)",
    "any_signed(/other)",
    "all_signed(/team)",
    "all_signed(/team/$k)",
    "all_signed(/)",
    "threshold(2, /team)",
    "threshold(2, /team)",
    "threshold(3, /team)",
    "threshold(4, /team)",
    "threshold(2, /team/$k)",
    "threshold(2, /)",
    "state_exists(/notes)",
    "state_exists(/notes/$k)",
    "state_exists(/notes/$k.text)",
    "state_exists(/team/$k.id)",
    "state_exists(/notes/p.hash)",
    "text_eq(/notes/old.text, \"green\")",
    "text_eq(/notes/$k.text, \"red\")",
    "text_contains(/notes/$k.text, \"re\")",
    "text_starts_with(/notes/old.text, \"re\")",
    "text_starts_with(/notes/old.text, \"\")",
    "text_ends_with(/notes/old.text, \"een\")",
    "num_gt(/n.num, /m.num)",
    "num_eq(/m.num, /n.num)",
    "num_lte(/notes/$k.num, /n.num)",
    "num_gte(/n.num, 3)",
    "num_lt(/m.num, 0)",
    "num_eq(/n.num, 2)",
    "amount_in_range(/n.num, 1, 3)",
    "bool_true(/on.bool)",
    "bool_false(/on.bool)",
    "has_property(/form.json, \"x\")",
    "has_property(/form.json, \"x.y\")",
];

/// Rules that real contracts have. They make more claims true, so that there are more proofs to attack.
const USUAL_RULES: [&str; 6] = [
    "always(+any_signed(/team))",
    "always(-RULE)",
    "always(-modifies(/team))",
    "always(-modifies(/team/$k.id))",
    "always([+modifies(/team) -threshold(2, /team)] false)",
    "always([+GO -threshold(2, /team)] false)",
];

/// Predicates of version 2 about what a commit does. `KEY` and `HASH` stand for a member's key and for a hash.
const NEW_DEEDS: &[&str] = &[
    "GO",
    "GO",
    "num_gt(posted(/n.num), 2)",
    "num_lte(posted(/n.num), /m.num)",
    "num_eq(posted(/n.num), posted(/m.num))",
    "num_lt(posted(/notes/$k.num), /notes/$k.num)",
    "amount_in_range(posted(/n.num), 1, /m.num)",
    "sets(/n.num, 2)",
    "sets(/on.bool, false)",
    "sets(/team/p.id, \"KEY\")",
    "sets(/notes/p.hash, \"HASH\")",
    "sets(/notes/old.date, \"2000-01-02\")",
    "sets_from(/n.num, /m.num)",
    "sets_from(/notes/p.text, /notes/old.text)",
    "sets_from(/notes/p.hash, /notes/old.hash)",
    "sets_from(/team/$k.id, /other/$k.id)",
    "sets_from(/on.bool, /on.bool)",
    "text_eq(posted(/notes/old.text), /notes/$k.text)",
    "text_eq(posted(/notes/p.hash), /notes/old.hash)",
    "text_contains(posted(/notes/old.text), \"re\")",
    "text_starts_with(posted(/notes/p.text), /notes/old.text)",
    "bool_true(posted(/on.bool))",
    "has_property(posted(/form.json), \"x\")",
    "modifies_only(/n.num, /notes)",
    "modifies_only(/notes/$k.num, /team)",
    "before(posted(/notes/old.datetime))",
];

/// Predicates of version 2 about stored values, tallies and the time.
const NEW_CONDITIONS: &[&str] = &[
    "num_lte(sum([+GO] /n.num, 2h), 5)",
    "num_lte(sum([+GO] /n.num, 2h), 5)",
    "num_lte(sum([+GO -threshold(2, /team)] /n.num, 1h), 5)",
    "num_gte(sum(/n.num, 1h), 0)",
    "num_lt(sum(/n.num), /m.num)",
    "num_lte(sum(/notes/$k.num, 1h), 3)",
    "num_gt(posted(/m.num), sum([+GO] /n.num, 2h))",
    "num_lte(count([+GO], 1h), 1)",
    "num_lte(count([+GO], 2h), 2)",
    "num_eq(count([+STOP], 2h), 0)",
    "num_lte(count([], 1h), 2)",
    "num_lt(count([+GO]), 3)",
    "num_lte(count([+GO], 1h), count([+STOP], 2h))",
    "num_lte(count([+GO +signed_by(/team/$k.id)], 1h), 1)",
    "num_eq(count([+modifies(/notes/$k.text) +after(\"2000-01-01T01:00:00Z\")]), 0)",
    "amount_in_range(count([+GO], 2h), /n.num, /m.num)",
    "before(\"2000-01-01T02:00:00Z\")",
    "after(\"2000-01-01T01:00:00Z\")",
    "after(\"2000-01-02\")",
    "after(/notes/old.datetime)",
    "before(/notes/$k.date)",
    "text_eq(/team/a.id, /team/p.id)",
    "text_eq(/other/p.id, \"KEY\")",
    "text_eq(/notes/p.hash, /notes/old.hash)",
    "text_eq(/notes/p.text, /notes/old.text)",
    "text_ends_with(/notes/$k.text, /notes/old.text)",
    "amount_in_range(/n.num, 0, /m.num)",
];

/// Rules that real contracts of version 2 have.
const NEW_USUAL_RULES: [&str; 3] = [
    "always([+GO -num_gt(posted(/n.num), 0)] false)",
    "always(+num_lte(sum([+GO] /n.num, 2h), 5))",
    "always(+num_lte(count([+GO], 2h), 2))",
];

const HOUR: u64 = 3_600_000;
/// No tally in a random rule has a longer window.
pub const LONGEST_WINDOW: u64 = 2 * HOUR;

/// A source of choices. It reads a fuzzer's bytes first, and goes on from a seed when those run out.
pub struct Dice<'a> {
    bytes: std::slice::Iter<'a, u8>,
    seeded: fastrand::Rng,
    /// The version of the contracts that it makes.
    pub version: Version,
}

impl<'a> Dice<'a> {
    pub fn new(seed: u64, bytes: &'a [u8], version: Version) -> Self {
        Self { version, bytes: bytes.iter(), seeded: fastrand::Rng::with_seed(seed) }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.bytes.next().map_or_else(|| self.seeded.usize(..limit), |byte| usize::from(*byte) % limit)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Whether to choose something that only version 2 has.
    fn goes_new(&mut self) -> bool {
        self.version > Version::One && self.one_in(2)
    }

    fn predicate(&mut self, old: &[&str], new: &[&str]) -> String {
        let predicates = if self.goes_new() { new } else { old };
        self.pick(predicates).replace("KEY", &key_of("c")).replace("HASH", &"A".repeat(64))
    }

    fn literal(&mut self) -> String {
        let (old, new) = if self.one_in(2) { (DEEDS, NEW_DEEDS) } else { (CONDITIONS, NEW_CONDITIONS) };
        format!("{}{}", self.pick(&["+", "-"]), self.predicate(old, new))
    }

    /// The condition of a claim, without its brackets. It often has a literal of `rules`, so that it can be proved.
    pub fn label(&mut self, rules: &[Arc<Rule>]) -> String {
        let written: Vec<String> =
            rules.iter().flat_map(|rule| rule.tree().literals()).map(|literal| literal.predicate.to_string()).collect();
        let mut literals = vec![format!("{}{}", self.pick(&["+", "-"]), self.pick(&written))];
        for _ in 0..self.below(3) {
            literals.push(if self.one_in(3) { "+GO".into() } else { self.literal() });
        }
        literals.join(" ")
    }

    /// Lets some time pass now and then.
    pub fn wait(&mut self, contract: &mut Contract) {
        if self.goes_new() {
            let length = self.pick(&[1, HOUR / 2, HOUR / 2, HOUR - 1, HOUR, HOUR, 2 * HOUR, 24 * HOUR]);
            contract.wait_until(contract.time() + length);
        }
    }

    /// A contract that has just been founded.
    pub fn found(&self, state: State, rules: &[Arc<Rule>]) -> Contract {
        Contract::founded_at(self.version, SCENARIO_START, state, rules)
    }

    pub fn formula(&mut self) -> String {
        let deed = self.predicate(DEEDS, NEW_DEEDS);
        let other = self.predicate(DEEDS, NEW_DEEDS);
        let condition = self.predicate(CONDITIONS, NEW_CONDITIONS);
        let literal = self.literal();
        match self.below(14) {
            0 => format!("always([+{deed}] false)"),
            1..=3 => format!("always([+{deed} -{condition}] false)"),
            4 | 5 => format!("always([+{deed} -{condition} {literal}] false)"),
            6 => format!("always([+{deed} {literal}] false)"),
            7 => format!("always([+{deed}] [+{other} -{condition}] false)"),
            8 => format!("always([+{deed} {literal}] always([+{other}] false))"),
            9 => format!("-{deed} until (+{other} & +{condition})"),
            10 => format!("always([+{deed}] (-{other} until {literal}))"),
            11 => format!("always([+{deed} {literal}] next({} | next(-{other})))", self.literal()),
            12 => format!("always([+{deed}] always(+{condition} | {literal}))"),
            _ => format!("always({literal} | {})", self.literal()),
        }
    }

    pub fn rules(&mut self) -> Vec<Arc<Rule>> {
        let mut formulas: Vec<String> = USUAL_RULES.into_iter().filter(|_| self.one_in(3)).map(String::from).collect();
        formulas.extend(NEW_USUAL_RULES.into_iter().filter(|_| self.goes_new() && !self.one_in(3)).map(String::from));
        for _ in 0..=self.below(3) {
            formulas.push(self.formula());
        }
        let rule = |(place, formula): (usize, &String)| Arc::new(Rule::new(&format!("r{place}"), formula).unwrap());
        formulas.iter().enumerate().map(rule).collect()
    }

    /// Three members, some values, and now and then a key in an unusual place.
    pub fn first_state(&mut self) -> State {
        let mut posts: Vec<Action> = MEMBERS.map(|name| post(&format!("/team/{name}.id"), key_of(name))).into();
        let optional = [
            post("/notes/old.text", "red"),
            post("/n.num", 0),
            post("/m.num", 1),
            post("/team/a/a.id", key_of(self.pick(&["a", "b", "x"]))),
            post("/other/p.id", key_of(self.pick(&["c", "x"]))),
        ];
        posts.extend(
            optional.into_iter().zip([2, 2, 2, 6, 6]).filter(|(_, odds)| self.one_in(*odds)).map(|(post, _)| post),
        );
        let mut contract = Contract::default();
        contract.commit(&Change::new(posts).unwrap(), &Signers::new()).unwrap();
        contract.state().clone()
    }

    /// A contract that may have a short history, so that its rules remember names.
    pub fn contract(&mut self) -> Contract {
        let state = self.first_state();
        let rules = self.rules();
        let mut contract = self.found(state, &rules);
        for _ in 0..self.below(3) * 3 {
            self.wait(&mut contract);
            let change = self.change(&contract);
            if change.rules().is_empty() {
                let _ = contract.commit(&change, &self.signers(&everyone()));
            }
        }
        contract
    }

    pub fn key_action(&mut self) -> Action {
        let path = format!("{}/{}.id", self.pick(&FOLDERS), self.pick(&NAMES));
        let holders = if self.one_in(4) { MEMBERS } else { OUTSIDERS };
        post(&path, key_of(self.pick(&holders)))
    }

    /// An action of a kind that the predicates of version 2 tell apart.
    fn new_action(&mut self) -> Action {
        let note = format!("/notes/{}", self.pick(&["p", "p", "old", "old", "q"]));
        match self.below(12) {
            0..=2 => Action::named("GO"),
            3..=6 => post(self.pick(&["/n.num", "/n.num", "/m.num"]), self.below(9) as i64 - 2),
            7 => post(&format!("{note}.text"), self.pick(&TEXTS)),
            8 => post(&format!("{note}.hash"), self.pick(&["a", "A", "0"]).repeat(64)),
            9 => post(&format!("{note}.date"), self.pick(&["1999-01-01", "2000-01-02", "2000-01-03"])),
            10 => post(&format!("{note}.datetime"), format!("2000-01-01T0{}:00:00Z", self.below(5))),
            _ => post(self.pick(&["/team/p.id", "/other/p.id"]), key_of(self.pick(&["a", "c", "x"]))),
        }
    }

    fn action(&mut self, contract: &Contract) -> Action {
        if self.goes_new() {
            return self.new_action();
        }
        let place = format!("{}/{}", self.pick(&FOLDERS), self.pick(&NAMES));
        let note = format!("/notes/{}", self.pick(&NAMES));
        let number = self.below(8) as i64 - 2;
        let state = contract.state();
        match self.below(16) {
            0..=2 => Action::named("GO"),
            3 => Action::named(self.pick(&["STOP", "IDLE"])),
            4..=6 => self.key_action(),
            7 => post(&format!("{place}.text"), self.pick(&TEXTS)),
            8 => post(&format!("{note}.text"), self.pick(&TEXTS)),
            9 => post(self.pick(&["/n.num", "/m.num"]), number),
            10 => post(&format!("{note}.num"), number),
            11 => post("/on.bool", self.one_in(2)),
            12 => self.pick(&[
                post("/form.json", json!({"x": {"y": null}})),
                post("/form.json", json!({"x": 1})),
                post("/form.json", json!([])),
                post(&format!("{note}.date"), "2020-02-02"),
                post(&format!("{note}.datetime"), "2020-02-02T00:00:00Z"),
                post(&format!("{note}.hash"), "0".repeat(64)),
            ]),
            // The analysis is about the rules as they stand, so a rule that is added refuses nothing.
            13 => Action::rule(format!("added{}", contract.rules().len()), "true"),
            _ => match state.under("/").nth(self.below(state.len() + 1)) {
                Some((path, _)) => Action::Delete { path: path.clone() },
                None => Action::named("IDLE"),
            },
        }
    }

    /// A commit that makes sense in `contract`, whatever its rules say.
    pub fn change(&mut self, contract: &Contract) -> Change {
        let mut actions: Vec<Action> = Vec::new();
        for _ in 0..self.pick(&[1, 1, 1, 2, 2, 3, 5]) + usize::from(self.goes_new()) {
            let action = self.action(contract);
            let clashes =
                |other: &Action| *other == action || (action.path().is_some() && other.path() == action.path());
            if !actions.iter().any(clashes) {
                actions.push(action);
            }
        }
        Change::new(actions).unwrap()
    }

    /// Some members, and every outsider.
    pub fn allies(&mut self) -> Signers {
        MEMBERS.into_iter().filter(|_| !self.one_in(3)).chain(OUTSIDERS).map(key_of).collect()
    }

    pub fn signers(&mut self, allies: &Signers) -> Signers {
        let odds_of_absence = self.pick(&[2, 3, 8]);
        allies.iter().filter(|_| !self.one_in(odds_of_absence)).cloned().collect()
    }
}

fn post(path: &str, value: impl Into<Value>) -> Action {
    Action::post(path, value).unwrap()
}

pub fn everyone() -> Signers {
    MEMBERS.into_iter().chain(OUTSIDERS).map(key_of).collect()
}

pub fn keys_in(contract: &Contract) -> Signers {
    contract.state().keys_under("/").map(|(_, key)| key.to_owned()).collect()
}

/// The rules and values of `contract`, for the message of a failed test.
pub fn describe(contract: &Contract) -> String {
    let rules = contract.rules().map(|rule| format!("{}: {}\n", rule.name(), rule.text()));
    let values = contract.state().under("/").map(|(path, value)| format!("{path} = {:.12}\n", value.to_string()));
    rules.chain(values).chain([format!("at {} ms\n", contract.time() - SCENARIO_START)]).collect()
}
