//! Rules in plain English. "It" is always the commit being judged.

use super::statement::statement;
use crate::syntax::atom::Input;
use crate::syntax::{Atom, Formula, Kind, Literal};
use crate::{Pattern, Rule};
use wording::{list, printable};

impl Rule {
    /// What the rule demands, in one sentence that is safe to print.
    pub fn english(&self) -> String {
        self.in_english.get_or_init(|| self.narrate()).clone()
    }

    fn narrate(&self) -> String {
        let patterns = self.tree().literals().flat_map(|literal| literal.predicate.patterns());
        let variable = patterns.flat_map(|pattern| pattern.variables()).next();
        let demand = Narrator::of(self.tree()).whole(self.tree());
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
    fn of(formula: &'a Formula<Atom>) -> Self {
        let inputs = formula.literals().flat_map(|literal| literal.predicate.inputs());
        let written = inputs.filter_map(|input| match input {
            Input::Written(path) | Input::Posted(path) => Some(path),
            Input::Tally(tally) => tally.summed.as_ref(),
            Input::Stored(_) | Input::Signed(_) => None,
        });
        Self { written: written.collect() }
    }

    /// Says that `atom` is `truth`. A plain path stands for the value from before the commit, and the clause says so
    /// wherever a reader could take it for the value that is being posted.
    fn clause(&self, atom: &Atom, truth: bool) -> String {
        let is_written = |read: &Pattern| self.written.iter().any(|written| written.overlaps(read));
        let clause = statement(atom, truth);
        let mut stored = atom.inputs().into_iter().filter_map(|input| match input {
            Input::Stored(path) => Some(path),
            _ => None,
        });
        match (atom, stored.find(|path| is_written(path))) {
            (Atom::Plain(predicate), Some(_)) if predicate.reads_a_value() => format!("{clause} before this commit"),
            (Atom::Plain(_), _) | (_, None) => clause,
            (_, Some(path)) => format!("{clause} (taking {path} as it was before this commit)"),
        }
    }

    /// What `formula` asks when it is a whole rule.
    fn whole(&self, formula: &Formula<Atom>) -> String {
        match &formula.kind {
            Kind::Always(body) => self.for_ever(body, "a commit", "every commit"),
            Kind::And(parts) if parts.iter().any(|part| matches!(part.kind, Kind::Always(_) | Kind::Until(..))) => {
                parts.iter().map(|part| self.whole(part)).collect::<Vec<_>>().join("; and ")
            }
            Kind::Until(..) => self.demand(formula),
            _ => format!("for the next commit only, {}", self.demand(formula)),
        }
    }

    /// Says that `body` binds each of many commits. `one` and `all` name them, as "a commit" and "every commit" do.
    fn for_ever(&self, body: &Formula<Atom>, one: &str, all: &str) -> String {
        match (self.refusals(body), &body.kind) {
            (_, Kind::Constant(false)) => format!("{all} is refused"),
            (Some(conditions), _) => format!("{one} is refused if {}", conditions.join(", or if ")),
            (None, _) => format!("for {all}, {}", self.demand(body)),
        }
    }

    /// The conditions under which `formula` refuses at once, if that is all that it does.
    fn refusals(&self, formula: &Formula<Atom>) -> Option<Vec<String>> {
        match &formula.kind {
            Kind::Box(label, body) if !label.is_empty() && matches!(body.kind, Kind::Constant(false)) => {
                Some(vec![self.matching(label)])
            }
            Kind::And(parts) => {
                let mut conditions = Vec::new();
                for part in parts {
                    conditions.extend(self.refusals(part)?);
                }
                Some(conditions)
            }
            _ => None,
        }
    }

    /// Says that a commit matches `label`.
    fn matching(&self, label: &[Literal<Atom>]) -> String {
        list(label.iter().map(|literal| self.clause(&literal.predicate, literal.positive)), "and")
    }

    /// What `formula` asks, starting with the commit in hand.
    fn demand(&self, formula: &Formula<Atom>) -> String {
        if let Some(conditions) = self.refusals(formula) {
            return format!("it is refused if {}", conditions.join(", or if "));
        }
        let bracketed =
            |parts: &[Formula<Atom>]| parts.iter().map(|part| format!("({})", self.demand(part))).collect::<Vec<_>>();
        match &formula.kind {
            Kind::Constant(true) => "nothing is asked".to_owned(),
            Kind::Constant(false) => "it is refused".to_owned(),
            // "Refused if it does" reads better than "refused unless it does not".
            _ if formula.literals().all(|literal| !literal.positive)
                && let Some(breach) = self.condition(formula, false) =>
            {
                format!("it is refused if {breach}")
            }
            _ if let Some(condition) = self.condition(formula, true) => format!("it is refused unless {condition}"),
            Kind::Box(label, body) if label.is_empty() => self.demand_afterwards(body),
            Kind::Box(label, body) => format!("if {}, then {}", self.matching(label), self.demand_afterwards(body)),
            Kind::Always(body) => format!("from it on, {}", self.for_ever(body, "a commit", "every commit")),
            Kind::Until(left, right) => {
                let end = match self.condition(right, true) {
                    Some(end) => format!("one where {end}"),
                    None => format!("one from which this holds: ({})", self.demand(right)),
                };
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

    /// What `body` asks, starting with the commit after the one in hand.
    fn demand_afterwards(&self, body: &Formula<Atom>) -> String {
        match &body.kind {
            Kind::Constant(true) => "nothing is asked".to_owned(),
            Kind::Constant(false) => "it is refused".to_owned(),
            Kind::Always(inner) => self.for_ever(inner, "any later commit", "every later commit"),
            Kind::Until(..) => format!("from the commit after it, {}", self.demand(body)),
            _ => format!("for the commit after it, {}", self.demand(body)),
        }
    }

    /// Says that `formula` is `truth`. It is `None` if the formula is about more than one commit.
    fn condition(&self, formula: &Formula<Atom>, truth: bool) -> Option<String> {
        let each = |parts: &[Formula<Atom>]| -> Option<Vec<String>> {
            parts.iter().map(|part| self.inner_condition(part, truth)).collect()
        };
        // Denying a formula denies each of its parts, and swaps "and" with "or".
        let and = if truth { "and" } else { "or" };
        let or = if truth { "or" } else { "and" };
        match &formula.kind {
            Kind::Constant(value) if *value == truth => Some("it is any commit".to_owned()),
            Kind::Constant(_) => Some("the impossible happens".to_owned()),
            Kind::Literal(literal) => Some(self.clause(&literal.predicate, literal.positive == truth)),
            Kind::Not(body) => self.condition(body, !truth),
            Kind::And(parts) => Some(list(each(parts)?, and)),
            Kind::Or(parts) => Some(list(each(parts)?, or)),
            Kind::Implies(left, right) => {
                let sides = [self.inner_condition(left, !truth)?, self.inner_condition(right, truth)?];
                Some(list(sides, or))
            }
            _ => None,
        }
    }

    /// [`Self::condition`] for one part of a longer one: in brackets, if it has parts of its own.
    fn inner_condition(&self, part: &Formula<Atom>, truth: bool) -> Option<String> {
        let text = self.condition(part, truth)?;
        match part.kind {
            Kind::Literal(_) | Kind::Constant(_) => Some(text),
            _ => Some(format!("({text})")),
        }
    }
}
