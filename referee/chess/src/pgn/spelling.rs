//! What one word among a game's moves means, in the spellings that programs and people use.

use shakmaty::{CastlingSide, Color, File, KnownOutcome, Move, Outcome, Rank, Role};

/// The pictures that books print for each piece, by its letter.
const FIGURINES: [(char, &str); 6] = [('K', "♔♚"), ('Q', "♕♛"), ('R', "♖♜"), ('B', "♗♝"), ('N', "♘♞"), ('P', "♙♟")];
/// Words that only remark on a move: en passant, check and mate, a novelty, and a diagram.
const REMARKS: [&str; 8] = ["e.p.", "e.p", "ep", "ch", "mate", "N", "TN", "D"];
/// The ways to write that a side passes.
const NULL_MOVES: [&str; 4] = ["--", "Z0", "0000", "@@@@"];
/// The signs for a capture.
const CAPTURES: [char; 4] = ['x', 'X', '×', ':'];

/// The meaning of a word, apart from a move's number before it.
pub(super) enum Meaning {
    /// It says nothing of which moves were played.
    Nothing,
    Result(Outcome),
    NullMove,
    Move(Spelling),
    Unknown,
}

/// The number of a move, if `word` starts with one, and the meaning of the rest.
pub(super) fn meaning(word: &str) -> (Option<u32>, Meaning) {
    let letter_of = |c| FIGURINES.iter().find(|(_, pictures)| pictures.contains(c)).map_or(c, |(letter, _)| *letter);
    let word: String = word.chars().map(letter_of).collect();
    let word = word.replace(['–', '—', '‑', '−'], "-").replace('½', "1/2").replace('…', "...");
    if let Some(outcome) = result(&word) {
        return (None, Meaning::Result(outcome));
    }
    // No move has the number 0, and castling may be written with zeros.
    let after_digits =
        if word.starts_with('0') { &word } else { word.trim_start_matches(|c: char| c.is_ascii_digit()) };
    let number = word[..word.len() - after_digits.len()].parse().ok();
    let rest = after_digits.trim_start_matches('.');
    let is_glyph = rest.strip_prefix('$').is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    let is_sign = |c: char| !c.is_alphanumeric() && !c.is_control() && !"}]\"\u{fffd}".contains(c);
    let meaning = if NULL_MOVES.contains(&rest) {
        Meaning::NullMove
    } else if is_glyph || REMARKS.contains(&rest) || rest.chars().all(is_sign) {
        Meaning::Nothing
    } else {
        let bare = rest.trim_end_matches(is_sign).trim_end_matches("e.p").trim_end_matches("ep");
        Spelling::of(bare).map_or(Meaning::Unknown, Meaning::Move)
    };
    (number, meaning)
}

/// The result that `text` gives. A game that has none yet has `*`.
pub(super) fn result(text: &str) -> Option<Outcome> {
    let known = match text.trim_end_matches(['.', ',']).replace([':', '–'], "-").replace('½', "1/2").as_str() {
        "*" => return Some(Outcome::Unknown),
        "1-0" => KnownOutcome::Decisive { winner: Color::White },
        "0-1" => KnownOutcome::Decisive { winner: Color::Black },
        "1/2-1/2" | "1/2" | "0.5-0.5" => KnownOutcome::Draw,
        _ => return None,
    };
    Some(Outcome::Known(known))
}

/// A move as it is written. It may fit several legal moves, or none.
pub(super) struct Spelling {
    /// Its readings, the most literal first. The others take capitals as small letters, or the reverse.
    readings: Vec<Pattern>,
    /// Whether it has a sign for a capture.
    pub says_capture: bool,
    /// Whether it can be read with each letter in the case that it has.
    pub is_in_usual_case: bool,
}

impl Spelling {
    fn of(word: &str) -> Option<Self> {
        let is_filler = |c: &char| CAPTURES.contains(c) || "-=/()\u{fe0e}\u{fe0f}".contains(*c);
        let letters: String = word.chars().filter(|c| !is_filler(c)).collect();
        let small = letters.to_ascii_lowercase();
        let mut capitalised = small.clone();
        capitalised.get_mut(..1)?.make_ascii_uppercase();
        let is_in_usual_case = Pattern::of(&letters).is_some();
        let readings: Vec<Pattern> =
            [letters, capitalised, small].iter().filter_map(|text| Pattern::of(text)).collect();
        (!readings.is_empty()).then(|| Self { readings, says_capture: word.contains(CAPTURES), is_in_usual_case })
    }

    /// Those of the `legal` moves that its first reading with any fits.
    pub fn among(&self, legal: &[Move]) -> Vec<Move> {
        let fitting = |pattern: &Pattern| legal.iter().copied().filter(|one| pattern.fits(*one)).collect::<Vec<_>>();
        self.readings.iter().map(fitting).find(|moves| !moves.is_empty()).unwrap_or_default()
    }

    /// Whether any of its readings fits one of the `legal` moves beside the `chosen` one.
    pub fn fits_another_than(&self, chosen: Move, legal: &[Move]) -> bool {
        legal.iter().any(|one| *one != chosen && self.readings.iter().any(|pattern| pattern.fits(*one)))
    }

    /// Whether it would fit one of the `legal` moves if it named the piece that the pawn becomes.
    pub fn lacks_promotion(&self, legal: &[Move]) -> bool {
        let without_piece = |one: &Move| match *one {
            Move::Normal { role, from, capture, to, .. } => Move::Normal { role, from, capture, to, promotion: None },
            other => other,
        };
        !self.among(&legal.iter().map(without_piece).collect::<Vec<_>>()).is_empty()
    }
}

/// What a word says of its move.
enum Pattern {
    Castle(CastlingSide),
    Step {
        role: Option<Role>,
        from_file: Option<File>,
        from_rank: Option<Rank>,
        to_file: File,
        /// A pawn's capture may be written with its two files alone, as `ed`.
        to_rank: Option<Rank>,
        promotion: Option<Role>,
    },
}

impl Pattern {
    /// Reads letters and digits from their end, where the square that the piece goes to is.
    fn of(text: &str) -> Option<Self> {
        match text.replace('0', "O").to_ascii_uppercase().as_str() {
            "OO" => return Some(Self::Castle(CastlingSide::KingSide)),
            "OOO" => return Some(Self::Castle(CastlingSide::QueenSide)),
            _ => {}
        }
        let mut rest = text;
        let has_promotion = text.chars().nth_back(1).is_some_and(|c| matches!(c, '1' | '8'));
        let promotion = take_last(&mut rest, |c| Role::from_char(c).filter(|_| has_promotion));
        let to_rank = take_last(&mut rest, Rank::from_char);
        let to_file = take_last(&mut rest, File::from_char)?;
        let from_rank = take_last(&mut rest, Rank::from_char);
        let from_file = take_last(&mut rest, File::from_char);
        let role = take_last(&mut rest, |c| Role::from_char(c).filter(|_| c.is_ascii_uppercase()));
        let is_whole = to_rank.is_some() || (from_file.is_some() && from_rank.is_none() && role.is_none());
        (rest.is_empty() && is_whole).then_some(Self::Step { role, from_file, from_rank, to_file, to_rank, promotion })
    }

    fn fits(&self, legal: Move) -> bool {
        let (role, from_file, from_rank, to_file, to_rank, promotion) = match *self {
            Self::Castle(side) => return legal.castling_side() == Some(side),
            Self::Step { role, from_file, from_rank, to_file, to_rank, promotion } => {
                (role, from_file, from_rank, to_file, to_rank, promotion)
            }
        };
        let Some(from) = legal.from() else { return false };
        // Castling is written as the king's step.
        let to = legal
            .castling_side()
            .map_or(legal.to(), |side| shakmaty::Square::from_coords(side.king_to_file(), from.rank()));
        let names_both_squares = from_file.is_some() && from_rank.is_some();
        let is_its_piece = match role {
            Some(role) => role == legal.role(),
            None => names_both_squares || legal.role() == Role::Pawn,
        };
        // A pawn that is written with no file of its own goes straight ahead.
        let own_file = from_file.or((legal.role() == Role::Pawn && role.is_none()).then_some(to_file));
        is_its_piece
            && (names_both_squares || !legal.is_castle())
            && own_file.is_none_or(|file| file == from.file())
            && from_rank.is_none_or(|rank| rank == from.rank())
            && to_file == to.file()
            && to_rank.map_or(legal.is_capture(), |rank| rank == to.rank())
            && promotion == legal.promotion()
    }
}

/// Takes the last character off `text`, if `read` makes something of it.
fn take_last<T>(text: &mut &str, read: impl Fn(char) -> Option<T>) -> Option<T> {
    let mut characters = text.chars();
    let found = read(characters.next_back()?)?;
    *text = characters.as_str();
    Some(found)
}
