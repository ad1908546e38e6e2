//! Keys that the real `ssh-keygen` has made, and the real `ssh-agent`.

use crate::harness::Shell;
use crate::proposals::found;

const PAY: &str = "contract draft --action PAY --post /pay/amount.num=90 -o pay.json";
/// What follows this has an agent with the key `cy`, whose passphrase is "secret".
const WITH_AGENT: &str = r#"set -e
    eval "$(ssh-agent -a "$PWD/agent")"; trap 'kill $SSH_AGENT_PID' EXIT
    printf '#!/bin/sh\necho secret\n' > ask; chmod +x ask
    SSH_ASKPASS=./ask SSH_ASKPASS_REQUIRE=force ssh-add cy
"#;

#[test]
fn files_and_the_agent_sign_and_decline() {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.run("ssh-keygen -t ed25519 -N '' -f bo && ssh-keygen -t ed25519 -N secret -f cy").has(0, &[]);
    found(&mut shell, &served, "/board", "examples/treasury/treasury.rules");
    shell.run(PAY).has(0, &[]);
    shell.run("setsid --wait contract sign pay.json --key cy").has(2, &["encrypted", "ssh-add"]);
    shell.run("contract sign pay.json --key cy.pub").has(2, &["no private key", "ssh-add"]);
    let at_a_terminal =
        |typed: &str| format!("(sleep 1; echo {typed}) | script -qec 'contract sign pay.json --key cy' /dev/null");
    shell.run(&at_a_terminal("wrong")).has(2, &["passphrase"]);
    shell.run(&at_a_terminal("secret")).has(0, &["it has 1 signature"]);
    shell
        .run("sed -i 's/$/\\r/' bo && contract sign pay.json --key bo && contract submit pay.json")
        .has(0, &["accepted"]);

    let through_the_agent = "contract draft --action PAY --post /pay/amount.num=1 -o small.json
        contract sign small.json --key cy.pub ann.key
        contract submit small.json
        contract draft --action PAY --post /pay/amount.num=2 -o other.json
        contract decline other.json --key cy";
    shell.run(&format!("{WITH_AGENT}{through_the_agent}")).has(0, &["accepted", "declined"]);
    drop(served);
    shell.audit_all("").has(0, &["sound"]);
}

#[test]
fn authorized_keys_make_a_roster_and_other_types_are_refused() {
    let shell = Shell::new();
    let set_up = r#"set -e
        for name in ann bo; do ssh-keygen -t ed25519 -N '' -C $name@laptop -f $name; done
        ssh-keygen -t ecdsa -N '' -f other
        (echo '# the board'; cat ann.pub; echo; printf 'command="a b",no-pty '; cat bo.pub) > authorized_keys"#;
    shell.run(set_up).has(0, &[]);
    let from_files = shell.run("contract roster ann.pub bo.pub").has(0, &["ann = ", "bo = "]).stdout;
    assert_eq!(shell.run("contract roster authorized_keys").stdout, from_files);
    shell.run("cat other.pub >> authorized_keys; contract roster authorized_keys").has(2, &["line 5", "ed25519"]);
    shell.run("contract sign draft.json --key other").has(2, &["ecdsa", "ssh-keygen -t ed25519"]);
}
