//! The names of the first release, which keep working.

use ledger::LogId;

pub use crate::call::{CallStage as Progress, Instruction as Step};
use crate::game_view::GameView;
pub use crate::game_view::GameView as Game;
use crate::reader::Reader;

impl GameView {
    /// The same as [`Reader::game_view`].
    pub fn read<R: Reader>(reader: &R, log: LogId) -> Result<Option<Self>, R::Error> {
        reader.game_view(log)
    }
}
