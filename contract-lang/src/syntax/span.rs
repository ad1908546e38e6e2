//! Places in a text.

/// A range of bytes in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

impl Span {
    /// The line and column in `text`, both from 1, at which it starts.
    pub(crate) fn position_in(self, text: &str) -> (usize, usize) {
        let before = &text[..text.floor_char_boundary(self.start)];
        let line = before.matches('\n').count() + 1;
        let start_of_line = before.rsplit('\n').next().unwrap_or_default();
        let column = start_of_line.chars().count() + 1;
        (line, column)
    }
}
