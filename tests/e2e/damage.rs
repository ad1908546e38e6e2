//! Flipped bytes, cut-off files, lost power, and a disk that fails a sync.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use referee::chess::Options;

use crate::crashes::{rounds, survives};
use crate::harness::{Game, Shell, root};

fn files(shell: &Shell) -> Vec<PathBuf> {
    shell.run("find data -type f -size +0 | sort").stdout.lines().map(|name| shell.path(name)).collect()
}

#[test]
fn damage_anywhere_is_repaired_or_refused() {
    let shell = Shell::new();
    let mut rng = fastrand::Rng::with_seed(4);
    let served = shell.serve("");
    let games = ["a", "b"].map(|nonce| Game::create(&served.client, nonce, &Options::default()));
    let first_move = games[0].prepare(&served.client, "e4");
    games
        .iter()
        .for_each(|game| game.play(&served.client, "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 c3 O-O"));
    assert!(served.terminate().success());
    // A second start leaves sled's snapshot file in the folder too.
    let served = shell.serve("");
    let exports = games.each_ref().map(|game| served.export(game.log));
    assert!(served.terminate().success());
    shell.run("mv data whole").has(0, &[]);

    let mut repaired = 0;
    let mut refused = 0;
    for round in 0..rounds("COUNTERSIGN_DAMAGE_ROUNDS", 200) {
        shell.run("rm -rf data referee.log && cp -r whole data").has(0, &[]);
        // Half of the rounds damage one of the two large files. The zeros that pad a file's end are never chosen.
        let all = files(&shell);
        let path = if rng.bool() {
            shell.path(["data/journal", "data/sled/db"][rng.usize(..2)])
        } else {
            all[rng.usize(..all.len())].clone()
        };
        let mut bytes = std::fs::read(&path).unwrap();
        let at = rng.usize(..=bytes.iter().rposition(|byte| *byte != 0).unwrap());
        let cut = rng.u8(..3) == 0;
        if cut {
            bytes.truncate(at)
        } else {
            bytes[at] ^= rng.u8(1..)
        }
        std::fs::write(&path, bytes).unwrap();
        let what = format!("round {round}: {} at {at} of {}", if cut { "a cut" } else { "a flip" }, path.display());

        let started =
            shell.try_start("exec referee serve --data data --listen 127.0.0.1:0 --log-level warn 2>referee.log");
        if let Ok(served) = &started {
            assert_eq!(games.each_ref().map(|game| served.export(game.log)), exports, "{what}");
            assert!(served.client.submit(&first_move).unwrap().repeated, "{what}");
            games[1].play(&served.client, "h3");
        }
        let log = shell.read("referee.log");
        assert!(!log.contains("panicked"), "{what}: {log}");
        match started {
            Ok(_) if path.ends_with("journal") => assert!(log.contains("repaired it from sled"), "{what}: {log}"),
            Ok(_) => repaired += usize::from(log.contains("WARN")),
            Err(status) => {
                let has_no_copy = path.ends_with("format.json") || path.ends_with("referee.key");
                assert!(has_no_copy && status.code() == Some(1) && log.contains("backup"), "{what}: {status} {log}");
                refused += 1;
            }
        }
    }
    assert!(repaired > 0 && refused > 0, "{repaired} repaired, {refused} refused");
}

/// A shell whose referees run on the disk of `disk_shim.c`.
fn on_a_shimmed_disk() -> Shell {
    let mut shell = Shell::new();
    shell
        .run(&format!(
            "mkdir synced && cc -Wall -Wextra -Werror -shared -fPIC -o shim.so '{}'",
            root().join("tests/e2e/disk_shim.c").display()
        ))
        .has(0, &[]);
    let variables = [("LD_PRELOAD", "shim.so"), ("SYNCED", "synced"), ("FAIL_SYNC", "fail")]
        .map(|(name, file)| (name, shell.path(file).display().to_string()));
    shell.variables.extend(variables);
    shell
}

#[test]
fn lost_power_loses_no_acknowledged_commit() {
    let shell = on_a_shimmed_disk();
    let cut_power = || {
        for path in files(&shell) {
            let synced = shell.path(&format!("synced/{}", path.metadata().unwrap().ino()));
            std::fs::write(&path, std::fs::read(synced).unwrap_or_default()).unwrap();
        }
    };
    survives(&shell, rounds("COUNTERSIGN_POWER_ROUNDS", 6), cut_power);
}

#[test]
fn a_failed_sync_stops_writes_and_is_never_retried() {
    let shell = on_a_shimmed_disk();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let envelope = game.prepare(&served.client, "e4");
    let before = served.export(game.log);
    shell.write("fail", "");
    for _ in 0..3 {
        assert_eq!(served.client.submit(&envelope).unwrap_err().problem().unwrap().status, 503);
    }
    assert!(!shell.path("fail").exists(), "later syncs would succeed");
    assert_eq!((served.export(game.log), served.ask("GET /healthz", "", b"").status), (before, 503));
    drop(served);
    assert_eq!(shell.serve("").client.submit(&envelope).unwrap().index, 3);
}
