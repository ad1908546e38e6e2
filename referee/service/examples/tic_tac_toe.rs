//! A second game on the service. It is served, played over HTTP, and audited:
//! `cargo run -p countersign-service --example tic_tac_toe`.
//!
//! The contracts are `x` and `o`. A move is a commit that posts a cell, from 0 to 8, at `/mark.num`.

use std::error::Error;
use std::io::Cursor;
use std::sync::Arc;

use axum::extract::State;
use client::Client;
use contract_lang::analysis::{Goal, Options, Settings};
use contract_lang::{Action, Change, Pattern, Predicate};
use ledger::store::MemoryStore;
use ledger::{Charter, Foul, Game, Log, Notary, Rejection, SecretKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use service::audit::{Expectations, audit_export};
use service::http::{Access, Answer, Caller, Limits, LogPath, Operation, Problem, TEXT, typed};
use service::{GameRoutes, Plug, Referee, Server};

const MARK: &str = "/mark.num";
const SIDES: [&str; 2] = ["x", "o"];
const LINES: [[usize; 3]; 8] = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];

/// A game of tic-tac-toe.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct TicTacToe {
    /// The cells that have been marked, in order. X marks first.
    marks: Vec<usize>,
}

impl TicTacToe {
    fn side_at(&self, cell: usize) -> Option<&'static str> {
        self.marks.iter().position(|marked| *marked == cell).map(|turn| SIDES[turn % 2])
    }

    fn winner(&self) -> Option<&'static str> {
        let has_a_line =
            |side: &&str| LINES.iter().any(|line| line.iter().all(|cell| self.side_at(*cell) == Some(side)));
        SIDES.into_iter().find(has_a_line)
    }

    fn picture(&self) -> String {
        let row = |first: usize| (first..first + 3).map(|cell| self.side_at(cell).unwrap_or(".")).collect::<String>();
        format!("{}\n{}\n{}\n", row(0), row(3), row(6))
    }
}

fn foul(code: &'static str, detail: &str) -> Foul {
    Foul { code, detail: detail.to_owned(), position: Map::new() }
}

/// The rules of the game. They decide verdicts, at the referee and again in the audit.
impl Game for TicTacToe {
    type Play = usize;

    fn start(options: &Value, charter: &Charter) -> Result<Self, Rejection> {
        if *options != json!({"kind": "tic-tac-toe"}) || !charter.founders().keys().eq(["o", "x"]) {
            return Err(Rejection::malformed("game", "this referee plays tic-tac-toe, between `x` and `o`"));
        }
        Ok(Self::default())
    }

    fn ended(&self) -> Option<Foul> {
        (self.winner().is_some() || self.marks.len() == 9).then(|| foul("game_over", "the game has ended"))
    }

    fn judge(&self, contract: &str, change: &Change) -> Result<Option<usize>, Foul> {
        let Some(posted) = change.posted(MARK) else { return Ok(None) };
        if contract != SIDES[self.marks.len() % 2] {
            return Err(foul("wrong_turn", "it is the other side's turn"));
        }
        let cell = (0..9).find(|cell| *posted == *cell && !self.marks.contains(cell));
        cell.map(Some).ok_or_else(|| foul("illegal_move", "mark a free cell, from 0 to 8"))
    }

    fn penalty(&self, _: &str, _: &Change) -> Option<usize> {
        None
    }

    fn deadline(&self, _: u64) -> Option<(u64, usize)> {
        None
    }

    fn ruling(cell: &usize) -> Option<Value> {
        Some(json!({"cell": cell}))
    }

    fn apply(&mut self, cell: usize, _: u64) {
        self.marks.push(cell);
    }
}

/// How the service shows the game.
impl Plug for TicTacToe {
    type Game = Self;
    type Options = Value;
    type Ruling = Value;
    type Summary = Self;
    type Status = Self;
    type Outcome = Option<&'static str>;

    fn summary(game: &Self) -> Self {
        game.clone()
    }

    fn status(game: &Self, _: &Log<Self>) -> Self {
        game.clone()
    }

    fn outcome(game: &Self) -> Option<&'static str> {
        game.winner()
    }

    fn routes() -> GameRoutes<Self> {
        let operation = Operation::new("getPicture", "The board").answers_with("text/plain", "Three rows");
        GameRoutes::default().get("/v1/logs/{log}/picture", picture, operation)
    }

    fn review_goals(mut options: Options) -> Settings {
        let marking = Pattern::new(MARK).map(|mark| Goal::Doing(Predicate::Modifies(mark)));
        options.concerns.extend(marking.map(|goal| (goal, "mark".to_owned())));
        options.into()
    }
}

async fn picture(State(referee): State<Arc<Referee<TicTacToe>>>, caller: Caller, path: LogPath) -> Answer {
    let read = move || Ok(referee.read(path.log, |open| open.log().game().map(TicTacToe::picture))?);
    Ok(typed(TEXT, caller.work(read).await?.ok_or_else(Problem::no_game)?))
}

/// Plays one game, and tells what happened.
fn play() -> Result<String, Box<dyn Error>> {
    let referee = Referee::new(Notary::new(SecretKey::generate()?, None), Arc::new(MemoryStore::default()));
    let referee_key = referee.notary().public_key();
    let mut server = Server::bind("127.0.0.1:0".parse()?)?;
    server.serve(Arc::new(referee), service::all_routes::<TicTacToe>(), Access::default(), Limits::default());

    let client = Client::new(&server.url())?;
    let keys = [SecretKey::generate()?, SecretKey::generate()?];
    let founders = SIDES.into_iter().zip(keys.iter().map(SecretKey::public));
    let log = client.create(&Charter::new("example", founders, Some(json!({"kind": "tic-tac-toe"})))?)?;
    let draft = |side: usize, action: Action| -> Result<_, Box<dyn Error>> {
        Ok(client.status_with::<TicTacToe>(log)?.draft(SIDES[side], vec![action])?.signed_by([&keys[side]]))
    };

    let mut story = String::new();
    client.submit(&draft(0, Action::post(MARK, 4)?)?)?;
    let harmful_rule = draft(0, Action::rule("tidy", "always(-POST)"))?;
    let review = client.review_for_game(&harmful_rule, &Options::default(), TicTacToe::review_goals)?;
    if let Some(finding) = review.as_ref().and_then(|review| review.findings.first()) {
        story += &format!("x does not sign a rule: {}\n", finding.message);
    }
    for (side, cell) in [(1, 4), (1, 0), (0, 2), (1, 1), (0, 6)] {
        if let Err(refusal) = client.submit(&draft(side, Action::post(MARK, cell)?)?) {
            story += &format!("{} may not mark {cell}: {refusal}\n", SIDES[side]);
        }
    }
    story += std::str::from_utf8(&client.get(&format!("/v1/logs/{log}/picture"))?)?;

    let export = Cursor::new(std::io::read_to_string(client.export(log)?)?);
    let (_, report) = audit_export::<TicTacToe>(export, &referee_key, &Expectations::default(), &mut |_, _, _| ())?;
    let winner = report.game.flatten().unwrap_or("nobody");
    story += &format!("sound: {} accepted, {} refused, and {winner} has won\n", report.commits, report.refusals);
    Ok(story)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", play()?);
    Ok(())
}

#[test]
fn it_is_served_played_and_audited() -> Result<(), Box<dyn Error>> {
    let story = play()?;
    assert!(story.starts_with("x does not sign a rule: after this, every mark"), "{story}");
    let end =
        "o may not mark 4: mark a free cell, from 0 to 8\noox\n.x.\nx..\nsound: 5 accepted, 1 refused, and x has won\n";
    assert!(story.ends_with(end), "{story}");
    Ok(())
}
