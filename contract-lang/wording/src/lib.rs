//! Wording shared by all messages, and safe display of text that someone else wrote.

use std::borrow::Cow;
use std::fmt::Display;

/// Whether `c` could move a cursor, restyle a terminal or reorder a line.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes every character that [`is_unprintable`].
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unprintable(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}

/// Someone's text for use inside a message: in backticks, printable, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("`{}…`", printable(&text[..end])),
        None => format!("`{}`", printable(text)),
    }
}

/// "1 rule", "2 rules", "2 entries".
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    let consonant_y = noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']));
    match consonant_y {
        _ if number == N::from(1) => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}s"),
    }
}

/// "a", "a and b", "a, b and c", with `conjunction` in the place of "and".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} {conjunction} {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > 256 {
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
    let mut shown: Vec<String> = candidates.into_iter().take(25).map(quoted).collect();
    if let Some(last) = shown.get_mut(24) {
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
        assert_eq!([count(1, "entry"), count(2, "entry"), count(0, "key")], ["1 entry", "2 entries", "0 keys"]);
    }
}
