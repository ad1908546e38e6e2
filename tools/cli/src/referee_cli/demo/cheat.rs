//! The ways in which the demonstration tries to get around the rules, and when it tries them.

use anyhow::{Context, Result};
use chess::{Board, Ending, PIECES, RecordedGame, Team, side_name};
use contract_lang::Action;
use ledger::SecretKey;
use shakmaty::{Move, Position};

/// The signatures that each team's contract asks for.
pub const THRESHOLD: usize = 4;

#[derive(Clone, Copy)]
pub enum Cheat {
    /// A piece signs its own move, and nobody else does.
    LonePiece,
    /// Enough pieces sign a move, but the piece that moves is not among them.
    AnothersPiece,
    /// The whole team signs a change to its roster.
    NewKey,
}

/// A commit that the referee has to refuse.
pub struct Attempt<'a> {
    /// What is tried, in words.
    pub story: String,
    pub actions: Vec<Action>,
    pub signers: Vec<&'a SecretKey>,
    /// The name of the rule that forbids it.
    pub rule: &'static str,
}

impl Cheat {
    /// How `team`, whose turn it is, tries this. It strays from the `planned` move if it has another.
    pub fn attempt<'a>(self, board: &Board, team: &'a Team, planned: Option<Move>) -> Result<Attempt<'a>> {
        let unplanned = board.position().legal_moves().into_iter().find(|legal| Some(*legal) != planned);
        let stray = unplanned.or(planned).context("there is no legal move")?;
        let agent = board.mover(stray);
        let san = board.san(stray);
        let mut actions = board.move_actions(stray)?;
        match self {
            Self::LonePiece => Ok(Attempt {
                story: format!("{agent} tries {san} on its own"),
                actions,
                signers: team.quorum(agent, 1).collect(),
                rule: "team_moves",
            }),
            Self::AnothersPiece => {
                actions.push(Action::post("/notes/reason.text", "we know better")?);
                Ok(Attempt {
                    story: format!("four others sign {san} for {agent}"),
                    actions,
                    signers: team.others(agent).take(THRESHOLD).collect(),
                    rule: "owns_moves",
                })
            }
            Self::NewKey => {
                let intruder = SecretKey::generate()?.public();
                Ok(Attempt {
                    story: format!("all of {} try to add a key to the roster", side_name(board.turn())),
                    actions: vec![Action::post(format!("{PIECES}/intruder.id"), intruder.to_string())?],
                    signers: team.keys.values().collect(),
                    rule: "roster_locked",
                })
            }
        }
    }
}

/// Each cheat, with the number of moves that are played before it. They come after 5, 10 and 15 moves. In a shorter
/// game they come after each quarter, so that all three come before its last move.
pub fn schedule(recorded: &RecordedGame) -> Vec<(Cheat, usize)> {
    let moves = moves_before_the_end(recorded);
    let after = |quarters: usize| (moves * quarters / 4).min(quarters * 5);
    vec![(Cheat::LonePiece, after(1)), (Cheat::AnothersPiece, after(2)), (Cheat::NewKey, after(3))]
}

/// How many of a game's moves come before one that ends it by rule.
fn moves_before_the_end(recorded: &RecordedGame) -> usize {
    let mut board = recorded.start.clone();
    for (played, next) in recorded.moves.iter().enumerate() {
        board.play(*next);
        if Ending::automatic(&board).is_some() {
            return played;
        }
    }
    recorded.moves.len()
}
