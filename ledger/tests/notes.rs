//! Our reader of signed notes accepts and refuses what the `signed_note` crate does, and for the same reasons.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use ledger::tree::leaf_hash;
use ledger::{Checkpoint, CheckpointError, LogId, Notary, Origin, SecretKey};
use signed_note::{Note, NoteError, StandardVerifier, VerifierList};

const LOG: LogId = LogId([7; 32]);
const ORIGIN: &str = "example.org/chess";

/// Texts that mean something to the format, or that a careless reader would take for such.
const FRAGMENTS: [&str; 20] = [
    "\n", "\n\n", "\r", "\t", "\0", "\x1f", "\x7f", " ", "\u{85}", "\u{a0}", "\u{2028}", "+", "=", "/", "-", "—", "— ",
    "A", "B", "é",
];

/// What a reader makes of a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Accepted,
    NotANote,
    NotACheckpoint,
    WrongKey,
    BadSignature,
}

fn notary(phrase: &str) -> Notary {
    Notary::new(SecretKey::insecure(phrase), Some(ORIGIN.parse().unwrap()))
}

fn signed_checkpoint(notary: &Notary, size: u64) -> String {
    notary.sign(LOG, size, leaf_hash(b"x"))
}

fn signature_line_of(note: &str) -> String {
    let (_text, line) = note.rsplit_once("\n\n").unwrap();
    line.to_owned()
}

fn by_our_reader(note: &str, referee: &Notary) -> Outcome {
    match Checkpoint::open(note, &referee.public_key()) {
        Ok(_) => Outcome::Accepted,
        Err(error) if Err(error.clone()) == Checkpoint::unverified("") => Outcome::NotANote,
        Err(CheckpointError::Malformed(_)) => Outcome::NotACheckpoint,
        Err(CheckpointError::WrongKey(_)) => Outcome::WrongKey,
        Err(CheckpointError::BadSignature | CheckpointError::BadProof) => Outcome::BadSignature,
    }
}

fn by_signed_note(note: &str, referee: &Notary) -> Outcome {
    let Ok(note) = Note::from_bytes(note.as_bytes()) else { return Outcome::NotANote };
    let Ok(body) = tlog_tiles::Checkpoint::from_bytes(note.text()) else { return Outcome::NotACheckpoint };
    let Some((origin, log)) = body.origin().rsplit_once('/') else { return Outcome::NotACheckpoint };
    if origin.parse::<Origin>().is_err() || log.parse::<LogId>().is_err() {
        return Outcome::NotACheckpoint;
    }
    // The key is looked for under the name that the note's first line gives.
    let type_and_key = [&[1], &referee.public_key().0[..]].concat();
    let key_id = signed_note::key_id(body.origin(), &type_and_key);
    let verifier_key = format!("{}+{key_id:08x}+{}", body.origin(), BASE64_STANDARD.encode(type_and_key));
    let verifier = StandardVerifier::new(&verifier_key).unwrap();
    match note.verify(&VerifierList::new(vec![Box::new(verifier)])) {
        Ok(_) => Outcome::Accepted,
        Err(NoteError::UnverifiedNote) => Outcome::WrongKey,
        Err(_) => Outcome::BadSignature,
    }
}

/// The outcome on which both readers must agree.
fn agreed_outcome(note: &str, referee: &Notary) -> Outcome {
    let outcome = by_our_reader(note, referee);
    assert_eq!(outcome, by_signed_note(note, referee), "{note:?}");
    outcome
}

/// The lines from which random notes are made: the valid one, and others that come close to it.
fn signature_lines(referee: &Notary) -> Vec<String> {
    let valid = signature_line_of(&signed_checkpoint(referee, 12));
    let for_other_text = signature_line_of(&signed_checkpoint(referee, 13));
    let by_other_key = signature_line_of(&signed_checkpoint(&notary("other"), 12));
    let under_other_name = valid.replace(ORIGIN, "example.net");
    let (start, encoded) = valid.trim_end().rsplit_once(' ').unwrap();
    let payload = BASE64_STANDARD.decode(encoded).unwrap();

    let mut lines = vec![valid.clone(); 6];
    lines.extend([for_other_text, by_other_key, under_other_name, "— witness AAAAAAAA\n".to_owned()]);
    // A key id and a signature have 68 bytes.
    for length in [4, 5, 67, 69] {
        let mut resized = payload.clone();
        resized.resize(length, 0);
        lines.push(format!("{start} {}\n", BASE64_STANDARD.encode(resized)));
    }
    lines
}

/// Inserts a fragment, removes a character, or does both in one place.
fn edit_at_random(note: &mut String, rng: &mut Rng) {
    // Half of the edits are next to a separator, where the shape of a note is decided.
    let separators: Vec<usize> = note.match_indices(['\n', ' ', '—', '=']).map(|(place, _)| place).collect();
    let place = match rng.choice(separators) {
        Some(separator) if rng.bool() => (separator + rng.usize(..3)).saturating_sub(1),
        _ => rng.usize(..=note.len()),
    };
    let place = note.floor_char_boundary(place);
    let removes = place < note.len() && rng.bool();
    if removes {
        note.remove(place);
    }
    if !removes || rng.bool() {
        note.insert_str(place, FRAGMENTS[rng.usize(..FRAGMENTS.len())]);
    }
}

#[test]
fn random_notes_are_read_alike() {
    let referee = notary("referee");
    let lines = signature_lines(&referee);
    let text = Checkpoint::unverified(&signed_checkpoint(&referee, 12)).unwrap().text();
    let mut rng = Rng::with_seed(2014);
    let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
    for _ in 0..10_000 {
        let mut note = format!("{text}\n");
        for _ in 0..rng.usize(..4) {
            note.push_str(&lines[rng.usize(..lines.len())]);
        }
        for _ in 0..rng.usize(..3) {
            edit_at_random(&mut note, &mut rng);
        }
        *counts.entry(agreed_outcome(&note, &referee)).or_default() += 1;
    }
    assert_eq!(counts.len(), 5, "{counts:?}");
    assert!(counts.values().all(|count| *count >= 100), "{counts:?}");
}

#[test]
fn the_limits_are_the_same() {
    let referee = notary("referee");
    let note = signed_checkpoint(&referee, 12);

    let with_lines = |count: usize| format!("{note}{}", "— witness AAAAAAAA\n".repeat(count - 1));
    assert_eq!(agreed_outcome(&with_lines(100), &referee), Outcome::Accepted);
    assert_eq!(agreed_outcome(&with_lines(101), &referee), Outcome::NotANote);

    let with_name = |length: usize| format!("{note}— {} AAAAAAAA\n", "w".repeat(length));
    let room = 1_000_000 - with_name(0).len();
    assert_eq!(agreed_outcome(&with_name(room), &referee), Outcome::Accepted);
    assert_eq!(agreed_outcome(&with_name(room + 1), &referee), Outcome::NotANote);
    assert_eq!(agreed_outcome(&with_name(0), &referee), Outcome::NotANote);
}

#[test]
fn only_the_first_signature_by_a_key_counts() {
    let referee = notary("referee");
    let note = signed_checkpoint(&referee, 12);
    let good = signature_line_of(&note);
    let bad = signature_line_of(&signed_checkpoint(&referee, 13));
    assert_eq!(agreed_outcome(&format!("{note}{bad}"), &referee), Outcome::Accepted);
    assert_eq!(agreed_outcome(&note.replace(&good, &format!("{bad}{good}")), &referee), Outcome::BadSignature);
}

#[test]
fn an_origin_is_a_printable_key_name() {
    assert!("".parse::<Origin>().is_err());
    for fragment in FRAGMENTS {
        let name = format!("a{fragment}b");
        let is_valid = signed_note::is_key_name_valid(&name) && wording::printable(&name) == name;
        assert_eq!(name.parse::<Origin>().is_ok(), is_valid, "{name:?}");
    }
}
