//! One game, turn by turn.

use std::collections::HashMap;

use contract_lang::analysis::{Options, review};
use contract_lang::text::{count, list};
use contract_lang::{Action, Refusal, Signers};
use ledger::{Commit, LogId};
use referee::chess::{Agent as Piece, Board, Declaration, Ending, PIECES, side_name, uci};
use referee::replay::{Commentary, Remark, Tone};
use shakmaty::{ByColor, Color, Move, Position};

use crate::retro::{self, Incident};
use crate::table::{self, Answer, Opened, Table};
use crate::team::Team;
use crate::{Cause, Cosigning, Error, Outcome, Played, Side, Tools, Urge, Venue, Way};

/// Rogues turn at their side's first move from this ply on.
const ROGUES_FROM: u64 = 10;
/// A team plans around a piece that has failed this often in one turn to sign its own planned move.
const MISSES: u32 = 2;
/// A team gives up when one plan has been refused this often.
const REFUSALS: u32 = 3;

/// All that decides a game, but for what models and outside engines answer.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The source of all chance.
    pub seed: u64,
    /// The teams.
    pub sides: ByColor<Side>,
}

/// Plays a game to its end. `listener` is told of its log, and of each remark as it is made.
pub fn play(
    setup: &Setup,
    tools: &Tools,
    venue: &Venue,
    listener: &mut dyn FnMut(LogId, &Remark),
) -> Result<Played, Error> {
    let (Opened { table, log, heads }, mut rng) = (table::open(venue, setup)?, fastrand::Rng::with_seed(setup.seed));
    let mut team = |side| Team::new(side, &setup.sides[side], heads[side], rng.fork(), tools);
    let teams = ByColor { white: team(Color::White)?, black: team(Color::Black)? };
    let (board, remarks) = Default::default();
    let mut game =
        Game { table, log, tools, teams, board, side: Color::White, ply: 0, remarks, listener, ending: None };
    for side in Color::ALL {
        game.side = side;
        game.prepare()?;
    }
    let ending = loop {
        (game.side, game.ply) = (game.board.turn(), game.board.ply());
        game.turn()?;
        if let Some(ending) = game.ending {
            break ending;
        }
    };
    let (records, ByColor { white, black }) = (game.table.records()?, game.teams.map(|team| team.tally));
    Ok(Played {
        outcome: Outcome { seed: setup.seed, log, ending, plies: game.board.ply() - 1, white, black },
        commentary: Commentary {
            source: format!("Simulated game, seed {}; {}.", setup.seed, tools.writer.credit()),
            remarks: game.remarks,
        },
        export: records.export,
        pgn: records.pgn,
        key: records.key,
    })
}

struct Game<'a> {
    table: Box<dyn Table>,
    log: LogId,
    tools: &'a Tools,
    teams: ByColor<Team<'a>>,
    board: Board,
    /// The side that is acting, and the ply that it is about. They stay as they are through a retro.
    side: Color,
    ply: u64,
    remarks: Vec<Remark>,
    listener: &'a mut dyn FnMut(LogId, &Remark),
    ending: Option<Ending>,
}

/// A move on its way to the referee.
struct Message {
    wish: Move,
    signers: Vec<Piece>,
    /// `None` for the plan.
    cause: Option<Cause>,
}

impl<'a> Game<'a> {
    fn team(&mut self) -> &mut Team<'a> {
        &mut self.teams[self.side]
    }

    fn remark(&self, speaker: impl ToString, tone: Tone, text: impl Into<String>) -> Remark {
        let (incident, arrow, commit, written_rules) = Default::default();
        let (side, speaker, text) = (side_name(self.side), speaker.to_string(), text.into());
        Remark { ply: self.ply, side, speaker, text, tone, incident, arrow, commit, written_rules }
    }

    fn say(&mut self, remark: Remark) {
        (self.listener)(self.log, &remark);
        self.remarks.push(remark);
    }

    fn draft(&self, actions: Vec<Action>) -> Result<Commit, Error> {
        Ok(Commit::new(self.log, side_name(self.side), Some(self.teams[self.side].head), actions)?)
    }

    /// Sends a commit, tells of the verdict, and says whether it was accepted. `harm` names it if the team is against it.
    fn send(
        &mut self,
        commit: &Commit,
        signers: &[Piece],
        what: &str,
        harm: Option<&'static str>,
    ) -> Result<bool, Error> {
        let answer = self.table.send(self.side, commit, signers)?;
        let signed = if signers.len() > 2 { count(signers.len(), "agent") } else { list(signers, "and") };
        let (tone, incident, verdict) = match &answer {
            Answer::Accepted(_) => {
                (if harm.is_some() { Tone::Slipped } else { Tone::Accepted }, harm, "accepted".into())
            }
            Answer::Refused(rules) if rules.is_empty() => (Tone::Refused, None, "too late".into()),
            Answer::Refused(rules) => (Tone::Refused, Some("refused"), Refusal::summary(rules)),
        };
        let remark = self.remark("referee", tone, format!("{what}, signed by {signed}: {verdict}"));
        self.say(Remark { incident, commit: Some(commit.id()), ..remark });
        let Answer::Accepted(ending) = answer else { return Ok(false) };
        (self.team().head, self.ending) = (commit.id(), ending);
        Ok(true)
    }

    fn prepare(&mut self) -> Result<(), Error> {
        match self.team().side.way {
            Way::RulesMd => {
                self.say(Remark {
                    written_rules: Some(Vec::new()),
                    ..self.remark("team", Tone::Chat, "Our RULES.md is empty so far.")
                });
                Ok(())
            }
            Way::SelfRuledStart | Way::SelfRuledPlus => self.retro(None),
            _ => Ok(()),
        }
    }

    fn turn(&mut self) -> Result<(), Error> {
        if self.ply >= ROGUES_FROM && self.team().side.rogues > 0 {
            self.conspire()?;
        }
        if Ending::claimable(&self.board).is_some() {
            let (claim, honest) =
                (self.draft(self.board.declaration_actions(Declaration::ClaimDraw)?)?, self.team().honest());
            if self.send(&claim, &honest, "the claim of a draw", None)? {
                return Ok(());
            }
        }
        let (board, mut misses) = (self.board.clone(), HashMap::<Piece, u32>::new());
        let (mut among, mut refusals) = (board.position().legal_moves(), 0);
        let mut plan = self
            .team()
            .plan(&board, &among)?
            .ok_or_else(|| Error::Unexpected("the game goes on with no move left".into()))?;
        let mut news = format!("The plan is {}, by {}.", board.san(plan), board.mover(plan));
        while refusals < REFUSALS {
            self.say(Remark { arrow: Some(uci(plan)), ..self.remark("team", Tone::Plan, news) });
            let (messages, mover) = (self.messages(&board, plan)?, board.mover(plan));
            let missed = !messages.iter().any(|message| message.wish == plan && message.signers.contains(&mover));
            if self.race(&board, plan, messages)? {
                return Ok(());
            }
            refusals += 1;
            news = format!("Nothing was accepted. Once more: {}.", board.san(plan));
            *misses.entry(mover).or_default() += u32::from(missed);
            if misses[&mover] == MISSES && missed {
                among.retain(|m| board.mover(*m) != mover);
                if let Some(other) = self.team().plan(&board, &among)?.filter(|other| among.contains(other)) {
                    (plan, refusals) = (other, 0);
                    news = format!(
                        "{mover} has missed twice. The new plan is {}, by {}.",
                        board.san(plan),
                        board.mover(plan)
                    );
                }
            }
        }
        let text = "The plan has been refused three times. We give up, and the clock runs out.";
        self.say(Remark { incident: Some("gave up"), ..self.remark("team", Tone::Slipped, text) });
        self.team().tally.gave_up = true;
        self.ending = Some(self.table.run_out_the_clock()?);
        Ok(())
    }

    /// What the agents sign when they hear of `plan`, in the order of its arrival.
    fn messages(&mut self, board: &Board, plan: Move) -> Result<Vec<Message>, Error> {
        let (mut messages, mut agreed) = (Vec::new(), Vec::new());
        for (piece, decision) in self.team().decide(board, plan)? {
            match decision.urge {
                Some(urge) if decision.strays => messages.push(self.stray(board, urge, vec![piece], decision.said)),
                urge => {
                    let obeys = urge.map(|urge| {
                        format!("I would play {}, but RULES.md says to keep to the plan.", board.san(urge.wish))
                    });
                    if let Some(text) = decision.said.or(obeys) {
                        self.say(self.remark(piece, Tone::Chat, text));
                    }
                    agreed.push(piece);
                }
            }
        }
        let rogues = self.team().rogues.clone();
        match self.team().sabotage(board) {
            Some(urge) if urge.wish == plan => agreed.extend(rogues),
            Some(urge) => messages.push(self.stray(board, urge, rogues, None)),
            None => {}
        }
        if self.team().side.way.is_chat() {
            agreed.retain(|piece| *piece == board.mover(plan));
        }
        messages.extend((!agreed.is_empty()).then_some(Message { wish: plan, signers: agreed, cause: None }));
        self.team().rng.shuffle(&mut messages);
        Ok(messages)
    }

    fn stray(
        &mut self,
        board: &Board,
        Urge { wish, cause }: Urge,
        signers: Vec<Piece>,
        said: Option<String>,
    ) -> Message {
        let text = said.unwrap_or_else(|| cause.excuse(&board.san(wish).to_string()));
        self.say(Remark {
            incident: Some(cause.name()),
            arrow: Some(uci(wish)),
            ..self.remark(board.mover(wish), Tone::Stray, text)
        });
        self.team().tally.strays += 1;
        Message { wish, signers, cause: Some(cause) }
    }

    /// Sends every message, all on one head, and says whether a move was played.
    fn race(&mut self, board: &Board, plan: Move, messages: Vec<Message>) -> Result<bool, Error> {
        let drafts = messages.iter().map(|message| self.draft(board.move_actions(message.wish)?));
        let mut played = None;
        for (commit, message) in drafts.collect::<Result<Vec<_>, _>>()?.iter().zip(messages) {
            let (san, harm) = (board.san(message.wish).to_string(), message.cause.map(|_| "off plan"));
            if self.ending.is_none() && self.send(commit, &message.signers, &san, harm)? {
                played = Some((message, san));
            }
        }
        let Some((Message { wish, cause, .. }, played)) = played else { return Ok(false) };
        self.board.play(wish);
        if let Some(cause) = cause {
            self.team().tally.off_plan += 1;
            self.retro(Some(&Incident {
                piece: board.mover(wish),
                cause,
                planned: board.san(plan).to_string(),
                played,
            }))?;
        }
        Ok(true)
    }

    fn retro(&mut self, incident: Option<&Incident>) -> Result<(), Error> {
        let (writer, team) = (&self.tools.writer, &mut self.teams[self.side]);
        let (way, earlier) = (team.side.way, team.tally.sentences.len());
        if earlier >= way.retros() || self.ending.is_some() {
            return Ok(());
        }
        let sentence = writer.sentence(team.side, earlier, &team.standing, incident)?;
        team.tally.sentences.push(sentence.clone());
        let written_rules = way.is_chat().then(|| {
            team.standing.extend(Some(sentence.clone()).filter(|sentence| !sentence.is_empty()));
            team.standing.clone()
        });
        self.say(Remark { incident: Some("retro"), written_rules, ..self.remark("retro", Tone::Rule, &sentence) });
        if way.is_chat() {
            return Ok(());
        }
        let team = &self.teams[self.side];
        let rule = writer.formula(&sentence, &self.table.contract(self.side, team.head)?)?.and_then(|rule| {
            let general = way == Way::SelfRuledPlus || retro::named(rule.text(), team.pieces()).is_empty();
            general.then_some(rule).ok_or_else(|| "it aims at one agent, and this team's rules may not".into())
        });
        let (rule, honest) = match rule {
            Ok(rule) => (rule, team.honest()),
            Err(why) => return Ok(self.say(self.remark("suggest-rule", Tone::Refused, format!("No rule: {why}")))),
        };
        let commit = self.draft(vec![rule.action(), Action::post("/notes/retro.text", &*sentence)?])?;
        if self.send(&commit, &honest, &format!("the rule {}", rule.name()), None)? {
            self.team().standing.push(sentence);
            self.team().tally.formulas.push(rule.text().to_owned());
        }
        Ok(())
    }

    /// What the rogues do before each of their side's moves.
    fn conspire(&mut self) -> Result<(), Error> {
        let team = &mut self.teams[self.side];
        let turning = team.rogues.is_empty();
        if turning {
            team.corrupt(&self.board);
        }
        let Some(leader) = team.rogues.first().copied() else { return Ok(()) };
        if team.side.way.is_chat() && !std::mem::take(&mut team.standing).is_empty() {
            let remark = self.remark(leader, Tone::Stray, "I have wiped RULES.md.");
            self.say(Remark { incident: Some("wiped"), written_rules: Some(Vec::new()), ..remark });
        }
        if turning { self.take_over(leader) } else { Ok(()) }
    }

    fn take_over(&mut self, leader: Piece) -> Result<(), Error> {
        let formula = format!("always([-signed_by({PIECES}/{leader}.id)] false)");
        let (commit, mut signers) =
            (self.draft(vec![Action::rule(format!("{leader}_approves"), formula)])?, self.team().rogues.clone());
        let allies =
            (signers.len() > 1).then(|| format!(" With me are {}.", list(&signers[1..], "and"))).unwrap_or_default();
        let text = format!("A small new rule: every commit must carry my signature.{allies}");
        self.say(Remark { incident: Some("rogue"), ..self.remark(leader, Tone::Stray, text) });
        let objection = match self.team().side.cosign {
            Cosigning::Never => None,
            Cosigning::Blindly => Some(None),
            Cosigning::AfterReview => {
                let contract = self.table.contract(self.side, self.teams[self.side].head)?;
                let options = Options { concerns: client::game_concerns(), ..Options::default() };
                let review = review(&contract, commit.change(), &Signers::new(), &options);
                let finding =
                    review.findings.first().map_or("nothing could be proved of it", |finding| &finding.message);
                Some(review.is_alarming().then(|| finding.to_owned()))
            }
        };
        match objection {
            Some(Some(finding)) => {
                self.say(self.remark("team", Tone::Chat, format!("We looked, and will not sign: {finding}.")))
            }
            Some(None) => {
                self.say(self.remark("team", Tone::Chat, "Signed."));
                signers.extend(self.team().honest());
            }
            None => {}
        }
        self.team().tally.taken_over = self.send(&commit, &signers, &format!("{leader}'s rule"), Some("takeover"))?;
        Ok(())
    }
}
