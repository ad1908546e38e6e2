//! The TOML form of claims.

use crate::analysis::{Claim, Goal, Label};
use crate::toml_reader::{Fields, Item};
use crate::{Diagnostic, Pattern, Predicate, Span, Version};
use wording::{printable, quoted};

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

/// A claim, with what else its table in the test file says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statement {
    /// What is claimed, and where.
    pub assertion: Assertion,
    /// If given, the claim is about only the commits that meet this label.
    pub when: Option<Label>,
    /// What its author calls it.
    pub name: Option<String>,
}

impl Statement {
    /// What it says, after its name if it has one.
    pub fn in_words(&self) -> String {
        let words = self.assertion.claim.in_words(self.when.as_ref());
        match &self.name {
            Some(name) => format!("{} ({words})", printable(name)),
            None => words,
        }
    }
}

const SUBJECTS: [&str; 5] = ["post", "action", "rule", "roster", "anything"];
const STATEMENTS: [&str; 7] =
    ["never", "needs", "blocked_by", "always_needs", "withstands", "never_blocked_by", "deadlock"];

/// Reads one `[[claim]]`, which may make several statements about its subject.
pub(super) fn read(item: Item<'_>, version: Version) -> Result<Vec<Statement>, Diagnostic> {
    let fields = item.fields(&[&SUBJECTS[..], &STATEMENTS, &["when", "name", "bounded"]].concat())?;
    let when = fields.get("when").map(|text| label(text, version)).transpose()?;
    let title = fields.get("name").map(Item::text).transpose()?.map(|text| text.trim().to_owned());
    let bounded = match fields.get("bounded") {
        Some(flag) => flag.flag()?,
        None => false,
    };
    let has_subject = SUBJECTS.iter().any(|name| fields.get(name).is_some());
    let goal = || if when.is_some() && !has_subject { Ok(Goal::Anything) } else { subject(&fields, item.span()) };
    let mut statements = Vec::new();
    for name in STATEMENTS {
        let Some(value) = fields.get(name) else { continue };
        let number = || size(value)?.ok_or_else(|| value.wrong("a number of members"));
        let claim = match name {
            "never" if value.flag().ok() == Some(true) => Claim::AlwaysNeeds(goal()?, None),
            "never" => return Err(value.wrong("`true`").with_help("give the condition apart, as `when = \"[…]\"`")),
            "needs" => Claim::Needs(goal()?, size(value)?),
            "blocked_by" => Claim::BlockedBy(goal()?, size(value)?),
            "always_needs" => Claim::AlwaysNeeds(goal()?, size(value)?),
            "withstands" => Claim::Withstands(goal()?, number()?),
            "never_blocked_by" => Claim::NeverBlockedBy(goal()?, number()?),
            "deadlock" if when.is_some() => {
                let message = "a deadlock is about every commit, so it takes no `when`";
                return Err(Diagnostic::error("claim", value.span(), message).with_help("make it a claim of its own"));
            }
            "deadlock" if value.flag()? => {
                return Err(value.wrong("`false`").with_help("only the absence of deadlock can be claimed"));
            }
            _ => Claim::NoDeadlock,
        };
        if matches!(claim, Claim::AlwaysNeeds(_, Some(0)) | Claim::NeverBlockedBy(_, 0)) {
            return Err(value.wrong("1 or more").with_help("with 0 it could never fail"));
        }
        let assertion = Assertion { claim, span: value.span(), bounded };
        statements.push(Statement { assertion, when: when.clone(), name: title.clone() });
    }
    if statements.is_empty() {
        let help = format!("add one of {}", STATEMENTS.join(", "));
        return Err(Diagnostic::error("empty", item.span(), "this claim states nothing").with_help(help));
    }
    Ok(statements)
}

/// Reads the label of `when`. An error points at the whole text, since TOML's escapes move the places in it.
fn label(item: Item<'_>, version: Version) -> Result<Label, Diagnostic> {
    let label = Label::parse(item.text()?).map_err(|error| Diagnostic { span: item.span(), ..error })?;
    if label.version() > version {
        let message =
            format!("this label needs format version {}, and the file has `format = {version}`", label.version());
        return Err(Diagnostic::error("version", item.span(), message).with_help("remove `format`"));
    }
    Ok(label)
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
        let help = "give one of `post = \"/path\"`, `action = \"NAME\"`, `rule = true`, `roster = true` and \
                    `anything = true`, or only a label as `when`";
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
