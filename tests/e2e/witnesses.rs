//! Witnesses that know only the register, that make a quorum, that lose their record, and that stall.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use ledger::LogId;
use referee::chess::Options;

use crate::backups::lose_the_store;
use crate::harness::{Game, Served, Shell, eventually};
use crate::trust::witness;

/// The URL of a server that answers each request with what `answer` makes of its body: a status, and a text.
fn stand_in(answer: impl Fn(String) -> (u16, String) + Send + Clone + 'static) -> String {
    stand_in_for_paths(move |_, body| answer(body))
}

/// The same, for an `answer` that is given the request's path too.
pub fn stand_in_for_paths(answer: impl Fn(&str, String) -> (u16, String) + Send + Clone + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, answer) = (BufReader::new(stream.unwrap()), answer.clone());
            std::thread::spawn(move || {
                let mut head = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let request = head.next().unwrap_or_default();
                let path = request.split(' ').nth(1).unwrap_or_default();
                let length = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).last();
                let (status, text) =
                    answer(path, std::io::read_to_string(stream.by_ref().take(length.unwrap_or(0))).unwrap());
                let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}", text.len());
                let _ = write!(stream.get_mut(), "{head}\r\n\r\n{text}");
            });
        }
    });
    url
}

/// The URL of `witness` as it would be if it knew one origin line, that of the register, as standard witnesses do.
pub fn register_only(witness: &Served) -> String {
    let address = witness.address().to_owned();
    stand_in(move |body| {
        if !body.contains("/register\n") {
            return (403, "unknown log\n".into());
        }
        let mut stream = std::net::TcpStream::connect(&address).unwrap();
        write!(stream, "POST /add-checkpoint HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        let answer = crate::harness::response(stream);
        (answer.status, answer.body)
    })
}

/// The URL of a witness that never answers, and the body of each request that it gets.
fn stalling() -> (String, Receiver<String>) {
    let (sender, asked) = channel();
    let url = stand_in(move |body| {
        let _ = sender.send(body);
        loop {
            std::thread::park();
        }
    });
    (url, asked)
}

fn new_referee() -> Shell {
    let shell = Shell::new();
    drop(shell.serve(""));
    shell
}

#[test]
fn one_registration_with_a_witness_covers_every_log_offline_too() {
    let shell = new_referee();
    let witnessing = witness(&shell, "data/format.json", "127.0.0.1:0");
    let served = shell.serve(&format!("--witness {} witness/witness.vkey", register_only(&witnessing)));
    let audit = |source: &str| {
        shell.run(&format!("referee audit {source} --key data/format.json --witness witness/witness.vkey"))
    };
    let games = ["first", "second"].map(|nonce| Game::create(&served.client, nonce, &Options::default()));
    for game in &games {
        let early = served.export(game.log);
        game.play(&served.client, "f3 e5 g4 Qh4");
        let export = served.export(game.log);
        shell.write("log.jsonl", &export);
        audit("log.jsonl").has(0, &["its checkpoint is in the register, which is cosigned by"]);
        audit(&format!("{} --log {} --follow", served.client.url(), game.log)).has(0, &["sound"]);

        let registration = |export: &str| export[export.find(",\"registration\"").unwrap()..].to_owned();
        shell.write("log.jsonl", export.replace(&registration(&export), &registration(&early)));
        audit("log.jsonl").has(1, &["another log, size or root"]);
        shell.write("log.jsonl", export.replace(&registration(&export), "}"));
        audit("log.jsonl").has(1, &["not cosigned by"]);
    }
    assert!(!shell.read("referee.log").contains("ERROR"), "{}", shell.read("referee.log"));
}

#[test]
fn only_the_kind_of_cosignature_that_is_demanded_counts_and_a_saved_log_needs_its_own_beyond_the_register() {
    let shell = new_referee();
    let witnessing = witness(&shell, "data/format.json", "127.0.0.1:0");
    let served = shell.serve(&format!("--witness {} witness/witness.vkey", witnessing.client.url()));
    let audit = |source: &str| {
        shell.run(&format!("referee audit {source} --key data/format.json --witness witness/witness.vkey"))
    };
    let game = Game::new(&served.client);
    served.client.registered_checkpoint(game.log).unwrap();
    shell.run(&format!("contract export --url {} --all -o saved", served.client.url())).has(0, &[]);
    let file = format!("saved/logs/{}.jsonl", game.log);

    game.play(&served.client, "e4");
    let export = served.export(game.log);
    shell.write(&file, &export);
    audit("saved --all").has(0, &["sound"]);
    shell.write(&file, export[..export.find(",\"registration\"").unwrap()].to_owned() + "}");
    audit(&format!("{file} --cosigned log")).has(0, &["its checkpoint is cosigned by"]);
    audit(&format!("{file} --cosigned register")).has(1, &["not in a register that is cosigned by"]);
    shell.run(&format!("referee audit {file} --key data/format.json --cosigned log")).has(2, &["needs a witness"]);

    drop(witnessing);
    game.play(&served.client, "e5");
    shell.write(&file, served.export(game.log));
    audit("saved --all").has(1, &["not cosigned by"]);
}

#[test]
fn a_policy_names_the_referee_and_a_quorum() {
    let shell = new_referee();
    let start = |name| {
        shell.start(&format!(
            "exec referee witness --data {name} --name {name} --listen 127.0.0.1:0 --trust data/format.json 2>>w.log"
        ))
    };
    let [a, b, c] = ["a", "b", "c"].map(start);
    let line = |name: &str, url: &str| {
        format!("witness {name} {} {url}\n", shell.read(&format!("{name}/witness.vkey")).trim())
    };
    let witnesses = line("a", a.client.url()) + &line("b", &register_only(&b)) + &line("c", c.client.url());
    shell.write("policy", format!("{witnesses}group two 2 a b c\nquorum two\n"));
    let served = shell.serve("--policy policy");
    let log_line = format!("\u{feff}log {}\r\n", served.ask("GET /v1/register/vkey", "", b"").body);
    shell.write("policy", log_line + &shell.read("policy"));
    let game = Game::new(&served.client);
    let audit = |flags: &str| shell.run(&format!("referee audit {} --policy policy {flags}", served.client.url()));
    let of_game = format!("--log {}", game.log);

    drop(c);
    audit(&of_game).has(0, &["is cosigned by a", "in the register, which is cosigned by b"]);
    audit("--all").has(0, &["cosigned by a", "cosigned by b"]);
    audit(&format!("{of_game} --cosigned log")).has(1, &["not cosigned by b or c"]);
    audit(&format!("{of_game} --cosigned log --follow")).has(1, &["not cosigned by b or c"]);
    audit(&format!("{of_game} --cosigned register")).has(0, &["which is cosigned by a. Only an audit with --all"]);
    audit(&format!("{of_game} --witness c/witness.vkey")).has(1, &["not cosigned by c"]);
    audit(&format!("--all --key {}", game.keys("white")[0].public())).has(2, &["no log with the key"]);
    drop(a);
    game.play(&served.client, "e4");
    for flags in [&of_game, "--all", &format!("{of_game} --follow")] {
        audit(flags).has(1, &["not cosigned by a or c"]);
    }
}

#[test]
fn a_witness_that_has_lost_its_record_is_told_the_log_from_its_start() {
    let shell = new_referee();
    let witnessing = witness(&shell, "data/format.json", "127.0.0.1:0");
    let served = shell.serve(&format!("--witness {} witness/witness.vkey", witnessing.client.url()));
    let game = Game::new(&served.client);
    for san in ["e4", "e5"] {
        game.play(&served.client, san);
        served.client.registered_checkpoint(game.log).unwrap();
        for log in [game.log, LogId::REGISTER] {
            assert_eq!(served.client.checkpoint(log).unwrap().matches('—').count(), 2);
        }
        shell.run("rm witness/checkpoints-v1/*").has(0, &[]);
    }
    assert!(
        shell.read("referee.log").contains("lost part of its record") && !shell.read("referee.log").contains("forked")
    );
}

#[test]
fn witnesses_are_asked_at_once_and_never_under_the_lock_of_a_log() {
    let shell = new_referee();
    let game = Game::new(&shell.serve("").client);
    shell.run("referee backup data backup").has(0, &[]);
    lose_the_store(&shell);
    let [(first_url, first), (second_url, second)] = [(); 2].map(|()| stalling());
    let key = |name: &str| ledger::WitnessKey {
        name: name.parse().unwrap(),
        key: ledger::SecretKey::insecure(name).public(),
    };
    let served = shell.serve(&format!("--witness {first_url} {} --witness {second_url} {}", key("a"), key("b")));
    let sent = game.prepare(&served.client, "e4");
    let _waiting = served.send(&format!("POST /v1/logs/{}/commits", game.log), "", &sent.to_bytes());
    for asked in [first, second] {
        eventually(|| asked.try_iter().any(|body| body.contains(&game.log.to_string())));
    }
    served.client.status(game.log).unwrap();
    // Each request to a witness is logged when it has timed out, so all of that happened while the first was open.
    assert!(!shell.read("referee.log").contains(&format!("log {}", game.log)), "{}", shell.read("referee.log"));
}

#[test]
fn a_bundle_of_entries_is_compressed_for_those_who_ask() {
    let shell = Shell::new();
    let served = shell.serve("");
    let path = format!("/v1/logs/{}/tile/entries/000.p/3", Game::new(&served.client).log);
    let ask = |header: &str| served.ask(&format!("GET {path}"), header, b"");
    let compressed = ask("Accept-Encoding: br, GZIP;q=0.5\r\n");
    assert!(compressed.head.contains("content-encoding: gzip") && compressed.head.contains("vary: accept-encoding"));
    for header in ["", "Accept-Encoding: gzip; q=0.0\r\n"] {
        let plain = ask(header);
        assert!(!plain.head.contains("content-encoding"));
        // The client asks for gzip, and unpacks it.
        assert_eq!(plain.body, String::from_utf8_lossy(&served.client.get(&path).unwrap()));
    }
}
