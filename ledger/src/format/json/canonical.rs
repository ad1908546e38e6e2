//! Writing the canonical form of RFC 8785, in which a value has exactly one spelling.

use contract_lang::limits::MAX_INTEGER;
use serde::Serialize;
use serde_json::Value;

/// Appends the RFC 8785 form of `value`.
#[expect(clippy::expect_used, reason = "only floats that are not finite and keys that are not text can fail")]
pub(crate) fn write_canonical(out: &mut Vec<u8>, value: &impl Serialize) {
    let written = serde_json::to_value(value).and_then(|value| {
        if is_plain(&value) {
            serde_json::to_writer(out, &value)
        } else {
            serde_json_canonicalizer::to_writer(&value, out)
        }
    });
    written.expect("the ledger's types have a JSON form");
}

/// Whether serde_json writes `value` as RFC 8785 does. If so, it is used, being much quicker. The two escape text
/// alike, and can differ only in numbers and in the order of keys.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i64().is_some_and(|number| (-MAX_INTEGER..=MAX_INTEGER).contains(&number)),
        Value::Array(items) => items.iter().all(is_plain),
        // The order is checked, since a feature that any crate can turn on makes a map keep the order of insertion.
        Value::Object(members) => {
            members.keys().is_sorted() && members.iter().all(|(key, value)| key.is_ascii() && is_plain(value))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Map;

    use super::*;

    #[test]
    fn the_quick_way_writes_what_the_canonicalizer_writes() {
        let text: String = ('\0'..='\u{ff}').chain(['\u{2028}', '\u{ffff}', '😀']).collect();
        let keys: Map<_, _> = text.chars().map(|key| (key.to_string(), Value::Null)).collect();
        let ascii: Map<_, _> = keys.clone().into_iter().filter(|(key, _)| key.is_ascii()).collect();
        let quick = serde_json::json!([text, ascii, -MAX_INTEGER, true]);
        assert!(is_plain(&quick));
        for value in [quick, keys.into(), 1e21.into(), 1.0.into(), u64::MAX.into()] {
            let mut written = Vec::new();
            write_canonical(&mut written, &value);
            assert_eq!(written, serde_json_canonicalizer::to_vec(&value).unwrap());
        }
    }
}
