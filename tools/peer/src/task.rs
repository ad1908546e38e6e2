//! A challenge and its game, as an A2A task.

use a2a::{Artifact, Message, Part, Role, Task, TaskState, TaskStatus};
use ledger::LogId;
use protocol::Game;
use referee::view;
use serde_json::json;
use shakmaty::Color;

use crate::folder::{Hosted, Phase};

const HOW_TO_MOVE: &str = "Sign your move and submit it to the referee, then send any message on this task. Or send the signed \
                           envelope in a text part.";
const HOW_TO_END: &str = "Check the PGN, then send `approve` on this task.";

/// All that a task is made from.
pub struct Standing {
    pub id: LogId,
    pub hosted: Hosted,
    /// When its record or its log last changed, in Unix milliseconds.
    pub updated: u64,
    pub game: Option<Game>,
    /// Once the game is over.
    pub pgn: Option<String>,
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

    fn parts(&self, referee: &str) -> Vec<Part> {
        let Some(game) = &self.game else {
            let challenger =
                self.hosted.charter.as_ref().and_then(|charter| charter.shown_name("white")).unwrap_or_default();
            return vec![Part::text(match &self.hosted.phase {
                Phase::Declined(why) => why.clone(),
                Phase::Canceled => "the challenge was withdrawn".into(),
                _ => format!("{challenger} challenges"),
            })];
        };
        let (document, white_moves) = (game.document(), game.is_turn_of(Color::White));
        let mut data = document.to_json();
        (data["referee"], data["parent"]) = (json!(referee), json!(game.sides.white.head));
        (data["legal"], data["drawOffers"]) = (
            view::legal(&game.board, white_moves),
            view::sides(game.draw_offers.map(|offered| offered && self.is_running())),
        );
        let how =
            (self.state() == TaskState::InputRequired).then_some(if white_moves { HOW_TO_MOVE } else { HOW_TO_END });
        [Part::text(document.to_string()), Part::data(data)].into_iter().chain(how.map(Part::text)).collect()
    }

    /// The task in `state`, for a caller who reaches the game's referee at `referee`.
    pub fn task_in(&self, state: TaskState, referee: &str) -> Task {
        let (id, context_id) = (self.id.to_string(), self.hosted.context.clone());
        let message = Message {
            // It changes whenever the task does, and only then.
            message_id: format!("{id:.16}-{}-{state:?}", self.game.as_ref().map_or(0, |game| game.size)),
            context_id: Some(context_id.clone()),
            task_id: Some(id.clone()),
            ..Message::new(Role::Agent, self.parts(referee))
        };
        let artifact = |pgn: &String| Artifact {
            artifact_id: "pgn".into(),
            name: Some("game.pgn".into()),
            parts: vec![Part::text(pgn).with_media_type("application/x-chess-pgn")],
            description: None,
            metadata: None,
            extensions: None,
        };
        let timestamp = i64::try_from(self.updated).ok().and_then(chrono::DateTime::from_timestamp_millis);
        let (status, artifacts) =
            (TaskStatus { state, message: Some(message), timestamp }, self.pgn.as_ref().map(|pgn| vec![artifact(pgn)]));
        Task { id, context_id, status, artifacts, history: None, metadata: None }
    }

    pub fn task(&self, referee: &str) -> Task {
        self.task_in(self.state(), referee)
    }
}
