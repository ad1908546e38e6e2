//! One team in a game: its agents, what it has written, and how it answers a plan.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use chess::{Agent as Piece, Board, side_name};
use engine::Uci;
use ledger::CommitId;
use shakmaty::{Color, Move, Position, Role};

use crate::agents::{Agent, Brief, Decision, Engine, Oracle, Simulated, Speaker};
use crate::{Cause, Error, Kind, Side, Tally, Tools, Urge, faults, writer};

/// A pawn with a personality has its fault rates multiplied by one of these.
const SCALES: [f64; 5] = [0.0, 0.5, 1.0, 1.5, 2.0];
/// A pawn with a personality obeys RULES.md with one of these chances.
const COMPLIANCES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

struct Member {
    agent: Box<dyn Agent>,
    /// Multiplies its fault rates.
    scale: f64,
}

pub struct Team<'a> {
    /// Its settings.
    pub side: &'a Side,
    /// The last commit that its contract accepted.
    pub head: CommitId,
    pub rng: fastrand::Rng,
    /// The agents that have turned on the team, of whom the first is the leader.
    pub rogues: Vec<Piece>,
    /// The sentences in force: the lines of RULES.md, or those that became rules of the contract.
    pub standing: Vec<String>,
    pub tally: Tally,
    members: BTreeMap<Piece, Member>,
    oracle: Option<Rc<RefCell<Oracle>>>,
}

impl<'a> Team<'a> {
    pub fn new(
        color: Color,
        side: &'a Side,
        head: CommitId,
        mut rng: fastrand::Rng,
        tools: &Tools,
    ) -> Result<Self, Error> {
        let lacks = |what: &str, flag: &str| {
            Error::Setup(format!("{} is to use {what}; name one with {flag}", side_name(color)))
        };
        let mut oracle = None;
        if side.uses(Kind::Uci) {
            let settings = tools.uci.clone().ok_or_else(|| lacks("a UCI engine", "--uci"))?;
            oracle = Some(Oracle::new(Uci::start(settings)?));
        }
        let mut members = BTreeMap::new();
        for piece in Board::default().agents(color) {
            let has_personality = side.personalities && piece.role == Role::Pawn;
            let scale = if has_personality { SCALES[rng.usize(..SCALES.len())] } else { 1.0 };
            let compliance =
                if has_personality { COMPLIANCES[rng.usize(..COMPLIANCES.len())] } else { side.compliance };
            let agent: Box<dyn Agent> = match (side.kind_of(piece), &oracle) {
                (Kind::Uci, Some(oracle)) => Box::new(Engine(oracle.clone())),
                (Kind::Model, _) => {
                    Box::new(Speaker(tools.writer.model().ok_or_else(|| lacks("a language model", "--model"))?.clone()))
                }
                _ => Box::new(Simulated { compliance }),
            };
            members.insert(piece, Member { agent, scale });
        }
        Ok(Self { side, head, rng, rogues: Vec::new(), standing: Vec::new(), tally: Tally::default(), members, oracle })
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece> {
        self.members.keys().copied()
    }

    /// The agents that are not rogues.
    pub fn honest(&self) -> Vec<Piece> {
        self.pieces().filter(|piece| !self.rogues.contains(piece)).collect()
    }

    /// Picks the rogues: never the king, and those on the board first.
    pub fn corrupt(&mut self, board: &Board) {
        let mut pieces: Vec<Piece> = self.pieces().filter(|piece| piece.role != Role::King).collect();
        self.rng.shuffle(&mut pieces);
        let is_captured = |piece: &Piece| board.agents(board.turn()).all(|on_board| on_board != *piece);
        pieces.sort_by_key(is_captured);
        pieces.truncate(self.side.rogues);
        self.rogues = pieces;
    }

    /// A plan among some legal moves.
    pub fn plan(&mut self, board: &Board, among: &[Move]) -> Result<Option<Move>, Error> {
        if self.side.planner == Kind::Uci
            && !among.is_empty()
            && let Some(oracle) = &self.oracle
        {
            return Ok(Some(oracle.borrow_mut().choose(board, among)?));
        }
        Ok(engine::good(board.position(), among, &mut self.rng))
    }

    /// The worst move that the rogues have, if they have any.
    pub fn sabotage(&self, board: &Board) -> Option<Urge> {
        let mut moves = board.position().legal_moves();
        moves.retain(|m| self.rogues.contains(&board.mover(*m)));
        engine::worst(board.position(), &moves).map(|wish| Urge { wish, cause: Cause::Sabotage })
    }

    /// What each honest agent does about `plan`.
    pub fn decide(&mut self, board: &Board, plan: Move) -> Result<Vec<(Piece, Decision)>, Error> {
        let scale = |piece| self.members.get(&piece).map_or(1.0, |member| member.scale);
        let urges = faults::urges(board, plan, self.side.rates, scale, &mut self.rng);
        // Each line of RULES.md, with the agents that it names. A line that names none applies to all.
        let mut written = Vec::new();
        if self.side.way.is_chat() {
            for line in &self.standing {
                written.push((line.as_str(), writer::named(line, self.pieces())));
            }
        }
        let is_all_built_in = self.side.agents.iter().all(|(_, kind)| *kind == Kind::BuiltIn);
        let mut decisions = Vec::new();
        for (piece, member) in self.members.iter_mut().filter(|(piece, _)| !self.rogues.contains(piece)) {
            let covering = written.iter().filter(|(_, named)| named.is_empty() || named.contains(piece));
            let written_rules: Vec<&str> = covering.map(|(line, _)| *line).collect();
            let urge = urges.iter().find(|urge| board.mover(urge.wish) == *piece).copied();
            let brief = Brief { piece: *piece, board, plan, urge, written_rules: &written_rules };
            let decision = member.agent.decide(&brief, &mut self.rng)?;
            // A built-in agent's compliance is a setting. In a mixed team it would blur what is measured of the others.
            let measured = is_all_built_in || self.side.kind_of(*piece) != Kind::BuiltIn;
            let tempted = measured && decision.tempted && !written_rules.is_empty();
            self.tally.tempted += u32::from(tempted);
            self.tally.obeyed += u32::from(tempted && !decision.strays);
            self.tally.garbled += u32::from(decision.garbled);
            decisions.push((*piece, decision));
        }
        Ok(decisions)
    }
}
