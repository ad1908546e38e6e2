//! Proposals: their news, the inbox, and pools that find a set that passes.

use client::EventKind::{self, Accepted, Declined, Expired, Opened, Signed, Start, Void};
use client::{Client, Consent, Ending};
use contract_lang::Action;
use ledger::{Commit, LogId, SecretKey};

use crate::harness::{Served, Shell};

on_both_stores!(every_step_of_a_proposal_is_told, a_wait_outlasts_a_killed_referee);

/// Founds `main` with these `rules`, and with ann, bo, cy and di in `folder`. The shell then points at it.
pub fn found(shell: &mut Shell, served: &Served, folder: &str, rules: &str) -> LogId {
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    let script = format!(
        "set -e; for name in ann bo cy di; do [ -e $name.pub ] || contract keygen $name >&2; done
        contract roster --under {folder} ann.pub bo.pub cy.pub di.pub > roster.toml
        log=$(contract create --contract main=ann.pub)
        contract found main --log $log --roster roster.toml --rules {rules} --post /limit.num=1000 --key ann.key >&2
        echo $log"
    );
    let log = shell.run(&script).has(0, &[]).stdout.trim().to_owned();
    shell.variables.push(("COUNTERSIGN_LOG", log.clone()));
    log.parse().unwrap()
}

fn key(shell: &Shell, name: &str) -> [SecretKey; 1] {
    [SecretKey::load(&shell.path(&format!("{name}.key"))).unwrap()]
}

/// The script by which one member signs a copy of a draft, and submits it.
fn alone(draft: &str, name: &str) -> String {
    format!("contract sign - --yes --key {name}.key < {draft} 2>/dev/null | contract submit -")
}

struct Listener<'a> {
    client: &'a Client,
    log: LogId,
    cursor: Option<u64>,
}

impl Listener<'_> {
    #[track_caller]
    fn hears(&mut self, kinds: &[EventKind]) -> Option<client::ProposalView> {
        let mut news = self.client.poll_proposals(self.log, "main", self.cursor).unwrap();
        self.cursor = Some(news.cursor);
        assert_eq!(news.events.iter().map(|event| event.event).collect::<Vec<_>>(), kinds);
        news.events.pop()?.proposal
    }
}

fn every_step_of_a_proposal_is_told(mut shell: Shell) {
    let served = shell.serve("");
    // On PostgreSQL the listener is at another process than the signers.
    let other = shell.cluster.as_ref().map(|_| shell.serve(""));
    shell.write("three.rules", "three: always([-NOTE -threshold(3, /board)] false)");
    let log = found(&mut shell, &served, "/board", "three.rules");
    let client = &served.client;
    let mut listener = Listener { client: &other.as_ref().unwrap_or(&served).client, log, cursor: None };
    let mut stream = listener.client.follow_proposals(log, "main");
    assert_eq!(stream.next().unwrap().unwrap().event, Start);
    listener.hears(&[Start]);

    let [ann, bo, cy, di] = ["ann", "bo", "cy", "di"].map(|name| key(&shell, name));
    let pay = |amount: u32| vec![Action::post("/amount.num", amount).unwrap()];
    let floating = |lasting: u64, actions| {
        Commit::floating(log, "main", client.log_status(log).unwrap().time + lasting, actions).unwrap()
    };
    let propose = |commit: &Commit| client.propose(commit, &ann, Consent::Withheld).unwrap().0;
    // Only eight of a key's refusals are logged, and the later ones must be told as well.
    for amount in 1..=10 {
        propose(&floating(3_600_000, pay(amount)));
        assert_eq!(listener.hears(&[Opened]).unwrap().wanted.len(), 3);
        assert_eq!(stream.next().unwrap().unwrap().event, Opened);
    }
    let first = client.proposals(log, "main").unwrap().remove(0);
    let (signed, _) = client.sign_proposal(&first, &bo, Consent::Withheld).unwrap();
    assert!(listener.hears(&[Signed]).unwrap().missing[0].why.contains("2 of the 3"));
    client.decline(&first.envelope.commit, &cy[0]).unwrap();
    let wanted = listener.hears(&[Declined]).unwrap().wanted;
    assert_eq!(wanted.iter().map(|member| member.path.as_deref()).collect::<Vec<_>>(), [Some("/board/di.id")]);
    client.sign_proposal(&first, &di, Consent::Withheld).unwrap();
    assert_eq!(listener.hears(&[Accepted]).unwrap().signers.len(), 3);
    assert!(matches!(client.wait_for(&signed, |_| {}).unwrap(), Ending::Accepted(_)));

    let head = client.status(log).unwrap().contracts["main"].head;
    propose(&Commit::new(log, "main", head, pay(11)).unwrap());
    listener.hears(&[Opened]);
    propose(&floating(3_600_000, vec![Action::named("NOTE")]));
    listener.hears(&[Accepted, Void]);
    propose(&floating(3000, pay(12)));
    listener.hears(&[Opened]);
    listener.hears(&[Expired]);
}

fn a_wait_outlasts_a_killed_referee(mut shell: Shell) {
    let served = shell.serve("");
    found(&mut shell, &served, "/board", "examples/treasury/treasury.rules");
    shell
        .run(
            "contract draft --action PAY --post /pay/amount.num=90 -o pay.json && contract sign pay.json --key ann.key",
        )
        .has(0, &[]);
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| shell.run("timeout 60 contract submit pay.json --wait --receipt paid.proof"));
        let shown =
            ["action PAY", "/pay/amount.num", "= 90", "/limit.num = 1000", "signed by board/ann", "1 proposal waits"];
        shell.run("contract inbox --key bo.pub --wait").has(0, &shown);
        shell.run("contract inbox --key ann.pub").has(0, &["0 proposals wait"]);
        let address = served.address().to_owned();
        drop(served);
        let _served = shell.start(&format!("exec referee serve --data data --listen {address} 2>>referee.log"));
        shell
            .run("id=$(contract inbox --key bo.pub --wait --ids); contract sign ${id:0:8} --key bo.key")
            .has(0, &shown[..5]);
        waiting.join().unwrap().has(0, &["accepted as entry"]);
    });
    assert!(shell.read("paid.proof").starts_with("c2sp.org/tlog-proof"));
}

#[test]
fn an_author_who_signs_a_release_does_not_spoil_it() {
    let mut shell = Shell::new();
    let served = shell.serve("");
    found(&mut shell, &served, "/devs", "examples/release/release.rules");
    shell
        .run("contract draft --post /change/a.text=x -o change.json && contract draft --action RELEASE -o release.json")
        .has(0, &[]);
    shell.run(&alone("change.json", "ann")).has(0, &[]);
    shell.run(&alone("release.json", "ann")).has(1, &["devs/ann does not count, by the rule not_the_author"]);
    shell.run(&alone("release.json", "bo")).has(1, &["only 1 of the 2", "it waits for devs/cy or devs/di"]);
    shell.run(&alone("release.json", "cy")).has(0, &["accepted as entry"]);
    drop(served);
    shell.audit_all("").has(0, &["sound"]);
}

#[test]
fn a_wait_sends_the_part_of_an_envelope_that_passes_and_nothing_is_hidden() {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.write("apart.rules", "apart: always([+signed_by(/board/ann.id) +signed_by(/board/bo.id)] false)");
    found(&mut shell, &served, "/board", "apart.rules");
    let script = "contract draft --post /a.text=x\u{e0041} -o a.json && contract sign a.json --key ann.key bo.key";
    shell.run(script).has(0, &[r"x\u{e0041}"]);
    shell.run("timeout 60 contract submit a.json --wait").has(0, &["accepted as entry"]);
}

#[test]
fn a_newcomer_may_sign_first_and_a_stranger_is_told_that_it_was_of_no_use() {
    let mut shell = Shell::new();
    let served = shell.serve("");
    found(&mut shell, &served, "/members", "examples/membership/membership.rules");
    shell.run("contract keygen ed fay && contract draft --post /members/ed.id=$(cat ed.pub) -o join.json").has(0, &[]);
    shell.run(&alone("join.json", "fay")).has(1, &["is not kept"]);
    for name in ["ed", "ann", "bo", "cy"] {
        shell.run(&alone("join.json", name)).has(1, &["members/di"]);
    }
    shell.run(&alone("join.json", "di")).has(0, &["accepted as entry"]);
    drop(served);
    shell.audit_all("").has(0, &["sound"]);
}
