//! The audit of an export. It streams, so its memory does not grow with the log.

use std::io::{self, BufReader, Read, Seek};

use ledger::export::{self, Lines, Trailer};
use ledger::{Checked, Checkpoint, CheckpointError, Entry, Fault, Game, Log, LogId, Policy, PublicKey, Replay};

use super::auditor::{Auditor, Observer, begin_replay};
use super::cosigned::check_cosigned;
use super::expect::Expectations;
use super::failure::Failure;
use super::pipeline::for_each_checked;
use super::report::Report;
use crate::plug::Plug;

const READ_BUFFER_BYTES: usize = 1 << 16;

/// Audits an export against the referee's public key. It returns the verified checkpoint too.
pub fn audit_export<P: Plug>(
    mut file: impl Read + Seek + Send,
    key: &PublicKey,
    expectations: &Expectations,
    observer: Observer<'_, P::Game>,
) -> Result<(Checkpoint, Report<P::Outcome>), Failure> {
    let (trailer, checkpoint) = read_end(&mut file, |note| Checkpoint::open(note, key))?;
    if let Some(other) = expectations.logs().find(|log| *log != checkpoint.log) {
        return Err(Fault::whole(format!("this is the log {}, and {other} was expected", checkpoint.log)).into());
    }
    let begin = |first| Auditor::<P>::begin(&checkpoint.origin, checkpoint.log, first, expectations);
    let mut report =
        replay_lines(file, &checkpoint, |first| begin(first).map(|(begun, entry, _)| (begun, entry)), observer)?
            .finish()?;
    report.confirmed.extend(check_cosigned(&trailer, key, &Policy::all_of(&expectations.witnesses))?);
    Ok((checkpoint, report))
}

/// Checks all that [`audit_export`] does with no expectations, but makes no report. It gives the whole log instead.
///
/// What `observer` has seen counts only once this has returned, since the root is checked last.
pub fn examine_export<G: Game>(
    file: impl Read + Seek + Send,
    key: &PublicKey,
    observer: Observer<'_, G>,
) -> Result<Log<G>, Failure> {
    replay_export(file, |note| Checkpoint::open(note, key), observer)
}

/// Checks an export against the checkpoint that `open` makes of its last line.
pub(super) fn replay_export<G: Game>(
    mut file: impl Read + Seek + Send,
    open: impl FnOnce(&str) -> Result<Checkpoint, CheckpointError>,
    observer: Observer<'_, G>,
) -> Result<Log<G>, Failure> {
    let (_, checkpoint) = read_end(&mut file, open)?;
    let begin = |first| begin_replay(&checkpoint.origin, checkpoint.log, first).map(|(begun, entry, _)| (begun, entry));
    Ok(replay_lines(file, &checkpoint, begin, observer)?.into_log())
}

/// The last line of a log's export, and the checkpoint that `open` makes of it.
fn read_end(
    file: &mut (impl Read + Seek),
    open: impl FnOnce(&str) -> Result<Checkpoint, CheckpointError>,
) -> Result<(Trailer, Checkpoint), Failure> {
    let Some(trailer) = export::read_trailer(file)? else {
        return Err(fault_without_checkpoint(Lines::new(BufReader::new(file)))?.into());
    };
    let checkpoint = open(&trailer.checkpoint).map_err(|error| Fault::whole(format!("the checkpoint: {error}")))?;
    if checkpoint.log == LogId::REGISTER {
        return Err(io::Error::other("it is a register, which is audited together with its logs by `--all`").into());
    }
    Ok((trailer, checkpoint))
}

/// Something that judges a log's entries again, from the second on.
trait Judge<G> {
    fn take(&mut self, next: Checked) -> Result<Entry, Fault>;
    fn so_far(&self) -> &Log<G>;
}

impl<P: Plug> Judge<P::Game> for Auditor<'_, P> {
    fn take(&mut self, next: Checked) -> Result<Entry, Fault> {
        self.push(next).map(|(entry, _)| entry)
    }

    fn so_far(&self) -> &Log<P::Game> {
        self.log()
    }
}

impl<G: Game> Judge<G> for Replay<G> {
    fn take(&mut self, next: Checked) -> Result<Entry, Fault> {
        self.push(next).map(|(entry, _)| entry)
    }

    fn so_far(&self) -> &Log<G> {
        self.log()
    }
}

/// Has the judge that `begin` makes of the first entry take the others, and checks that they are those of `checkpoint`.
fn replay_lines<G: Game, J: Judge<G>>(
    file: impl Read + Send,
    checkpoint: &Checkpoint,
    begin: impl Fn(Checked) -> Result<(J, Entry), Fault>,
    observer: Observer<'_, G>,
) -> Result<J, Failure> {
    let lines = Lines::new(BufReader::with_capacity(READ_BUFFER_BYTES, file)).entries();
    let mut judge: Option<J> = None;
    let mut passed = 0;
    for_each_checked(lines.map(|line| Ok(((), line?))), |(), checked| {
        if passed == checkpoint.size {
            let why = format!("it was added: the checkpoint covers only the {} entries before it", checkpoint.size);
            return Err(Fault::at(checkpoint.size, why).into());
        }
        passed += 1;
        match &mut judge {
            Some(judge) => {
                let entry = judge.take(checked)?;
                observer(judge.so_far(), &entry, (passed, checkpoint.size));
            }
            None => {
                let (begun, entry) = begin(checked)?;
                observer(judge.insert(begun).so_far(), &entry, (passed, checkpoint.size));
            }
        }
        Ok(())
    })?;

    let Some(judge) = judge.filter(|_| passed == checkpoint.size) else {
        let why = format!("it is missing: the checkpoint covers {} entries, and there are {passed}", checkpoint.size);
        return Err(Fault::at(passed, why).into());
    };
    if judge.so_far().tree().root() != checkpoint.root {
        let why = "the entries are not those that the checkpoint signs. Each is valid where it stands, so the change is to a \
                   time, to a signature that no rule needed, or to which valid commits were taken; compare with another copy";
        return Err(Fault::whole(why).into());
    }
    Ok(judge)
}

/// Finds where a file that does not end in a checkpoint goes wrong.
fn fault_without_checkpoint(mut lines: impl Iterator<Item = io::Result<Vec<u8>>>) -> io::Result<Fault> {
    let mut whole_entries = 0;
    while let Some(line) = lines.next() {
        let line = line?;
        if Entry::parse(&line).is_ok() {
            whole_entries += 1;
        } else if export::note_in(&line).is_some() {
            if lines.next().transpose()?.is_none_or(|next| next.trim_ascii().is_empty()) {
                return Ok(Fault::whole("too much white space follows the checkpoint; remove it"));
            }
            return Ok(Fault::at(whole_entries, "it was added after the checkpoint, which covers nothing below it"));
        } else {
            break;
        }
    }
    let cause = if whole_entries == 0 { "is not an export, or is cut off" } else { "is cut off or damaged here" };
    Ok(Fault::at(whole_entries, format!("the file {cause}, and does not end in a checkpoint; export the log again")))
}
