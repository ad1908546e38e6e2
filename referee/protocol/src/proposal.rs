//! Which proposals the protocol lets a caller sign. A proposal is a teammate's commit that still lacks signatures.

use chess::Intent;
use contract_lang::analysis::Review;
use ledger::Envelope;

/// The folders in which a move or a declaration posts.
const PLAIN_FOLDERS: [&str; 3] = ["/moves", "/turn", "/notes"];

/// Whether a proposal is a move or a declaration, with at most a note. Nothing else may be signed unread.
pub fn is_plain(envelope: &Envelope) -> bool {
    // What is unpacked goes with this copy, so a list of large proposals never has more than one unpacked.
    let commit = envelope.commit.packed();
    let change = commit.change();
    !Review::is_due(change)
        && change.paths().all(|path| PLAIN_FOLDERS.iter().any(|folder| path.is_under(folder)))
        && matches!(Intent::of(change), Ok(Some(_)))
}
