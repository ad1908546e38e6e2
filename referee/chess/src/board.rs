//! A position in which every piece has a name.

use std::fmt;

use shakmaty::fen::Fen;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Color, EnPassantMode, File, Move, Piece, Position, Rank, Role, Square};

/// The lasting identity of one piece, such as `knight_g1`. In a team, each agent has a key and owns its piece's moves.
///
/// It is named after what the piece was and where it stood when the game began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Agent {
    /// What it began as.
    pub role: Role,
    /// Where it began.
    pub home: Square,
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", role_name(self.role), self.home)
    }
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

/// A piece's worth, for adjudication. It is in centipawns, which are hundredths of a pawn.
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

/// "1. e4" or "1... e5": a move as it is written when it stands alone.
pub fn numbered(ply: u64, san: &str) -> String {
    let dots = if ply % 2 == 1 { "." } else { "..." };
    format!("{}{dots} {san}", ply.div_ceil(2))
}

/// The square of the pawn that is taken by an en passant capture from `from` to `to`.
pub(crate) fn en_passant_victim(from: Square, to: Square) -> Square {
    Square::from_coords(to.file(), from.rank())
}

/// A position, the agent of each piece in it, and the earlier positions that it could repeat.
#[derive(Clone, Debug)]
pub struct Board {
    position: Chess,
    agents: [Option<Agent>; 64],
    /// The positions since the last capture or pawn move, without the present one. Each has the move that was made in it.
    earlier: Vec<(Chess, Move)>,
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
        let written = UciMove::from_ascii(text.as_bytes()).ok()?;
        let legal = written.to_move(&self.position).ok()?;
        // Castling can be read in two spellings, and only one of them is plain.
        (uci(legal) == text).then_some(legal)
    }

    /// The legal move that `text` means, in SAN or UCI, or as a line of the marked list has it. Capitals may be left out
    /// where that leaves one move.
    pub fn find_move(&self, text: &str) -> Option<Move> {
        let bare = bare_move(text);
        if let Some(legal) = self.legal_move(&bare.to_lowercase().replace('-', "")) {
            return Some(legal);
        }
        if let Ok(written) = bare.parse::<SanPlus>()
            && let Ok(legal) = written.san.to_move(&self.position)
        {
            return Some(legal);
        }
        let mut in_any_case = self.position.legal_moves();
        in_any_case.retain(|legal| self.san(*legal).san.to_string().eq_ignore_ascii_case(&bare));
        match in_any_case[..] {
            [only] => Some(only),
            _ => None,
        }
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
                self.agents[en_passant_victim(from, to) as usize] = None;
                self.agents[to as usize] = Some(mover);
            }
            _ => self.agents[m.to() as usize] = Some(mover),
        }
        // No position from before a capture or a pawn move can come again.
        if m.is_zeroing() {
            self.earlier.clear();
        } else {
            self.earlier.push((self.position.clone(), m));
        }
        self.position.play_unchecked(m);
    }

    /// The board as text, with White at the bottom, files above and below, and ranks on both sides.
    pub fn diagram(&self) -> String {
        const FILES: &str = "  a b c d e f g h\n";
        let mut text = String::from(FILES);
        for rank in Rank::ALL.into_iter().rev() {
            text.push(rank.char());
            for file in File::ALL {
                let piece = self.position.board().piece_at(Square::from_coords(file, rank));
                text.push(' ');
                text.push(piece.map_or('·', Piece::char));
            }
            text.push_str(&format!(" {rank}\n"));
        }
        text + FILES
    }

    /// How often the present position has stood, now included.
    pub fn repetitions(&self) -> usize {
        1 + self.earlier.iter().filter(|(earlier, _)| *earlier == self.position).count()
    }

    /// The oldest position that could still come again, in FEN, and the moves from there to the present one.
    pub fn repeatable_history(&self) -> (String, impl Iterator<Item = Move>) {
        let oldest = self.earlier.first().map_or(&self.position, |(position, _)| position);
        (Fen::from_position(oldest, EnPassantMode::Legal).to_string(), self.earlier.iter().map(|(_, played)| *played))
    }

    /// White's material less Black's, in centipawns.
    pub fn balance(&self) -> i32 {
        self.position.board().iter().map(|(_, piece)| piece.color.fold_wb(1, -1) * value(piece.role)).sum()
    }
}

/// A move without what may be written around it: `12. ◐ exd5+(p)` becomes `exd5`. Castling with zeros gets the letter O.
fn bare_move(text: &str) -> String {
    let unnumbered = text.rsplit_once(". ").map_or(text, |(_, rest)| rest);
    let unmarked = unnumbered.trim_start_matches(['●', '◐', '○', ' ']);
    let without_victim = unmarked.split_once('(').map_or(unmarked, |(before, _)| before);
    without_victim.trim().trim_end_matches(['!', '?', '+', '#']).replace('0', "O")
}
