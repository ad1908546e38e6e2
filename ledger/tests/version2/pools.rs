//! The signatures that are kept on floating commits.

use contract_lang::Action;
use ledger::{Commit, CommitId, Verifier};

use crate::club::{Club, HOUR, key, note, pay, removal};

/// A floating commit of exactly `bytes` in its canonical form, which takes two members.
fn filler(club: &Club, number: usize, bytes: usize) -> Commit {
    let with_text = |length| club.floating(vec![Action::post("/a.text", format!("{number:length$}")).unwrap()]);
    with_text(10 + bytes - with_text(10).canonical().len())
}

fn listed(club: &mut Club) -> Vec<CommitId> {
    club.proposals().iter().map(|proposal| proposal.id).collect()
}

#[test]
fn a_pool_keeps_1024_commits_of_2_kib_over_a_restart_and_a_moving_head() {
    let mut club = Club::new();
    let waiting: Vec<Commit> = (0..1024).map(|number| filler(&club, number, 2048)).collect();
    assert_eq!(waiting[0].canonical().len(), 2048);
    for commit in &waiting {
        assert_eq!(club.send(commit, "ann"), "rule_refused two");
    }
    club.commit(note(), "cy");
    let mut club = club.reopened();
    assert_eq!(listed(&mut club), waiting.iter().map(Commit::id).collect::<Vec<_>>());
    for commit in waiting.iter().rev() {
        assert_eq!(club.send(commit, "bob"), "entered");
    }
    assert_eq!(club.stored_rows(), 0);
}

#[test]
#[cfg(feature = "sled")]
fn a_pool_is_there_when_its_folder_is_opened_again() {
    use std::sync::Arc;

    use ledger::Sequencer;
    use ledger::store::{DataFolder, SledStore};

    let folder = tempfile::tempdir().unwrap();
    let open = || Arc::new(SledStore::open(DataFolder::open_or_create(folder.path(), None).unwrap()).unwrap());
    let mut club = Club::founded(open(), contract_lang::Version::Two);
    let payment = club.floating(pay(1));
    club.send(&payment, "ann");
    let now = club.now;
    drop(club);

    let store = open();
    let mut club = Club { sequencer: Sequencer::open(store.clone(), payment.log()).unwrap().unwrap(), store, now };
    assert_eq!(club.send(&payment, "bob"), "entered");
}

#[test]
fn a_stranger_pools_nothing() {
    let mut club = Club::new();
    let payment = club.floating(pay(1));
    club.send(&payment, "stranger");
    assert_eq!(club.stored_rows(), 0);
    club.send(&payment, "ann stranger");
    assert!(club.proposals()[0].envelope.signatures.keys().eq([&key("ann")]));
}

#[test]
fn a_flood_is_bounded_and_displaces_only_what_the_flooder_alone_has_signed() {
    let mut club = Club::new();
    club.commit(vec![Action::rule("all", "always([+PAY -all_signed(/team)] false)")], "ann bob");
    let ousting = club.floating(removal("cy"));
    let opened_by_flooder = club.floating(pay(1));
    club.send(&ousting, "ann");
    club.send(&opened_by_flooder, "cy");
    club.send(&opened_by_flooder, "ann");

    // Each of these takes eight places of the 1,024, and a pool may be half over that between two tidyings.
    for number in 0..400 {
        club.send(&filler(&club, number, 30_000), "cy");
        if number % 20 == 0 {
            assert!(club.stored_rows() <= 2 + 1536 / 8);
        }
        // A restart does not put off the tidying.
        if number > 300 && number % 40 == 0 {
            club = club.reopened();
        }
    }
    assert_eq!(club.send(&opened_by_flooder, "bob"), "entered");
    assert_eq!(club.send(&ousting, "bob"), "entered");
}

#[test]
fn a_pool_drops_what_can_no_longer_count() {
    let mut club = Club::new();
    let declined = club.floating(pay(1));
    let by_former_member = club.floating(pay(2));
    let accepted_as_sent = club.floating(pay(3));
    let brief = club.floating(pay(4)).with_expiry(club.now + 1).unwrap();
    let lasting = club.floating(pay(5));
    club.send(&by_former_member, "cy");
    for commit in [&declined, &accepted_as_sent, &brief, &lasting] {
        club.send(commit, "ann");
    }
    club.decline(&declined, "ann");
    assert_eq!(club.stored_rows(), 4);

    club.send(&accepted_as_sent, "ann bob");
    club.now += 1;
    club.commit(removal("cy"), "ann bob");
    assert_eq!(listed(&mut club), [lasting.id()]);
    assert_eq!(club.stored_rows(), 1);
}

#[test]
fn a_decline_takes_a_signature_out_of_the_pool_of_the_head_too() {
    let mut club = Club::new();
    let payment = club.on_head(pay(1));
    club.send(&payment, "ann");
    club.decline(&payment, "ann");
    assert!(club.proposals().is_empty());
    assert_eq!(club.send(&payment, "bob"), "rule_refused two");
    assert_eq!(club.send(&payment, "cy"), "entered");
    club.assert_sound();
}

#[test]
fn what_a_proposal_lacks_follows_the_time_with_no_entry_between() {
    let mut club = Club::new();
    let rules = vec![
        Action::rule("hourly", "always([+PAY -num_lte(count([+PAY], 30m), 1)] false)"),
        Action::rule("closing", "always([+PAY -before(\"2027-01-15T08:45:00Z\")] false)"),
    ];
    club.commit(rules, "ann bob");
    club.commit(pay(1), "ann bob");
    club.send(&club.floating(pay(2)), "ann");
    let mut lacking_after = |milliseconds| {
        club.now += milliseconds;
        let proposal = club.proposals().pop()?;
        Some(proposal.rules.iter().map(|rule| rule.name.as_str()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(lacking_after(HOUR / 2 - 1).unwrap(), "two hourly");
    assert_eq!(lacking_after(1).unwrap(), "two");
    assert_eq!(lacking_after(HOUR / 4).unwrap(), "two closing");
    assert_eq!(lacking_after(HOUR / 4), None);
}

#[test]
fn no_changed_byte_of_a_row_gets_a_bad_signature_into_the_log() {
    let mut club = Club::new();
    let store = club.store.clone();
    let pools = store.floating_pools().unwrap();
    let mut rounds_with_a_loss = 0;
    for place in (0..480).step_by(3) {
        let payment = club.floating(pay(1)).with_nonce(&format!("{place:03}")).unwrap();
        club.send(&payment, "ann");
        let row = pools.row(&payment.log(), "main", &payment.id()).unwrap();
        let mut changed = row.clone();
        // A digit stays a digit, so most changes leave a row that can still be parsed.
        let byte = &mut changed[place % row.len()];
        *byte = if *byte == b'1' { b'2' } else { b'1' };
        pools.swap_row(&payment.log(), "main", &payment.id(), &row, &changed).unwrap();

        for proposal in club.proposals() {
            assert!(Verifier::default().verify(proposal.envelope).is_ok(), "byte {place}");
        }
        if club.send(&payment, "bob") != "entered" {
            rounds_with_a_loss += 1;
            assert_eq!(club.send(&payment, "ann"), "entered", "byte {place}");
        }
    }
    assert!(rounds_with_a_loss > 0);
    club.assert_sound();
}

#[test]
fn a_listing_cuts_long_reasons() {
    let mut club = Club::new();
    let absent: Vec<String> = (0..16).map(|key| format!("-signed_by(/m/{}{key}.id)", "k".repeat(900))).collect();
    for name in ["long", "longer"] {
        club.commit(vec![Action::rule(name, format!("always([+PAY {}] false)", absent.join(" ")))], "ann bob");
    }
    assert_eq!(club.send(&club.floating(pay(1)), "ann bob"), "rule_refused long longer");
    let why = club.proposals().remove(0).rules.remove(0).why;
    assert!(why.len() < 4100 && why.ends_with('…'), "{} bytes", why.len());
}
