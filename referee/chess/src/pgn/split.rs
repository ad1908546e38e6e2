//! Finds where each game of a PGN file begins and ends.

use std::collections::HashSet;
use std::iter::Peekable;

use super::scan::{Kind, Scanner, Token};
use super::spelling::{Meaning, meaning};

/// A game, or some text between games.
pub(super) struct Section<'a> {
    pub first_line: usize,
    /// Whether it has a tag or a numbered move, or starts with a move.
    pub is_game: bool,
    /// Whether its first move has a number above 1, with no FEN tag to allow that. It may then be the rest of a game.
    pub starts_midway: bool,
    /// Its tokens, if they were asked for.
    pub tokens: Vec<Token<'a>>,
}

/// The sections of a text.
pub(super) struct Splitter<'a> {
    tokens: Peekable<Scanner<'a>>,
}

/// What a section has had so far.
#[derive(Default)]
struct Progress {
    /// The names of its tags, in lower case.
    tags: HashSet<String>,
    has_words: bool,
    has_moves: bool,
    has_result: bool,
    is_game: bool,
    starts_midway: bool,
    open_variations: usize,
}

impl Progress {
    /// Whether `token` is the first of another section.
    fn ends_before(&self, token: &Token<'_>) -> bool {
        match token.kind {
            Kind::Tag { .. } if self.has_words => true,
            // A game may have tags alone. An empty line ends it only before a tag that shows that another has begun.
            Kind::Tag { name, .. } => {
                let name = name.to_lowercase();
                let signs = [token.follows_empty_line, name == "event", self.tags.contains(&name)];
                !self.tags.is_empty() && signs.into_iter().filter(|sign| *sign).count() >= 2
            }
            Kind::DoubtfulComment | Kind::MovesInComment => false,
            Kind::BadTag => self.has_result || (self.has_words && token.follows_empty_line),
            Kind::Word(word) if self.has_moves && token.follows_empty_line && self.open_variations == 0 => {
                self.has_result || (meaning(word).0 == Some(1) && !word.contains(".."))
            }
            _ => self.has_result,
        }
    }

    fn add(&mut self, token: &Token<'_>) {
        match token.kind {
            Kind::Tag { name, .. } => {
                self.tags.insert(name.to_lowercase());
                self.is_game = true;
            }
            Kind::BadTag => self.is_game |= !self.has_words,
            // The scanner goes on at the next game's tags.
            Kind::OpenComment => self.has_words = true,
            Kind::DoubtfulComment | Kind::MovesInComment => {}
            Kind::Open => self.open_variations += 1,
            Kind::Close => self.open_variations = self.open_variations.saturating_sub(1),
            Kind::Word(word) if self.open_variations == 0 => {
                let (number, meaning) = meaning(word);
                let is_move = matches!(meaning, Meaning::Move(_));
                self.is_game |= (is_move && !self.has_words) || (number == Some(1) && word.contains('.'));
                self.starts_midway |= !self.has_words && number > Some(1) && !self.tags.contains("fen");
                self.has_moves |= is_move;
                self.has_result = matches!(meaning, Meaning::Result(_));
                self.has_words |= !matches!(meaning, Meaning::Nothing);
            }
            Kind::Word(_) => self.has_words = true,
        }
    }
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { tokens: Scanner::new(text).peekable() }
    }

    /// The next section. Its tokens are kept only if it `is_wanted`.
    pub fn next_section(&mut self, is_wanted: bool) -> Option<Section<'a>> {
        let first_line = self.tokens.peek()?.line;
        let mut progress = Progress::default();
        let mut tokens = Vec::new();
        while let Some(token) = self.tokens.next_if(|token| !progress.ends_before(token)) {
            progress.add(&token);
            tokens.extend(is_wanted.then_some(token));
        }
        Some(Section { first_line, is_game: progress.is_game, starts_midway: progress.starts_midway, tokens })
    }
}
