//! A challenge and its game, as an A2A task.

use a2a::{A2AError, Artifact, Message, Part, Role, Task, TaskState, TaskStatus};
use chess::Document;
use ledger::LogId;
use protocol::GameView;
use serde_json::{Value, json};
use shakmaty::Color;
use wording::quoted;

use crate::record::{Hosted, Phase};

const HOW_TO_MOVE: &str = "Sign your move and submit it to the referee, then send any message on this task. Or send the signed \
                           envelope in a text part.";
const HOW_TO_END: &str = "Check the PGN, then send `approve` on this task.";

/// Where a challenge to a host stands. It is all that a task is made from.
pub struct Standing {
    pub id: LogId,
    pub hosted: Hosted,
    /// When its record or its log last changed, in Unix milliseconds.
    pub updated: u64,
    pub game: Option<GameView>,
    /// The game's PGN, once it is over.
    pub pgn: Option<String>,
}

/// The log that a task's id names.
pub fn parse_task_id(text: &str) -> Result<LogId, A2AError> {
    text.parse().map_err(|_| A2AError::task_not_found(&quoted(text)))
}

impl Standing {
    /// Whether the game goes on.
    pub fn is_running(&self) -> bool {
        self.game.as_ref().is_some_and(|game| game.ending.is_none())
    }

    /// The task waits for input whenever the next step is the challenger's.
    pub fn state(&self) -> TaskState {
        match self.hosted.phase {
            Phase::Asked => TaskState::Submitted,
            Phase::Declined(_) => TaskState::Failed,
            Phase::Canceled => TaskState::Canceled,
            Phase::Completed => TaskState::Completed,
            Phase::Accepted if self.game.as_ref().is_some_and(|game| game.is_turn_of(Color::Black)) => {
                TaskState::Working
            }
            Phase::Accepted => TaskState::InputRequired,
        }
    }

    /// The task, for a caller who reaches the game's referee at `referee_url`.
    pub fn task(&self, referee_url: &str) -> Task {
        self.task_in(self.state(), referee_url)
    }

    /// The same task, but shown in `state`.
    pub fn task_in(&self, state: TaskState, referee_url: &str) -> Task {
        let id = self.id.to_string();
        let context_id = self.hosted.context.clone();
        let log_size = self.game.as_ref().map_or(0, |game| game.size);
        let message = Message {
            // This changes whenever the task does, and only then. Streams rely on that.
            message_id: format!("{id:.16}-{log_size}-{state:?}"),
            context_id: Some(context_id.clone()),
            task_id: Some(id.clone()),
            ..Message::new(Role::Agent, self.parts(referee_url))
        };
        let timestamp = i64::try_from(self.updated).ok().and_then(chrono::DateTime::from_timestamp_millis);
        let status = TaskStatus { state, message: Some(message), timestamp };
        let artifacts = self.pgn.as_deref().map(|pgn| vec![pgn_artifact(pgn)]);
        Task { id, context_id, status, artifacts, history: None, metadata: None }
    }

    /// The parts of the task's status message.
    fn parts(&self, referee_url: &str) -> Vec<Part> {
        let Some(game) = &self.game else { return vec![Part::text(self.why_no_game())] };
        let document = game.document();
        let mut parts = vec![Part::text(document.to_string()), Part::data(game_data(game, &document, referee_url))];
        if self.state() == TaskState::InputRequired {
            parts.push(Part::text(if game.is_turn_of(Color::White) { HOW_TO_MOVE } else { HOW_TO_END }));
        }
        parts
    }

    fn why_no_game(&self) -> String {
        match &self.hosted.phase {
            Phase::Declined(why) => why.clone(),
            Phase::Canceled => "the challenge was withdrawn".into(),
            Phase::Asked | Phase::Accepted | Phase::Completed => {
                let challenger = self.hosted.charter.as_ref().and_then(|charter| charter.shown_name("white"));
                format!("{} challenges", challenger.unwrap_or_default())
            }
        }
    }
}

/// The game's document, and beside it all that the challenger needs to make its next commit.
fn game_data(game: &GameView, document: &Document, referee_url: &str) -> Value {
    let legal = if game.is_turn_of(Color::White) { chess::legal_moves(&game.board) } else { Vec::new() };
    let draw_offers = if game.ending.is_none() { chess::side_names(game.draw_offers) } else { Vec::new() };
    let mut data = document.to_json();
    data["referee"] = json!(referee_url);
    data["parent"] = json!(game.sides.white.head);
    data["legal"] = json!(legal);
    data["drawOffers"] = json!(draw_offers);
    data
}

fn pgn_artifact(pgn: &str) -> Artifact {
    Artifact {
        artifact_id: "pgn".into(),
        name: Some("game.pgn".into()),
        parts: vec![Part::text(pgn).with_media_type("application/x-chess-pgn")],
        description: None,
        metadata: None,
        extensions: None,
    }
}
