//! Checksums, which show accidental damage to a stored value.

/// `bytes` behind a checksum, for files and values whose damage must not go unseen.
pub fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    [blake3::hash(bytes).as_bytes(), bytes].concat()
}

/// What [`with_checksum`] was given, unless it has changed.
pub fn without_checksum(checksummed: &[u8]) -> Option<&[u8]> {
    let (checksum, bytes) = checksummed.split_first_chunk::<32>()?;
    (blake3::hash(bytes) == *checksum).then_some(bytes)
}
