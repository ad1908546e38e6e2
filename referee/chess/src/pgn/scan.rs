//! Cuts PGN into tokens. No text stops it, so a fault in one game leaves the others readable.

use super::spelling::{Meaning, meaning};

/// The quotes around a tag's value, as programs and as word processors write them.
const QUOTES: [char; 4] = ['"', '“', '”', '„'];

/// One piece of a PGN file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind<'a> {
    /// The value still has its backslashes.
    Tag {
        name: &'a str,
        value: &'a str,
    },
    /// A line that starts like a tag and is none.
    BadTag,
    /// A comment in braces that has a second `{` or a tag, and so may have lost its own `}`. Others give no token.
    DoubtfulComment,
    /// A comment from a `;` to the end of its line, which starts with a move.
    MovesInComment,
    /// A comment with no end.
    OpenComment,
    /// The start of a variation, which is a line of play that did not happen.
    Open,
    Close,
    /// A move, a move's number, a result, a sign, or something unknown.
    Word(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind<'a>,
    pub line: usize,
    pub follows_empty_line: bool,
}

/// The tokens of a text.
pub(super) struct Scanner<'a> {
    rest: &'a str,
    line: usize,
    /// The line breaks since the last token or comment. The text's start counts as two.
    breaks: usize,
}

/// Files that were joined have byte order marks inside, and old ones end with Ctrl-Z.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, breaks: 2 }
    }

    /// Moves on by `length` bytes, and gives those.
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }

    fn skip_line(&mut self) -> &'a str {
        self.take(self.rest.find('\n').unwrap_or(self.rest.len()))
    }

    fn tag(&mut self) -> Kind<'a> {
        let Some((kind, after)) = tag_at(self.rest) else {
            self.skip_line();
            return Kind::BadTag;
        };
        self.take(self.rest.len() - after.len());
        kind
    }

    /// Passes a comment, and gives a token if something is wrong with it. After one that is not closed, reading goes on
    /// at the next game.
    fn comment(&mut self) -> Option<Kind<'a>> {
        let mut next_game = None;
        for (at, c) in self.rest.char_indices().skip(1) {
            let is_escaped = || self.rest[..at].ends_with('\\') && next_brace(&self.rest[at + 1..]) == Some('}');
            match c {
                '}' if !is_escaped() => {
                    let text = &self.take(at + 1)[1..];
                    return (next_game.is_some() || text.contains('{')).then_some(Kind::DoubtfulComment);
                }
                // The next `}` belongs to a comment of another game.
                '{' if next_game.is_some() => break,
                '\n' if next_game.is_none() && tag_at(&self.rest[at + 1..]).is_some() => next_game = Some(at),
                _ => {}
            }
        }
        self.take(next_game.unwrap_or(self.rest.len()));
        Some(Kind::OpenComment)
    }

    fn word(&mut self) -> Kind<'a> {
        let ends_word = |(_, c): &(usize, char)| is_space(*c) || "(){}[;$".contains(*c);
        let length = self.rest.char_indices().skip(1).find(ends_word).map_or(self.rest.len(), |(at, _)| at);
        // Books write a promotion as `e8(Q)`.
        let promotion = ["(Q)", "(R)", "(B)", "(N)"].into_iter().find(|piece| self.rest[length..].starts_with(piece));
        Kind::Word(self.take(length + promotion.map_or(0, str::len)))
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let space = self.take(self.rest.len() - self.rest.trim_start_matches(is_space).len());
            let breaks = std::mem::take(&mut self.breaks) + space.matches('\n').count();
            let line = self.line;
            let kind = match self.rest.chars().next()? {
                // The standard has a reader ignore a line that starts with `%`.
                '%' if breaks > 0 => {
                    self.skip_line();
                    None
                }
                ';' => Some(&self.skip_line()[1..]).filter(|text| starts_with_move(text)).map(|_| Kind::MovesInComment),
                '{' => self.comment(),
                '[' => Some(self.tag()),
                '(' | ')' => Some(if self.take(1) == "(" { Kind::Open } else { Kind::Close }),
                _ => Some(self.word()),
            };
            match kind {
                Some(kind) => return Some(Token { kind, line, follows_empty_line: breaks > 1 }),
                // An empty line before a comment still parts what is around the two.
                None if breaks > 1 => self.breaks = breaks,
                None => {}
            }
        }
    }
}

/// Whether the first word of `text`, apart from a move's number, is a move.
fn starts_with_move(text: &str) -> bool {
    let mut meanings = text.split_whitespace().map(|word| meaning(word).1);
    matches!(meanings.find(|meaning| !matches!(meaning, Meaning::Nothing)), Some(Meaning::Move(_)))
}

/// The first brace in `text`. Some programs write a `}` in a comment as `\}`, and then another `}` follows it.
fn next_brace(text: &str) -> Option<char> {
    text.chars().find(|c| matches!(c, '{' | '}'))
}

/// The tag that `text` starts with, and what follows it.
///
/// People leave the quotes in a value bare, so the value ends only at a quote that has `]` after it. One with a
/// backslash before it ends the value only if the line or the tag is over there, as in `[Site "C:\"]`.
fn tag_at(text: &str) -> Option<(Kind<'_>, &str)> {
    let blanks = [' ', '\t', '\u{a0}'];
    let inside = text.strip_prefix('[')?.trim_start_matches(blanks);
    let after_name = inside.trim_start_matches(|c: char| c.is_alphanumeric() || "_-+#=:".contains(c));
    let name = inside[..inside.len() - after_name.len()].trim_end_matches([':', '=']);
    let body = after_name.trim_start_matches(blanks).strip_prefix(QUOTES).filter(|_| !name.is_empty())?;
    let mut is_escaped = false;
    for (at, c) in body.char_indices().take_while(|(_, c)| *c != '\n') {
        if QUOTES.contains(&c)
            && let Some(after) = body[at + c.len_utf8()..].trim_start_matches(blanks).strip_prefix(']')
            && (!is_escaped
                || after.trim_start_matches(blanks).chars().next().is_none_or(|next| "\r\n[".contains(next)))
        {
            return Some((Kind::Tag { name, value: &body[..at] }, after));
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}
