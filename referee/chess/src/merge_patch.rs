//! The difference between two JSON documents.

use serde_json::{Map, Value};

/// The RFC 7386 merge patch that turns `from` into `to`, or `None` if they are the same. A merge patch has no way to
/// keep a null, so a member that becomes null is removed.
pub fn merge_patch(from: &Value, to: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (from, to) else {
        return if from == to { None } else { Some(to.clone()) };
    };
    let mut patch = Map::new();
    for name in old.keys().chain(new.keys()) {
        // Indexing gives null for a member that is missing.
        if let Some(change) = merge_patch(&from[name], &to[name]) {
            patch.insert(name.clone(), change);
        }
    }
    if patch.is_empty() { None } else { Some(Value::Object(patch)) }
}
