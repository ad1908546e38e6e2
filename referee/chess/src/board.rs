//! A position in which every piece has a name.

use std::fmt;

use shakmaty::fen::Fen;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Color, EnPassantMode, File, Move, Piece, Position, Rank, Role, Square};

/// A piece's agent, named after what the piece was and where it stood when the game began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Agent {
    /// What it began as.
    pub role: Role,
    /// Where it began.
    pub home: Square,
}

/// "pawn", "knight" and so on.
pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::Pawn => "pawn",
        Role::Knight => "knight",
        Role::Bishop => "bishop",
        Role::Rook => "rook",
        Role::Queen => "queen",
        Role::King => "king",
    }
}

/// A piece's worth in centipawns, for adjudication.
pub fn value(role: Role) -> i32 {
    match role {
        Role::Pawn => 100,
        Role::Knight => 320,
        Role::Bishop => 330,
        Role::Rook => 500,
        Role::Queen => 900,
        Role::King => 0,
    }
}

/// A move in UCI, in its one plain spelling.
pub fn uci(m: Move) -> String {
    m.to_uci(CastlingMode::Standard).to_string()
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", role_name(self.role), self.home)
    }
}

/// A position, the agent of each piece in it, and the earlier positions that it could repeat.
#[derive(Clone, Debug)]
pub struct Board {
    position: Chess,
    agents: [Option<Agent>; 64],
    /// The positions since the last capture or pawn move, without the present one.
    earlier: Vec<Chess>,
}

impl Default for Board {
    fn default() -> Self {
        Self::new(Chess::default())
    }
}

impl Board {
    /// A game that begins at `position`.
    pub fn new(position: Chess) -> Self {
        let agents = Square::ALL.map(|home| position.board().role_at(home).map(|role| Agent { role, home }));
        Self { position, agents, earlier: Vec::new() }
    }

    /// A game that begins at a position in FEN.
    pub fn from_fen(fen: &str) -> Result<Self, String> {
        let fen: Fen = fen.trim().parse().map_err(|error| format!("this is not FEN ({error})"))?;
        fen.into_position(CastlingMode::Standard)
            .map(Self::new)
            .map_err(|error| format!("this cannot occur in chess ({error})"))
    }

    /// The position.
    pub fn position(&self) -> &Chess {
        &self.position
    }

    /// The side to move.
    pub fn turn(&self) -> Color {
        self.position.turn()
    }

    /// The number of the next move, counting both sides' from 1.
    pub fn ply(&self) -> u64 {
        2 * u64::from(self.position.fullmoves().get()) - self.turn().fold_wb(1, 0)
    }

    /// The position in FEN, with an en passant square only where the capture is legal.
    pub fn fen(&self) -> String {
        Fen::from_position(&self.position, EnPassantMode::Legal).to_string()
    }

    /// The agent of the piece on `square`.
    pub fn agent_at(&self, square: Square) -> Option<Agent> {
        self.agents[square as usize]
    }

    /// The agent that makes a legal move. Castling is the king's.
    pub fn mover(&self, m: Move) -> Agent {
        let from = m.from().unwrap_or(m.to());
        self.agent_at(from).unwrap_or(Agent { role: m.role(), home: from })
    }

    /// The agents of one side's pieces on the board.
    pub fn agents(&self, side: Color) -> impl Iterator<Item = Agent> {
        self.position.board().by_color(side).into_iter().filter_map(|square| self.agent_at(square))
    }

    /// The legal move that `text` spells in plain UCI.
    pub fn legal_move(&self, text: &str) -> Option<Move> {
        UciMove::from_ascii(text.as_bytes()).ok()?.to_move(&self.position).ok().filter(|m| uci(*m) == text)
    }

    /// The legal move that `text` means, in SAN or UCI, or as a line of the marked list has it. Capitals may be left out
    /// where that leaves one move.
    pub fn find_move(&self, text: &str) -> Option<Move> {
        let unnumbered = text.rsplit_once(". ").map_or(text, |(_, rest)| rest).trim_start_matches(['●', '◐', '○', ' ']);
        let plain = unnumbered.split('(').next()?.trim().trim_end_matches(['!', '?', '+', '#']).replace('0', "O");
        let as_san = || plain.parse::<SanPlus>().ok()?.san.to_move(&self.position).ok();
        let in_any_case = || {
            let same = |m: &Move| self.san(*m).san.to_string().eq_ignore_ascii_case(&plain);
            let mut found = self.position.legal_moves().into_iter().filter(same);
            found.next().filter(|_| found.next().is_none())
        };
        self.legal_move(&plain.to_lowercase().replace('-', "")).or_else(as_san).or_else(in_any_case)
    }

    /// A legal move in SAN, with its check or mate sign.
    pub fn san(&self, m: Move) -> SanPlus {
        SanPlus::from_move(self.position.clone(), m)
    }

    /// Plays a legal move.
    pub fn play(&mut self, m: Move) {
        let turn = self.turn();
        let mover = self.mover(m);
        self.agents[m.from().unwrap_or(m.to()) as usize] = None;
        match (m, m.castling_side()) {
            (Move::Castle { rook, .. }, Some(side)) => {
                self.agents[side.rook_to(turn) as usize] = self.agents[rook as usize].take();
                self.agents[side.king_to(turn) as usize] = Some(mover);
            }
            (Move::EnPassant { from, to }, _) => {
                self.agents[Square::from_coords(to.file(), from.rank()) as usize] = None;
                self.agents[to as usize] = Some(mover);
            }
            _ => self.agents[m.to() as usize] = Some(mover),
        }
        if m.is_zeroing() {
            self.earlier.clear()
        } else {
            self.earlier.push(self.position.clone())
        }
        self.position.play_unchecked(m);
    }

    /// The board as text, with White at the bottom, files above and below, and ranks on both sides.
    pub fn diagram(&self) -> String {
        let rank = |rank: Rank| {
            let pieces = File::ALL
                .map(|file| self.position.board().piece_at(Square::from_coords(file, rank)).map_or('·', Piece::char));
            format!("{rank} {} {rank}\n", pieces.map(String::from).join(" "))
        };
        let files = "  a b c d e f g h\n";
        format!("{files}{}{files}", Rank::ALL.into_iter().rev().map(rank).collect::<String>())
    }

    /// How often the present position has stood, now included.
    pub fn repetitions(&self) -> usize {
        1 + self.earlier.iter().filter(|earlier| **earlier == self.position).count()
    }

    /// White's material less Black's, in centipawns.
    pub fn balance(&self) -> i32 {
        self.position.board().iter().map(|(_, piece)| piece.color.fold_wb(1, -1) * value(piece.role)).sum()
    }
}
