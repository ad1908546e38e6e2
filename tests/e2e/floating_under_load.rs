//! Floating commits, declines and a budget, with many writers, with two processes, and with `kill -9`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Barrier;
use std::time::Duration;

use client::Client;
use ledger::{Body, Commit, CommitId, Entry};

use crate::crashes::rounds;
use crate::harness::{Served, Shell};
use crate::treasury::{Treasury, code, key, signed};

const WRITERS: usize = 16;

on_both_stores!(
    sixteen_writers_lose_no_commit_to_a_race,
    racing_writers_enter_a_commit_once_and_keep_the_budget,
    a_decline_and_an_acceptance_that_race_do_not_both_win,
    kill_9_forgets_no_decline_no_floating_commit_and_no_payment,
);

/// As many processes as the store allows: two on PostgreSQL, and one on a data folder.
fn processes(shell: &Shell) -> Vec<Served> {
    let count = if shell.cluster.is_some() { 2 } else { 1 };
    (0..count).map(|_| shell.serve("")).collect()
}

/// Runs `write` on `count` threads that start together, each with its number and with one of the processes in turn.
fn at_once<T: Send>(processes: &[Served], count: usize, write: impl Fn(usize, &Client) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(count);
    let run = |number: usize| {
        start.wait();
        write(number, &processes[number % processes.len()].client)
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..count).map(|number| scope.spawn(move || run(number))).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    })
}

/// The index of each payment that the log has accepted. None may be there twice.
fn accepted_payments(served: &Served, treasury: &Treasury) -> BTreeMap<CommitId, u64> {
    let mut payments = BTreeMap::new();
    for entry in served.export(treasury.log).lines().filter_map(|line| Entry::parse(line.as_bytes()).ok()) {
        if let Body::Commit(envelope) = entry.body
            && envelope.commit.is_floating()
        {
            assert_eq!(payments.insert(envelope.commit.id(), entry.index), None);
        }
    }
    payments
}

fn sixteen_writers_lose_no_commit_to_a_race(shell: Shell) {
    let processes = processes(&shell);
    let treasury = Treasury::found(&processes[0].client, 1_000_000);
    at_once(&processes, WRITERS, |writer, client| {
        for number in 0..20 {
            let payment = treasury.payment(&format!("{writer} {number}"));
            // Half of them go through the pool.
            if number % 2 == 0 {
                assert_eq!(code(client.submit(&signed(&payment, "ann"))), "rule_refused");
                assert!(!client.submit(&signed(&payment, "bob")).unwrap().repeated);
            } else {
                assert!(!client.submit(&signed(&payment, "ann bob")).unwrap().repeated);
            }
        }
    });
    assert_eq!(accepted_payments(&processes[0], &treasury).len(), WRITERS * 20);
    drop(processes);
    shell.audit_all("").has(0, &["sound"]);
}

fn racing_writers_enter_a_commit_once_and_keep_the_budget(shell: Shell) {
    let processes = processes(&shell);
    let treasury = Treasury::found(&processes[0].client, 25);
    // Each payment is sent by four writers, and there are more payments than the budget allows.
    let fresh_answers = at_once(&processes, WRITERS, |writer, client| {
        let is_fresh = |number: &usize| match client
            .submit(&signed(&treasury.payment(&format!("{} {number}", writer / 4)), "ann bob"))
        {
            Ok(accepted) => !accepted.repeated,
            Err(error) => {
                assert_eq!(error.problem().unwrap().rules[0].name, "daily");
                false
            }
        };
        (0..10).filter(is_fresh).count()
    });
    assert_eq!(fresh_answers.iter().sum::<usize>(), 25);
    assert_eq!(accepted_payments(&processes[0], &treasury).len(), 25);
}

fn a_decline_and_an_acceptance_that_race_do_not_both_win(shell: Shell) {
    let processes = processes(&shell);
    let treasury = Treasury::found(&processes[0].client, 1_000_000);
    for round in 0..30 {
        let payment = treasury.payment(&round.to_string());
        processes[0].client.submit(&signed(&payment, "ann")).unwrap_err();
        let outcomes = at_once(&processes, 2, |writer, client| {
            let refusal = if writer == round % 2 {
                client.decline(&payment, &key("ann")).err()
            } else {
                client.submit(&signed(&payment, "bob")).err()
            };
            refusal.map(|error| error.problem().unwrap().code.clone())
        });
        let refusals: Vec<String> = outcomes.into_iter().flatten().collect();
        assert!(refusals == ["already_accepted"] || refusals == ["rule_refused"], "{refusals:?}");
    }
    drop(processes);
    shell.audit_all("").has(0, &["sound"]);
}

/// What one writer has sent and been told.
#[derive(Default)]
struct Sent {
    /// Every payment, whether or not an answer came.
    payments: Vec<Commit>,
    accepted: Vec<(CommitId, u64)>,
    declined: Vec<Commit>,
}

/// Pays and declines in turn, until the referee is gone.
fn load(client: &Client, treasury: &Treasury, name: &str) -> Sent {
    let mut sent = Sent::default();
    for number in 0.. {
        let payment = treasury.payment(&format!("{name} {number}"));
        let answer = if number % 2 == 0 {
            sent.payments.push(payment.clone());
            client.submit(&signed(&payment, "ann bob")).map(|answer| sent.accepted.push((answer.id, answer.index)))
        } else {
            client.decline(&payment, &key("cy")).map(|_| sent.declined.push(payment))
        };
        match answer {
            Ok(()) => {}
            Err(client::Error::Unreachable { .. }) => break,
            // Once the budget is spent the head stands, and a key soon has all the declines that one head allows.
            Err(error) => assert!(["rule_refused", "too_large"].contains(&&*error.problem().unwrap().code), "{error}"),
        }
    }
    sent
}

fn kill_9_forgets_no_decline_no_floating_commit_and_no_payment(shell: Shell) {
    // This is more than the entries between two snapshots, so some restarts begin from one.
    const BUDGET: usize = 400;
    let mut rng = fastrand::Rng::with_seed(9);
    let mut running = processes(&shell);
    let treasury = Treasury::found(&running[0].client, BUDGET as u64);
    let mut all_sent = Vec::new();
    let mut round = 0;
    while round < rounds("COUNTERSIGN_KILL_ROUNDS", 5) || accepted_payments(&running[0], &treasury).len() < BUDGET {
        let clients: Vec<Client> = running.iter().cycle().take(6).map(|served| served.client.clone()).collect();
        std::thread::scope(|scope| {
            let mut loaders = Vec::new();
            for (writer, client) in clients.iter().enumerate() {
                let treasury = &treasury;
                loaders.push(scope.spawn(move || load(client, treasury, &format!("{round} {writer}"))));
            }
            std::thread::sleep(Duration::from_millis(rng.u64(50..500)));
            running.clear();
            all_sent.extend(loaders.into_iter().map(|loader| loader.join().unwrap()));
        });
        running = processes(&shell);
        round += 1;
    }

    let in_the_log = accepted_payments(&running[0], &treasury);
    assert_eq!(in_the_log.len(), BUDGET);
    assert!(all_sent.iter().any(|sent| !sent.declined.is_empty()));
    let mut repeated = BTreeSet::new();
    for (sent, served) in all_sent.iter().zip(running.iter().cycle()) {
        assert!(sent.accepted.iter().all(|(id, index)| in_the_log[id] == *index));
        for payment in &sent.payments {
            if let Ok(answer) = served.client.submit(&signed(payment, "ann bob")) {
                assert!(answer.repeated && repeated.insert(answer.id));
            }
        }
        for payment in &sent.declined {
            assert_eq!(code(served.client.submit(&signed(payment, "bob cy"))), "withdrawn");
        }
    }
    assert_eq!(repeated.len(), BUDGET);
    drop(running);
    shell.audit_all("").has(0, &["sound"]);
}
