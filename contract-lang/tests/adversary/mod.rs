//! Random contracts, and an adversary who plays them on the real checker. It knows nothing of the analysis.
//!
//! The property tests and the fuzz target share it.

use std::sync::Arc;

use contract_lang::testfile::key_of;
use contract_lang::{Action, Change, Contract, Rule, Signers, State};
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

/// A source of choices. It reads a fuzzer's bytes first, and goes on from a seed when those run out.
pub struct Dice<'a> {
    bytes: std::slice::Iter<'a, u8>,
    seeded: fastrand::Rng,
}

impl<'a> Dice<'a> {
    pub fn new(seed: u64, bytes: &'a [u8]) -> Self {
        Self { bytes: bytes.iter(), seeded: fastrand::Rng::with_seed(seed) }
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

    fn literal(&mut self) -> String {
        let predicates = if self.one_in(2) { DEEDS } else { CONDITIONS };
        format!("{}{}", self.pick(&["+", "-"]), self.pick(predicates))
    }

    pub fn formula(&mut self) -> String {
        let deed = self.pick(DEEDS);
        let other = self.pick(DEEDS);
        let condition = self.pick(CONDITIONS);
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
        let mut contract = Contract::founded(self.first_state(), &self.rules());
        for _ in 0..self.below(3) * 3 {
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

    fn action(&mut self, contract: &Contract) -> Action {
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
        for _ in 0..self.pick(&[1, 1, 1, 2, 2, 3, 5]) {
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
    rules.chain(values).collect()
}
