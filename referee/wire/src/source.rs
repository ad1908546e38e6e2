//! Reading the logs of a referee that runs in this process.

use ledger::store::StoreError;
use ledger::{LogId, Origin, Rejection, Sequencer};

/// A referee in this process. Code that is written for a remote referee's documents can read its logs directly.
pub trait LogSource {
    /// The game that is played on its logs.
    type Game: ledger::Game;
    /// Why a log could not be read.
    type Error: From<Rejection> + From<StoreError>;

    /// The referee's origin.
    fn referee_origin(&self) -> &Origin;

    /// What `look` sees in `log` as it stands, or `None` if there is no such log.
    fn look_at<T>(&self, log: LogId, look: impl FnOnce(&Sequencer<Self::Game>) -> T) -> Result<Option<T>, Self::Error>;

    /// The same, but `finish` then works on what was seen, without keeping the log from taking commits.
    fn look_then<Seen, T>(
        &self,
        log: LogId,
        look: impl FnOnce(&Sequencer<Self::Game>) -> Seen,
        finish: impl FnOnce(Seen) -> T,
    ) -> Result<Option<T>, Self::Error> {
        Ok(self.look_at(log, look)?.map(finish))
    }

    /// The error for a log that does not exist.
    fn no_such_log(log: LogId) -> Self::Error;
}
