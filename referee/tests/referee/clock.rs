//! A clock that jumps, while the referee runs and while it is stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ledger::store::{MemoryStore, Store};
use ledger::{Charter, Notary, SecretKey};
use referee::chess::Options;
use referee::{Clock, ClockLimits, Referee};
use shakmaty::Color;

use crate::table::Table;

const SECOND: u64 = 1000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const YEAR: u64 = 365 * DAY;

/// A store, and the two clocks of the machine that it is on.
struct Machine {
    store: Arc<MemoryStore>,
    wall: Arc<AtomicU64>,
    steady: Arc<AtomicU64>,
    limits: ClockLimits,
}

fn clock_of(time: &Arc<AtomicU64>) -> Clock {
    let time = time.clone();
    Arc::new(move || time.load(Ordering::SeqCst))
}

fn charter(nonce: &str) -> Charter {
    Charter::new(nonce, [("main", SecretKey::insecure("founder").public())], None).unwrap()
}

impl Machine {
    fn new(limits: ClockLimits) -> Self {
        Self { store: Arc::default(), wall: Arc::new(1_800_000_000_000.into()), steady: Arc::default(), limits }
    }

    fn on_system_clock(&self) -> Referee {
        Referee::new(Notary::new(SecretKey::insecure("referee"), None), self.store.clone())
    }

    fn start(&self) -> Referee {
        self.on_system_clock().with_watched_clock(clock_of(&self.wall), clock_of(&self.steady), self.limits)
    }

    /// A game in which White has ten minutes to move.
    fn timed_game(&self) -> Table {
        let options = Options { move_seconds: Some(600), ..Options::default() };
        let table = Table::unfounded_at(self.start(), self.wall.clone(), &options);
        Color::ALL.into_iter().for_each(|side| table.found(side));
        table
    }

    fn pass(&self, time: u64) {
        self.steady.fetch_add(time, Ordering::SeqCst);
        self.set_forward(time);
    }

    fn set_forward(&self, time: u64) {
        self.wall.fetch_add(time, Ordering::SeqCst);
    }

    fn set_back(&self, time: u64) {
        self.wall.fetch_sub(time, Ordering::SeqCst);
    }

    fn confirm(&self) {
        self.store.save_trusted_time(self.wall.load(Ordering::SeqCst)).unwrap();
    }
}

#[track_caller]
fn assert_doubted(referee: &Referee, why: &str) {
    let message = referee.check_clock().unwrap_err().to_string();
    assert!(message.contains(why) && message.contains("referee clock STORE --confirm 20"), "{message}");
    assert_eq!(referee.health().unwrap_err().to_string(), message);
    assert!(referee.metrics().contains("countersign_clock_doubted 1"));
}

#[track_caller]
fn assert_trusted(referee: &Referee) {
    referee.check_clock().unwrap();
    referee.health().unwrap();
    assert!(referee.metrics().contains("countersign_clock_doubted 0"));
}

#[test]
fn no_entry_is_written_until_the_clock_is_put_right() {
    let machine = Machine::new(ClockLimits::SERVER);
    let table = machine.timed_game();
    let referee = &table.referee;
    let before = table.entries();
    let (commit, keys) = table.draft_move("e4");

    machine.set_forward(YEAR);
    let failures = [
        table.send(&commit, keys.iter().copied()).unwrap_err(),
        table.send(&commit, keys.iter().copied().take(1)).unwrap_err(),
        referee.check(table.log, commit.signed_by(keys.iter().copied())).unwrap_err(),
        referee.create(charter("new")).unwrap_err(),
    ];
    for failure in failures {
        assert!(failure.to_string().contains("365 days after what it would say had it not jumped"), "{failure}");
    }
    referee.sweep();
    assert_eq!(table.status()["result"], "*");
    assert_eq!(table.entries(), before);
    assert_eq!(machine.store.logs(0, 9).unwrap().len(), 1);
    assert_doubted(referee, "2028-01-15T08:00:00Z");

    machine.set_back(YEAR);
    table.play("e4");
    assert_eq!(table.last_entry()["time"], 1_800_000_000_000_u64);
    assert_trusted(referee);
    machine.pass(2 * DAY);
    assert_trusted(&machine.start());
}

#[test]
fn a_confirmation_covers_one_jump() {
    let machine = Machine::new(ClockLimits::SERVER);
    let table = machine.timed_game();
    machine.set_forward(HOUR);
    assert_doubted(&table.referee, "60 minutes after");
    machine.confirm();
    assert_trusted(&table.referee);
    assert_eq!(table.status()["result"], "0-1");

    machine.set_back(2 * HOUR);
    assert_doubted(&table.referee, "2 hours before");
    machine.confirm();
    assert_trusted(&table.referee);
    assert_trusted(&machine.start());
}

#[test]
fn drift_and_sleep_are_no_jump_but_small_steps_add_up() {
    let machine = Machine::new(ClockLimits::SERVER);
    let referee = machine.start();
    for _ in 0..100 {
        assert_trusted(&referee);
        machine.pass(HOUR + SECOND);
        machine.set_forward(2 * SECOND);
    }
    machine.pass(3 * DAY);
    assert_trusted(&referee);
    machine.set_back(MINUTE);
    assert_trusted(&referee);
    machine.set_back(SECOND);
    assert_doubted(&referee, "61 seconds before");
}

#[test]
fn a_sleep_of_a_year_is_doubted_as_a_stop_is() {
    let machine = Machine::new(ClockLimits::SERVER);
    let table = machine.timed_game();
    machine.pass(YEAR);
    assert_eq!(table.status()["result"], "*");
    assert_doubted(&table.referee, "365 days after the referee last ran");
    machine.set_back(YEAR);
    assert_trusted(&table.referee);
}

#[test]
fn a_start_is_held_to_the_last_run() {
    let cases =
        [(ClockLimits::SERVER, 7 * DAY), (ClockLimits::default(), 180 * DAY), (ClockLimits::PERSONAL, 180 * DAY)];
    for (limits, longest_stop) in cases {
        let machine = Machine::new(limits);
        assert_trusted(&machine.start());
        machine.set_forward(longest_stop);
        assert_trusted(&machine.start());
        machine.set_forward(longest_stop + 1);
        // A start that is doubted leaves nothing by which the next one could pass.
        assert_doubted(&machine.start(), "after the referee last ran");
        assert_doubted(&machine.start(), "after the referee last ran");
        machine.set_back(2 * YEAR);
        let referee = machine.start();
        assert_doubted(&referee, "before the referee last ran");
        machine.confirm();
        assert_trusted(&referee);
    }
}

#[test]
fn a_referee_with_no_entries_to_make_still_notes_that_it_runs() {
    let machine = Machine::new(ClockLimits::SERVER);
    let referee = machine.start();
    for _ in 0..30 {
        referee.sweep();
        machine.pass(DAY);
    }
    assert_trusted(&machine.start());
}

#[test]
fn a_restart_does_not_pass_a_jump_off_as_a_stop() {
    let machine = Machine::new(ClockLimits::SERVER);
    let referee = machine.start();
    assert_trusted(&referee);
    machine.set_forward(2 * DAY);
    assert_doubted(&referee, "2 days after");
    machine.pass(MINUTE);
    assert_doubted(&machine.start(), "before it jumped");
    machine.set_back(2 * DAY);
    assert_trusted(&machine.start());
}

#[test]
fn a_store_with_only_entries_is_held_to_the_latest() {
    let machine = Machine::new(ClockLimits::SERVER);
    let unwatched = machine.on_system_clock().with_clock(clock_of(&machine.wall));
    unwatched.create(charter("first")).unwrap();
    machine.set_back(2 * YEAR);
    unwatched.create(charter("second")).unwrap();
    assert_eq!(machine.store.clock_record().unwrap().trusted, None);

    assert_doubted(&machine.start(), "730 days before the latest entry");
    machine.set_forward(3 * YEAR);
    assert_doubted(&machine.start(), "365 days after the latest entry");
    machine.set_back(YEAR - 180 * DAY);
    assert_trusted(&machine.start());
}

#[test]
fn the_system_clock_is_watched_unless_another_is_given() {
    let machine = Machine::new(ClockLimits::SERVER);
    machine.store.save_trusted_time(referee::system_time() - YEAR).unwrap();
    assert_doubted(&machine.on_system_clock(), "365 days after");
    assert_trusted(&machine.on_system_clock().with_clock(Arc::new(referee::system_time)));
}

#[test]
fn a_reader_is_not_told_a_doubted_time() {
    let machine = Machine::new(ClockLimits::default());
    let referee = machine.start();
    let (log, _) = referee.create(charter("told")).unwrap();
    let time_told = || referee.read(log, |open| open.time()).unwrap();
    machine.pass(SECOND);
    let trusted = machine.wall.load(Ordering::SeqCst);
    assert_eq!(time_told(), trusted);
    machine.set_forward(YEAR);
    assert_eq!(time_told(), trusted);
}
