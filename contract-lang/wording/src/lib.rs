//! Wording shared by all messages, and safe display of text that someone else wrote.

use std::borrow::Cow;
use std::fmt::Display;

/// The most characters that [`quoted`] shows.
const LONGEST_QUOTE: usize = 80;
/// The most bytes in a word for which [`closest`] looks for a match. Comparing a longer one would be slow.
const LONGEST_MISSPELLING: usize = 256;
/// The most items in the list that [`suggest`] gives.
const MOST_SUGGESTIONS: usize = 25;

/// Whether `c` could move a cursor, restyle a terminal or reorder a line.
pub fn is_unprintable(c: char) -> bool {
    // Beside the control characters, these are the marks that set the direction of text, and the separators of lines
    // and paragraphs.
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether `c` shows as nothing, so that text could be hidden with it. Unicode calls these default ignorable.
fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
    ) || matches!(c, '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{206f}')
        || matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}')
        || matches!(c, '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Escapes every character that [`is_unprintable`], or that shows as nothing.
pub fn printable(text: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| is_unprintable(c) || is_invisible(c);
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if needs_escape(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}

/// Someone's text for use inside a message: in backticks, printable, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}…`", printable(&text[..end])),
        None => format!("`{}`", printable(text)),
    }
}

/// `text` for a cell of a CSV file. It gets an apostrophe before it if a spreadsheet would take it for a formula.
pub fn inert(text: &str) -> String {
    let starts_a_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if starts_a_formula { format!("'{text}") } else { text.to_owned() }
}

/// "1 rule", "2 rules", "2 entries".
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    if number == N::from(1) {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}

/// "a", "a and b", "a, b and c", with `conjunction` in the place of "and".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    let Some(last) = items.pop() else { return String::new() };
    if items.is_empty() { last } else { format!("{} {conjunction} {last}", items.join(", ")) }
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_MISSPELLING {
        return None;
    }
    let word = word.to_lowercase();
    let tolerance = (word.len() / 3).max(1);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// "did you mean `x`?" if a candidate is close to `word`, else a list of the first few candidates.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> String {
    if let Some(close) = closest(word, candidates.clone()) {
        return format!("did you mean {}?", quoted(close));
    }
    let mut shown: Vec<String> = candidates.into_iter().take(MOST_SUGGESTIONS).map(quoted).collect();
    if let Some(last) = shown.get_mut(MOST_SUGGESTIONS - 1) {
        *last = "another".into();
    }
    if shown.is_empty() { "there is none yet".into() } else { format!("use {}", list(shown, "or")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_and_direction_marks_become_visible() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}é\n"), "a\\u{1b}[2J\\u{9b}\\u{202e}é\\n");
    }

    #[test]
    fn plurals() {
        assert_eq!(count(1, "entry"), "1 entry");
        assert_eq!(count(2, "entry"), "2 entries");
        assert_eq!(count(0, "key"), "0 keys");
    }
}
