//! Clients that take more than their share. Memory stays bounded, and an honest team plays on.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use ledger::SecretKey;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::harness::{Game, Served, Shell, eventually, response};

const OPENING: &str = "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6";

fn with_many_files() -> Shell {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    Shell::new()
}

fn connect(served: &Served, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(served.address()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream.write_all(bytes).unwrap();
    stream
}

fn post(game: &Game, headers: &str, length: usize, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "POST /v1/logs/{}/commits HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {length}\r\n\r\n",
        game.log
    );
    [head.as_bytes(), body].concat()
}

/// The status of the next answer on a connection that stays open.
fn next_status(stream: &mut TcpStream) -> u16 {
    let mut answer = Vec::new();
    while !answer.ends_with(b"}") {
        let mut chunk = [0; 4096];
        let read = stream.read(&mut chunk).unwrap();
        assert!(read > 0);
        answer.extend(&chunk[..read]);
    }
    String::from_utf8_lossy(&answer[9..12]).parse().unwrap()
}

#[test]
fn slow_senders_cannot_hold_every_connection() {
    let shell = with_many_files();
    let served = shell.serve("--max-connections 200 --request-timeout 3600");
    let game = Game::new(&served.client);
    let starts = [Vec::new(), b"GET /v1/lo".to_vec(), post(&game, "", 60_000, &[b' '; 50_000])];
    let mut slow: Vec<_> = starts.iter().cycle().take(1500).map(|start| connect(&served, start)).collect();
    game.play(&served.client.clone().with_retries(1), OPENING);
    assert!(served.metric("http_connections") <= 200 && served.peak_memory() < 150, "{}", served.peak_memory());
    assert_eq!(slow[0].read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_request_that_never_ends_is_timed_out() {
    let shell = Shell::new();
    let served = shell.serve("--request-timeout 1");
    let game = Game::new(&served.client);
    let mut head = connect(&served, b"GET /v1/lo");
    let body = connect(&served, &post(&game, "", 100, b"{"));
    assert_eq!(response(body).status, 408);
    head.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn five_thousand_long_polls_wait_and_are_all_answered() {
    let shell = with_many_files();
    let served = shell.serve("--max-requests 10000 --max-requests-per-client 10000");
    let watched = Game::new(&served.client);
    let other = Game::create(&served.client, "other", &Default::default());
    let e4 = watched.prepare(&served.client, "e4");
    let polls: Vec<_> =
        (0..5000).map(|_| served.send(&format!("GET /v1/logs/{}?wait=3", watched.log), "", b"")).collect();
    eventually(|| served.metric("http_connections") > 5000);
    other.play(&served.client, OPENING);
    served.client.submit(&e4).unwrap();
    assert!(polls.into_iter().all(|poll| response(poll).json()["size"] == 4));
    assert!(served.peak_memory() < 400, "{}", served.peak_memory());
}

/// Has `connections` send `request` again and again while the honest team plays without retries.
fn flood(served: &Served, game: &Game, connections: usize, request: &[u8], expected: &[u16]) -> usize {
    let done = AtomicBool::new(false);
    let answered = AtomicUsize::new(0);
    let busy = AtomicUsize::new(0);
    let send = || {
        let mut stream = connect(served, request);
        let mut counted = false;
        while !done.load(SeqCst) {
            let status = next_status(&mut stream);
            assert!(expected.contains(&status), "{status}");
            if status == 429 {
                busy.fetch_add(1, SeqCst);
                std::thread::sleep(Duration::from_millis(20));
            } else if !counted {
                counted = true;
                answered.fetch_add(1, SeqCst);
            }
            stream.write_all(request).unwrap();
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..connections {
            scope.spawn(send);
        }
        let played = scope.spawn(|| {
            eventually(|| answered.load(SeqCst) == connections);
            game.play(&served.client, OPENING);
        });
        let played = played.join();
        done.store(true, SeqCst);
        played.unwrap();
    });
    assert!(served.peak_memory() < 200, "{}", served.peak_memory());
    busy.into_inner()
}

/// A commit with 32 signatures by strangers, the last of them bad if `spoiled`.
fn costly(served: &Served, game: &Game, spoiled: bool) -> Vec<u8> {
    let strangers: Vec<_> = (0..32).map(|number| SecretKey::insecure(&number.to_string())).collect();
    let mut envelope = game.remark(&served.client, "flood").unwrap().commit.signed_by(&strangers);
    envelope.signatures.last_entry().unwrap().get_mut().0[0] ^= u8::from(spoiled);
    envelope.to_bytes()
}

#[test]
fn a_flood_of_bad_signatures_from_the_teams_own_address_takes_one_thread() {
    let shell = with_many_files();
    let served = shell.serve("--max-requests 16");
    let game = Game::new(&served.client);
    let body = costly(&served, &game, true);
    flood(&served, &game, 100, &post(&game, "", body.len(), &body), &[401, 429]);
}

#[test]
fn a_flood_from_another_address_fills_only_its_own_share() {
    let shell = with_many_files();
    let served = shell.serve("--behind-proxy --max-requests 16 --max-requests-per-client 8");
    let game = Game::new(&served.client);
    let body = costly(&served, &game, false);
    let request = post(&game, "X-Forwarded-For: 127.0.0.1, 192.0.2.7\r\n", body.len(), &body);
    assert!(flood(&served, &game, 40, &request, &[409, 422, 429]) > 0);
}

#[test]
fn oversized_and_deeply_nested_bodies_are_refused_as_they_come() {
    let shell = with_many_files();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let huge: Vec<_> = (0..200).map(|_| connect(&served, &post(&game, "", 1 << 40, &[b' '; 20_000]))).collect();
    assert!(huge.into_iter().all(|mut stream| next_status(&mut stream) == 413));
    let head =
        format!("POST /v1/logs/{}/commits HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n", game.log);
    assert_eq!(next_status(&mut connect(&served, format!("{head}ffffffff\r\n{}", " ".repeat(70_000)).as_bytes())), 413);
    flood(&served, &game, 20, &post(&game, "", 65_000, &[b'['; 65_000]), &[400, 429]);
}

#[test]
fn readers_that_stall_hold_only_so_much_and_only_so_long() {
    let shell = with_many_files();
    let served = shell.serve("--max-buffered 128 --request-timeout 2");
    let client = &served.client;
    let game = Game::new(&served.client);
    for _ in 0..253 {
        client.submit(&game.remark(client, &"x".repeat(30_000)).unwrap()).unwrap();
    }
    // Each answer has 8 MB, so without a limit the stalled requests would hold 800 MB.
    let tile = format!("GET /v1/logs/{}/tile/entries/000", game.log);
    let stall = |request: &str| {
        let mut stream = served.send(request, "", b"");
        let mut start = [0; 12];
        stream.read_exact(&mut start).unwrap();
        stream
    };
    let stalled: Vec<_> = (0..100).map(|_| stall(&tile)).collect();
    game.play(client, OPENING);
    assert!(served.metric("http_responses_total{status=\"429\"}") > 0);
    assert!(served.peak_memory() < 400, "{}", served.peak_memory());
    eventually(|| served.ask(&tile, "", b"").status == 200 && served.metric("http_connections") <= 3);
    drop(stalled);
}
