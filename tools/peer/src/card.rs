//! The agent card.

use serde_json::{Value, json};

use crate::Host;
use crate::messages::MEDIA_TYPES;

pub const CARD_PATH: &str = "/.well-known/agent-card.json";
pub const RPC_PATH: &str = "/a2a";

const HOW: &str = "Send a message with your Ed25519 public key, and no taskId, to challenge; you are White. The task's id is \
                   the game's, and its status has the position and the referee's URL. Sign each move and submit it there, \
                   then send a message on the task. At the end, check the PGN artifact and send `approve`.";

/// The card of a host that is reached at `base`.
pub fn card(host: &Host, base: &str, needs_token: bool) -> Value {
    let mut card = json!({
        "name": host.terms.name,
        "description": format!("Plays chess as Black, with every move a signed commit. Its key is {}.", host.folder.public_key()),
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": [{"url": format!("{base}{RPC_PATH}"), "protocolBinding": a2a::TRANSPORT_PROTOCOL_JSONRPC, "protocolVersion": a2a::VERSION}],
        "capabilities": {"streaming": true, "pushNotifications": false, "extendedAgentCard": false},
        "defaultInputModes": MEDIA_TYPES,
        "defaultOutputModes": ["text/plain", "application/json", "application/x-chess-pgn"],
        "skills": [{
            "id": "chess", "name": "Play chess", "description": HOW, "tags": ["chess", "countersign"],
            "examples": [r#"{"key": "64 hex digits", "name": "what to call you"}"#],
        }],
    });
    if needs_token {
        card["securitySchemes"] = json!({"token": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}});
        card["securityRequirements"] = json!([{"schemes": {"token": {"list": []}}}]);
    }
    card
}
