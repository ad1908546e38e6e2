//! The regular expressions from which the sentences' patterns are built.

use regex_lite::Regex;

// These are parts of regular expressions over a normalised sentence, in which "team's" has become "team s".
pub const MEMBERS: &str =
    "(?:team )?(?:signatures?|signers?|pieces?|members?|agents?|keys?|votes?|approvals?|teammates?|players?|people)";
pub const NEEDS: &str = "(?:needs?|requires?|takes?|must (?:have|carry|get|be (?:co ?signed|signed|approved|agreed)(?: on| to)? by)|(?:is|are) (?:signed|approved) by)";
pub const SIGNS: &str = "(?:co ?sign|sign|approve|agree (?:to|on))";
pub const CANNOT: &str =
    "(?:cannot|can never|may never|may not|must not|must never|shall not|shall never|(?:is|are) not allowed to)";
pub const MAY: &str = "(?:can|may|shall|is allowed to)(?: ever)?";
pub const ROSTER: &str = "(?:the )?(?:team s )?(?:roster|team|membership|keys)";
pub const EACH: &str = "(?:(?:a|an|each|every|any|all|the) )?";
pub const PIECE: &str = "(?:piece|agent|member|player)";

/// The groups of `pattern`, if it matches all of `text`. A group that took no part in the match is empty.
pub fn whole<'t>(pattern: &str, text: &'t str) -> Option<Vec<&'t str>> {
    let found = Regex::new(&format!("^(?:{pattern})$")).ok()?.captures(text)?;
    Some(found.iter().skip(1).map(|group| group.map_or("", |group| group.as_str())).collect())
}

/// The number that `digits` spell.
pub fn number(digits: &str) -> Result<usize, String> {
    let number: u32 = digits.parse().map_err(|_| format!("{digits} is too large a number"))?;
    Ok(number as usize)
}
