//! A referee that lies in its register, and the proofs that `referee audit --all` then writes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use contract_lang::Action;
use ledger::store::{MemoryStore, Record, Store};
use ledger::tree::{Frontier, StoredTree};
use ledger::{Charter, Commit, LogId, Notary, RegisterEntry, Registration, SecretKey};
use referee::http::{Access, Limits, Server};
use referee::{Referee, system_time};
use serde_json::Value;

use crate::harness::Shell;
use crate::proxies::proxy;

fn notary() -> Notary {
    Notary::new(SecretKey::insecure("liar"), None)
}

/// A store in which each log posts its `values` in turn. The same nonce and values always give the same entries.
fn store_with(logs: &[(&str, &[i64])]) -> (Arc<MemoryStore>, Vec<LogId>) {
    let store = Arc::new(MemoryStore::default());
    let referee = Referee::new(notary(), store.clone()).with_clock(Arc::new(|| 1_000_000));
    let key = SecretKey::insecure("founder");
    let create = |(nonce, values): &(&str, &[i64])| {
        let (log, _) = referee.create(Charter::new(nonce, [("main", key.public())], None).unwrap()).unwrap();
        values.iter().fold(None, |head, value| {
            let commit = Commit::new(log, "main", head, vec![Action::post("/n.num", *value).unwrap()]).unwrap();
            Some(referee.submit(log, commit.signed_by([&key])).unwrap().id)
        });
        log
    };
    let ids = logs.iter().map(create).collect();
    (store, ids)
}

fn registration(store: &MemoryStore, log: LogId, size: u64) -> RegisterEntry {
    RegisterEntry::Log(Registration { log, size, root: StoredTree::new(store, log).root(size).unwrap() })
}

/// Serves `store` with exactly this register, which the referee then adds nothing to.
fn serve(store: Arc<MemoryStore>, register: &[RegisterEntry]) -> Server {
    let mut tree = Frontier::default();
    let records: Vec<Record> = register.iter().map(|entry| Record::appended_to(&mut tree, entry.to_bytes())).collect();
    store.append(&LogId::REGISTER, &records).unwrap();
    store.hold_all_but(&store.logs(0, 99).unwrap().iter().map(|(_, log)| *log).collect::<Vec<_>>()).unwrap();
    let mut server = Server::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    server.serve(Arc::new(Referee::new(notary(), store)), Access::default(), Limits::default());
    server
}

fn audit(shell: &Shell, source: &str, flags: &str) -> crate::harness::Output {
    shell.run(&format!("referee audit {source} --all --key {} --proof-dir 'the proofs' {flags}", notary().public_key()))
}

/// Checks that the audit has one finding, of this `kind`, and gives the command that checks its proof.
#[track_caller]
fn only_finding(shell: &Shell, source: &str, flags: &str, kind: &str) -> String {
    let report = audit(shell, source, &format!("--json {flags}")).has(1, &[]).json();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&report["sound"], &finding["kind"]), (&Value::Bool(false), &Value::from(kind)), "{report}");
    finding["check"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_log_that_is_withheld() {
    let shell = Shell::new();
    let (whole, logs) = store_with(&[("shown", &[1]), ("hidden", &[1, 2])]);
    let register = [registration(&whole, logs[0], 2), registration(&whole, logs[1], 3)];
    audit(&shell, &serve(whole, &register).url(), "--state state").has(0, &["2 logs"]);

    let hiding = serve(store_with(&[("shown", &[1])]).0, &register);
    for flags in ["", "--state state"] {
        let check = only_finding(&shell, &hiding.url(), flags, "withheld");
        shell.run(&check).has(1, &[&format!("log {} is withheld", logs[1])]);
    }
    let proof = format!("referee audit --receipt the*/withheld-* --key {}", notary().public_key());
    shell.run(&proof).has(0, &[&format!("log {} has 3 entries", logs[1])]);
    shell.run(&format!("contract export --url {} --all -o saved", hiding.url())).has(1, &["not saved"]);
    shell.run(&only_finding(&shell, "saved", "", "withheld")).has(1, &["WITHHELD"]);

    let cutting = serve(store_with(&[("shown", &[1]), ("hidden", &[1])]).0, &register);
    for flags in ["", "--state state"] {
        shell.run(&only_finding(&shell, &cutting.url(), flags, "withheld")).has(1, &["has signed for 3 entries"]);
    }
}

#[test]
fn a_log_that_is_served_and_not_registered() {
    let complete = RegisterEntry::Complete { before: system_time() };
    for registered in [0, 2] {
        let shell = Shell::new();
        let logs: [(&str, &[i64]); 2] = [("registered", &[1]), ("secret", &[1, 2])];
        let (store, ids) = store_with(&logs);
        let mut register = vec![registration(&store, ids[0], 2)];
        register.extend((registered > 0).then(|| registration(&store, ids[1], registered)));
        let late = registration(&store, ids[1], 3);
        let early_server = serve(store, &register);
        // It answers as a restored copy does, and has not yet claimed anything false.
        audit(&shell, &early_server.url(), "").has(2, &["not complete", "cannot register it now"]);
        shell.run(&format!("contract export --url {} --all -o saved", early_server.url())).has(0, &[]);
        if registered == 0 {
            audit(&shell, "saved", "").has(2, &["not complete", "export again"]);
        }

        let server = serve(store_with(&logs).0, &[&register[..], &[complete]].concat());
        let check = only_finding(&shell, &server.url(), "", "unregistered");
        shell.run("cp saved/register.jsonl early.jsonl").has(0, &[]);
        let too_early = check.replace("'the proofs/unregistered-register.jsonl'", "early.jsonl");
        shell.run(&too_early).has(2, &["not proved"]);
        let proved = format!("OMISSION PROVED: this key has signed entry {registered} of log {}", ids[1]);
        shell.run(&check).has(1, &[&proved]);

        // Neither an honest register nor one from which a line has been taken convicts anybody.
        let honest = serve(store_with(&logs).0, &[&register[..], &[late, complete]].concat());
        shell
            .run(&format!("contract export --url {} --register -o the*/unregistered-register.jsonl", honest.url()))
            .has(0, &[]);
        shell.run(&check).has(0, &["registered"]);
        shell
            .run(&format!("sed -i '/\"size\":3/d' the*/unregistered-register.jsonl; {check}"))
            .has(2, &["show nothing"]);
    }
}

#[test]
fn a_log_that_only_its_members_know_of() {
    let shell = Shell::new();
    let (whole, logs) = store_with(&[("registered", &[1]), ("secret", &[1])]);
    shell.write("kept.txt", notary().sign(logs[1], 2, StoredTree::new(&*whole, logs[1]).root(2).unwrap()));
    let server = serve(store_with(&[("registered", &[1])]).0, &[registration(&whole, logs[0], 2)]);
    audit(&shell, &server.url(), "").has(0, &["sound"]);
    only_finding(&shell, &server.url(), "--checkpoint kept.txt", "unregistered");
}

#[test]
fn two_registered_roots_that_contradict_each_other() {
    let (first, logs) = store_with(&[("log", &[1, 2, 3])]);
    let second = || store_with(&[("log", &[1, 9, 9, 9])]).0;
    let log = logs[0];
    for (size_in_first, size_in_second) in [(3, 3), (3, 5), (4, 3)] {
        let shell = Shell::new();
        let earlier = registration(&first, log, size_in_first);
        let honest = store_with(&[("log", &[1, 2, 3][..size_in_first as usize - 1])]).0;
        audit(&shell, &serve(honest, &[earlier]).url(), "--state state").has(0, &[]);
        let server = serve(second(), &[earlier, registration(&second(), log, size_in_second)]);
        for flags in ["", "--state state", "--state state"] {
            shell.run(&only_finding(&shell, &server.url(), flags, "contradiction")).has(1, &["FORK PROVED"]);
        }
    }
}

#[test]
fn a_register_that_is_rewritten_or_cut_short() {
    let logs: [(&str, &[i64]); 2] = [("a", &[1]), ("b", &[1])];
    let (store, ids) = store_with(&logs);
    let [a1, a2, b1, b2] = [(0, 1), (0, 2), (1, 1), (1, 2)].map(|(log, size)| registration(&store, ids[log], size));
    let shell = Shell::new();
    audit(&shell, &serve(store, &[a1, a2, b2]).url(), "--state state").has(0, &[]);
    for rewritten in [&[a2, b2][..], &[b1, a2, b2], &[a1, b1, a2, b2]] {
        let server = serve(store_with(&logs).0, rewritten);
        shell
            .run(&only_finding(&shell, &server.url(), "--state state", "contradiction"))
            .has(1, &["FORK PROVED", "the register"]);
    }
    let server = serve(store_with(&logs).0, &[a1, a2]);
    shell.run(&only_finding(&shell, &server.url(), "--state state", "withheld")).has(1, &["WITHHELD: the register"]);
}

#[test]
fn a_registered_log_that_is_not_sound() {
    let (store, logs) = store_with(&[("log", &[1])]);
    let mut tree = Frontier::default();
    let mut entries: Vec<Vec<u8>> =
        store.read(&logs[0], 0..2).unwrap().into_iter().map(|record| record.entry).collect();
    entries.push(String::from_utf8(entries[1].clone()).unwrap().replace("\"index\":1", "\"index\":2").into());
    let records: Vec<Record> = entries.into_iter().map(|entry| Record::appended_to(&mut tree, entry)).collect();
    store.append(&logs[0], &records[2..]).unwrap();
    let shell = Shell::new();
    let server = serve(store.clone(), &[registration(&store, logs[0], 3)]);
    audit(&shell, &server.url(), "").has(1, &["UNSOUND", "entry 2", "should have been refused"]);
}

#[test]
fn a_claim_to_be_complete_is_held_against_later_registrations_and_saved_logs() {
    let logs: [(&str, &[i64]); 1] = [("log", &[1, 2])];
    let (store, ids) = store_with(&logs);
    let [first, all] = [1, 3].map(|size| registration(&store, ids[0], size));
    let complete = |before| RegisterEntry::Complete { before };
    for honest in [[first, complete(1_000_000), all], [all, complete(1_000_001), first]] {
        audit(&Shell::new(), &serve(store_with(&logs).0, &honest).url(), "").has(0, &["sound"]);
    }
    for late in [&[all][..], &[]] {
        let shell = Shell::new();
        let start = [first, complete(1_000_001), complete(5)];
        audit(&shell, &serve(store_with(&[("log", &[])]).0, &start).url(), "--state state").has(0, &[]);
        let server = serve(store_with(&logs).0, &[&start[..], late].concat());
        shell.run(&format!("contract export --url {} --all -o saved", server.url())).has(0, &[]);
        for (source, flags) in [(&*server.url(), ""), (&server.url(), "--state state"), ("saved", "")] {
            shell.run(&only_finding(&shell, source, flags, "unregistered")).has(1, &["OMISSION PROVED", "entry 1 of"]);
        }
    }
}

/// The URL of a referee that is `honest` but for one `route`, at which it gives this `answer`.
fn with_answer(honest: &Server, route: String, answer: (u16, String)) -> String {
    let client = client::Client::new(&honest.url()).unwrap();
    proxy(&client, move |path, text| if path == route { answer.clone() } else { (200, text) })
}

#[test]
fn the_checkpoint_that_is_served_must_agree_with_the_register() {
    let (store, logs) = store_with(&[("log", &[1, 2])]);
    let log = logs[0];
    let other = store_with(&[("log", &[9, 9, 9])]).0;
    let signed = |store: &MemoryStore, size| notary().sign(log, size, StoredTree::new(store, log).root(size).unwrap());
    let server = serve(store.clone(), &[registration(&store, log, 3)]);
    let shell = Shell::new();
    let with_checkpoint = |answer| with_answer(&server, format!("/v1/logs/{log}/checkpoint"), answer);
    audit(&shell, &with_checkpoint((200, signed(&store, 3))), "--state state").has(0, &[]);
    for (answer, kind) in [
        ((200, signed(&other, 3)), "contradiction"),
        ((200, signed(&other, 2)), "contradiction"),
        ((200, signed(&other, 4)), "withheld"),
        ((200, signed(&store, 2)), "withheld"),
        ((200, signed(&store, 3).replace("\n3\n", "\n2\n")), "unsound"),
        ((404, r#"{"code":"not_found"}"#.to_owned()), "withheld"),
    ] {
        let url = with_checkpoint(answer);
        only_finding(&shell, &url, "", kind);
        only_finding(&shell, &url, "--state state", kind);
    }
}

#[test]
fn a_shorter_history_is_kept_as_evidence_for_whoever_has_the_longer() {
    let (store, logs) = store_with(&[("log", &[1, 2])]);
    let register = [registration(&store, logs[0], 3)];
    let (honest, forked) = (serve(store, &register), serve(store_with(&[("log", &[9])]).0, &register));
    let shell = Shell::new();
    audit(&shell, &honest.url(), "--state state").has(0, &[]);
    for flags in ["", "--state state"] {
        only_finding(&shell, &forked.url(), flags, "withheld");
        shell.run("mv the*/shown-* shown.txt").has(0, &[]);
        shell
            .run(&only_finding(&shell, &honest.url(), "--checkpoint shown.txt", "contradiction"))
            .has(1, &["FORK PROVED"]);
    }
}

#[test]
fn a_saved_file_has_no_line_that_its_checkpoint_does_not_cover() {
    let (store, logs) = store_with(&[("log", &[1, 2])]);
    let earlier = notary().sign(logs[0], 2, StoredTree::new(&*store, logs[0]).root(2).unwrap());
    let server = serve(store.clone(), &[registration(&store, logs[0], 3)]);
    let shell = Shell::new();
    shell.write("earlier", ledger::export::trailer(&earlier));
    shell.run(&format!("contract export --url {} --all -o whole", server.url())).has(0, &[]);
    for damage in
        ["sed -i 3p saved/logs/*", "sed -i 1p saved/register.jsonl", "sed -i -e '3r earlier' -e 4d saved/logs/*"]
    {
        shell.run(&format!("rm -rf saved && cp -r whole saved && {damage}")).has(0, &[]);
        audit(&shell, "saved", "").has(1, &["UNSOUND", "it was added"]);
    }
}

#[test]
fn no_long_line_hides_what_a_saved_file_has() {
    let (store, logs) = store_with(&[("log", &[1])]);
    let server = serve(store.clone(), &[registration(&store, logs[0], 2)]);
    let shell = Shell::new();
    shell.run(&format!("contract export --url {} --all -o saved", server.url())).has(0, &[]);
    let log_file = format!("saved/logs/{}.jsonl", logs[0]);
    let spaces = " ".repeat(140_000);
    for file in [&log_file, "saved/register.jsonl"] {
        let whole = shell.read(file);
        let (entries, trailer) = whole.trim_end().rsplit_once('\n').unwrap();
        let forged = entries.lines().last().unwrap();
        let blank_lines = "\n".repeat(131_000 - trailer.len());
        for damaged in [
            format!("{entries}\n{forged}{spaces}\n{forged}\n{trailer}"),
            format!("{entries}{spaces}\n{forged}\n{trailer}"),
            format!("{entries}\n{forged}\n{spaces}\n{trailer}"),
            format!("{entries}\n{forged}{spaces}{trailer}"),
            format!("{entries}\n{forged}{}{trailer}{blank_lines}", &spaces[..200]),
        ] {
            shell.write(file, damaged);
            assert!(!audit(&shell, "saved", "").stdout.contains("sound:"));
            if file == log_file {
                shell.run(&format!("referee audit {file} --key {}", notary().public_key())).has(1, &["NOT SOUND"]);
            }
        }
        shell.write(file, whole);
    }
    audit(&shell, "saved", "").has(0, &["sound:"]);
}

#[test]
fn what_is_registered_on_request_must_be_what_was_shown() {
    let (shown, logs) = store_with(&[("log", &[1, 2])]);
    let other = store_with(&[("log", &[9, 9])]).0;
    let [first, all] = [1, 3].map(|size| registration(&other, logs[0], size));
    let servers = [serve(shown, &[first]), serve(other, &[first, all])];
    let clients = [0, 1].map(|place| client::Client::new(&servers[place].url()).unwrap());
    let was_asked = Arc::new(AtomicBool::new(false));
    let url = crate::witnesses::stand_in_for_paths(move |path, _| {
        let has_switched = was_asked.fetch_or(path.ends_with("/registration"), SeqCst) || was_asked.load(SeqCst);
        (200, String::from_utf8(clients[usize::from(has_switched)].get(path).unwrap()).unwrap())
    });
    let shell = Shell::new();
    shell.run(&only_finding(&shell, &url, "", "contradiction")).has(1, &["FORK PROVED"]);
}

#[test]
fn an_export_that_fails_leaves_the_folder_as_sound_as_it_was() {
    let shell = Shell::new();
    let (store, logs) = store_with(&[("log", &[1])]);
    let first = registration(&store, logs[0], 2);
    let early = serve(store, &[first]);
    shell.run(&format!("contract export --url {} --all -o saved", early.url())).has(0, &[]);
    let grown = store_with(&[("log", &[1, 2])]).0;
    let server = serve(grown.clone(), &[first, registration(&grown, logs[0], 3)]);
    let failing = with_answer(&server, format!("/v1/logs/{}/export", logs[0]), (500, String::new()));
    shell.run(&format!("contract export --url {failing} --all -o saved")).has(1, &["not saved", "run this again"]);
    audit(&shell, "saved", "").has(0, &["sound"]);
}

#[test]
fn a_damaged_folder_is_not_blamed_on_the_referee_and_is_mended_by_another_export() {
    let (store, logs) = store_with(&[("log", &[1, 2])]);
    let server = serve(store.clone(), &[registration(&store, logs[0], 3)]);
    let shell = Shell::new();
    let export = || shell.run(&format!("contract export --url {} --all -o saved", server.url())).has(0, &[]);
    export();
    for damage in ["2d", "3d", "3,4d", "2s/1000000/1000001/"] {
        shell.run(&format!("sed -i '{damage}' saved/logs/*")).has(0, &[]);
        audit(&shell, "saved", "").has(1, &["UNSOUND", "cut off or damaged; export again"]);
        export();
        audit(&shell, "saved", "").has(0, &["sound:"]);
    }
    for damage in ["1d", "2d"] {
        shell.run(&format!("rm -rf copy && cp -r saved copy && sed -i {damage} copy/register.jsonl")).has(0, &[]);
        audit(&shell, "copy", "").has(1, &["UNSOUND: the register", "cut off or damaged"]);
    }
    shell.run("rm saved/register.jsonl").has(0, &[]);
    audit(&shell, "saved", "").has(2, &["run `contract export --all` again"]);
    export();
    let padded = format!("(cat saved/logs/*; yes '' | head -140000) | referee audit - --key {}", notary().public_key());
    shell.run(&padded).has(1, &["too much white space"]);
}

#[test]
fn a_registration_from_another_history_of_the_register_is_noticed() {
    let logs: [(&str, &[i64]); 1] = [("log", &[1])];
    let (store, ids) = store_with(&logs);
    let [first, all] = [1, 2].map(|size| registration(&store, ids[0], size));
    let elsewhere = serve(store, &[all]);
    let trailer = client::Client::new(&elsewhere.url()).unwrap().registered_checkpoint(ids[0]).unwrap();
    let server = serve(store_with(&logs).0, &[first, all]);
    let shell = Shell::new();
    shell.write("kept.txt", trailer.registration.as_ref().unwrap());
    only_finding(&shell, &server.url(), "--checkpoint kept.txt", "contradiction");
    shell.write("trailer", trailer.to_line());
    shell.run(&format!("contract export --url {} --all -o saved", server.url())).has(0, &[]);
    shell.run("sed -i -e '2r trailer' -e 3d saved/logs/*").has(0, &[]);
    audit(&shell, "saved", "").has(1, &["another history of the register"]);

    let other_name = Notary::new(SecretKey::insecure("liar"), Some("other.example".parse().unwrap()));
    shell.write("kept.txt", other_name.sign(LogId::REGISTER, 0, Frontier::default().root()));
    audit(&shell, &server.url(), "--checkpoint kept.txt").has(2, &["is from other.example"]);
}
