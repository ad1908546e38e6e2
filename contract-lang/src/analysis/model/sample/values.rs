//! A few values for a path that between them meet its predicates in many different ways.
//!
//! They need not cover every way. One that is missing can cost an example, and never makes a proof.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::analysis::solver::{Budget, Exhausted};
use crate::{Operand, Predicate, TextTest, Type, limits};

/// The most parts of a text, or members of an object, of which every subset is tried.
const MOST_COMBINED: usize = 4;
/// The most starts, and the most ends, that are tried for a text.
const MOST_EDGES: usize = 6;
/// About how many numbers are tried at a path that is compared with another.
const COMPARED_NUMBERS: usize = 32;
/// The deepest member that a value in a commit can have.
const DEEPEST_MEMBER: usize = 28;

/// Whether a predicate about one value is met by `value`, as stored or as posted.
pub fn meets(predicate: &Predicate, value: &Value) -> bool {
    match predicate {
        Predicate::Sets(_, text) => value == text,
        _ => predicate.holds_of(value),
    }
}

/// Whether `predicate` compares two numbers in the state.
pub fn compares_paths(predicate: &Predicate) -> bool {
    matches!(predicate, Predicate::Num(_, _, Operand::Path(_)))
}

/// The numbers that `predicate` is written with.
pub fn constants(predicate: &Predicate) -> Vec<i64> {
    match predicate {
        Predicate::Num(_, _, Operand::Number(number)) => vec![*number],
        Predicate::InRange(_, low, high) => vec![*low, *high],
        _ => Vec::new(),
    }
}

/// Values of a `kind` other than keys, for a path that `tests` look at. `held` is the first, if there is one.
/// `landmarks` are the numbers that matter to the paths that are compared with each other.
pub fn samples(
    kind: Type,
    tests: &[&Predicate],
    held: Option<&Value>,
    landmarks: &BTreeSet<i64>,
    budget: &Budget,
) -> Result<Vec<Value>, Exhausted> {
    let is_compared = tests.iter().any(|test| compares_paths(test));
    let candidates = match kind {
        Type::Bool => vec![json!(true), json!(false)],
        Type::Date => vec![json!("2000-01-01")],
        Type::Datetime => vec![json!("2000-01-01T00:00:00Z")],
        Type::Hash | Type::Id => vec![json!("0".repeat(64))],
        Type::Num => numbers(tests, Some(landmarks).filter(|_| is_compared)),
        Type::Text => texts(tests, budget)?,
        Type::Json => objects(tests, budget)?,
    };
    // Values that all tests treat alike are one choice. Numbers that are compared with other paths all differ.
    let mut outcomes = BTreeSet::new();
    let mut values = Vec::new();
    for value in held.cloned().into_iter().chain(candidates) {
        budget.spend((8 + value.to_string().len() / 8) * (1 + tests.len() / 2))?;
        let results: Vec<bool> = tests.iter().map(|test| meets(test, &value)).collect();
        if outcomes.insert((results, value.as_i64().filter(|_| is_compared))) {
            values.push(value);
        }
    }
    Ok(values)
}

/// The numbers around each constant. Compared numbers get more room, so that they can overtake each other in turn.
fn numbers(tests: &[&Predicate], shared: Option<&BTreeSet<i64>>) -> Vec<Value> {
    let mut landmarks: BTreeSet<i64> = tests.iter().flat_map(|test| constants(test)).collect();
    landmarks.extend(shared.into_iter().flatten().take(COMPARED_NUMBERS));
    let reach = match shared {
        Some(_) => (COMPARED_NUMBERS / 2 / landmarks.len().max(1)).clamp(1, 6) as i64,
        None => i64::from(!landmarks.is_empty()),
    };
    if landmarks.is_empty() {
        landmarks.insert(0);
    }
    let near: BTreeSet<i64> = landmarks.iter().flat_map(|landmark| landmark - reach..=landmark + reach).collect();
    near.into_iter().filter(|number| number.abs() <= limits::MAX_INTEGER).map(Value::from).collect()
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

/// Each constant itself, and each choice of a start, some middles and an end, kept apart by a filler that is in none.
fn texts(tests: &[&Predicate], budget: &Budget) -> Result<Vec<Value>, Exhausted> {
    let constants_of = |wanted: TextTest| -> Vec<&str> {
        let constants = tests.iter().filter_map(|test| match test {
            Predicate::Text(test, _, text) if *test == wanted => Some(text.as_str()),
            Predicate::Sets(_, text) if wanted == TextTest::Eq => Some(text.as_str()),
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
    values.extend(exact.into_iter().map(Value::from));
    Ok(values)
}

fn objects(tests: &[&Predicate], budget: &Budget) -> Result<Vec<Value>, Exhausted> {
    let mut members = BTreeSet::new();
    for test in tests {
        if let Predicate::HasProperty(_, member) = test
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
