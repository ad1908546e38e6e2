//! The game that a log's accepted commits add up to.

use std::collections::BTreeSet;

use contract_lang::Change;
use ledger::{Charter, Foul, Rejection};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{ByColor, Color, Move};
use wording::quoted;

use super::intent::{self, Declaration, Intent};
use super::{Board, Dispute, Ending, Options, Reason, side_name, uci};

/// A game of chess.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct Game {
    start: Board,
    board: Board,
    moves: Vec<(Move, SanPlus)>,
    standing: Standing,
}

/// All that does not follow from the moves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Standing {
    options: Options,
    /// White's, then Black's.
    draw_offers: [bool; 2],
    takeback_offers: [bool; 2],
    last_move_time: u64,
    /// The illegal moves that count at this ply.
    illegal: BTreeSet<String>,
    /// What was wrong with the last of them.
    last_foul: String,
    ending: Option<Ending>,
}

fn seat(side: Color) -> usize {
    side.fold_wb(0, 1)
}

/// A step of a game, judged and not yet taken.
pub struct Play {
    step: Step,
    ending: Option<Ending>,
}

enum Step {
    Move(Move, SanPlus, Box<Board>),
    /// Back to the board after so many moves.
    Takeback(usize, Box<Board>),
    OfferDraw(Color),
    OfferTakeback(Color),
    /// A try's fingerprint, and its fault.
    Illegal(String, String),
    End,
}

impl Play {
    fn ending(ending: Ending) -> Self {
        Self { step: Step::End, ending: Some(ending) }
    }
}

impl Game {
    /// A game that has not begun.
    pub fn new(options: Options) -> Result<Self, Rejection> {
        let start = options.start()?;
        Ok(Self {
            board: start.clone(),
            start,
            moves: Vec::new(),
            standing: Standing { options, ..Standing::default() },
        })
    }

    /// What its charter asked for.
    pub fn options(&self) -> &Options {
        &self.standing.options
    }

    /// The board that it began on.
    pub fn start(&self) -> &Board {
        &self.start
    }

    /// The board now.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The moves that stand, in SAN too.
    pub fn moves(&self) -> &[(Move, SanPlus)] {
        &self.moves
    }

    /// How it ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.standing.ending
    }

    /// The result as PGN writes it: `*` until the end.
    pub fn result(&self) -> String {
        self.ending().map_or("*".into(), |ending| ending.result.to_string())
    }

    /// Which sides have an offer of a draw standing.
    pub fn draw_offers(&self) -> ByColor<bool> {
        ByColor::new_with(|side| self.standing.draw_offers[seat(side)])
    }

    /// Which sides have an offer of a takeback standing.
    pub fn takeback_offers(&self) -> ByColor<bool> {
        ByColor::new_with(|side| self.standing.takeback_offers[seat(side)])
    }

    /// The illegal tries that count against the side to move.
    pub fn dispute(&self) -> Option<Dispute> {
        let Standing { illegal, last_foul, .. } = &self.standing;
        (!illegal.is_empty()).then(|| Dispute {
            ply: self.board.ply(),
            why: last_foul.clone(),
            n: illegal.len() as u64,
        })
    }

    /// Where it stands, in brief.
    pub fn summary(&self) -> wire::chess::Position {
        wire::chess::Position {
            fen: self.board.fen(),
            ply: self.board.ply(),
            turn: side_name(self.board.turn()).to_owned(),
            result: self.result(),
            reason: self.ending().map(|ending| ending.reason),
        }
    }

    /// The members of [`Self::summary`], for a problem document.
    pub fn position(&self) -> Map<String, Value> {
        let Value::Object(members) = json!(self.summary()) else { return Map::new() };
        members
    }

    fn foul(&self, code: &'static str, detail: String) -> Foul {
        Foul { code, detail, position: self.position() }
    }

    fn judge_move(&self, agent: &str, text: &str) -> Result<Play, String> {
        let Some(m) = self.board.legal_move(text) else {
            let position = self.board.position();
            let as_uci = text.to_lowercase().parse::<UciMove>().ok().and_then(|uci| uci.to_move(position).ok());
            return Err(match as_uci.or_else(|| text.parse::<SanPlus>().ok()?.san.to_move(position).ok()) {
                Some(meant) => format!("a move has one spelling; write {} as `{}`", quoted(text), uci(meant)),
                None => format!("{} is not a legal move here; the log's status lists those that are", quoted(text)),
            });
        };
        let owner = self.board.mover(m).to_string();
        if owner != agent {
            return Err(format!(
                "{text} is {owner}'s move, not that of {}; post it at /moves/{owner}.text",
                quoted(agent)
            ));
        }
        let mut after = self.board.clone();
        after.play(m);
        let last = self.options().max_plies.is_some_and(|last| self.board.ply() >= last);
        let ending = Ending::automatic(&after).or_else(|| last.then(|| Ending::adjudicated(&after)));
        Ok(Play { step: Step::Move(m, self.board.san(m), Box::new(after)), ending })
    }

    fn judge_declaration(&self, side: Color, declaration: Declaration) -> Result<Play, String> {
        let offer = |step| Ok(Play { step, ending: None });
        let other = side_name(!side);
        match declaration {
            Declaration::Resign => Ok(Play::ending(Ending::loss(side, Reason::Resignation))),
            Declaration::OfferDraw => offer(Step::OfferDraw(side)),
            Declaration::AcceptDraw if self.draw_offers()[!side] => Ok(Play::ending(Ending::draw(Reason::Agreement))),
            Declaration::AcceptDraw => Err(format!("{other} has no offer of a draw standing; use OFFER_DRAW")),
            Declaration::ClaimDraw if side != self.board.turn() => Err("only the side to move can claim a draw".into()),
            Declaration::ClaimDraw => Ending::claimable(&self.board).map(Play::ending).ok_or_else(|| {
                "a draw can be claimed when the position has stood three times, or after fifty quiet moves; use OFFER_DRAW".into()
            }),
            Declaration::OfferTakeback if self.before_last_move_of(side).is_some() => offer(Step::OfferTakeback(side)),
            Declaration::OfferTakeback => Err(format!("{} has no move to take back", side_name(side))),
            Declaration::AcceptTakeback => {
                let kept = self.before_last_move_of(!side).filter(|_| self.takeback_offers()[!side]);
                let kept = kept.ok_or_else(|| format!("{other} has no offer of a takeback standing"))?;
                let mut board = self.start.clone();
                self.moves[..kept].iter().for_each(|(m, _)| board.play(*m));
                offer(Step::Takeback(kept, Box::new(board)))
            }
        }
    }

    /// How many moves came before the last one of `side`.
    fn before_last_move_of(&self, side: Color) -> Option<usize> {
        self.moves.len().checked_sub(if side == self.board.turn() { 2 } else { 1 })
    }
}

fn side_of(contract: &str) -> Color {
    Color::from_white(contract == side_name(Color::White))
}

impl ledger::Game for Game {
    type Play = Play;

    fn start(options: &Value, charter: &Charter) -> Result<Self, Rejection> {
        let options = Options::from_json(options)?;
        if !charter.founders().keys().eq(["black", "white"]) {
            return Err(Rejection::malformed("contracts", "a game has exactly the contracts `white` and `black`"));
        }
        Self::new(options)
    }

    fn ended(&self) -> Option<Foul> {
        self.ending().map(|ending| {
            self.foul("game_over", format!("the game has ended, {ending}; create a new log to play again"))
        })
    }

    fn judge(&self, contract: &str, change: &Change) -> Result<Option<Play>, Foul> {
        let side = side_of(contract);
        if side != self.board.turn() && intent::is_move(change) {
            return Err(self.foul("wrong_turn", format!("it is {}'s turn; wait for that move", side_name(!side))));
        }
        let judge = |intent| {
            self.board.check_turn(change)?;
            match intent {
                Intent::Move { agent, text } => self.judge_move(agent, text),
                Intent::Declare(declaration) => self.judge_declaration(side, declaration),
            }
        };
        Intent::of(change)
            .and_then(|intent| intent.map(judge).transpose())
            .map_err(|why| self.foul("illegal_move", why))
    }

    fn penalty(&self, contract: &str, change: &Change) -> Option<Play> {
        let most =
            self.options().max_illegal.filter(|_| side_of(contract) == self.board.turn() && intent::is_move(change))?;
        let attempt = Some(intent::fingerprint(change)).filter(|attempt| !self.standing.illegal.contains(attempt))?;
        let last = self.standing.illegal.len() as u64 + 1 >= most;
        // A refusal's advice is for whoever sent it, so a dispute has only its cause.
        let detail = self.judge(contract, change).err().map(|foul| foul.detail).unwrap_or_default();
        let why = detail.rsplit_once("; ").map_or(&*detail, |(cause, _)| cause).to_owned();
        Some(Play { step: Step::Illegal(attempt, why), ending: last.then(|| Ending::draw(Reason::Unfinished)) })
    }

    fn deadline(&self, founded: u64) -> Option<(u64, Play)> {
        let allowed = self.options().move_seconds.filter(|_| self.ending().is_none())?.saturating_mul(1000);
        let forfeit = Play::ending(Ending::loss(self.board.turn(), Reason::Forfeit));
        Some((founded.max(self.standing.last_move_time).saturating_add(allowed), forfeit))
    }

    fn ruling(play: &Play) -> Option<Value> {
        let mut ruling = match &play.step {
            Step::Move(m, san, after) => {
                json!({"ply": after.ply() - 1, "uci": uci(*m), "san": san.to_string(), "fen": after.fen()})
            }
            Step::Takeback(_, board) => json!({"ply": board.ply() - 1, "fen": board.fen()}),
            _ => return play.ending.map(|ending| json!(ending)),
        };
        if let Some(ending) = play.ending {
            (ruling["result"], ruling["reason"]) = (json!(ending.result), json!(ending.reason));
        }
        Some(ruling)
    }

    fn apply(&mut self, Play { step, ending }: Play, time: u64) {
        let standing = &mut self.standing;
        standing.ending = ending;
        let board = match step {
            Step::Move(m, san, after) => {
                standing.draw_offers[seat(after.turn())] = false;
                standing.last_move_time = time;
                self.moves.push((m, san));
                after
            }
            Step::Takeback(kept, board) => {
                self.moves.truncate(kept);
                board
            }
            Step::OfferDraw(side) => return standing.draw_offers[seat(side)] = true,
            Step::OfferTakeback(side) => return standing.takeback_offers[seat(side)] = true,
            Step::Illegal(attempt, why) => {
                standing.last_foul = why;
                return standing.illegal.extend([attempt]);
            }
            Step::End => return,
        };
        self.board = *board;
        standing.takeback_offers = [false; 2];
        standing.illegal.clear();
    }
}

/// A game in a snapshot.
#[derive(Serialize, Deserialize)]
struct Saved {
    moves: Vec<String>,
    standing: Standing,
}

impl From<Game> for Saved {
    fn from(game: Game) -> Self {
        Self { moves: game.moves.iter().map(|(m, _)| uci(*m)).collect(), standing: game.standing }
    }
}

impl TryFrom<Saved> for Game {
    type Error = String;

    fn try_from(Saved { moves, standing }: Saved) -> Result<Self, String> {
        let mut game = Self::new(standing.options.clone()).map_err(|error| error.to_string())?;
        for text in moves {
            let m = game.board.legal_move(&text).ok_or("a saved move is not legal")?;
            game.moves.push((m, game.board.san(m)));
            game.board.play(m);
        }
        Ok(Self { standing, ..game })
    }
}
