//! UCI engines as they really behave.

use std::os::unix::fs::PermissionsExt;

use crate::harness::Shell;

/// Writes an engine that notes what it is told, and has these arms in its `case`.
fn write_engine(shell: &Shell, arms: &str) {
    let script = format!(
        "#!/bin/sh\necho \"$@\" > flags\nwhile read -r line; do echo \"$line\" >> told\n\
         case $line in uci) echo uciok;; isready) echo readyok;; {arms} esac; done\n"
    );
    shell.write("engine", script);
    std::fs::set_permissions(shell.path("engine"), std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn an_engine_gets_its_flags_the_moves_that_could_repeat_a_time_and_stop() {
    let shell = Shell::new();
    // It searches until it is stopped, and then moves its knight out or back.
    write_engine(
        &shell,
        "position*g1f3) move=g8f6;; position*) move=f6g8;; go*) echo 'info depth 9 nodes 2000';; stop) echo bestmove $move;;",
    );
    let peer = shell.peer("127.0.0.1:0", "--uci './engine --uci'");
    let challenge = format!("referee challenge {} --player outside", peer.client.url());
    let moves = "referee game move Nf3 && referee game wait && referee game move Ng1 && referee game wait";
    shell.run(&format!("{challenge} && {moves}")).has(0, &["2... Ng8"]);
    let told = shell.read("told");
    assert!(told.contains(" w KQkq - 0 1 moves g1f3 g8f6 f3g1\ngo nodes 2000 movetime 30000 "), "{told}");
    assert_eq!((told.matches("stop").count(), shell.read("flags").trim()), (2, "--uci"));
}

#[test]
#[ignore = "needs toga2 and gnuchess"]
fn a_whole_game_against_each_engine_that_ignores_a_limit_on_nodes() {
    for engine in ["toga2", "gnuchess --uci"] {
        let shell = Shell::new();
        let peer = shell.peer("127.0.0.1:0", &format!("--uci '/usr/games/{engine}'"));
        let said = shell.run(&format!("referee challenge {}", peer.client.url())).has(0, &[]).stdout;
        assert!(["1-0 (", "0-1 (", "1/2-1/2 ("].iter().any(|result| said.contains(result)), "{said}");
        // A peer that is killed cannot end its engine, and gnuchess does not end when its input does.
        peer.terminate();
    }
}
