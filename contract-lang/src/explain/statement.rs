//! One atom in plain English. "It" is always the commit being judged.

use crate::syntax::{Atom, Tally, Term};
use crate::{Comparison, Pattern, Predicate, TextTest};
use wording::{count, list};

/// The words for a comparison, as in "is at least".
pub fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Eq => "equal to",
        Comparison::Gt => "above",
        Comparison::Gte => "at least",
        Comparison::Lt => "below",
        Comparison::Lte => "at most",
    }
}

/// The words for a test of a text, as in "does not start with".
pub fn text_verb(test: TextTest, truth: bool) -> &'static str {
    let either = |yes: &'static str, no: &'static str| if truth { yes } else { no };
    match test {
        TextTest::Eq => either("is", "is not"),
        TextTest::Contains => either("contains", "does not contain"),
        TextTest::StartsWith => either("starts with", "does not start with"),
        TextTest::EndsWith => either("ends with", "does not end with"),
    }
}

/// The words for a tally's window, with a space before them.
pub fn within(tally: &Tally) -> String {
    tally.window.map_or(" so far".to_owned(), |window| format!(" in {}", window.as_recent_past()))
}

/// The clause that says that `atom` is `truth`.
pub fn statement(atom: &Atom, truth: bool) -> String {
    let either = |yes: &'static str, no: &'static str| if truth { yes } else { no };
    let is = either("is", "is not");
    match atom {
        Atom::Plain(predicate) => plain_statement(predicate, truth),
        Atom::Num(comparison, left, right) => format!("{} {is} {} {}", term(left), relation(*comparison), term(right)),
        Atom::InRange(number, low, high) => format!("{} {is} between {} and {}", term(number), term(low), term(high)),
        Atom::Text(test, left, right) => format!("{} {} {}", term(left), text_verb(*test, truth), term(right)),
        Atom::PostsFlag(flag, path) => format!("it {} {path} to {flag}", either("sets", "does not set")),
        Atom::PostsProperty(path, member) => {
            format!("it {} a value with the member \"{member}\" at {path}", either("posts", "does not post"))
        }
        Atom::Sets(path, constant) => format!("it {} {path} to {constant}", either("sets", "does not set")),
        Atom::SetsFrom(target, source) => {
            format!("it {} {target} to the value at {source}", either("sets", "does not set"))
        }
        Atom::ModifiesOnly(roots) => {
            let roots = list(roots.iter().map(Pattern::as_str), "and");
            format!("it modifies {} outside {roots}", either("nothing", "something"))
        }
        Atom::Before(time) => format!("it {is} made before {}", term(time)),
        Atom::After(time) => format!("it {is} made at or after {}", term(time)),
    }
}

/// The words for a value.
fn term(term: &Term) -> String {
    match term {
        Term::Stored(path) => path.to_string(),
        Term::Posted(path) => format!("the posted {path}"),
        Term::Constant(constant) => constant.to_string(),
        Term::Tally(tally) => match conditions(tally) {
            Some(conditions) => format!("{} (a commit counts, this one too, if {conditions})", added_up(tally)),
            None => format!("{} (this commit included)", added_up(tally)),
        },
    }
}

/// The words for a tally between commits.
pub fn counted(tally: &Tally) -> String {
    let conditions = conditions(tally).map(|conditions| format!(" (a commit counts if {conditions})"));
    added_up(tally) + &conditions.unwrap_or_default()
}

fn added_up(tally: &Tally) -> String {
    match &tally.summed {
        Some(path) => format!("the total posted at {path}{}", within(tally)),
        None => format!("the number of commits{}", within(tally)),
    }
}

/// What a commit must be like to count towards `tally`, unless all do.
fn conditions(tally: &Tally) -> Option<String> {
    (!tally.label.is_empty()).then(|| list(tally.label.iter().map(|one| statement(&one.atom, one.positive)), "and"))
}

fn plain_statement(predicate: &Predicate, truth: bool) -> String {
    let path = predicate.path().map(Pattern::as_str).unwrap_or_default();
    let either = |yes: &'static str, no: &'static str| if truth { yes } else { no };
    let is = either("is", "is not");
    match predicate {
        Predicate::SignedBy(_) => format!("{path} {}", either("signed", "did not sign")),
        Predicate::AnySigned(_) => format!("{} key under {path} signed", either("a", "no")),
        Predicate::AllSigned(_) => format!("{} key under {path} signed", either("every", "not every")),
        Predicate::Threshold(needed, _) => {
            format!("it has {} {} from {path}", either("at least", "fewer than"), count(*needed, "signature"))
        }
        Predicate::Modifies(_) => format!("it {} {path}", either("modifies", "does not modify")),
        Predicate::PostsUnder(_) => format!("it {} under {path}", either("posts", "posts nothing")),
        Predicate::Sets(_, text) => format!("it {} {path} to \"{text}\"", either("sets", "does not set")),
        Predicate::PostsOwnKey(_) => format!("it {} a signer's own key at {path}", either("posts", "does not post")),
        Predicate::StateExists(_) => format!("{path} {}", either("already exists", "does not exist")),
        Predicate::Post => format!("it posts {}", either("a value", "nothing")),
        Predicate::Delete => format!("it deletes {}", either("a value", "nothing")),
        Predicate::Rule => format!("it adds {} rule", either("a", "no")),
        Predicate::Action(action) => format!("it {} the action {action}", either("has", "lacks")),
        Predicate::HasProperty(_, member) => format!("{path} {} the member \"{member}\"", either("has", "lacks")),
        Predicate::Text(test, _, text) => format!("{path} {} \"{text}\"", text_verb(*test, truth)),
        Predicate::Num(comparison, _, operand) => format!("{path} {is} {} {operand}", relation(*comparison)),
        Predicate::InRange(_, low, high) => format!("{path} {is} between {low} and {high}"),
        Predicate::Bool(wanted, _) => format!("{path} {is} {wanted}"),
    }
}
