//! A few values for a path that between them meet its predicates in every possible way.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{Operand, Predicate, TextTest, Type, limits};

/// The most texts or members whose every subset is tried.
const MOST_PARTS: usize = 6;

/// The samples, and whether they are known to be enough.
pub struct Samples {
    pub values: Vec<Value>,
    pub complete: bool,
}

/// Samples for a value of `kind` that `tests` look at. `compared` are the numbers that matter to paths compared with
/// each other, and how many such paths there are.
pub fn samples(kind: Type, tests: &[&Predicate], compared: (&BTreeSet<i64>, usize)) -> Samples {
    let whole = |values| Samples { values, complete: true };
    match kind {
        Type::Bool => whole(vec![json!(true), json!(false)]),
        Type::Date => whole(vec![json!("2000-01-01")]),
        Type::Datetime => whole(vec![json!("2000-01-01T00:00:00Z")]),
        Type::Hash | Type::Id => whole(vec![json!("0".repeat(64))]),
        Type::Num => numbers(tests, compared),
        Type::Text => texts(tests),
        Type::Json => objects(tests),
    }
}

/// The numbers that a predicate is written with.
pub fn constants(predicate: &Predicate) -> Vec<i64> {
    match predicate {
        Predicate::Num(_, _, Operand::Number(number)) => vec![*number],
        Predicate::InRange(_, low, high) => vec![*low, *high],
        _ => Vec::new(),
    }
}

/// Around each landmark there is room for all the compared paths to stand in any order.
fn numbers(tests: &[&Predicate], (shared, paths): (&BTreeSet<i64>, usize)) -> Samples {
    let relative = tests.iter().any(|test| matches!(test, Predicate::Num(_, _, Operand::Path(_))));
    let mut landmarks: BTreeSet<i64> = tests.iter().flat_map(|test| constants(test)).collect();
    landmarks.extend(shared.iter().filter(|_| relative));
    let reach = if relative { paths.min(3) as i64 } else { i64::from(!landmarks.is_empty()) };
    if landmarks.is_empty() {
        landmarks.insert(0);
    }
    let near: BTreeSet<i64> = landmarks.iter().flat_map(|landmark| landmark - reach..=landmark + reach).collect();
    let values: Vec<Value> =
        near.into_iter().filter(|number| number.abs() <= limits::MAX_INTEGER).map(Value::from).collect();
    Samples { complete: values.len() <= 64 && !(relative && paths > 3), values: values.into_iter().take(64).collect() }
}

fn subsets<'a>(parts: &[&'a str]) -> Vec<Vec<&'a str>> {
    let parts = &parts[..parts.len().min(MOST_PARTS)];
    let subset = |mask: usize| {
        parts.iter().enumerate().filter(|(place, _)| mask >> place & 1 == 1).map(|(_, part)| *part).collect()
    };
    (0..1 << parts.len()).map(subset).collect()
}

/// Each constant itself, and each choice of a start, some middles and an end, kept apart by a filler that is in none.
fn texts(tests: &[&Predicate]) -> Samples {
    let constants = |wanted: TextTest| -> Vec<&str> {
        let of = tests.iter().filter_map(|test| match test {
            Predicate::Text(test, _, text) if *test == wanted => Some(text.as_str()),
            Predicate::Sets(_, text) if wanted == TextTest::Eq => Some(text.as_str()),
            _ => None,
        });
        of.collect::<BTreeSet<_>>().into_iter().collect()
    };
    let [exact, starts, middles, ends] =
        [TextTest::Eq, TextTest::StartsWith, TextTest::Contains, TextTest::EndsWith].map(constants);
    let used = [&exact[..], &starts, &middles, &ends].concat().concat();
    let filler = ['x', '_', '~'].into_iter().chain('¡'..).find(|c| !used.contains(*c)).unwrap_or('x').to_string();
    let mut values = Vec::new();
    for start in [""].iter().chain(starts.iter().take(MOST_PARTS)) {
        for end in [""].iter().chain(ends.iter().take(MOST_PARTS)) {
            values.extend(
                subsets(&middles).iter().map(|middle| json!([&[*start], &middle[..], &[*end]].concat().join(&filler))),
            );
        }
    }
    values.extend(exact.iter().map(|text| json!(text)));
    Samples { values, complete: [starts, middles, ends].iter().all(|parts| parts.len() <= MOST_PARTS) }
}

fn objects(tests: &[&Predicate]) -> Samples {
    let members = tests
        .iter()
        .filter_map(|test| if let Predicate::HasProperty(_, member) = test { Some(member.as_str()) } else { None });
    let members: Vec<&str> = members.collect::<BTreeSet<_>>().into_iter().collect();
    let shallow = |member: &&str| member.split('.').count() <= 28;
    let object = |chosen: Vec<&str>| {
        let mut object = json!({});
        for member in chosen.into_iter().filter(shallow) {
            member.split('.').fold(&mut object, |inner, key| {
                if inner[key].is_null() {
                    inner[key] = json!({});
                }
                &mut inner[key]
            });
        }
        object
    };
    Samples { values: subsets(&members).into_iter().map(object).collect(), complete: members.len() <= MOST_PARTS }
}
