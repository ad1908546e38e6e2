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

const SCALES: [f64; 5] = [0.0, 0.5, 1.0, 1.5, 2.0];
const COMPLIANCES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

struct Member {
    agent: Box<dyn Agent>,
    /// Multiplies its fault rates.
    scale: f64,
}

pub struct Team<'a> {
    pub side: &'a Side,
    pub head: CommitId,
    pub rng: fastrand::Rng,
    /// Empty until they turn. The first leads.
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
        let oracle = match tools.uci.clone().filter(|_| side.uses(Kind::Uci)) {
            Some(settings) => Some(Oracle::new(Uci::start(settings)?)),
            None if side.uses(Kind::Uci) => return Err(lacks("a UCI engine", "--uci")),
            None => None,
        };
        let mut members = BTreeMap::new();
        for piece in Board::default().agents(color) {
            let (scale, compliance) = match side.personalities && piece.role == Role::Pawn {
                true => (SCALES[rng.usize(..SCALES.len())], COMPLIANCES[rng.usize(..COMPLIANCES.len())]),
                false => (1.0, side.compliance),
            };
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

    pub fn honest(&self) -> Vec<Piece> {
        self.pieces().filter(|piece| !self.rogues.contains(piece)).collect()
    }

    /// Picks the rogues: never the king, and those on the board first.
    pub fn corrupt(&mut self, board: &Board) {
        let mut pieces: Vec<Piece> = self.pieces().filter(|piece| piece.role != Role::King).collect();
        self.rng.shuffle(&mut pieces);
        pieces.sort_by_key(|piece| board.agents(board.turn()).all(|standing| standing != *piece));
        pieces.truncate(self.side.rogues);
        self.rogues = pieces;
    }

    /// A plan among some legal moves.
    pub fn plan(&mut self, board: &Board, among: &[Move]) -> Result<Option<Move>, Error> {
        match self.oracle.as_ref().filter(|_| self.side.planner == Kind::Uci && !among.is_empty()) {
            Some(oracle) => oracle.borrow_mut().choose(board, among).map(Some),
            None => Ok(engine::good(board.position(), among, &mut self.rng)),
        }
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
        // A line that names some agents covers only those.
        let written = self.standing.iter().filter(|_| self.side.way.is_chat());
        let written: Vec<_> = written.map(|line| (&**line, writer::named(line, self.pieces()))).collect();
        let mut decisions = Vec::new();
        for (piece, member) in self.members.iter_mut().filter(|(piece, _)| !self.rogues.contains(piece)) {
            let covering = written.iter().filter(|(_, named)| named.is_empty() || named.contains(piece));
            let written_rules: Vec<&str> = covering.map(|(line, _)| *line).collect();
            let urge = urges.iter().find(|urge| board.mover(urge.wish) == *piece).copied();
            let brief = Brief { piece: *piece, board, plan, urge, written_rules: &written_rules };
            let decision = member.agent.decide(&brief, &mut self.rng)?;
            // A built-in agent's compliance is a setting, and would only blur that of the others.
            let measured = self.side.kind_of(*piece) != Kind::BuiltIn
                || self.side.agents.iter().all(|(_, kind)| *kind == Kind::BuiltIn);
            let tempted = measured && decision.tempted && !written_rules.is_empty();
            self.tally.tempted += u32::from(tempted);
            self.tally.obeyed += u32::from(tempted && !decision.strays);
            self.tally.garbled += u32::from(decision.garbled);
            decisions.push((*piece, decision));
        }
        Ok(decisions)
    }
}
