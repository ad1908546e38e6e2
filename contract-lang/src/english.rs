//! Rules in plain English. "It" is always the commit being judged.

use crate::predicate::Subject;
use crate::syntax::{Formula, Kind, Literal};
use crate::{Comparison, Pattern, Predicate, Rule, TextTest};
use wording::{count, list, printable};

impl Rule {
    /// What the rule demands, in one sentence that is safe to print.
    pub fn english(&self) -> String {
        let patterns = self.formula().literals().flat_map(|literal| literal.predicate.patterns());
        let variable = patterns.flat_map(|pattern| pattern.variables()).next();
        let demand = Narrator::of(self.formula()).whole(self.formula());
        let sentence = match variable {
            Some(variable) => format!("For every name {variable}: {demand}."),
            None => format!("{demand}."),
        };
        let (first, rest) = sentence.split_at(sentence.ceil_char_boundary(1));
        printable(&(first.to_uppercase() + rest)).into_owned()
    }
}

/// Puts the parts of one rule into words.
struct Narrator<'a> {
    /// The paths under which the rule speaks of posts or changes.
    written: Vec<&'a Pattern>,
}

impl<'a> Narrator<'a> {
    fn of(formula: &'a Formula) -> Self {
        let writes = formula.literals().filter(|literal| literal.predicate.subject() == Subject::Actions);
        Self { written: writes.filter_map(|literal| literal.predicate.path()).collect() }
    }

    /// A test sees the old value. That is said wherever a reader could take it for the one that is being posted.
    fn clause(&self, predicate: &Predicate, truth: bool) -> String {
        let is_written = |read: &Pattern| self.written.iter().any(|written| written.overlaps(read));
        let clause = statement(predicate, truth, None);
        if predicate.reads_a_value() && predicate.patterns().any(is_written) {
            format!("{clause} before this commit")
        } else {
            clause
        }
    }

    fn whole(&self, formula: &Formula) -> String {
        match &formula.kind {
            Kind::Always(body) => self.for_ever(body, "a commit", "every commit"),
            Kind::And(parts) if parts.iter().any(|part| matches!(part.kind, Kind::Always(_) | Kind::Until(..))) => {
                parts.iter().map(|part| self.whole(part)).collect::<Vec<_>>().join("; and ")
            }
            Kind::Until(..) => self.demand(formula),
            _ => format!("for the next commit only, {}", self.demand(formula)),
        }
    }

    /// `body` said of each of many commits: `one` and `all` are the words for them.
    fn for_ever(&self, body: &Formula, one: &str, all: &str) -> String {
        match (self.refusals(body), &body.kind) {
            (_, Kind::Constant(false)) => format!("{all} is refused"),
            (Some(conditions), _) => format!("{one} is refused if {}", conditions.join(", or if ")),
            (None, _) => format!("for {all}, {}", self.demand(body)),
        }
    }

    /// The conditions under which `formula` refuses at once, if that is all that it does.
    fn refusals(&self, formula: &Formula) -> Option<Vec<String>> {
        match &formula.kind {
            Kind::Box(label, body) if !label.is_empty() && matches!(body.kind, Kind::Constant(false)) => {
                Some(vec![self.matching(label)])
            }
            Kind::And(parts) => {
                parts.iter().map(|part| self.refusals(part)).collect::<Option<Vec<_>>>().map(|all| all.concat())
            }
            _ => None,
        }
    }

    fn matching(&self, label: &[Literal]) -> String {
        list(label.iter().map(|literal| self.clause(&literal.predicate, literal.positive)), "and")
    }

    /// What `formula` asks, starting with the commit in hand.
    fn demand(&self, formula: &Formula) -> String {
        if let Some(conditions) = self.refusals(formula) {
            return format!("it is refused if {}", conditions.join(", or if "));
        }
        let later = |body: &Formula| match &body.kind {
            Kind::Constant(true) => "nothing is asked".to_owned(),
            Kind::Constant(false) => "it is refused".to_owned(),
            Kind::Always(inner) => self.for_ever(inner, "any later commit", "every later commit"),
            Kind::Until(..) => format!("from the commit after it, {}", self.demand(body)),
            _ => format!("for the commit after it, {}", self.demand(body)),
        };
        let bracketed =
            |parts: &[Formula]| parts.iter().map(|part| format!("({})", self.demand(part))).collect::<Vec<_>>();
        match &formula.kind {
            Kind::Constant(value) => if *value { "nothing is asked" } else { "it is refused" }.to_owned(),
            _ if formula.literals().all(|literal| !literal.positive)
                && let Some(breach) = self.condition(formula, false) =>
            {
                format!("it is refused if {breach}")
            }
            _ if let Some(condition) = self.condition(formula, true) => format!("it is refused unless {condition}"),
            Kind::Box(label, body) if label.is_empty() => later(body),
            Kind::Box(label, body) => format!("if {}, then {}", self.matching(label), later(body)),
            Kind::Always(body) => format!("from it on, {}", self.for_ever(body, "a commit", "every commit")),
            Kind::Until(left, right) => {
                let end = self.condition(right, true).map_or_else(
                    || format!("one from which this holds: ({})", self.demand(right)),
                    |end| format!("one where {end}"),
                );
                format!("for each commit before {end}, {}", self.demand(left))
            }
            Kind::Implies(left, right) => {
                format!("if {}, then {}", self.condition(left, true).unwrap_or_default(), self.demand(right))
            }
            Kind::And(parts) => format!("all of these hold: {}", list(bracketed(parts), "and")),
            Kind::Or(parts) => format!("at least one of these must stay unbroken: {}", list(bracketed(parts), "or")),
            _ => formula.to_string(),
        }
    }

    /// That `formula` is `truth`, if it is about one commit.
    fn condition(&self, formula: &Formula, truth: bool) -> Option<String> {
        let inner = |part: &Formula, truth| match &part.kind {
            Kind::Literal(_) | Kind::Constant(_) => self.condition(part, truth),
            _ => self.condition(part, truth).map(|text| format!("({text})")),
        };
        let joined =
            |parts: Option<Vec<String>>, all: bool| parts.map(|parts| list(parts, if all { "and" } else { "or" }));
        match &formula.kind {
            Kind::Constant(value) => {
                Some(if *value == truth { "it is any commit" } else { "the impossible happens" }.to_owned())
            }
            Kind::Literal(literal) => Some(self.clause(&literal.predicate, literal.positive == truth)),
            Kind::Not(body) => self.condition(body, !truth),
            Kind::And(parts) => joined(parts.iter().map(|part| inner(part, truth)).collect(), truth),
            Kind::Or(parts) => joined(parts.iter().map(|part| inner(part, truth)).collect(), !truth),
            Kind::Implies(left, right) => {
                joined([inner(left, !truth), inner(right, truth)].into_iter().collect(), !truth)
            }
            _ => None,
        }
    }
}

pub(crate) fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Eq => "equal to",
        Comparison::Gt => "above",
        Comparison::Gte => "at least",
        Comparison::Lt => "below",
        Comparison::Lte => "at most",
    }
}

/// The clause that says that `predicate` is `truth`, with `name` for the variable if there is one.
pub(crate) fn statement(predicate: &Predicate, truth: bool, name: Option<&str>) -> String {
    let path = predicate
        .path()
        .map(|pattern| name.map_or(pattern.as_str().into(), |name| pattern.resolve(name)))
        .unwrap_or_default();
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
