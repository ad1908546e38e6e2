//! The TOML form of claims.

use crate::analysis::{Claim, Goal};
use crate::toml_reader::{Fields, Item};
use crate::{Diagnostic, Pattern, Predicate, Span};
use wording::quoted;

/// A claim in a test file.
#[derive(Clone, Debug)]
pub struct Assertion {
    /// What is claimed.
    pub claim: Claim,
    /// Where.
    pub span: Span,
    /// Whether its author is content with a bounded search where there is no proof.
    pub bounded: bool,
}

const SUBJECTS: [&str; 5] = ["post", "action", "rule", "roster", "anything"];
const STATEMENTS: [&str; 6] = ["needs", "blocked_by", "always_needs", "withstands", "never_blocked_by", "deadlock"];

/// Reads one `[[claim]]`, which may make several statements about its subject.
pub(super) fn read(item: Item<'_>) -> Result<Vec<Assertion>, Diagnostic> {
    let fields = item.fields(&[&SUBJECTS[..], &STATEMENTS, &["bounded"]].concat())?;
    let bounded = match fields.get("bounded") {
        Some(flag) => flag.flag()?,
        None => false,
    };
    let goal = || subject(&fields, item.span());
    let mut assertions = Vec::new();
    for name in STATEMENTS {
        let Some(value) = fields.get(name) else { continue };
        let number = || size(value)?.ok_or_else(|| value.wrong("a number of members"));
        let claim = match name {
            "needs" => Claim::Needs(goal()?, size(value)?),
            "blocked_by" => Claim::BlockedBy(goal()?, size(value)?),
            "always_needs" => Claim::AlwaysNeeds(goal()?, size(value)?),
            "withstands" => Claim::Withstands(goal()?, number()?),
            "never_blocked_by" => Claim::NeverBlockedBy(goal()?, number()?),
            "deadlock" if value.flag()? => {
                return Err(value.wrong("`false`").with_help("only the absence of deadlock can be claimed"));
            }
            _ => Claim::NoDeadlock,
        };
        if matches!(claim, Claim::AlwaysNeeds(_, Some(0)) | Claim::NeverBlockedBy(_, 0)) {
            return Err(value.wrong("1 or more").with_help("with 0 it could never fail"));
        }
        assertions.push(Assertion { claim, span: value.span(), bounded });
    }
    if assertions.is_empty() {
        let help = format!("add one of {}", STATEMENTS.join(", "));
        return Err(Diagnostic::error("empty", item.span(), "this claim states nothing").with_help(help));
    }
    Ok(assertions)
}

/// A number of members, or `None` for "nobody".
fn size(item: Item<'_>) -> Result<Option<usize>, Diagnostic> {
    let text = item.text().unwrap_or_default().trim();
    if text.eq_ignore_ascii_case("nobody") {
        return Ok(None);
    }
    // The number may be written with quotes or without.
    match item.json()?.as_u64().or(text.parse().ok()) {
        Some(number) if number <= crate::limits::VALUES as u64 => Ok(Some(number as usize)),
        _ => Err(item.wrong("a number of members, or \"nobody\"")),
    }
}

/// What a claim is about. An error points at the `whole` claim if it has no subject, or several.
fn subject(fields: &Fields<'_>, whole: Span) -> Result<Goal, Diagnostic> {
    let given: Vec<_> = SUBJECTS.into_iter().filter_map(|name| Some((name, fields.get(name)?))).collect();
    let [(name, item)] = given[..] else {
        let help =
            "give one of `post = \"/path\"`, `action = \"NAME\"`, `rule = true`, `roster = true` and `anything = true`";
        return Err(Diagnostic::error("claim", whole, "a claim is about exactly one thing").with_help(help));
    };
    match name {
        "post" => {
            let path = Pattern::new(item.text()?.trim())
                .map_err(|error| Diagnostic::error("path", item.span(), error.message).with_help(error.help))?;
            if path.has_variable() {
                return Err(item.wrong("a path with no variable").with_help("put a member's name in its place"));
            }
            Ok(Goal::Doing(Predicate::PostsUnder(path)))
        }
        "action" => {
            let word = item.text()?.trim().to_ascii_uppercase();
            let bad = || {
                Diagnostic::error("value", item.span(), format!("{} cannot name an action", quoted(&word)))
                    .with_help("use a word like RESIGN")
            };
            Predicate::from_word(&word).map(Goal::Doing).ok_or_else(bad)
        }
        _ if !item.flag()? => Err(item.wrong("`true`")),
        "rule" => Ok(Goal::RULE),
        "roster" => Ok(Goal::Roster),
        _ => Ok(Goal::Anything),
    }
}
