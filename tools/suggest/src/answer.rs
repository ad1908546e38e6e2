//! Reading a model's answers, which may come with chatter and Markdown around them.

use crate::draft::Draft;
use crate::prompt::CANNOT;

/// The lines of an answer, without the model's thinking, its code fences and its empty lines.
fn lines_of(answer: &str) -> Vec<&str> {
    let after_thinking = answer.rsplit("</think>").next().unwrap_or_default();
    after_thinking
        .lines()
        .filter(|line| !line.trim_start().starts_with("```"))
        .map(|line| line.trim().trim_matches('`'))
        .filter(|line| !line.is_empty())
        .collect()
}

/// The model's reason, if it says that no rule can state the sentence.
pub fn reason_for_declining(answer: &str) -> Option<&str> {
    let reason = lines_of(answer).into_iter().find_map(|line| line.strip_prefix(CANNOT))?;
    Some(reason.trim_start_matches([':', ' ']))
}

/// Whether the first word of an answer is "no".
pub fn is_no(answer: &str) -> bool {
    let text = lines_of(answer).join(" ");
    let first_word = text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    first_word.is_some_and(|word| word.eq_ignore_ascii_case("no"))
}

/// The first `name: formula` in an answer, over as many lines as its brackets need. The name may be missing.
pub fn draft_in(answer: &str) -> Result<Draft, String> {
    let starts_rule = |line: &str| split_name(line).is_some() || line.starts_with("always");
    let mut lines = lines_of(answer).into_iter().skip_while(|line| !starts_rule(line));
    let mut text = lines.next().ok_or("answer with one line, `name: formula`")?.to_owned();
    for line in lines {
        if is_unfinished(&text) || line.starts_with(['&', '|']) {
            text.push(' ');
            text.push_str(line);
        }
    }
    let (name, formula) = split_name(&text).unwrap_or(("suggested", &text));
    Ok(Draft { name: name.into(), formula: formula.into() })
}

/// The name before the first colon, and the rest, if `text` starts with a name.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once(':')?;
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, rest))
}

/// Whether a rule must go on after `text`.
fn is_unfinished(text: &str) -> bool {
    let has_open_bracket = text.matches(['(', '[']).count() > text.matches([')', ']']).count();
    has_open_bracket || text.ends_with([':', '&', '|'])
}
