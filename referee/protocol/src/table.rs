//! A table: a log in which two parties say who they are, and who plays which side.
//!
//! The game follows from that, so there is no session anywhere else, and a restart or a second tab changes nothing.

use contract_lang::{Action, PathError, State};
use ledger::{Charter, CommitId, LogId, PublicKey, Rejection};
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Color};

use super::Contract;
use chess::{Options, preset_rules, side_name};

pub const CHAIRS: [&str; 2] = ["host", "guest"];
const KEY: &str = "/key.id";
const KIND: &str = "/kind.text";
const NAME: &str = "/name.text";
/// The name under which an agent has announced itself.
const JOINED: &str = "/joined.text";
/// Is there in the host's contract if the two are one team, against the engine.
const TEAM: &str = "/team.text";
const SESSION: &str = "/game/session.num";
const SIDE: &str = "/game/side.text";
const ENGINE: &str = "/game/engine.text";

/// What sits in a chair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Kind {
    Person,
    Agent,
    Engine,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Agent => "agent",
            Self::Engine => "engine",
        }
    }
}

/// The charter of a table. Whoever has the private half of `invitation` can sit down as its guest, once.
pub fn table_charter(nonce: &str, host: PublicKey, invitation: PublicKey) -> Result<Charter, Rejection> {
    Charter::new(nonce, CHAIRS.into_iter().zip([host, invitation]), None)
}

#[derive(Clone)]
pub struct Party {
    pub key: PublicKey,
    pub kind: Kind,
    /// It stays as it was first given, since the game's charter has it.
    name: String,
    pub joined: Option<String>,
}

impl Party {
    pub fn shown_name(&self) -> &str {
        self.joined.as_ref().unwrap_or(&self.name)
    }
}

pub struct Table {
    pub log: LogId,
    pub size: u64,
    /// The host's, then the guest's.
    pub chairs: [Contract; 2],
}

fn text<'a>(state: &'a State, path: &str) -> Option<&'a str> {
    state.get(path)?.as_str()
}

impl Table {
    pub fn party(&self, chair: usize) -> Option<Party> {
        let state = &self.chairs[chair].state;
        Some(Party {
            key: text(state, KEY)?.parse().ok()?,
            kind: Kind::deserialize(state.get(KIND)?).ok()?,
            name: text(state, NAME)?.to_owned(),
            joined: text(state, JOINED).map(str::to_owned),
        })
    }

    pub fn chair_of(&self, keys: &[PublicKey]) -> Option<usize> {
        (0..2).find(|chair| self.party(*chair).is_some_and(|party| keys.contains(&party.key)))
    }

    pub fn is_team(&self) -> bool {
        self.chairs[0].state.get(TEAM).is_some()
    }

    /// The latest choice of a side: its session, who made it, and the side that they took.
    fn choice(&self) -> Option<(u64, usize, Color)> {
        let made = |chair: usize| {
            let state = &self.chairs[chair].state;
            let person = self.party(chair).filter(|party| party.kind == Kind::Person);
            person.and(Some((state.get(SESSION)?.as_u64()?, chair, text(state, SIDE)?.parse().ok()?)))
        };
        [1, 0].into_iter().filter_map(made).max_by_key(|(session, ..)| *session)
    }

    pub fn session(&self) -> u64 {
        self.choice().map_or(1, |(session, ..)| session)
    }

    /// The side of whoever sits in `chair`, once one has been chosen.
    pub fn side_of(&self, chair: usize) -> Option<Color> {
        self.choice().map(|(_, chooser, side)| if chooser == chair || self.is_team() { side } else { !side })
    }

    /// Who plays each side, with its founder first; `None` until everyone is there and a side has been chosen.
    pub fn players(&self) -> Option<ByColor<Vec<Party>>> {
        let (_, chair, side) = self.choice()?;
        let (chooser, other) = (self.party(chair)?, self.party(1 - chair)?);
        let (ours, theirs) = match self.is_team() {
            true => {
                let key = text(&self.chairs[chair].state, ENGINE)?.parse().ok()?;
                (vec![chooser, other], vec![Party { key, kind: Kind::Engine, name: "Engine".into(), joined: None }])
            }
            false => (vec![chooser], vec![other]),
        };
        Some(
            side.fold_wb(
                ByColor { white: ours.clone(), black: theirs.clone() },
                ByColor { white: theirs, black: ours },
            ),
        )
    }

    pub fn game_charter(&self, players: &ByColor<Vec<Party>>) -> Result<Charter, Rejection> {
        let founders = Color::ALL.map(|side| (side_name(side), players[side][0].key));
        let nonce = format!("table {}, session {}", self.log, self.session());
        Color::ALL.into_iter().try_fold(
            Charter::new(&nonce, founders, Some(Options::default().to_json()))?,
            |charter, side| {
                let names: Vec<&str> = players[side].iter().map(|party| &*party.name).collect();
                charter.with_name(side_name(side), &names.join(" and "))
            },
        )
    }

    pub fn head(&self, chair: usize) -> Option<CommitId> {
        self.chairs[chair].head
    }

    /// The actions by which the person in a chair begins a game as `side`.
    pub fn choosing(&self, side: Color, engine: Option<PublicKey>) -> Result<Vec<Action>, PathError> {
        let session = self.choice().map_or(1, |(session, ..)| session + 1);
        let engine = engine.map(|key| Action::post(ENGINE, key.to_string()));
        [Action::post(SESSION, session), Action::post(SIDE, side_name(side))].into_iter().chain(engine).collect()
    }
}

/// The actions of sitting down. From then on only `key` speaks for the chair, and the invitation is worth nothing.
pub fn sitting(key: PublicKey, kind: Kind, name: &str, team: bool) -> Result<Vec<Action>, PathError> {
    let posts =
        [(KEY, &*key.to_string()), (KIND, kind.name()), (NAME, name)].map(|(path, text)| Action::post(path, text));
    let own = Action::rule("own_chair", format!("always([-signed_by({KEY})] false)"));
    posts.into_iter().chain(team.then(|| Action::post(TEAM, "against the engine"))).chain([Ok(own)]).collect()
}

pub fn joining(name: &str) -> Result<Vec<Action>, PathError> {
    Ok(vec![Action::post(JOINED, name)?])
}

/// The first commit of a side. In a team nothing happens without the signature of its founder, who is a person.
pub fn founding(players: &[Party]) -> Result<Vec<Action>, PathError> {
    let path = |place: usize| {
        format!(
            "/team/{}.id",
            if place > 0 && players[place].kind == players[0].kind { "guest" } else { players[place].kind.name() }
        )
    };
    let keys = players.iter().enumerate().map(|(place, party)| Action::post(path(place), party.key.to_string()));
    let approves = (players.len() > 1)
        .then(|| Action::rule("person_approves", format!("always([-signed_by({})] false)", path(0))));
    let [.., roster_locked] = preset_rules(1);
    keys.chain(approves.into_iter().chain([roster_locked]).map(Ok)).collect()
}
