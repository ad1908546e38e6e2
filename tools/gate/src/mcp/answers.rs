//! What the gate says to the agent: its own two tools, and its answers.
//!
//! An answer that is not the tool's own is a tool error, since it cannot fit the tool's output schema. Programs find its
//! `status` and the `call` under `_meta.countersign`.

use ledger::CommitId;
use rmcp::model::{CallToolResult, ContentBlock, MetaObject, Tool, ToolAnnotations, object};
use serde_json::json;

use crate::denial::Denial;
use crate::replica::Waiting;

pub const WAIT: &str = "countersign_wait";
pub const WITHDRAW: &str = "countersign_withdraw";

pub const INSTRUCTIONS: &str = "A contract decides which calls of these tools run. If a call waits for somebody's \
    signature, tell the user who must sign and where. Then call countersign_wait until it gives the tool's result.";

pub fn own_tools() -> [Tool; 2] {
    let schema = object(json!({
        "type": "object",
        "properties": {"call": {"type": "string", "description": "The call's id, as its answer gave it"}},
        "required": ["call"],
    }));
    let of_wait = "Wait for a call that needs a signature, and get its result. If it has not ended after 25 seconds, \
                   this says so; then call this again.";
    let of_withdraw = "Take back a call that waits for a signature, so that it never runs. Or set aside a call whose \
                       outcome is unknown, once you have checked that it took no effect, so that it can be made again.";
    [
        Tool::new(WAIT, of_wait, schema.clone()).with_annotations(ToolAnnotations::new().read_only(true)),
        Tool::new(WITHDRAW, of_withdraw, schema).with_annotations(ToolAnnotations::new().destructive(false)),
    ]
}

fn with_status(mut result: CallToolResult, status: &str, id: Option<CommitId>) -> CallToolResult {
    result.meta = Some(MetaObject(object(json!({"countersign": {"status": status, "call": id}}))));
    result
}

fn error(status: &str, id: Option<CommitId>, text: String) -> CallToolResult {
    with_status(CallToolResult::error(vec![ContentBlock::text(text)]), status, id)
}

fn how_to_call(tool: &str, id: CommitId) -> String {
    format!("call {tool} with {{\"call\": \"{id:.16}\"}}")
}

pub fn waiting(id: CommitId, waiting: &Waiting, page: &str) -> CallToolResult {
    let text = format!(
        "The call has not run yet: {waiting}.\nIt can be signed at {page} or with `contract sign {id:.16}`, and then \
         runs at once. Tell the user that. For its result, {}.",
        how_to_call(WAIT, id)
    );
    error("waiting", Some(id), text)
}

pub fn under_way(id: CommitId) -> CallToolResult {
    error("running", Some(id), format!("The call is under way. For its result, {}.", how_to_call(WAIT, id)))
}

pub fn denied(id: Option<CommitId>, denial: &Denial) -> CallToolResult {
    match denial {
        Denial::Unknown(earlier) => unknown(*earlier, &format!("The call was not run again: {denial}.")),
        _ => error(denial.code(), id, format!("The call was not run: {denial}.")),
    }
}

/// `what_happened` is a whole sentence.
pub fn unknown(id: CommitId, what_happened: &str) -> CallToolResult {
    let text = format!(
        "{what_happened} Find out whether it did, or ask the user. The gate does not repeat it. If it must be made \
         again, first {}.",
        how_to_call(WITHDRAW, id)
    );
    error("unknown", Some(id), text)
}

pub fn no_such_call() -> CallToolResult {
    let text = "No open call has that id; give `call` as the answer to the call gave it. A call is closed once its \
                result has been given. One that still waited when its gate stopped did not run, and never will.";
    error("invalid", None, text.into())
}

pub fn withdrawn(id: CommitId, text: &str) -> CallToolResult {
    with_status(CallToolResult::success(vec![ContentBlock::text(text)]), "withdrawn", Some(id))
}

/// Tells an agent that has repeated a call that `result` is of the first.
pub fn mark_as_repeated(result: &mut CallToolResult, id: CommitId) {
    result.content.push(ContentBlock::text(format!(
        "This is the answer to the same call from earlier, {id:.16}, which was not run a second time. If you want a \
         second run, make the call once more."
    )));
}
