//! Trying to contradict everything that the analysis calls proved. Each function panics if it succeeds.

use std::collections::BTreeMap;
use std::sync::Arc;

use contract_lang::analysis::{
    Analyst, Certainty, Claim, Finding, Goal, Label, Options, Outcome, Power, SCENARIO_START, diff, review,
};
use contract_lang::{Action, Change, Contract, Denial, Pattern, Predicate, Rule, Signers, Type, Version};

use super::adversary::{Dice, LONGEST_WINDOW, describe, everyone, keys_in};

const HISTORIES: usize = 25;
const TRIES_PER_HISTORY: usize = 14;
/// The states in which the analysis is asked again, to learn whether they are stuck or have a veto.
const STATES_EXAMINED: usize = 4;

/// How many statements of each kind were put to the test. A test uses it to show that it is not vacuous.
pub type Tally = BTreeMap<&'static str, usize>;

fn note(tally: &mut Tally, kind: &'static str) {
    *tally.entry(kind).or_default() += 1;
}

/// One commit that the adversary tried.
struct Try {
    /// The contract to which it was sent.
    before: Contract,
    change: Change,
    signers: Signers,
    /// The rules that refused it.
    refusing: Vec<String>,
    /// The commits that were accepted before it.
    history: Vec<Accepted>,
}

#[derive(Clone)]
struct Accepted {
    change: Change,
    signers: Signers,
    time: u64,
}

impl Try {
    fn achieves(&self, goal: &Goal) -> bool {
        self.refusing.is_empty() && does(goal, &self.before, &self.change)
    }

    /// How many of the keys of `start` signed it or a commit before it.
    fn coalition(&self, start: &Contract) -> usize {
        let has_signed = |key: &&String| {
            self.signers.contains(*key) || self.history.iter().any(|earlier| earlier.signers.contains(*key))
        };
        keys_in(start).iter().filter(has_signed).count()
    }

    /// `contract` after the same history, at the time of this try. It is `None` if that refuses some commit.
    fn history_on(&self, mut contract: Contract) -> Option<Contract> {
        for Accepted { change, signers, time } in &self.history {
            contract.wait_until(*time);
            contract.commit(change, signers).ok()?;
        }
        contract.wait_until(self.before.time());
        Some(contract)
    }

    /// Whether it meets the label of `watcher`, which is a contract that [`watcher_of`] has made.
    fn meets(&self, watcher: &Contract) -> bool {
        let probe = Change::new([self.change.actions(), &[Action::named("PROBE")]].concat()).unwrap();
        self.history_on(watcher.clone()).unwrap().judge(&probe, &self.signers).is_err()
    }

    fn describe(&self) -> String {
        let last = Accepted { change: self.change.clone(), signers: self.signers.clone(), time: self.before.time() };
        let line = |Accepted { change, signers, time }: &Accepted| {
            let signers: Vec<&str> = signers.iter().map(|key| &key[..6]).collect();
            let actions: Vec<String> = change.actions().iter().map(ToString::to_string).collect();
            format!("{actions:?} by {signers:?} at {} ms\n", time - SCENARIO_START)
        };
        self.history.iter().chain([&last]).map(line).collect()
    }
}

/// A contract with the values of `start`, which refuses only a commit that meets `label` and has the action `PROBE`.
fn watcher_of(start: &Contract, label: &str) -> Contract {
    let rule = Rule::new("watcher", &format!("always([+PROBE {label}] false)")).unwrap();
    Contract::founded_at(start.version(), start.time(), start.state().clone(), &[Arc::new(rule)])
}

fn changes_a_key(contract: &Contract, change: &Change) -> bool {
    change
        .paths()
        .any(|path| path.kind() == Type::Id && change.posted(path.as_str()) != contract.state().get(path.as_str()))
}

fn does(goal: &Goal, contract: &Contract, change: &Change) -> bool {
    match goal {
        Goal::Anything => true,
        Goal::Roster => changes_a_key(contract, change),
        Goal::Doing(Predicate::Rule) => !change.rules().is_empty(),
        Goal::Doing(Predicate::Action(name)) => change.named().any(|named| named == name),
        Goal::Doing(Predicate::Delete) => change.paths().any(|path| change.posted(path.as_str()).is_none()),
        Goal::Doing(Predicate::PostsUnder(root)) => change.posts().any(|(path, _)| path.is_under(root.as_str())),
        Goal::Doing(Predicate::Modifies(pattern)) => change.paths().any(|path| {
            let mut names = path.as_str().split(['/', '.']).filter(|name| !name.is_empty());
            names.any(|name| path.is_under(&pattern.as_str().replace("$k", name)))
        }),
        Goal::Doing(other) => unreachable!("no goal here is {other}"),
    }
}

fn modifying(path: &str) -> Goal {
    Goal::Doing(Predicate::Modifies(Pattern::new(path).unwrap()))
}

fn goals() -> Vec<Goal> {
    let posting = |path| Goal::Doing(Predicate::PostsUnder(Pattern::new(path).unwrap()));
    let mut goals = vec![Goal::Anything, Goal::Roster, Goal::RULE, Goal::Doing(Predicate::Delete)];
    goals.extend([
        Goal::Doing(Predicate::Action("GO".into())),
        posting("/team"),
        posting("/notes"),
        posting("/notes/p.text"),
    ]);
    goals.extend(["/team", "/team/a.id", "/notes", "/n.num", "/on.bool"].map(modifying));
    goals
}

fn play(dice: &mut Dice<'_>, start: &Contract, keys_fixed: bool) -> Vec<Try> {
    let mut tries = Vec::new();
    for _ in 0..HISTORIES {
        let allies = dice.allies();
        let mut contract = start.clone();
        let mut history = Vec::new();
        for _ in 0..TRIES_PER_HISTORY {
            dice.wait(&mut contract);
            let change = dice.change(&contract);
            let signers = dice.signers(&allies);
            let refusing = match contract.judge(&change, &signers) {
                Ok(_) => Vec::new(),
                Err(Denial::Refused(refusals)) => refusals.into_iter().map(|refusal| refusal.name).collect(),
                Err(other) => panic!("the adversary made a commit that makes no sense: {other}"),
            };
            let tried = Try { before: contract.clone(), change, signers, refusing, history: history.clone() };
            let writes_a_key = tried.change.paths().any(|path| path.kind() == Type::Id);
            if tried.refusing.is_empty() && !(keys_fixed && writes_a_key) {
                contract.commit(&tried.change, &tried.signers).unwrap();
                history.push(Accepted {
                    change: tried.change.clone(),
                    signers: tried.signers.clone(),
                    time: contract.time(),
                });
            }
            tries.push(tried);
        }
    }
    tries
}

/// Whether an answer of this certainty says that nothing is found after so many commits.
fn covers(certainty: Certainty, history: usize) -> bool {
    match certainty {
        Certainty::Unknown => false,
        Certainty::Bounded { commits, .. } => history <= commits,
        Certainty::AnyLength { .. } | Certainty::Proved => true,
    }
}

/// A contract, its analysis, and what the adversary did to it.
struct Contest<'a> {
    start: Contract,
    analyst: Analyst,
    tries: Vec<Try>,
    tally: &'a mut Tally,
}

/// Attacks the claims, the table of powers and the findings of one random contract.
pub fn attack_check(dice: &mut Dice<'_>, tally: &mut Tally) {
    let start = dice.contract();
    let options = Options { depth: dice.pick(&[None, None, Some(0), Some(1), Some(2)]), ..Options::default() };
    let analyst = Analyst::new(&start, &[], &options).unwrap();
    let goals = [dice.pick(&goals()), dice.pick(&goals()), dice.pick(&goals())];
    let tries = play(dice, &start, false);
    let mut contest = Contest { start, analyst, tries, tally };
    for goal in &goals {
        contest.claim_less_than_was_done(goal, None);
    }
    if dice.version > Version::One {
        let rules: Vec<Arc<Rule>> = contest.start.rules().cloned().collect();
        for goal in [&Goal::Anything, &Goal::Anything, &Goal::Anything, &goals[0]] {
            contest.claim_less_than_was_done(goal, Some(&dice.label(&rules)));
        }
    }
    contest.attack_table();
    let hazards = contest.analyst.hazards();
    for finding in contest.analyst.lints().iter().chain(&hazards) {
        contest.attack_finding(finding);
    }
    contest.attack_liveness(dice, &goals[0], &hazards);
}

impl Contest<'_> {
    fn assert_none(&self, statement: &str, certainty: Certainty, contradicts: impl Fn(&Try) -> bool) {
        if let Some(tried) =
            self.tries.iter().find(|tried| covers(certainty, tried.history.len()) && contradicts(tried))
        {
            panic!("{}\"{statement}\" ({certainty}), but:\n{}", describe(&self.start), tried.describe());
        }
    }

    /// Claims that the adversary cannot have done what it did, under `label` if there is one. The analysis must not agree.
    fn claim_less_than_was_done(&mut self, goal: &Goal, label: Option<&str>) {
        let watcher = label.map(|label| watcher_of(&self.start, label));
        let label = label.map(|label| Label::parse(label).unwrap());
        let is_success = |tried: &&Try| tried.achieves(goal) && watcher.as_ref().is_none_or(|one| tried.meets(one));
        let successes: Vec<&Try> = self.tries.iter().filter(is_success).collect();
        let holders = |tried: &Try| keys_in(&tried.before).intersection(&tried.signers).count();
        let fewest_holders = successes.iter().map(|tried| holders(tried)).min();
        let fewest_at_first =
            successes.iter().filter(|tried| tried.history.is_empty()).map(|tried| holders(tried)).min();
        let smallest_coalition = successes.iter().map(|tried| tried.coalition(&self.start)).min();
        let claims = [
            Claim::AlwaysNeeds(goal.clone(), fewest_holders.map(|fewest| fewest + 1)),
            Claim::Withstands(goal.clone(), smallest_coalition.unwrap_or(3)),
            Claim::Needs(goal.clone(), fewest_at_first.map(|fewest| fewest + 1)),
        ];
        for claim in claims {
            let outcome = match &label {
                Some(label) => self.analyst.check_when(&claim, label),
                None => self.analyst.check(&claim),
            };
            let Outcome::Stands(certainty) = outcome else {
                note(self.tally, "refuted claim");
                continue;
            };
            note(
                self.tally,
                match certainty {
                    Certainty::Proved if label.is_some() => "proved claim with a condition",
                    Certainty::Proved => "proved claim",
                    _ => "open claim",
                },
            );
            self.assert_none(&claim.in_words(label.as_ref()), certainty, |tried| {
                successes.iter().any(|success| std::ptr::eq(*success, tried))
                    && match claim {
                        Claim::AlwaysNeeds(_, least) => least.is_none_or(|least| holders(tried) < least),
                        Claim::Needs(_, least) => {
                            tried.history.is_empty() && least.is_none_or(|least| holders(tried) < least)
                        }
                        _ => Some(tried.coalition(&self.start)) == smallest_coalition,
                    }
            });
        }
    }

    fn attack_table(&mut self) {
        let patterns = ["/team/$k.id", "/team/$k", "/$k/a.id", "/notes/$k", "/notes/$k.text", "/notes/$k.num"];
        let goals = [goals(), patterns.map(modifying).into()].concat();
        for row in self.analyst.powers().iter().filter(|row| row.blocked_by.is_some() || row.needs.is_some()) {
            let Some(goal) = goals.iter().find(|goal| goal.to_string() == row.goal) else { continue };
            note(self.tally, "table row");
            self.attack_row(goal, row);
        }
    }

    fn attack_row(&self, goal: &Goal, row: &Power) {
        let statement = format!("to {goal} it takes {}, and {} can block it", row.takes, row.blocks);
        let members = keys_in(&self.start);
        let is_at_once = |tried: &Try| tried.history.is_empty() && tried.before.time() == self.start.time();
        let is_next = |tried: &Try| is_at_once(tried) && tried.achieves(goal);
        let has_too_few =
            |tried: &Try| row.needs.is_none_or(|needs| members.intersection(&tried.signers).count() < needs);
        self.assert_none(&statement, Certainty::Proved, |tried| is_next(tried) && has_too_few(tried));
        if row.takes == "nobody, ever" || row.takes == "nobody yet" {
            self.assert_none(&statement, row.certainty, |tried| tried.achieves(goal));
        }
        // A row with a variable names the blockers for one name only.
        let Some(evidence) = row.witness.as_ref().filter(|_| !row.goal.contains('$')) else { return };
        let signed = |tried: &Try, name: &String| tried.signers.iter().any(|key| evidence.name_of(key) == name);
        self.assert_none(&statement, Certainty::Proved, |tried| {
            let no_blocker_signed = row.blocked_by.is_some() && !row.blockers.iter().any(|name| signed(tried, name));
            is_next(tried) && (no_blocker_signed || !row.essential.iter().all(|name| signed(tried, name)))
        });
    }

    fn attack_finding(&mut self, finding: &Finding) {
        let rule = finding.rule.as_ref();
        let contradicts: &dyn Fn(&Try) -> bool = match finding.code {
            "never-refuses" => &|tried| tried.refusing.iter().any(|name| Some(name) == rule),
            "implied" => &|tried| tried.refusing.len() == 1 && tried.refusing.first() == rule,
            "refuses-all" => &|tried| tried.refusing.is_empty(),
            "no-new-rule" => &|tried| tried.achieves(&Goal::RULE),
            _ => return,
        };
        note(self.tally, finding.code);
        self.assert_none(&finding.message, finding.certainty, contradicts);
    }

    /// No history can show that nothing more is possible. So in some states that were reached, the table of powers for
    /// the next commit is taken as the truth. That table is attacked above, and rests on no search over histories.
    fn attack_liveness(&mut self, dice: &mut Dice<'_>, goal: &Goal, hazards: &[Finding]) {
        let certainty_of = |code| {
            hazards.iter().find(|finding| finding.code == code).map_or(Certainty::Unknown, |found| found.certainty)
        };
        let no_veto = match self.analyst.check(&Claim::NeverBlockedBy(goal.clone(), 1)) {
            Outcome::Stands(certainty) => certainty,
            Outcome::Refuted(..) => Certainty::Unknown,
        };
        let no_deadlock = certainty_of("no-deadlock");
        let no_takeover = certainty_of("no-takeover");
        for (kind, certainty) in [("no-veto", no_veto), ("no-deadlock", no_deadlock), ("no-takeover", no_takeover)] {
            if certainty == Certainty::Proved {
                note(self.tally, kind);
            }
        }
        let essential_at_first = self.analyst.power(&Goal::Anything).essential.len();
        for _ in 0..STATES_EXAMINED {
            let tried = &self.tries[(1 + dice.below(HISTORIES)) * TRIES_PER_HISTORY - 1];
            let analyse =
                |contract| Analyst::new(contract, &[], &Options { depth: Some(0), ..Options::default() }).unwrap();
            let there = analyse(&tried.before);
            let anything = there.power(&Goal::Anything);
            // It is no deadlock if some commit is accepted once every window has run out.
            let mut later = tried.before.clone();
            later.wait_until(later.time() + LONGEST_WINDOW);
            let is_stuck =
                anything.blocked_by == Some(0) && analyse(&later).power(&Goal::Anything).blocked_by == Some(0);
            let faults = [
                ("no deadlock", no_deadlock, is_stuck),
                ("no takeover", no_takeover, anything.essential.len() > essential_at_first),
                (&format!("no veto on {goal}"), no_veto, !there.power(goal).essential.is_empty()),
            ];
            for (statement, certainty, is_false) in faults {
                let is_contradicted = is_false && covers(certainty, tried.history.len());
                assert!(
                    !is_contradicted,
                    "{}\"{statement}\", but before the last of:\n{}",
                    describe(&self.start),
                    tried.describe()
                );
            }
        }
    }
}

/// Attacks the statement that one random set of rules accepts nothing that another refuses.
pub fn attack_diff(dice: &mut Dice<'_>, tally: &mut Tally) {
    let state = dice.first_state();
    let old = dice.rules();
    let new = [Arc::new(Rule::new("new", &dice.formula()).unwrap())];
    let [only_old, _] = diff(&old, &new, &state, &Options { hurried: true, ..Options::default() }).unwrap();
    if only_old.witness.is_some() {
        return;
    }
    note(tally, "no difference");
    let start = dice.found(state, &[&old[..], &new].concat());
    let mut tries = play(dice, &start, false).into_iter();
    if let Some(tried) =
        tries.find(|tried| tried.refusing == ["new"] && covers(only_old.certainty, tried.history.len()))
    {
        panic!("{}\"new refuses nothing more\", but:\n{}", describe(&start), tried.describe());
    }
}

/// Attacks the review of a random draft, if the review finds it harmless.
pub fn attack_review(dice: &mut Dice<'_>, tally: &mut Tally) {
    let before = dice.contract();
    let adds_a_rule = dice.one_in(2);
    let mut draft = vec![if adds_a_rule { Action::rule("new", dice.formula()) } else { dice.key_action() }];
    let nothing = if adds_a_rule { Action::rule("new", "true") } else { Action::named("IDLE") };
    // What else the draft does may arm an old rule, or change a value that one reads.
    if dice.one_in(2) {
        let is_plain = |action: &&Action| match action {
            Action::Rule { .. } => false,
            other => other.path().is_none_or(|path| path.kind() != Type::Id),
        };
        draft.extend(dice.change(&before).actions().iter().filter(is_plain).cloned());
    }
    let draft = Change::new(draft).unwrap();
    // The draft may land later than it is reviewed.
    let mut landing = before.clone();
    dice.wait(&mut landing);
    let mut after = landing.clone();
    if after.commit(&draft, &everyone()).is_err() {
        return;
    }
    let review = review(&before, &draft, &everyone(), &Options::default());
    if review.is_alarming() {
        return note(tally, "alarming draft");
    }
    note(tally, "harmless draft");
    let fail = |harm: &str, tried: &Try| {
        panic!("{}{:?} is harmless, but {harm}:\n{}", describe(&before), draft.actions(), tried.describe());
    };
    let keys_fixed = !adds_a_rule || review.findings.iter().any(|finding| finding.code == "keys-fixed");
    let mut unchanged = landing;
    if unchanged.commit(&Change::new(vec![nothing]).unwrap(), &everyone()).is_err() {
        return;
    }

    for tried in play(dice, &after, keys_fixed) {
        let keys = keys_in(&tried.before);
        let strangers = &tried.signers - &keys;
        let passes = |signers: &Signers| tried.before.judge(&tried.change, &(signers | &strangers)).is_ok();
        if !adds_a_rule
            && tried.refusing.is_empty()
            && tried.signers.is_disjoint(&keys_in(&before))
            && !passes(&Signers::new())
        {
            fail("a new key acts alone", &tried);
        }
        let without_draft = tried.history_on(unchanged.clone());
        if without_draft.is_none_or(|contract| contract.judge(&tried.change, &tried.signers).is_err()) {
            continue;
        }
        let enough: Vec<Signers> = subsets(&keys).into_iter().filter(passes).collect();
        let needed: Signers = keys.iter().filter(|key| enough.iter().all(|set| set.contains(*key))).cloned().collect();
        if enough.is_empty() {
            fail("this has become impossible", &tried);
        }
        if needed.len() < keys.len() && !needed.is_subset(&tried.signers) {
            fail("a key that did not sign this can now block it", &tried);
        }
    }
}

fn subsets(keys: &Signers) -> Vec<Signers> {
    let chosen = |mask: usize| {
        keys.iter().enumerate().filter(|(place, _)| mask >> place & 1 == 1).map(|(_, key)| key.clone()).collect()
    };
    (0..1 << keys.len()).map(chosen).collect()
}
