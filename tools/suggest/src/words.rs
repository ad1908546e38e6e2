//! Bringing a sentence into one spelling, so that the patterns which read it can be simple.

use crate::numbers;

/// The sentence in lower case, with numbers in digits, and with spaces for its punctuation. Paths stay as they are.
pub fn normalised(sentence: &str) -> String {
    let spelled = sentence.replace('’', "'").replace('%', " percent");
    let mut words: Vec<String> = Vec::new();
    for word in spelled.split_whitespace() {
        let word = word.trim_matches(|c: char| ".,;:!\"“”`()".contains(c));
        if word.starts_with('/') {
            words.push(word.to_owned());
        } else if has_thousands_separators(word) {
            words.push(word.replace(',', ""));
        } else {
            let plain = word.to_lowercase().replace("can't", "cannot").replace(['\'', '-'], " ");
            words.extend(plain.split_whitespace().map(str::to_owned));
        }
    }
    // This comes before the numbers are read, or "no one" would become "no 1".
    let text = format!(" {} ", words.join(" ")).replace(" no one ", " nobody ").replace(" can not ", " cannot ");
    numbers::in_digits(&text.split_whitespace().collect::<Vec<_>>()).join(" ")
}

/// Whether `word` is a number such as `1,000`.
fn has_thousands_separators(word: &str) -> bool {
    let Some((first, others)) = word.split_once(',') else { return false };
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    (1..=3).contains(&first.len())
        && is_digits(first)
        && others.split(',').all(|group| group.len() == 3 && is_digits(group))
}
