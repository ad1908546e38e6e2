//! Commits made from one read of a log's status.

use std::time::Duration;

use contract_lang::Action;
use ledger::{Commit, Rejection};
use wording::{list, printable, quoted};

use super::status::{FullStatus, GameStatus, LegalMove};
use crate::status::{LogStatus, Status};

impl Status<GameStatus> {
    /// The commit by which the side to move plays a move, given in SAN or UCI.
    pub fn draft_move(&self, text: &str) -> Result<Commit, Rejection> {
        let game = self.playing()?;
        self.draft(&game.turn, game.move_actions(game.find_move(text)?)?)
    }

    /// The commit by which `side` makes a named action, such as `RESIGN`.
    pub fn draft_declaration(&self, side: &str, name: &str) -> Result<Commit, Rejection> {
        self.draft(side, [vec![Action::named(name)], self.playing()?.turn_actions()?].concat())
    }

    /// The game, if there is one and it goes on.
    pub fn playing(&self) -> Result<&GameStatus, Rejection> {
        playing(self.game.as_ref())
    }
}

impl LogStatus<FullStatus> {
    /// The floating commit by which the side to move plays a move, given in SAN or UCI. Its signatures outlast the
    /// side's other commits, until `lifetime` has passed or its ply has gone.
    pub fn draft_floating_move(&self, text: &str, lifetime: Duration) -> Result<Commit, Rejection> {
        let game = self.playing()?;
        self.draft_floating(&game.play.turn, game.floating_move_actions(game.play.find_move(text)?)?, lifetime)
    }

    /// The game, if there is one and it goes on.
    pub fn playing(&self) -> Result<&FullStatus, Rejection> {
        let game = self.game.as_ref().ok_or_else(no_game)?;
        playing(Some(&game.play))?;
        Ok(game)
    }
}

impl FullStatus {
    /// The actions of a move in a floating commit. After a takeback they say how many there have been, since the same
    /// ply and position can then come again.
    pub fn floating_move_actions(&self, legal: &LegalMove) -> Result<Vec<Action>, Rejection> {
        let mut actions = self.play.move_actions(legal)?;
        if self.takebacks > 0 {
            actions.push(post("/turn/takebacks.num".into(), self.takebacks)?);
        }
        Ok(actions)
    }
}

/// `game`, if there is one and it goes on.
fn playing(game: Option<&GameStatus>) -> Result<&GameStatus, Rejection> {
    let game = game.ok_or_else(no_game)?;
    if game.result != "*" {
        let why = format!("it has ended, {}; create a new one", printable(&game.result));
        return Err(Rejection::malformed("the game", why));
    }
    Ok(game)
}

fn no_game() -> Rejection {
    Rejection::malformed("the log", "it holds stand-alone contracts, so it has no moves")
}

fn post(path: String, value: impl Into<serde_json::Value>) -> Result<Action, Rejection> {
    Action::post(path, value).map_err(|error| Rejection::malformed("the move", error))
}

impl GameStatus {
    /// The legal move that `text` means. Check signs, `x`, `=` and, where it does not matter, letter case may differ.
    pub fn find_move(&self, text: &str) -> Result<&LegalMove, Rejection> {
        let bare = |text: &str| text.trim().replace(['+', '#', '!', '?', 'x', '=', '-'], "").replace('0', "O");
        let wanted = bare(text);
        let spelled = |same: fn(&str, &str) -> bool| -> Vec<&LegalMove> {
            self.legal.iter().filter(|legal| same(&bare(&legal.san), &wanted) || same(&legal.uci, &wanted)).collect()
        };
        let sans = |moves: &mut dyn Iterator<Item = &LegalMove>| {
            printable(&list(moves.map(|legal| &legal.san), "or")).into_owned()
        };
        let why = match (&spelled(str::eq)[..], &spelled(str::eq_ignore_ascii_case)[..]) {
            ([one], _) | (_, [one]) => return Ok(one),
            (_, []) => format!(
                "{} is not legal for {} here; play {}",
                quoted(text),
                printable(&self.turn),
                sans(&mut self.legal.iter())
            ),
            (_, several) => {
                format!("{} could be {}; mind the capitals", quoted(text), sans(&mut several.iter().copied()))
            }
        };
        Err(Rejection::malformed("the move", why))
    }

    /// The actions of a move.
    pub fn move_actions(&self, legal: &LegalMove) -> Result<Vec<Action>, Rejection> {
        Ok([vec![post(format!("/moves/{}.text", legal.agent), legal.uci.as_str())?], self.turn_actions()?].concat())
    }

    /// The two posts that tie a move or a named action to this position.
    pub fn turn_actions(&self) -> Result<Vec<Action>, Rejection> {
        Ok(vec![post("/turn/ply.num".into(), self.ply)?, post("/turn/fen.text".into(), self.fen.as_str())?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_is_found_however_it_is_typed() {
        let legal = [("b2c3", "bxc3"), ("d2c3", "Bxc3+"), ("e1g1", "O-O"), ("a7a8q", "a8=Q#")];
        let legal = legal.map(|(uci, san)| LegalMove { uci: uci.into(), san: san.into(), agent: "any".into() });
        let game = GameStatus { legal: legal.into(), ..GameStatus::default() };
        for (typed, uci) in
            [("bxc3", "b2c3"), ("Bc3", "d2c3"), ("0-0", "e1g1"), ("E1G1", "e1g1"), ("a8q", "a7a8q"), ("d2-c3", "d2c3")]
        {
            assert_eq!(game.find_move(typed).unwrap().uci, uci);
        }
        assert!(game.find_move("BXC3").is_err() && game.find_move("e4").is_err());
    }
}
