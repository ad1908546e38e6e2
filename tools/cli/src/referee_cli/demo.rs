//! `referee demo`: a recorded game through a real referee, with attempts to cheat, and its audit.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use client::{Accepted, Client};
use contract_lang::{Action, Source};
use ledger::{Charter, Commit, Envelope, LogId, PublicKey, SecretKey};
use referee::audit::{Expectations, Failure, Report, audit_export};
use referee::chess::{Board, Declaration, Ending, Options, PIECES, Team, side_name};
use serde_json::{Value, json};
use shakmaty::{ByColor, Color, KnownOutcome, Move, Position};
use wording::{count, printable};

use super::audit_report;
use super::child::ChildReferee;
use super::pgn::{self, Recorded};
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bad, bold, dim, wary};
use crate::{describe, input};

const OPERA: &str = include_str!("../../../../examples/chess/opera.pgn");
const THRESHOLD: usize = 4;

/// Play a PGN game through a real referee with two sixteen-key teams, then audit its log
#[derive(Args)]
pub struct Demo {
    /// The game [default: Morphy's Opera game, 1858]
    pgn: Option<PathBuf>,
    /// Which game of the file, from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    game: usize,
    /// Where the referee's data folder and the export go
    #[arg(long, value_name = "DIR", default_value = "countersign-demo")]
    out: PathBuf,
}

impl Demo {
    pub fn run(self, json: bool) -> Outcome {
        let source = self.pgn.as_deref().map_or_else(|| Ok(Source::new("the Opera game", OPERA)), input::source)?;
        let (recorded, games) = pgn::read(&source, self.game).map_err(usage)?;
        let options =
            Options { fen: recorded.tags.contains_key("fen").then(|| recorded.start.fen()), ..Options::default() };
        options.start().map_err(usage)?;

        let (referee, narrator) = (ChildReferee::start(&self.out.join("data"))?, Narrator { silent: json });
        let key = referee.client.identity()?.public_key;
        narrator.tell(format!("A referee is serving {} from {}", referee.client.url(), shown(&self.out.join("data"))));
        if games > 1 {
            narrator
                .tell(format!("The file has {games} games; this is game {}. Choose another with --game", self.game));
        }
        let mut table = Table::open(&referee.client, &recorded, &options, narrator)?;
        table.play(&recorded)?;
        let (log, refusals) = (table.log, table.refusals);
        let export = self.out.join("export.jsonl");
        input::write(&export, referee.client.export(log)?)?;
        input::write(&self.out.join("referee.pub"), format!("{key}\n").as_bytes())?;
        drop(referee);

        narrator.heading(&format!("The referee has stopped. Auditing {} offline", shown(&export)));
        let bytes = std::fs::read(&export)?;
        let report = audit(&bytes, &key)?;
        if !json {
            audit_report::print(&report, false);
        }
        let caught = self.tamper(bytes, &key, narrator)?;
        narrator.tell(format!(
            "\nAudit it yourself: referee audit {} --key {}",
            shown(&export),
            shown(&self.out.join("referee.pub"))
        ));
        if json {
            terminal::json(
                &json!({"log": log, "public_key": key, "export": shown(&export), "refusals": refusals, "audit": report, "tampered": caught}),
            );
        }
        Ok(true)
    }

    /// Changes one digit of a signature in the middle of the export, and expects the audit to notice.
    fn tamper(&self, mut bytes: Vec<u8>, key: &PublicKey, narrator: Narrator) -> Result<Value> {
        let marker = b"\"},\"time\":";
        let ends: Vec<usize> = bytes
            .windows(marker.len())
            .enumerate()
            .filter(|(_, window)| window == marker)
            .map(|(end, _)| end)
            .collect();
        let offset = ends.get(ends.len() / 2).context("the export has no signature")? - 10;
        bytes[offset] = if bytes[offset] == b'0' { b'1' } else { b'0' };
        let path = self.out.join("tampered.jsonl");
        input::write(&path, &bytes[..])?;
        narrator.heading(&format!("Changing byte {offset}, and auditing {}", shown(&path)));
        let Err(Failure::Unsound { fault, .. }) = audit(&bytes, key) else { bail!("the audit missed a changed byte") };
        narrator.tell(format!("{}: {fault}", bad("NOT SOUND")));
        Ok(json!({"offset": offset, "fault": fault}))
    }
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

fn audit(export: &[u8], key: &PublicKey) -> Result<Report, Failure> {
    audit_export(Cursor::new(export), key, &Expectations::default(), &mut |_, _, _| {}).map(|(_, report)| report)
}

#[derive(Clone, Copy)]
struct Narrator {
    silent: bool,
}

impl Narrator {
    fn tell(self, line: impl std::fmt::Display) {
        if !self.silent {
            say!("{line}");
        }
    }

    fn heading(self, text: &str) {
        self.tell(format!("\n{}", bold(text)));
    }
}

/// The ways in which the demonstration tries to get around the rules.
#[derive(Clone, Copy)]
enum Cheat {
    LonePiece,
    AnothersPiece,
    NewKey,
}

/// Two teams at one game.
struct Table<'a> {
    client: &'a Client,
    log: LogId,
    board: Board,
    teams: ByColor<Team>,
    narrator: Narrator,
    refusals: Vec<client::Problem>,
}

impl<'a> Table<'a> {
    fn open(client: &'a Client, recorded: &Recorded, options: &Options, narrator: Narrator) -> Result<Self> {
        let (secret, board) = (crate::random_hex::<32>()?, recorded.start.clone());
        let teams = ByColor::new_with(|side| Team::insecure(&board, side, &secret));
        let founders = Color::ALL.map(|side| (side_name(side), teams[side].founder.public()));
        let mut charter = Charter::new(&crate::random_hex::<16>()?, founders, Some(options.to_json()))?;
        for side in Color::ALL.map(side_name) {
            charter = charter.with_name(side, recorded.tags.get(side).map_or(side, String::as_str))?;
        }
        let table = Self { client, log: client.create(&charter)?, board, teams, narrator, refusals: Vec::new() };
        let [white, black] =
            Color::ALL.map(|side| printable(charter.shown_name(side_name(side)).unwrap_or_default()).into_owned());
        narrator.heading(&format!("{white} against {black}, in log {:.12}", table.log));
        for side in Color::ALL {
            let team = &table.teams[side];
            let founding = table.draft(side, team.founding(THRESHOLD)?)?;
            client.submit(&founding.signed_by([&team.founder]))?;
            narrator.tell(format!("{} {}", side_name(side), describe::change(founding.change())));
        }
        referee::chess::preset_rules(THRESHOLD).iter().for_each(|rule| narrator.tell(dim(format!("  {rule}"))));
        narrator.tell("");
        Ok(table)
    }

    fn draft(&self, side: Color, actions: Vec<Action>) -> Result<Commit> {
        Ok(self.client.status(self.log)?.draft(side_name(side), actions)?)
    }

    fn play(&mut self, recorded: &Recorded) -> Result<()> {
        // The attempts are spread over the game, however short it is, and all come before its last move.
        let cheats = [Cheat::LonePiece, Cheat::AnothersPiece, Cheat::NewKey].into_iter().zip(1..);
        let mut cheats: Vec<_> =
            cheats.map(|(cheat, quarter)| (cheat, (playable(recorded) * quarter / 4).min(quarter * 5))).collect();
        for played in 0..=recorded.moves.len() {
            let planned = recorded.moves.get(played).copied();
            for (cheat, _) in cheats.extract_if(.., |(_, due)| *due <= played) {
                self.attempt(cheat, planned)?;
            }
            let Some(m) = planned else { break };
            let (side, agent) = (self.board.turn(), self.board.mover(m));
            let envelope = self.draft(side, self.board.move_actions(m)?)?.signed_by(self.teams[side].keys.values());
            let ended =
                self.submit(&envelope, &format!("{agent} and {}", count(envelope.signatures.len() - 1, "other")))?;
            self.board.play(m);
            if ended {
                let left = recorded.moves.len() - played - 1;
                if left > 0 {
                    self.narrator.tell(format!(
                        "The game is over by rule, so the file's last {} cannot be played",
                        count(left, "move")
                    ));
                }
                return Ok(());
            }
        }
        self.conclude(recorded.outcome)
    }

    /// Ends the game as its record does, where the moves alone do not.
    fn conclude(&self, outcome: Option<KnownOutcome>) -> Result<()> {
        let turn = self.board.turn();
        let declarations = match outcome {
            None => Vec::new(),
            Some(KnownOutcome::Decisive { winner }) => vec![(!winner, Declaration::Resign)],
            Some(KnownOutcome::Draw) if Ending::claimable(&self.board).is_some() => {
                vec![(turn, Declaration::ClaimDraw)]
            }
            Some(KnownOutcome::Draw) => vec![(!turn, Declaration::OfferDraw), (turn, Declaration::AcceptDraw)],
        };
        for (side, declaration) in declarations {
            let envelope = self
                .draft(side, self.board.declaration_actions(declaration)?)?
                .signed_by(self.teams[side].keys.values());
            self.submit(&envelope, &format!("{} by all of {}", declaration.name(), side_name(side)))?;
        }
        Ok(())
    }

    /// Submits a commit that should pass, and says whether it ended the game.
    fn submit(&self, envelope: &Envelope, who: &str) -> Result<bool> {
        let Accepted { index, ruling, .. } = self.client.submit(envelope)?;
        let ruling = ruling.unwrap_or_default();
        self.narrator.tell(format!("{index:>5}  {:<14}  {}", describe::ruling(&ruling), dim(who)));
        Ok(ruling.result.is_some())
    }

    fn attempt(&mut self, cheat: Cheat, planned: Option<Move>) -> Result<()> {
        let (side, legal) = (self.board.turn(), self.board.position().legal_moves());
        let stray =
            legal.iter().copied().find(|m| Some(*m) != planned).or(planned).context("there is no legal move")?;
        let (team, agent, san) = (&self.teams[side], self.board.mover(stray), self.board.san(stray));
        let mut actions = self.board.move_actions(stray)?;
        let (story, signers, rule): (_, Vec<&SecretKey>, _) = match cheat {
            Cheat::LonePiece => {
                (format!("{agent} tries {san} on its own"), team.quorum(agent, 1).collect(), "team_moves")
            }
            Cheat::AnothersPiece => {
                actions.push(Action::post("/notes/reason.text", "we know better")?);
                (
                    format!("four others sign {san} for {agent}"),
                    team.others(agent).take(THRESHOLD).collect(),
                    "owns_moves",
                )
            }
            Cheat::NewKey => {
                actions =
                    vec![Action::post(format!("{PIECES}/intruder.id"), SecretKey::generate()?.public().to_string())?];
                (
                    format!("all of {} try to add a key to the roster", side_name(side)),
                    team.keys.values().collect(),
                    "roster_locked",
                )
            }
        };
        self.narrator.tell(format!("{}  {story}", wary("    !")));
        let problem = match self.client.submit(&self.draft(side, actions)?.signed_by(signers)) {
            Err(client::Error::Refused(problem)) => *problem,
            other => return other.map_err(Into::into).and_then(|_| bail!("the referee accepted what {rule} forbids")),
        };
        ensure!(
            problem.rules.iter().any(|refusal| refusal.name == rule),
            "expected a refusal by {rule}, and got: {problem}"
        );
        describe::refusal(&problem).iter().for_each(|line| self.narrator.tell(format!("       {line}")));
        self.refusals.push(problem);
        Ok(())
    }
}

/// How many of a game's moves come before the rules end it.
fn playable(recorded: &Recorded) -> usize {
    let mut board = recorded.start.clone();
    let goes_on = |m: &&Move| {
        board.play(**m);
        Ending::automatic(&board).is_none()
    };
    recorded.moves.iter().take_while(goes_on).count()
}
