//! A few values for a path that between them meet its checks in many different ways.
//!
//! They need not cover every way. One that is missing can cost an example or a proof, and never makes either.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::checks::{Fact, magnitude};
use crate::analysis::solver::{Budget, Exhausted};
use crate::syntax::time::datetime_of;
use crate::{TextTest, Type};

/// The most parts of a text, or members of an object, of which every subset is tried.
const MOST_COMBINED: usize = 4;
/// The most starts, and the most ends, that are tried for a text.
const MOST_EDGES: usize = 6;
/// About how many numbers are tried at a path that is compared with another.
const COMPARED_NUMBERS: usize = 32;
/// The deepest member that a value in a commit can have.
const DEEPEST_MEMBER: usize = 28;

const DAY: i64 = 86_400_000;

/// What else matters for a value that is compared with others.
#[derive(Default)]
pub struct Company {
    /// The values that those others have, or that are worth trying for their sake.
    pub values: Vec<Value>,
    /// Whether numbers need room around each landmark, to overtake each other in turn.
    pub needs_room: bool,
}

/// Values of a `kind` other than keys, for a path of which `facts` are asked. `held` is the first, if there is one.
///
/// Values that all facts treat alike are one choice, unless the path has `company`.
pub fn samples(
    kind: Type,
    facts: &[&Fact],
    held: Option<&Value>,
    company: Option<&Company>,
    budget: &Budget,
) -> Result<Vec<Value>, Exhausted> {
    let mut candidates = match kind {
        Type::Bool => vec![json!(true), json!(false)],
        Type::Date | Type::Datetime => times(kind, facts, company),
        Type::Hash | Type::Id => ["0", "a", "A"].map(|digit| json!(digit.repeat(64))).into(),
        Type::Num => numbers(facts, company),
        Type::Text => [texts(facts, budget)?, ["y", "xy", ""].map(Value::from).into()].concat(),
        Type::Json => objects(facts, budget)?,
    };
    candidates.extend(facts.iter().filter_map(|fact| match fact {
        Fact::Text(TextTest::Eq, text) | Fact::Hash(text) => Some(Value::from(text.as_str())),
        _ => None,
    }));
    candidates.extend(company.iter().flat_map(|company| &company.values).cloned());
    let mut outcomes = BTreeSet::new();
    let mut values = Vec::new();
    for value in held.cloned().into_iter().chain(candidates).filter(|value| kind.admits(value)) {
        let spelled = value.to_string();
        budget.spend((8 + spelled.len() / 8) * (1 + facts.len() / 2))?;
        let results: Vec<bool> = facts.iter().map(|fact| fact.holds_of(&value)).collect();
        if outcomes.insert((results, company.map(|_| spelled))) {
            values.push(value);
        }
    }
    Ok(values)
}

/// The numbers or times around which a verdict can turn: each bound, what is just below it, and those of `company`.
fn landmarks(facts: &[&Fact], company: Option<&Company>) -> BTreeSet<i64> {
    let bounds = facts.iter().filter_map(|fact| fact.bound()).flat_map(|bound| [bound - 1, bound]);
    let others = company.iter().flat_map(|company| &company.values).filter_map(magnitude);
    bounds.chain(others.take(COMPARED_NUMBERS)).collect()
}

fn numbers(facts: &[&Fact], company: Option<&Company>) -> Vec<Value> {
    let mut landmarks = landmarks(facts, company);
    if landmarks.is_empty() {
        landmarks.insert(0);
    }
    let needs_room = company.is_some_and(|company| company.needs_room);
    let reach = if needs_room { (COMPARED_NUMBERS / 2 / landmarks.len()).clamp(1, 6) as i64 } else { 0 };
    let near: BTreeSet<i64> = landmarks.iter().flat_map(|landmark| landmark - reach..=landmark + reach).collect();
    near.into_iter().map(Value::from).collect()
}

/// A date is the day of each landmark, and the day after it.
fn times(kind: Type, facts: &[&Fact], company: Option<&Company>) -> Vec<Value> {
    let mut times = vec!["2000-01-01T00:00:00Z".to_owned(), "1999-12-31T00:00:00Z".to_owned()];
    for landmark in landmarks(facts, company) {
        times.extend(datetime_of(landmark));
        times.extend(datetime_of(landmark + DAY).filter(|_| kind == Type::Date));
    }
    let in_form = |time: &String| match time.split_once('T') {
        Some((date, _)) if kind == Type::Date => Value::from(date),
        _ => Value::from(time.as_str()),
    };
    times.iter().map(in_form).collect()
}

/// Every subset of a few parts. Of many parts: none, each alone, all, and all but one.
fn selections<'a>(parts: &[&'a str], budget: &Budget) -> Result<Vec<Vec<&'a str>>, Exhausted> {
    let select = |keep: &dyn Fn(usize) -> bool| {
        (0..parts.len()).filter(|place| keep(*place)).map(|place| parts[place]).collect()
    };
    if parts.len() <= MOST_COMBINED {
        return Ok((0..1_usize << parts.len()).map(|mask| select(&|place| mask >> place & 1 == 1)).collect());
    }
    budget.spend(parts.len() * parts.iter().map(|part| 4 + part.len()).sum::<usize>())?;
    let mut selections = vec![Vec::new(), parts.to_vec()];
    for one in 0..parts.len() {
        selections.push(select(&|place| place == one));
        selections.push(select(&|place| place != one));
    }
    Ok(selections)
}

/// Each choice of a start, some middles and an end, kept apart by a filler that is in none.
fn texts(facts: &[&Fact], budget: &Budget) -> Result<Vec<Value>, Exhausted> {
    let constants_of = |wanted: TextTest| -> Vec<&str> {
        let constants = facts.iter().filter_map(|fact| match fact {
            Fact::Text(test, text) if *test == wanted => Some(text.as_str()),
            _ => None,
        });
        constants.collect::<BTreeSet<_>>().into_iter().collect()
    };
    let [exact, starts, middles, ends] =
        [TextTest::Eq, TextTest::StartsWith, TextTest::Contains, TextTest::EndsWith].map(constants_of);
    let used: BTreeSet<char> =
        [&exact, &starts, &middles, &ends].into_iter().flatten().flat_map(|text| text.chars()).collect();
    let filler = ['x', '_', '~'].into_iter().chain('¡'..).find(|c| !used.contains(c)).unwrap_or('x').to_string();
    let middles = selections(&middles, budget)?;
    let mut values = Vec::new();
    for start in [""].iter().chain(starts.iter().take(MOST_EDGES)) {
        for end in [""].iter().chain(ends.iter().take(MOST_EDGES)) {
            for middle in &middles {
                let text = [&[*start], &middle[..], &[*end]].concat().join(&filler);
                budget.spend_on_copy(&text)?;
                values.push(Value::from(text));
            }
        }
    }
    Ok(values)
}

fn objects(facts: &[&Fact], budget: &Budget) -> Result<Vec<Value>, Exhausted> {
    let mut members = BTreeSet::new();
    for fact in facts {
        if let Fact::HasProperty(member) = fact
            && member.split('.').count() <= DEEPEST_MEMBER
        {
            members.insert(member.as_str());
        }
    }
    let mut objects = Vec::new();
    for selection in selections(&members.into_iter().collect::<Vec<_>>(), budget)? {
        let mut object = json!({});
        for member in selection {
            let mut inner = &mut object;
            for key in member.split('.') {
                budget.spend(40)?;
                if inner[key].is_null() {
                    inner[key] = json!({});
                }
                inner = &mut inner[key];
            }
        }
        objects.push(object);
    }
    Ok(objects)
}
