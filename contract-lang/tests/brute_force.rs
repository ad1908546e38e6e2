//! The analysis against brute force: every coalition, every commit, and every state that short histories reach.
#![allow(clippy::unwrap_used, clippy::panic)]

#[allow(dead_code)]
mod common;

use std::collections::BTreeSet;
use std::sync::Arc;

use contract_lang::analysis::{Analyst, Certainty, Claim, Goal, Options, Outcome, diff};
use contract_lang::testfile::{TestFile, key_of};
use contract_lang::{Action, Change, Contract, Pattern, Predicate, Rule, RulesAfter, Signers, Source, State};
use fastrand::Rng;

const MEMBERS: [&str; 3] = ["a", "b", "c"];
const DEPTH: usize = 3;
const PREDICATES: &[&str] = &[
    "GO",
    "RULE",
    "signed_by(/crew/a.id)",
    "signed_by(/crew/$n.id)",
    "any_signed(/crew)",
    "all_signed(/crew)",
    "threshold(2, /crew)",
    "modifies(/lit.bool)",
    "bool_true(/lit.bool)",
    "modifies(/memo/$n.text)",
];

fn roster() -> State {
    TestFile::parse(&Source::new("t", "[members]\n\"/crew\" = [\"a\", \"b\", \"c\"]")).unwrap().state
}

/// Brute force does not change keys, so the first rule forbids it.
fn random_rules(rng: &mut Rng) -> Vec<Arc<Rule>> {
    let random = |_| {
        let depth = rng.u32(0..3);
        let label = common::literal(rng, PREDICATES);
        let body = common::formula(rng, PREDICATES, depth);
        format!("always([{label} {}] ({body}))", common::literal(rng, PREDICATES))
    };
    let texts = ["always(-modifies(/crew))".to_owned()].into_iter().chain((0..2).map(random));
    texts.enumerate().map(|(place, text)| Arc::new(Rule::new(&format!("r{place}"), &text).unwrap())).collect()
}

/// Every way in which a commit can meet the predicates. `z` is a name that is no member's.
fn changes() -> Vec<Change> {
    let mut all = vec![vec![Action::named("OTHER")]];
    let mut optionally = |choices: Vec<Action>| {
        let longer = choices
            .iter()
            .flat_map(|choice| all.iter().map(move |actions| [actions.clone(), vec![choice.clone()]].concat()));
        all.extend(longer.collect::<Vec<_>>());
    };
    optionally(vec![Action::named("GO")]);
    optionally(vec![Action::rule("added", "true")]);
    optionally([true, false].map(|value| Action::post("/lit.bool", value).unwrap()).into());
    for name in ["a", "b", "c", "z"] {
        optionally(vec![Action::post(format!("/memo/{name}.text"), "x").unwrap()]);
    }
    all.into_iter().map(|actions| Change::new(actions).unwrap()).collect()
}

fn does(goal: &Goal, change: &Change) -> bool {
    match goal {
        Goal::Doing(Predicate::Rule) => !change.rules().is_empty(),
        Goal::Doing(Predicate::Action(name)) => change.named().any(|named| named == name),
        Goal::Doing(Predicate::Modifies(path)) => change.posted(path.as_str()).is_some(),
        _ => true,
    }
}

fn signers(set: u32) -> Signers {
    MEMBERS.iter().enumerate().filter(|(place, _)| set >> place & 1 == 1).map(|(_, name)| key_of(name)).collect()
}

/// Each accepted commit, with its signers as a set of bits.
fn successors<'a>(contract: &Contract, changes: &'a [Change]) -> Vec<(&'a Change, u32, RulesAfter)> {
    let sets: Vec<Signers> = (0..8).map(signers).collect();
    let attempts = changes.iter().flat_map(|change| (0..8).map(move |set| (change, set)));
    attempts
        .filter_map(|(change, set)| Some((change, set, contract.judge(change, &sets[set as usize]).ok()?)))
        .collect()
}

/// The states within `DEPTH` commits by `coalition`, unless there are too many to try.
fn reachable(start: &Contract, changes: &[Change], coalition: u32) -> Option<Vec<Contract>> {
    // Only the flag and what is left of the rules matter, so nothing else is carried along.
    let carried = |change: &Change| {
        let flag =
            change.actions().iter().filter(|action| action.path().is_none_or(|path| path.as_str() == "/lit.bool"));
        Change::new(flag.filter(|action| !matches!(action, Action::Rule { .. })).cloned().collect()).unwrap()
    };
    let mut states = vec![start.clone()];
    let mut seen = BTreeSet::from([serde_json::to_string(start).unwrap()]);
    let mut expanded = 0;
    for _ in 0..DEPTH {
        let newest = expanded..states.len();
        expanded = states.len();
        for place in newest {
            let mut outcomes = BTreeSet::new();
            for (change, _, rules_after) in
                successors(&states[place], changes).into_iter().filter(|(_, set, _)| set & !coalition == 0)
            {
                if outcomes.insert(format!("{:?} {rules_after:?}", change.posted("/lit.bool"))) {
                    let mut next = states[place].clone();
                    next.apply(&carried(change), rules_after);
                    if seen.insert(serde_json::to_string(&next).unwrap()) {
                        states.push(next);
                    }
                }
            }
            if states.len() > 12 {
                return None;
            }
        }
    }
    Some(states)
}

fn goals() -> [Goal; 4] {
    let memo = Goal::Doing(Predicate::Modifies(Pattern::new("/memo/b.text").unwrap()));
    [Goal::Anything, Goal::RULE, Goal::Doing(Predicate::Action("GO".into())), memo]
}

/// The sets of signers with which `goal` can be done.
fn winning(accepted: &[(&Change, u32, RulesAfter)], goal: &Goal) -> BTreeSet<u32> {
    accepted.iter().filter(|(change, ..)| does(goal, change)).map(|(_, set, _)| *set).collect()
}

#[test]
fn coalitions_are_those_of_brute_force() {
    let changes = changes();
    let mut answers = BTreeSet::new();
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut contract = Contract::founded(roster(), &random_rules(rng));
        // A few commits first, so that members differ by what is left of the rules for them.
        for _ in 0..3 {
            let change = &changes[rng.usize(..changes.len())];
            if change.rules().is_empty() {
                let _ = contract.commit(change, &signers(rng.u32(..8)));
            }
        }
        let analyst = Analyst::new(&contract, &goals(), &Options::default()).unwrap();
        let accepted = successors(&contract, &changes);
        for goal in goals() {
            let sets = winning(&accepted, &goal);
            let needs = sets.iter().map(|set| set.count_ones() as usize).min();
            let blocked_by = (0..8_u32)
                .filter(|block| sets.iter().all(|set| set & block != 0))
                .map(|block| block.count_ones() as usize)
                .min();
            let essential: Vec<_> = (0..3)
                .filter(|place| needs.is_some() && sets.iter().all(|set| set >> place & 1 == 1))
                .map(|place| MEMBERS[place])
                .collect();
            let power = analyst.power(&goal);
            assert_eq!(
                (power.needs, power.blocked_by, power.essential.join(" ")),
                (needs, blocked_by, essential.join(" ")),
                "seed {seed}, {goal}: {:?}",
                contract.rules().map(|rule| rule.text()).collect::<Vec<_>>()
            );
            assert!(power.witness.is_some() && power.certainty != Certainty::Unknown, "seed {seed}, {goal}");
            answers.insert((needs, blocked_by));
        }
    }
    assert!(answers.len() >= 6, "{answers:?}");
}

#[test]
fn searches_find_what_short_histories_reach_and_prove_nothing_false() {
    let changes = changes();
    let options = Options { depth: Some(DEPTH), ..Options::default() };
    let mut refuted = 0;
    let mut proved = 0;
    for seed in 0..70 {
        let rng = &mut Rng::with_seed(seed);
        let rules = random_rules(rng);
        let others = random_rules(rng);
        let contract = Contract::founded(roster(), &rules);
        let Some(states) = reachable(&contract, &changes, 7) else { continue };
        let accepted: Vec<_> = states.iter().map(|state| successors(state, &changes)).collect();
        let analyst = Analyst::new(&contract, &goals(), &options).unwrap();
        let mut compare = |claim: Claim, broken: bool| match analyst.check(&claim) {
            // Only names beyond the one that brute force has can make a refutation that it lacks.
            Outcome::Refuted(_, evidence) => {
                assert!(broken || evidence.unwrap().to_string().contains("new2"), "seed {seed}: {claim} is refuted");
                refuted += 1;
            }
            Outcome::Stands(certainty) => {
                assert!(!broken && certainty != Certainty::Unknown, "seed {seed}: {claim} stands ({certainty})");
                proved += usize::from(certainty == Certainty::Proved);
            }
        };
        compare(Claim::NoDeadlock, accepted.iter().any(Vec::is_empty));
        for goal in goals() {
            let sets: Vec<_> = accepted.iter().map(|accepted| winning(accepted, &goal)).collect();
            for least in 1..=3 {
                compare(
                    Claim::AlwaysNeeds(goal.clone(), Some(least)),
                    sets.iter().flatten().any(|set| (set.count_ones() as usize) < least),
                );
            }
            let vetoed = |sets: &BTreeSet<u32>| {
                !sets.is_empty() && (0..3).any(|place| sets.iter().all(|set| set >> place & 1 == 1))
            };
            compare(Claim::NeverBlockedBy(goal.clone(), 1), sets.iter().any(vetoed));
        }
        let alone = |member: u32| {
            reachable(&contract, &changes, member)
                .unwrap()
                .iter()
                .any(|state| winning(&successors(state, &changes), &Goal::RULE).iter().any(|set| set & !member == 0))
        };
        compare(Claim::Withstands(Goal::RULE, 1), [1, 2, 4].into_iter().any(alone));

        let other = Contract::founded(roster(), &others);
        let differs_at_once = accepted[0].iter().any(|(change, set, _)| other.judge(change, &signers(*set)).is_err());
        let [only_first, _] = diff(&rules, &others, &roster(), &options).unwrap();
        assert_eq!(
            only_first.witness.is_some_and(|evidence| evidence.commits.len() == 1),
            differs_at_once,
            "seed {seed}"
        );
    }
    assert!(refuted > 200 && proved > 50, "{refuted} refuted, {proved} proved");
}
