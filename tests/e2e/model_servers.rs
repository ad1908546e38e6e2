//! Language models behind servers that answer as the vendors' and the gateways' do.

use serde_json::{Value, json};

use crate::harness::{Output, Shell};
use crate::stand_in::{Reply, StandIn};

const SUGGEST: &str = "contract suggest-rule 'once a draw was offered, resigning takes nine signatures'";
const RULE: &str = "nine: always([+OFFER_DRAW] always([+RESIGN -threshold(9, /team/pieces)] false))";

fn chat(message: Value, reason: &str) -> Reply {
    Reply::Document(json!({"choices": [{"message": message, "finish_reason": reason}]}))
}

fn messages(content: Value, reason: &str) -> Reply {
    Reply::Document(json!({"content": content, "stop_reason": reason}))
}

/// Each way in which a server says that the model has spent all its tokens on thought.
fn lost_in_thought() -> [(&'static str, Reply); 4] {
    [
        ("openai", chat(json!({"content": null}), "length")),
        ("openai", chat(json!({"content": "", "reasoning_content": "Perhaps e4"}), "length")),
        ("openai", chat(json!({"content": "<think>\nPerhaps d4"}), "length")),
        ("anthropic", messages(json!([{"type": "thinking", "thinking": "Hm", "signature": "s"}]), "max_tokens")),
    ]
}

/// Runs `command` with a model that gives these replies, and gives the requests too.
fn run(shell: &Shell, command: &str, api: &str, script: Vec<Reply>) -> (Output, Vec<Value>) {
    let model = StandIn::start(script);
    let output = shell.run(&format!("{command} --model m --model-api {api} --model-url {}", model.url));
    (output, model.requests().into_iter().map(|(_, request)| request).collect())
}

fn play(api: &str, script: Vec<Reply>) -> (Output, Vec<Value>) {
    let shell = Shell::new();
    let peer = shell.peer("127.0.0.1:0", "");
    run(&shell, &format!("referee challenge {}", peer.client.url()), api, script)
}

fn limit(request: &Value) -> u64 {
    request["max_completion_tokens"].as_u64().or(request["max_tokens"].as_u64()).unwrap()
}

#[test]
fn a_model_that_thinks_gets_room_and_its_thoughts_are_no_move() {
    for (api, cut_off) in lost_in_thought() {
        let script = vec![cut_off, Reply::Text("<think>d4? Or c4?</think>\ne4"), Reply::Text("a4?</think>RESIGN")];
        let (output, requests) = play(api, script);
        assert!(!output.has(0, &["1. e4", "0-1 (resignation)"]).stdout.contains("illegal"));
        assert_eq!(requests.iter().map(limit).collect::<Vec<_>>(), [2048, 18_048, 18_048]);
    }
}

#[test]
fn silence_is_neither_a_try_nor_a_vote_nor_an_answer_to_keep() {
    let twice =
        || lost_in_thought().into_iter().zip(lost_in_thought()).map(|((api, one), (_, other))| (api, vec![one, other]));
    for (api, script) in twice() {
        assert!(!play(api, script).0.has(1, &["had not finished", "nothing lost"]).stdout.contains("illegal"));
    }
    for (api, script) in twice() {
        let shell = Shell::new();
        run(&shell, "referee play --agents queen:model --model-cache cache", api, script)
            .0
            .has(1, &["had not finished"]);
        assert!(!shell.path("cache").exists());
    }
}

#[test]
fn thoughts_and_their_signatures_go_back_as_they_came() {
    let function = json!({"name": "chess_get_board", "arguments": "{}"});
    let signed = json!({"google": {"thought_signature": "sig"}});
    let calls = json!([
        {"id": "a", "type": "function", "function": function, "extra_content": signed},
        {"id": "b", "type": "function", "function": function},
    ]);
    let message = json!({"role": "assistant", "content": "Hm.", "reasoning_content": "Look.", "tool_calls": calls});
    let (output, requests) = play("openai", vec![chat(message.clone(), "tool_calls"), Reply::Text("RESIGN")]);
    output.has(0, &["0-1"]);
    let sent = &requests[1]["messages"];
    assert_eq!([&sent[2], &sent[3]["tool_call_id"], &sent[4]["tool_call_id"]], [&message, &json!("a"), &json!("b")]);

    let blocks = json!([
        {"type": "thinking", "thinking": "Look.", "signature": "sig"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "tool_use", "id": "a", "name": "chess_get_board", "input": {}},
    ]);
    let (output, requests) = play("anthropic", vec![messages(blocks.clone(), "tool_use"), Reply::Text("RESIGN")]);
    output.has(0, &["0-1"]);
    assert_eq!(requests[1]["messages"][1]["content"], blocks);
}

#[test]
fn a_gateway_gets_what_current_models_take_and_an_old_server_what_it_knows() {
    let in_parts = json!({"content": [{"type": "thinking", "text": "No."}, {"type": "text", "text": RULE}]});
    let unknown = Reply::Complaint("Unrecognized request argument supplied: max_completion_tokens");
    let model = StandIn::start([unknown, chat(in_parts, "stop"), Reply::Text("Yes.")]);
    Shell::new().run(&format!("{SUGGEST} --model m --model-url '{}?api-version=2026/1'", model.url)).has(0, &["nine:"]);
    let requests = model.requests();
    assert!(requests.iter().all(|(head, _)| head.starts_with("POST /v1/chat/completions?api-version=2026/1 ")));
    let has = |name: &str| requests.iter().map(|(_, request)| request.get(name).is_some()).collect::<Vec<_>>();
    assert_eq!([has("max_completion_tokens"), has("max_tokens")], [[true, false, false], [false, true, true]]);
    assert_eq!(has("temperature"), [false; 3]);
}

#[test]
fn each_failure_is_told_as_what_it_is_and_is_not_tried_again() {
    let error = |status, error: Value| Reply::Error(status, json!({"error": error}));
    let signature = "Function call is missing a thought_signature. This is required for tools to work correctly";
    for (api, reply, said) in [
        ("openai", chat(json!({"content": null, "refusal": "I cannot."}), "stop"), "refused to answer (\"I cannot.\")"),
        ("openai", chat(json!({"content": null}), "content_filter"), "refused to answer"),
        ("anthropic", messages(json!([]), "refusal"), "refused to answer"),
        ("openai", chat(json!({"content": null}), "stop"), "an empty answer"),
        ("anthropic", messages(json!([]), "end_turn"), "an empty answer"),
        ("openai", error(429, json!({"message": "Quota.", "code": "insufficient_quota"})), "no credit or quota"),
        ("anthropic", error(400, json!({"message": "Your credit balance is too low"})), "no credit or quota"),
        ("openai", error(200, json!({"message": "Pay up.", "code": 402})), "HTTP 402 (Pay up.)"),
        ("openai", Reply::Error(400, json!([{"error": {"code": 400, "message": signature}}])), "thought_signature"),
        ("openai", error(404, json!({"message": "No such model."})), "check the URL"),
    ] {
        let (output, requests) = play(api, vec![reply, Reply::Text("RESIGN")]);
        output.has(1, &[said]);
        assert_eq!(requests.len(), 1, "{said}");
    }
}

#[test]
fn a_busy_server_is_waited_for_and_is_then_called_busy() {
    let overloaded = |times| (0..times).map(|_| Reply::Status(529));
    let script = overloaded(6).chain([Reply::Text(RULE), Reply::Text("Yes.")]).collect();
    run(&Shell::new(), SUGGEST, "anthropic", script).0.has(0, &["nine:"]);
    run(&Shell::new(), SUGGEST, "anthropic", overloaded(7).collect()).0.has(1, &["HTTP 529", "stayed busy"]);
}
