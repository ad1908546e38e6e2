//! `contract run`, under the example rules for a deploy.

use crate::harness::{Served, Shell, eventually};

const DEPLOY: &str = "contract run --key runner.key --action deploy --post /live/build.text=v7";

/// A private referee whose contract has a team of five and a runner.
fn founded() -> (Shell, Served) {
    let mut shell = Shell::new();
    let served = shell.serve("--private");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    shell.variables.push(("COUNTERSIGN_TOKEN", shell.read("data/token")));
    let made = shell.run("contract keygen a b c d e runner >&2 && contract create --contract main=a.pub").has(0, &[]);
    shell.variables.push(("COUNTERSIGN_LOG", made.stdout.trim().into()));
    shell.run(&format!("{DEPLOY} -- touch ran")).has(125, &["not run", "has no rule"]);
    let team: String = "abcde".chars().map(|name| format!(" --post /team/{name}.id={name}.pub")).collect();
    let rules = "--rules examples/deploy/deploy.rules --post /ci/runner.id=runner.pub";
    shell.run(&format!("contract found main --key a.key {rules} {team}")).has(0, &["accepted"]);
    (shell, served)
}

fn approve(shell: &Shell) {
    let draft = "contract draft --action APPROVE --post /approved/build.text=v7 -o ok.json";
    shell.run(&format!("{draft} && contract sign ok.json --key a.key b.key && contract submit ok.json")).has(0, &[]);
}

#[test]
fn a_command_runs_once_for_each_approval_and_gives_its_exit_status() {
    let (shell, _served) = founded();
    let deploy = format!("{DEPLOY} -- sh -c 'echo $0 >> ran; echo deployed; exit 7' v7");
    shell.run(&deploy).has(125, &["not run", "for_an_hour"]);
    approve(&shell);
    assert_eq!(shell.run(&deploy).has(7, &["accepted as entry"]).stdout, "deployed\n");
    shell.run(&deploy).has(125, &["only_once"]);
    assert_eq!(shell.read("ran"), "v7\n");
    shell.run("contract status main").has(0, &[r#"/call/tool.text = "sh""#, "echo deployed"]);

    approve(&shell);
    shell.run(&format!("{DEPLOY} --post /call/tool.text=ls -- true")).has(125, &["describes the command"]);
    shell.run(&format!("{DEPLOY} -- ./missing")).has(127, &["cannot start"]);
    shell.run("referee audit $COUNTERSIGN_URL --log $COUNTERSIGN_LOG --key data/format.json").has(0, &["sound"]);
}

#[test]
fn a_command_waits_for_its_signers_and_is_declined_if_it_is_stopped() {
    let (shell, _served) = founded();
    let run = "contract run --key runner.key --post /other.num=1 -- touch";
    let id = "$(contract inbox --key a.key --wait --ids)";
    shell.run(&format!("{run} stopped & echo {id}; kill $!; wait $!")).has(125, &["withdrawn"]);
    shell.run("contract inbox --key a.key").has(0, &["0 proposals"]);
    let decline = format!("{run} declined & contract decline {id} --key e.key; wait $!");
    shell.run(&decline).has(125, &["team/e has declined it"]);
    shell.run(&format!("{run} signed & contract sign {id} --key a.key b.key c.key d.key; wait $!")).has(0, &[]);
    assert_eq!(["stopped", "declined", "signed"].map(|name| shell.path(name).exists()), [false, false, true]);
}

#[test]
fn a_run_that_was_cut_short_is_not_repeated_unasked() {
    let (shell, _served) = founded();
    for victim in ["$PPID", "$$"] {
        let command = format!("sh -c 'echo run >> ran; test -e survive || kill -9 {victim}'");
        approve(&shell);
        shell.run(&format!("rm -f ran survive; {DEPLOY} -- {command}; exit $?")).has(137, &[]);
        approve(&shell);
        shell.run(&format!("{DEPLOY} -- {command}")).has(125, &["outcome is unknown", "--again"]);
        shell.run(&format!("touch survive; {DEPLOY} --again -- {command}")).has(0, &[]);
        eventually(|| shell.read("ran") == "run\nrun\n");
    }
}

#[test]
fn a_command_that_catches_the_signal_was_cut_short_all_the_same() {
    let (shell, _served) = founded();
    let command =
        "sh -c 'trap \"exit 3\" TERM; echo \"run $COUNTERSIGN_TOKEN\" >> ran; kill $PPID; sleep 30 >&- 2>&- & wait'";
    approve(&shell);
    shell.run(&format!("{DEPLOY} -- {command}")).has(3, &[]);
    approve(&shell);
    shell.run(&format!("{DEPLOY} -- {command}")).has(125, &["outcome is unknown"]);
    assert_eq!(shell.read("ran"), "run \n");
}
