//! `referee serve --private`.

use crate::harness::{Game, Shell};

#[test]
fn only_the_routes_that_show_nothing_of_a_log_are_answered_without_the_token() {
    let shell = Shell::new();
    let served = shell.serve("--private");
    let token = shell.read("data/token").trim().to_owned();
    let log = Game::new(&served.client.clone().with_token(Some(token.clone()))).log.to_string();
    let with_token = format!("Authorization: Bearer {token}\r\n");

    let mut public = Vec::new();
    for (route, methods) in served.ask("GET /openapi.json", "", b"").json()["paths"].as_object().unwrap() {
        let path = route.replace("{log}", &log).replace("{name}", "white").replace("{tile}", "entries/000.p/1");
        for method in methods.as_object().unwrap().keys() {
            let request = format!("{} {}", method.to_uppercase(), path.replace("{id}", &log));
            let answers = ["", "Authorization: Bearer wrong\r\n"].map(|header| served.ask(&request, header, b""));
            if answers.iter().any(|answer| answer.status != 401) {
                public.push(route.clone());
            } else if !route.ends_with("events") {
                assert_ne!(served.ask(&request, &with_token, b"").status, 401, "{request}");
            }
        }
    }
    assert_eq!(public, ["/healthz", "/llms.txt", "/openapi.json", "/v1/logs/{log}/view"]);
    let view_of = |log: &str| served.ask(&format!("GET /v1/logs/{log}/view"), "", b"").body;
    assert_eq!(view_of(&log), view_of(&"0".repeat(64)));
    assert!(
        served
            .ask(&format!("GET /v1/logs/{log}/tile/0/000.p/1"), &with_token, b"")
            .head
            .contains("cache-control: private")
    );
}

#[test]
fn every_command_reads_a_private_referee_with_the_token() {
    let mut shell = Shell::new();
    let served = shell.serve("--private");
    let token = shell.read("data/token");
    let client = served.client.clone().with_token(Some(token.trim().into()));
    let game = Game::new(&client);
    game.play(&client, "f3 e5 g4 Qh4#");
    let (url, log) = (served.client.url(), game.log);
    shell.variables.extend([("COUNTERSIGN_URL", url.into()), ("COUNTERSIGN_LOG", log.to_string())]);
    for command in [
        "contract status".to_owned(),
        "contract log".to_owned(),
        "contract export".to_owned(),
        format!("contract check --url {url} --brief"),
        format!("referee audit {url} --log {log} --key data/format.json"),
        format!("referee audit {url}/v1/logs/{log} --follow --key data/format.json"),
        format!("referee game watch '{url}/board#log={log}'"),
        format!("referee play --url {url} --seed 1"),
    ] {
        let refused = shell.run(&command);
        assert!(refused.code != 0 && refused.stderr.contains("COUNTERSIGN_TOKEN"), "{command}: {}", refused.stderr);
        shell.run(&format!("COUNTERSIGN_TOKEN=$(cat data/token) {command}")).has(0, &[]);
    }
}
