//! The search for signers who pass together, against trying every subset.
#![allow(clippy::unwrap_used)]

mod common;

use contract_lang::testfile::key_of;
use contract_lang::{Action, Change, Contract, Signers, Version};
use fastrand::Rng;

fn subsets(signers: &Signers) -> impl Iterator<Item = Signers> {
    let chosen = |mask: usize| signers.iter().enumerate().filter(move |(place, _)| mask >> place & 1 == 1);
    (1..1 << signers.len()).map(move |mask| chosen(mask).map(|(_, key)| key.clone()).collect())
}

fn random_contract(rng: &mut Rng) -> Option<Contract> {
    // The predicates about signers are given twice, so that more rules turn on them.
    let about_signers = common::EVERY_PREDICATE.iter().filter(|text| text.contains("/crew"));
    let predicates: Vec<&str> = common::EVERY_PREDICATE.iter().chain(about_signers).copied().collect();
    let seat = |name: &str| Action::post(format!("/crew/{name}.id"), key_of(name)).unwrap();
    let mut actions = common::PEOPLE.map(seat).to_vec();
    actions.extend(
        ["one", "two"].map(|name| Action::rule(name, format!("always({})", common::formula(rng, &predicates, 2)))),
    );
    let mut contract = Contract::default();
    contract.commit(&Change::new(actions).ok()?, &Signers::new()).ok()?;
    Some(contract)
}

#[test]
fn a_passing_subset_is_found_whenever_there_is_one() {
    let (mut needed_a_search, mut were_hopeless) = (0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let Some(mut contract) = random_contract(rng) else { continue };
        for _ in 0..10 {
            let (change, signers) = (common::change(rng, contract.state()), common::signers(rng));
            if signers.is_empty() || contract.admit(&change).is_err() {
                continue;
            }
            let passes = |signers: &Signers| contract.judge_at(&change, signers, 0).is_ok();
            let standing = contract.standing(&change, &signers, 0, &|| true);
            assert_eq!(standing.missing.is_empty(), subsets(&signers).any(|subset| passes(&subset)), "seed {seed}");
            assert_eq!(standing.missing.is_empty(), passes(&standing.counted), "seed {seed}");
            assert!(standing.counted.is_subset(&signers), "seed {seed}");
            needed_a_search += usize::from(standing.missing.is_empty() && !passes(&signers));

            if standing.missing.is_empty() {
                assert_eq!(standing.counted.len() + standing.not_counted.len(), signers.len(), "seed {seed}");
            }

            let prospects = contract.prospects(&change, &standing, &Signers::new(), 0, &|| true);
            if prospects.can_pass {
                assert!(!prospects.wanted.is_empty(), "seed {seed}: it can pass, and is in nobody's inbox");
            } else {
                let members = contract.state().keys_under("/").map(|(_, key)| key.to_owned()).collect();
                assert!(!subsets(&members).any(|subset| passes(&subset)), "seed {seed}");
                were_hopeless += 1;
            }
            let _ = contract.commit(&change, &signers);
        }
    }
    assert!(needed_a_search > 50 && were_hopeless > 50, "{needed_a_search} {were_hopeless}");
}

/// A contract of the four people with one rule, and a limit for each of them and for 40 accounts.
fn with_rule(rule: &str) -> Contract {
    let seats = common::PEOPLE.map(|name| Action::post(format!("/crew/{name}.id"), key_of(name)).unwrap());
    let names = common::PEOPLE.map(String::from).into_iter().chain((0..40).map(|number| format!("n{number}")));
    let limits = names.map(|name| Action::post(format!("/limit/{name}.num"), 5).unwrap());
    let actions = seats.into_iter().chain(limits).chain([Action::rule("rule", rule)]);
    let mut contract = Contract::new(Version::Two);
    contract.commit(&Change::new(actions.collect()).unwrap(), &Signers::new()).unwrap();
    contract
}

fn payments(names: impl IntoIterator<Item = String>) -> Change {
    Change::new(names.into_iter().map(|name| Action::post(format!("/pay/{name}.num"), 9).unwrap()).collect()).unwrap()
}

#[test]
fn all_whom_a_rule_needs_are_wanted_at_once() {
    let contract = with_rule("always([+modifies(/pay/$k.num) -signed_by(/crew/$k.id)] false)");
    let change = payments(common::PEOPLE.map(String::from));
    let standing = contract.standing(&change, &[key_of("a")].into(), 0, &|| true);
    let wanted = contract.prospects(&change, &standing, &Signers::new(), 0, &|| true).wanted;
    assert_eq!(Signers::from_iter(wanted), ["b", "c", "d"].map(key_of).into());
}

#[test]
fn the_values_read_include_those_of_every_name_and_of_later_signers() {
    let signers = [key_of("d")].into();
    let by_account = with_rule("always([+modifies(/pay/$k.num) -num_lte(posted(/pay/$k.num), /limit/$k.num)] false)");
    assert_eq!(by_account.paths_read(&payments((0..40).map(|number| format!("n{number}"))), &signers, 50).len(), 40);
    let by_signer = with_rule("always([+signed_by(/crew/$k.id) -num_lte(posted(/pay/x.num), /limit/$k.num)] false)");
    assert_eq!(by_signer.paths_read(&payments(["x".into()]), &signers, 2), ["/limit/d.num", "/limit/a.num"]);
}
