//! Two usual teams at one game.

use std::io::Cursor;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use contract_lang::{Action, Version};
use ledger::store::MemoryStore;
use ledger::{Acknowledgement, Charter, Commit, Fault, LogId, Notary, SecretKey, export};
use referee::audit::{Expectations, Failure, Report, audit_export};
use referee::chess::{Board, Declaration, Options, Team, side_name};
use referee::{Error, Referee};
use serde_json::{Value, json};
use shakmaty::san::San;
use shakmaty::{ByColor, Color, Move};

pub struct Table {
    pub referee: Referee,
    pub log: LogId,
    pub teams: ByColor<Team>,
    pub clock: Arc<AtomicU64>,
}

pub type Answer = Result<Acknowledgement, Error>;

/// "accepted", or the error's code and the rules that refused.
pub fn outcome(answer: &Answer) -> String {
    match answer {
        Ok(_) => "accepted".into(),
        Err(Error::Rejected(rejection)) => {
            rejection.rules().iter().fold(rejection.code().into(), |all, rule| format!("{all} {}", rule.name))
        }
        Err(other) => panic!("{other}"),
    }
}

pub fn audit(export: &[u8], notary: &Notary, expectations: &Expectations) -> Result<Report, Fault> {
    match audit_export(Cursor::new(export), &notary.public_key(), expectations, &mut |_, _, _| {}) {
        Ok((_, report)) => Ok(report),
        Err(Failure::Unsound { fault, .. }) => Err(fault),
        Err(other) => panic!("{other}"),
    }
}

pub fn export_of(entries: &[String], note: &str) -> Vec<u8> {
    (entries.iter().map(|entry| format!("{entry}\n")).collect::<String>() + &export::trailer(note)).into_bytes()
}

impl Table {
    /// A game whose contracts have had no commit yet.
    pub fn unfounded(options: &Options) -> Self {
        Self::unfounded_in(Version::One, options)
    }

    /// The same in a log of `version`.
    pub fn unfounded_in(version: Version, options: &Options) -> Self {
        let clock = Arc::new(AtomicU64::new(1_800_000_000_000));
        let time = clock.clone();
        let notary = Notary::new(SecretKey::insecure("referee"), None);
        let referee = Referee::new(notary, Arc::new(MemoryStore::default()))
            .with_clock(Arc::new(move || time.load(Ordering::SeqCst)));
        Self::created(referee, clock, version, options)
    }

    /// A game of version 1 with no commit yet, at `referee`, whose time is `clock`.
    pub fn unfounded_at(referee: Referee, clock: Arc<AtomicU64>, options: &Options) -> Self {
        Self::created(referee, clock, Version::One, options)
    }

    fn created(referee: Referee, clock: Arc<AtomicU64>, version: Version, options: &Options) -> Self {
        let teams = ByColor::new_with(|side| Team::insecure(&options.start().unwrap(), side, "table"));
        let founders = Color::ALL.map(|side| (side_name(side), teams[side].founder.public()));
        let charter = Charter::new("table", founders, Some(options.to_json_for(version)))
            .unwrap()
            .with_version(version)
            .unwrap()
            .with_name("white", "A \"B\"\n\\ \u{1b}[2J")
            .unwrap();
        Self { log: referee.create(charter).unwrap().0, referee, teams, clock }
    }

    pub fn with(options: &Options) -> Self {
        let table = Self::unfounded(options);
        Color::ALL.into_iter().for_each(|side| table.found(side));
        table
    }

    pub fn new() -> Self {
        Self::with(&Options::default())
    }

    pub fn from(fen: &str) -> Self {
        Self::with(&Options { fen: Some(fen.into()), ..Options::default() })
    }

    pub fn found(&self, side: Color) {
        self.send(&self.draft(side, self.teams[side].founding(4).unwrap()), [&self.teams[side].founder]).unwrap();
    }

    pub fn pass(&self, milliseconds: u64) {
        self.clock.fetch_add(milliseconds, Ordering::SeqCst);
    }

    pub fn board(&self) -> Board {
        self.referee.read(self.log, |open| open.log().game().unwrap().board().clone()).unwrap()
    }

    pub fn status(&self) -> Value {
        self.referee.read(self.log, |open| referee::view::status(open.log())).unwrap()["game"].take()
    }

    pub fn proposals(&self, side: Color) -> Vec<ledger::Proposal> {
        self.referee.read(self.log, |open| open.proposals(side_name(side))).unwrap().unwrap()
    }

    pub fn keys(&self, side: Color) -> Vec<&SecretKey> {
        self.teams[side].keys.values().collect()
    }

    pub fn draft(&self, side: Color, actions: Vec<Action>) -> Commit {
        let head = self.referee.read(self.log, |open| open.log().account(side_name(side)).unwrap().head()).unwrap();
        Commit::new(self.log, side_name(side), head, actions).unwrap()
    }

    pub fn parse(&self, san: &str) -> Move {
        san.parse::<San>().unwrap().to_move(self.board().position()).unwrap()
    }

    /// A move for the side to move, and its team's keys with the mover's first.
    pub fn draft_move(&self, san: &str) -> (Commit, Vec<&SecretKey>) {
        let board = self.board();
        let m = self.parse(san);
        (
            self.draft(board.turn(), board.move_actions(m).unwrap()),
            self.teams[board.turn()].quorum(board.mover(m), 16).collect(),
        )
    }

    /// A move as it is spelled here, legal or not.
    pub fn draft_raw(&self, side: Color, agent: &str, text: &str) -> Commit {
        let mut actions = self.board().declaration_actions(Declaration::Resign).unwrap();
        actions[0] = Action::post(format!("/moves/{agent}.text"), text).unwrap();
        self.draft(side, actions)
    }

    pub fn send<'k>(&self, commit: &Commit, keys: impl IntoIterator<Item = &'k SecretKey>) -> Answer {
        self.referee.submit(self.log, commit.signed_by(keys))
    }

    pub fn play(&self, line: &str) -> &Self {
        for san in line.split_whitespace() {
            let (commit, keys) = self.draft_move(san);
            self.send(&commit, keys.into_iter().take(4)).unwrap();
        }
        self
    }

    pub fn declare(&self, side: Color, declaration: Declaration) -> String {
        outcome(&self.send(
            &self.draft(side, self.board().declaration_actions(declaration).unwrap()),
            self.keys(side).into_iter().take(4),
        ))
    }

    pub fn entries(&self) -> Vec<String> {
        let size = self.referee.checkpoint(self.log).unwrap().0;
        self.referee
            .store()
            .read(&self.log, 0..size)
            .unwrap()
            .into_iter()
            .map(|record| String::from_utf8(record.entry).unwrap())
            .collect()
    }

    pub fn last_entry(&self) -> Value {
        serde_json::from_str(self.entries().last().unwrap()).unwrap()
    }

    pub fn note(&self) -> String {
        self.referee.checkpoint(self.log).unwrap().1
    }

    /// The audit of the log, which must be sound and must also survive a snapshot.
    pub fn audited(&self) -> Report {
        let (before, saved) =
            self.referee.read(self.log, |open| (referee::view::status(open.log()), json!(open.log()))).unwrap();
        assert_eq!(referee::view::status(&serde_json::from_value(saved).unwrap()), before);
        audit(&export_of(&self.entries(), &self.note()), self.referee.notary(), &Expectations::default()).unwrap()
    }

    /// The result and the reason, as the audit and the last entry both give them.
    pub fn ending(&self) -> String {
        let game = self.audited().game.unwrap();
        let Some(reason) = game.reason else { return game.result };
        let ruling = self.last_entry()["ruling"].take();
        assert_eq!((&ruling["result"], &ruling["reason"]), (&json!(game.result), &json!(reason)));
        format!("{} {reason}", game.result)
    }
}
