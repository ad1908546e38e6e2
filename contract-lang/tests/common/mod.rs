//! Seeded random rules and commits over a small world.

use contract_lang::testfile::key_of;
use contract_lang::{Action, Change, Signers, State};
use fastrand::Rng;
use serde_json::json;

pub const PEOPLE: [&str; 4] = ["a", "b", "c", "d"];

pub const EVERY_PREDICATE: &[&str] = &[
    "OPEN",
    "SHUT",
    "POST",
    "DELETE",
    "RULE",
    "signed_by(/crew/a.id)",
    "signed_by(/crew/$n.id)",
    "any_signed(/crew)",
    "any_signed(/desk/$n)",
    "all_signed(/crew)",
    "all_signed(/desk/$n)",
    "threshold(2, /crew)",
    "threshold(1, /crew/$n.id)",
    "modifies(/crew)",
    "modifies(/desk/$n)",
    "modifies(/memo/$n.text)",
    "post_to_path(/memo)",
    "sets(/memo/$n.text, \"up\")",
    "posts_own_key(/crew/$n.id)",
    "state_exists(/desk/$n)",
    "state_exists(/memo)",
    "text_eq(/memo/$n.text, \"up\")",
    "text_contains(/memo/a.text, \"ow\")",
    "text_starts_with(/memo/b.text, \"d\")",
    "text_ends_with(/memo/$n.text, \"n\")",
    "num_gt(/desk/$n/spent.num, /cap.num)",
    "num_lte(/cap.num, /desk/$n/spent.num)",
    "num_eq(/cap.num, 1)",
    "num_lt(/desk/$n/spent.num, \"2\")",
    "num_gte(/cap.num, -1)",
    "amount_in_range(/cap.num, 0, 1)",
    "bool_true(/lit.bool)",
    "bool_false(/lit.bool)",
    "has_property(/form.json, \"x.y\")",
];

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

pub fn literal(rng: &mut Rng, predicates: &[&str]) -> String {
    format!("{}{}", pick(rng, &["+", "-"]), pick(rng, predicates))
}

pub fn formula(rng: &mut Rng, predicates: &[&str], depth: u32) -> String {
    if depth == 0 {
        return if rng.u8(..5) == 0 { rng.bool().to_string() } else { literal(rng, predicates) };
    }
    let lower = rng.u32(..depth);
    let a = formula(rng, predicates, depth - 1);
    let b = formula(rng, predicates, lower);
    let p = literal(rng, predicates);
    let q = literal(rng, predicates);
    match rng.u8(..10) {
        0 | 1 => format!("[{p}] ({a})"),
        2 => format!("[{p} {q}] ({a})"),
        3 => format!("always({a})"),
        4 => format!("next({a})"),
        5 => format!("({a}) & ({b})"),
        6 => format!("({a}) or ({b})"),
        7 => format!("!({p} & {q}) -> ({a})"),
        8 => format!("until({a}, {b})"),
        _ => format!("({p} | ({a})) until ({b})"),
    }
}

pub fn signers(rng: &mut Rng) -> Signers {
    PEOPLE.iter().filter(|_| rng.bool()).map(|name| key_of(name)).collect()
}

pub fn change(rng: &mut Rng, state: &State) -> Change {
    let mut actions: Vec<Action> = Vec::new();
    for _ in 0..rng.usize(1..4) {
        let name = pick(rng, &PEOPLE);
        let key = key_of(pick(rng, &PEOPLE));
        let action = match rng.u8(..10) {
            0 => Ok(Action::named(pick(rng, &["OPEN", "SHUT"]))),
            1 => Action::post(format!("/crew/{name}.id"), key),
            2 => Action::post(format!("/desk/{name}/key.id"), key),
            3 => Action::post(format!("/desk/{name}/spent.num"), rng.i64(0..3)),
            4 => Action::post("/cap.num", rng.i64(-2..3)),
            5 => Action::post("/lit.bool", rng.bool()),
            6 => Action::post("/form.json", if rng.bool() { json!({"x": {"y": null}}) } else { json!({"x": 1}) }),
            7 if let Some((path, _)) = state.under("/").nth(rng.usize(..=state.len())) => Action::delete(path.as_str()),
            _ => Action::post(format!("/memo/{name}.text"), pick(rng, &["up", "down"])),
        };
        let action = action.unwrap();
        if action.path().is_none() || actions.iter().all(|other| other.path() != action.path()) {
            actions.push(action);
        }
    }
    Change::new(actions).unwrap()
}
