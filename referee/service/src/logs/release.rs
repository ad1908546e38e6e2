//! Releasing the logs of a restored copy on the witnesses' word. No log's lock is held while a witness is asked.

use ledger::tree::Frontier;
use ledger::{Game, LogId, Registration};

use super::error::Error;
use super::referee::Referee;
use super::remote_witness::Testimony;

impl<G: Game> Referee<G> {
    /// Fails if `log` is held, as the logs of a restored copy are.
    pub(super) fn check_hold(&self, log: LogId) -> Result<(), Error> {
        if self.store.is_held(Some(&log))? { Err(Error::ReadOnly(log)) } else { Ok(()) }
    }

    /// Does [`Self::release_on_witnesses_word`] for `log` as it stands. A log that is held cannot grow meanwhile.
    pub(super) fn try_to_release(&self, log: LogId) -> Result<(), Error> {
        if self.witnesses.is_empty() || !self.store.is_held(Some(&log))? {
            return Ok(());
        }
        self.release_on_witnesses_word(log, &self.tree_of(log)?)
    }

    /// Releases `log`, if it is held and every witness knows of nothing after `tree`. A witness shows that by its own
    /// record of the log, or else by its record of the register.
    pub(super) fn release_on_witnesses_word(&self, log: LogId, tree: &Frontier) -> Result<(), Error> {
        if self.witnesses.is_empty() || !self.store.is_held(Some(&log))? {
            return Ok(());
        }
        let note = self.notary.sign(log, tree.size(), tree.root());
        let testimonies = self.all_witnesses().ask_each(|witness| witness.testify(log, tree.size(), &note));
        let is_whole = testimonies.iter().all(|testimony| *testimony == Testimony::Vouches)
            || (!testimonies.contains(&Testimony::Objects) && self.register_vouches(Registration::of(log, tree))?);
        if !is_whole {
            return Ok(());
        }
        let size = tree.size();
        tracing::info!(log = log.in_words(), size, "the witnesses know of no later entry, so it is released");
        self.store.release(Some(&log))?;
        Ok(())
    }

    /// Whether every witness cosigns the register, and `copy` is the last that the register has of its log.
    fn register_vouches(&self, copy: Registration) -> Result<bool, Error> {
        if copy.log == LogId::REGISTER || !self.has_register() {
            return Ok(false);
        }
        if self.sign_register(self.all_witnesses())?.cosignatures < self.witnesses.len() {
            return Ok(false);
        }
        let registered = self.with_register(|register| Ok(register.latest(self.store(), copy.log)?))?;
        Ok(registered.map_or(copy.size == 0, |(_, registration)| registration == copy))
    }
}
