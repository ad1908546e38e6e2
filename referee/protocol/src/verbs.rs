//! What each call does.

use contract_lang::{Action, PathError};
use ledger::{Commit, CommitId, PublicKey, Rejection};
use serde::Deserialize;
use shakmaty::Color;
use wording::quoted;

use super::answer::{Code, Reply, is_plain};
use super::input::{self, MoveInput, NAME_CHARACTERS, NOTE_CHARACTERS, Wish, invalid};
use super::table::{self, CHAIRS, Kind, Table};
use super::{Call, Engine, Game, LOOP, Progress, Reader, Scene, Step};
use chess::{Declaration, side_name};

/// A step, or the answer with which the call ends.
type Next = Result<Step, Reply>;

impl From<Rejection> for Reply {
    fn from(rejection: Rejection) -> Self {
        invalid(rejection)
    }
}

impl From<PathError> for Reply {
    fn from(error: PathError) -> Self {
        invalid(error)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

/// The next step of `call`. `engine` is needed only for `engine_move`.
pub fn step<R: Reader>(reader: &R, call: &Call, engine: Option<Engine>) -> Result<Step, R::Error> {
    Rejection::unless_within(call.keys.len(), ledger::limits::SIGNATURES, "keys in a call")?;
    let scene = Scene::read(reader, call.place, &call.keys)?;
    let next = match (&call.progress, &*call.name) {
        (Progress::Refused(problem), _) => Err(Reply::refused(problem)),
        (Progress::Accepted, "join_game") => Err(Reply::success(Code::Joined, LOOP)),
        (Progress::Accepted, "sit" | "choose_side" | "reset") => prepare(&scene).unwrap_or_else(|| Err(looked(&scene))),
        (Progress::Accepted, _) => Err(Reply::success(Code::MoveAccepted, "The referee accepted it.")),
        (_, name) => prepare(&scene).unwrap_or_else(|| match name {
            "wait_for_turn" => wait_for_turn(&scene, call),
            "join_game" => join_game(&scene, call),
            "get_board" | "list_proposals" => input::read(&call.input).and_then(|Nothing {}| Err(looked(&scene))),
            "move_piece" => move_piece(&scene, call),
            "sign_proposal" => sign_proposal(&scene, call),
            "watch" => watch(&scene, call),
            "sit" => sit(&scene, call),
            "choose_side" | "reset" => choose_side(&scene, call),
            "engine_move" => engine_move(&scene, engine),
            _ => Err(invalid(format!("there is no tool {}", quoted(name)))),
        }),
    };
    Ok(next.unwrap_or_else(|reply| Step::Answer(scene.answer(&reply))))
}

/// A player at a table creates its game, and founds its own side, as soon as it can. A machine that plays alone there
/// grants every takeback.
fn prepare(scene: &Scene<'_>) -> Option<Next> {
    let ((players, charter), side) = scene.players.as_ref().zip(scene.side())?;
    let Some(game) = &scene.game else { return Some(Ok(Step::Create(charter.clone()))) };
    let machine = players[side].iter().all(|party| party.kind != Kind::Person);
    let commit = match game.sides[side].head {
        _ if game.ending.is_some() => return None,
        None if scene.keys.contains(&game.sides[side].founder) => game.draft(side, table::founding(&players[side])),
        Some(_) if machine && game.takeback_offers[!side] => {
            game.draft_declaration(side, Declaration::AcceptTakeback, None)
        }
        _ => return None,
    };
    Some(commit.map(Step::Prepare).map_err(Reply::from))
}

fn looked(scene: &Scene<'_>) -> Reply {
    if scene.game.is_none() { standing(scene) } else { Reply::success(Code::BoardState, "This is the position.") }
}

fn standing(scene: &Scene<'_>) -> Reply {
    let message = match (scene.phase(), scene.game.as_ref().and_then(|game| game.ending)) {
        (_, Some(ending)) => format!("The game is over: {ending}."),
        (Code::SideChoiceRequired, _) => {
            "The game has not begun: the person has yet to come, or to choose a side.".into()
        }
        (Code::AgentTurn, _) => "It is your turn.".into(),
        _ => "It is not your turn.".into(),
    };
    Reply::success(scene.phase(), message)
}

fn same_session(scene: &Scene<'_>, known: Option<u64>) -> Result<(), Reply> {
    match known.is_none_or(|known| known == scene.session()) {
        true => Ok(()),
        false => Err(Reply::success(
            Code::SessionReset,
            "The person has begun a new game. Nothing that was meant for the old one was played.",
        )),
    }
}

fn wait_for_turn(scene: &Scene<'_>, call: &Call) -> Next {
    let Nothing {} = input::read(&call.input)?;
    if matches!(call.progress, Progress::Busy) {
        return Err(Reply::success(Code::WaitAlreadyActive, "Another wait_for_turn is under way."));
    }
    same_session(scene, call.session)?;
    // An agent's first call must not keep it from telling the person where the board is.
    let alone = call.session.is_none() && scene.table.as_ref().is_some_and(|table| table.party(1).is_none());
    match (scene.phase(), &call.progress) {
        (Code::AgentTurn | Code::GameOver, _) => Err(standing(scene)),
        _ if alone => Err(standing(scene)),
        (_, Progress::TimedOut) => Err(Reply::success(Code::WaitTimeout, "It is not your turn yet.")),
        _ => Ok(Step::Wait(scene.sizes(), scene.session())),
    }
}

/// The caller's table and chair.
fn chair<'a>(scene: &'a Scene<'_>) -> Option<(&'a Table, usize)> {
    scene.table.as_ref().and_then(|table| Some((table, table.chair_of(scene.keys)?)))
}

fn at_table(table: &Table, chair: usize, actions: Vec<Action>) -> Next {
    Ok(Step::Play(Commit::new(table.log, CHAIRS[chair], table.head(chair), actions)?))
}

fn join_game(scene: &Scene<'_>, call: &Call) -> Next {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        name: Option<String>,
    }
    let name = input::bounded("name", input::read::<Input>(&call.input)?.name, NAME_CHARACTERS)?;
    let Some((table, chair)) = chair(scene) else { return Err(Reply::success(Code::Joined, LOOP)) };
    match table.party(chair).and_then(|party| party.joined) {
        Some(joined) if name.as_ref().is_none_or(|name| *name == joined) => Err(standing(scene)),
        _ => at_table(table, chair, table::joining(name.as_deref().unwrap_or("Agent"))?),
    }
}

/// The game that the caller may sign for now.
fn playing<'a>(scene: &'a Scene<'_>, session: Option<u64>) -> Result<(&'a Game, Color), Reply> {
    same_session(scene, session)?;
    let seat = scene.seat().filter(|(game, side)| game.ending.is_some() || game.sides[*side].head.is_some());
    match seat.ok_or_else(|| Reply::error(Code::SideUnassigned, "You have no side in this game yet."))? {
        (Game { ending: Some(ending), .. }, _) => {
            Err(Reply::error(Code::GameOver, format!("The game is over: {ending}.")))
        }
        seat => Ok(seat),
    }
}

fn move_piece(scene: &Scene<'_>, call: &Call) -> Next {
    let given: MoveInput = input::read(&call.input)?;
    let (wish, note) = (given.wish()?, input::bounded("note", given.note, NOTE_CHARACTERS)?);
    let (game, side) = playing(scene, given.session_id.or(call.session))?;
    Ok(Step::Play(match wish {
        Wish::Declare(declaration) => game.draft_declaration(side, declaration, note.as_deref())?,
        Wish::Move(_) if side != game.board.turn() => {
            return Err(Reply::error(Code::WrongTurn, format!("It is {}'s turn.", side_name(!side))));
        }
        Wish::Move(spellings) => game.draft_move(input::resolve(&game.board, &spellings)?, note.as_deref())?,
    }))
}

fn sign_proposal(scene: &Scene<'_>, call: &Call) -> Next {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        id: CommitId,
    }
    let (Input { id }, (game, side)) = (input::read(&call.input)?, playing(scene, call.session)?);
    let here = |commit: &Commit| commit.id() == id && commit.log() == game.log && commit.contract() == side_name(side);
    match game.sides[side].proposals.iter().map(|proposal| &proposal.envelope).find(|envelope| here(&envelope.commit)) {
        Some(envelope) if is_plain(envelope) => Ok(Step::Play(envelope.commit.clone())),
        Some(_) => {
            Err(invalid("that proposal does more than move; `contract sign` reviews such a one before it signs"))
        }
        None => Err(invalid("no open proposal has that id; list_proposals shows those that are open")),
    }
}

/// Answers when the page's picture is out of date.
fn watch(scene: &Scene<'_>, call: &Call) -> Next {
    match call.input["revision"] == scene.revision() && !matches!(call.progress, Progress::TimedOut) {
        true => Ok(Step::Wait(scene.sizes(), scene.session())),
        false => Err(looked(scene)),
    }
}

/// Takes the empty chair whose founder is among the caller's keys, for its first key.
fn sit(scene: &Scene<'_>, call: &Call) -> Next {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        kind: Kind,
        name: Option<String>,
        #[serde(default)]
        team: bool,
    }
    let Input { kind, name, team } = input::read(&call.input)?;
    let name = input::bounded("name", name, NAME_CHARACTERS)?.unwrap_or_else(|| format!("{kind:?}"));
    let table = scene.table.as_ref().filter(|table| table.chair_of(scene.keys).is_none());
    let empty = table.and_then(|table| {
        Some((table, table.chairs.iter().position(|chair| chair.head.is_none() && chair.holds(scene.keys))?))
    });
    match (empty, scene.keys.first()) {
        (Some((table, place)), Some(key)) => at_table(table, place, table::sitting(*key, kind, &name, team)?),
        _ if chair(scene).is_some() => Err(looked(scene)),
        _ => Err(Reply::error(Code::SideUnassigned, "That invitation has been used, so you can only watch.")),
    }
}

/// Begins a game. With no side given, the person keeps the one that they have.
fn choose_side(scene: &Scene<'_>, call: &Call) -> Next {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        side: Option<String>,
        /// The key with which the person's page moves for the engine, in a team game.
        engine: Option<PublicKey>,
    }
    let Input { side, engine } = input::read(&call.input)?;
    let seated =
        chair(scene).filter(|(table, chair)| table.party(*chair).is_some_and(|party| party.kind == Kind::Person));
    let (table, chair) = seated.ok_or_else(|| invalid("only a person at the table can begin a game"))?;
    let side = side
        .map_or(table.side_of(chair), |side| side.parse().ok())
        .ok_or_else(|| invalid("`side` is `white` or `black`"))?;
    at_table(table, chair, table.choosing(side, engine.filter(|_| table.is_team()))?)
}

fn engine_move(scene: &Scene<'_>, engine: Option<Engine>) -> Next {
    let ((game, side), engine) = (playing(scene, None)?, engine.ok_or_else(|| invalid("this referee has no engine"))?);
    Ok(Step::Play(match game.reflex(side) {
        Some(declaration) => game.draft_declaration(side, declaration, None)?,
        None => game.draft_move(
            game.is_turn_of(side).then(|| engine(&game.board)).flatten().ok_or_else(|| looked(scene))?,
            None,
        )?,
    }))
}
