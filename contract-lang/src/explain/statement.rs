//! One predicate in plain English. "It" is always the commit being judged.

use crate::{Comparison, Predicate, TextTest};
use wording::count;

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

/// The clause that says that `predicate` is `truth`, with `name` for the variable if there is one.
pub fn statement(predicate: &Predicate, truth: bool, name: Option<&str>) -> String {
    let path = match (predicate.path(), name) {
        (Some(pattern), Some(name)) => pattern.resolve(name),
        (Some(pattern), None) => pattern.as_str().into(),
        (None, _) => "".into(),
    };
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
        Predicate::Text(test, _, text) => {
            let verb = match test {
                TextTest::Eq => is,
                TextTest::Contains => either("contains", "does not contain"),
                TextTest::StartsWith => either("starts with", "does not start with"),
                TextTest::EndsWith => either("ends with", "does not end with"),
            };
            format!("{path} {verb} \"{text}\"")
        }
        Predicate::Num(comparison, _, operand) => format!("{path} {is} {} {operand}", relation(*comparison)),
        Predicate::InRange(_, low, high) => format!("{path} {is} between {low} and {high}"),
        Predicate::Bool(wanted, _) => format!("{path} {is} {wanted}"),
    }
}
