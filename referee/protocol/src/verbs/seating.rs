//! The calls that make a commit at the table.

use chess::Declaration;
use ledger::PublicKey;
use serde::Deserialize;

use super::outcome::Outcome;
use crate::call::{Call, Instruction};
use crate::input::{self, NAME_CHARACTERS};
use crate::reply::{Code, Reply};
use crate::scene::Scene;
use crate::table::{Chair, Kind, joining, sitting};

/// Records the name under which an agent announces itself. Without a chair at a table, there is nowhere to record it.
pub fn join_game(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        name: Option<String>,
    }

    let Input { name } = input::read(&call.input)?;
    let name = input::bounded("name", name.as_deref(), NAME_CHARACTERS)?;
    let Some((table, chair)) = scene.table_and_chair() else { return Ok(Outcome::joined()) };
    let earlier_name = table.party(chair).and_then(|party| party.joined);
    if earlier_name.is_some() && (name.is_none() || name == earlier_name) {
        return Ok(Outcome::whose_turn(scene));
    }
    let actions = joining(name.as_deref().unwrap_or("Agent"))?;
    Ok(Outcome::play(table.draft(chair, actions)?))
}

/// Takes the empty chair whose founder is among the caller's keys. From then on it belongs to the caller's first key.
pub fn sit(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        kind: Kind,
        name: Option<String>,
        #[serde(default)]
        team: bool,
    }

    let Input { kind, name, team } = input::read(&call.input)?;
    let name = input::bounded("name", name.as_deref(), NAME_CHARACTERS)?.unwrap_or_else(|| format!("{kind:?}"));
    if scene.table_and_chair().is_some() {
        return Ok(Outcome::position(scene));
    }
    if let Some(table) = &scene.table
        && let Some(chair) = table.free_chair_for(&scene.keys)
        && let Some(own_key) = scene.keys.first()
    {
        let actions = sitting(*own_key, kind, &name, team)?;
        return Ok(Outcome::play(table.draft(chair, actions)?));
    }
    Err(Reply::error(Code::SideUnassigned, "That invitation has been used, so you can only watch."))
}

/// Begins a game. With no side given, the person keeps the one that they have. To leave a game against another person is
/// to resign it.
pub fn choose_side(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        side: Option<String>,
        /// The key with which the person's page moves for the engine, in a team game.
        engine: Option<PublicKey>,
    }

    let Input { side, engine } = input::read(&call.input)?;
    let (table, chair) = match scene.table_and_chair() {
        Some((table, chair)) if table.has_person_in(chair) => (table, chair),
        _ => return Err(Reply::invalid("only a person at the table can begin a game")),
    };
    let side = match side {
        Some(name) => name.parse().ok(),
        None => table.side_of(chair),
    };
    let side = side.ok_or_else(|| Reply::invalid("`side` is `white` or `black`"))?;
    if let Some((game, own_side)) = scene.game_and_side()
        && game.ending.is_none()
        && !game.moves.is_empty()
        && !table.is_team()
        && Chair::ALL.into_iter().all(|chair| table.has_person_in(chair))
    {
        let resignation = game.draft_declaration(own_side, Declaration::Resign, None)?;
        return Ok(Outcome::Instruct(Instruction::Prepare(resignation)));
    }
    let engine = if table.is_team() { engine } else { None };
    let actions = table.choosing(side, engine)?;
    Ok(Outcome::play(table.draft(chair, actions)?))
}
