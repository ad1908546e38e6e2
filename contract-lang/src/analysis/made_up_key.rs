//! Keys for the members of a scenario, who have names and no real keys.

/// The made-up key of a member's name.
pub fn key_of(name: &str) -> String {
    blake3::hash(format!("countersign/test-key\n{name}").as_bytes()).to_hex().to_string()
}
