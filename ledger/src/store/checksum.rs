//! Checksums, which show accidental damage to a stored value.

/// The checksum that stands before `bytes`.
pub fn checksum(bytes: &[u8]) -> blake3::Hash {
    blake3::hash(bytes)
}

/// `bytes` behind a checksum, for files and values whose damage must not go unseen.
pub fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    [checksum(bytes).as_bytes(), bytes].concat()
}

/// What [`with_checksum`] was given, unless it has changed.
pub fn without_checksum(checksummed: &[u8]) -> Option<&[u8]> {
    let (stored, bytes) = checksummed.split_first_chunk::<32>()?;
    (checksum(bytes) == *stored).then_some(bytes)
}
