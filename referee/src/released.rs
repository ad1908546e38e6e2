//! Paths that programs may use, and that this project's own code does not.

/// The documents of the HTTP interface as untyped JSON. The `wire` crate has a type for each.
pub mod view {
    use chess::{Board, Document, Game};
    use ledger::{Log, Sequencer};
    use serde_json::{Value, json};
    use service::Error;
    use shakmaty::ByColor;
    use wire::{Contract, Status};

    /// A log in a list: its contracts, and where its game stands.
    pub fn summary(log: &Log<Game>) -> Value {
        json!(Status::of(log, Game::summary))
    }

    /// The summary, with all that a player needs for the next move.
    pub fn status(log: &Log<Game>) -> Value {
        json!(Status::of(log, |game| chess::status(game, log.deadline())))
    }

    /// The names of the sides for which something holds.
    pub fn sides(holds: ByColor<bool>) -> Value {
        json!(chess::side_names(holds))
    }

    /// The legal moves as a status lists them. There are none unless the game is `running`.
    pub fn legal(board: &Board, running: bool) -> Value {
        json!(if running { chess::legal_moves(board) } else { Vec::new() })
    }

    /// The document of a log, if it is a game.
    pub fn document(log: &Log<Game>) -> Option<Document> {
        Document::of_log(log)
    }

    /// One contract: its head, state, rules and open proposals.
    pub fn contract(sequencer: &Sequencer<Game>, name: &str) -> Result<Value, Error> {
        Contract::of(sequencer, name).map(|contract| json!(contract))
    }
}
