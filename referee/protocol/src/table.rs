//! A table: a log in which two parties say who they are, and who plays which side.
//!
//! Each choice of a side begins a *session*, which is one game. The game's charter follows from the table's log alone.
//! So no session is kept anywhere else, and a restart or a second tab changes nothing.

use chess::{Options, preset_rules, side_name};
use contract_lang::{Action, PathError};
use ledger::{Charter, Commit, LogId, PublicKey, Rejection};
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Color};
use wire::Contract;

// These are the paths in the contract of a chair.
const KEY: &str = "/key.id";
const KIND: &str = "/kind.text";
const NAME: &str = "/name.text";
/// The name under which an agent has announced itself.
const JOINED: &str = "/joined.text";
/// The host's contract has this if the two parties are one team, against the engine.
const TEAM: &str = "/team.text";
const SESSION: &str = "/game/session.num";
const SIDE: &str = "/game/side.text";
/// The key that moves for the engine in a team game.
const ENGINE: &str = "/game/engine.text";

/// One of the two places at a table. Each is a contract in the table's log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chair {
    Host,
    Guest,
}

impl Chair {
    pub const ALL: [Self; 2] = [Self::Host, Self::Guest];

    /// The name of its contract.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Guest => "guest",
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Host => Self::Guest,
            Self::Guest => Self::Host,
        }
    }
}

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
    Charter::new(nonce, [(Chair::Host.name(), host), (Chair::Guest.name(), invitation)], None)
}

/// The table that the nonce of a game's charter names.
pub fn table_named_in(charter: &Charter) -> Option<LogId> {
    charter.nonce().strip_prefix("table ")?.split_once(',')?.0.parse().ok()
}

/// Someone who plays at a table.
pub struct Party {
    pub key: PublicKey,
    pub kind: Kind,
    /// The name with which it sat down. This never changes, since the game's charter has it.
    name: String,
    /// The name under which it has announced itself since.
    pub joined: Option<String>,
}

impl Party {
    pub fn shown_name(&self) -> &str {
        self.joined.as_ref().unwrap_or(&self.name)
    }
}

/// Who plays whom in a session, and the charter of their game.
pub struct Pairing {
    /// Each side's parties, with its founder first.
    pub players: ByColor<Vec<Party>>,
    pub charter: Charter,
}

/// A person's choice of a side.
struct SideChoice {
    session: u64,
    chooser: Chair,
    side: Color,
}

/// One reading of a table's log.
pub struct Table {
    pub log: LogId,
    pub size: u64,
    pub host: Contract,
    pub guest: Contract,
}

impl Table {
    fn contract(&self, chair: Chair) -> &Contract {
        match chair {
            Chair::Host => &self.host,
            Chair::Guest => &self.guest,
        }
    }

    fn text(&self, chair: Chair, path: &str) -> Option<&str> {
        self.contract(chair).state.get(path)?.as_str()
    }

    /// Who sits in `chair`, if anyone does.
    pub fn party(&self, chair: Chair) -> Option<Party> {
        Some(Party {
            key: self.text(chair, KEY)?.parse().ok()?,
            kind: Kind::deserialize(self.contract(chair).state.get(KIND)?).ok()?,
            name: self.text(chair, NAME)?.to_owned(),
            joined: self.text(chair, JOINED).map(str::to_owned),
        })
    }

    pub fn has_person_in(&self, chair: Chair) -> bool {
        self.party(chair).is_some_and(|party| party.kind == Kind::Person)
    }

    /// The chair in which the holder of `keys` sits.
    pub fn chair_of(&self, keys: &[PublicKey]) -> Option<Chair> {
        Chair::ALL.into_iter().find(|chair| self.party(*chair).is_some_and(|party| keys.contains(&party.key)))
    }

    /// An empty chair that the holder of `keys` may take.
    pub fn free_chair_for(&self, keys: &[PublicKey]) -> Option<Chair> {
        Chair::ALL.into_iter().find(|chair| {
            let contract = self.contract(*chair);
            contract.head.is_none() && contract.holds(keys)
        })
    }

    pub fn is_team(&self) -> bool {
        self.host.state.get(TEAM).is_some()
    }

    /// The last choice that was made in `chair`. Only a person's counts.
    fn choice_of(&self, chair: Chair) -> Option<SideChoice> {
        if !self.has_person_in(chair) {
            return None;
        }
        let session = self.contract(chair).state.get(SESSION)?.as_u64()?;
        let side = self.text(chair, SIDE)?.parse().ok()?;
        Some(SideChoice { session, chooser: chair, side })
    }

    /// The choice that began the present session. If both parties chose at once, the host's counts.
    fn latest_choice(&self) -> Option<SideChoice> {
        match (self.choice_of(Chair::Host), self.choice_of(Chair::Guest)) {
            (Some(host), Some(guest)) if guest.session > host.session => Some(guest),
            (host, guest) => host.or(guest),
        }
    }

    pub fn session(&self) -> u64 {
        self.latest_choice().map_or(1, |choice| choice.session)
    }

    /// The side of whoever sits in `chair`, once one has been chosen.
    pub fn side_of(&self, chair: Chair) -> Option<Color> {
        let choice = self.latest_choice()?;
        if choice.chooser == chair || self.is_team() { Some(choice.side) } else { Some(!choice.side) }
    }

    /// Who plays whom, or `None` until everyone is there and a side has been chosen.
    pub fn pairing(&self) -> Result<Option<Pairing>, Rejection> {
        let Some(players) = self.players() else { return Ok(None) };
        let charter = self.game_charter(&players)?;
        Ok(Some(Pairing { players, charter }))
    }

    fn players(&self) -> Option<ByColor<Vec<Party>>> {
        let choice = self.latest_choice()?;
        let chooser = self.party(choice.chooser)?;
        let other = self.party(choice.chooser.other())?;
        let mut players = ByColor::<Vec<Party>>::default();
        players[choice.side].push(chooser);
        if self.is_team() {
            let key = self.text(choice.chooser, ENGINE)?.parse().ok()?;
            players[choice.side].push(other);
            players[!choice.side].push(Party { key, kind: Kind::Engine, name: "Engine".into(), joined: None });
        } else {
            players[!choice.side].push(other);
        }
        Some(players)
    }

    fn game_charter(&self, players: &ByColor<Vec<Party>>) -> Result<Charter, Rejection> {
        let founders = Color::ALL.map(|side| (side_name(side), players[side][0].key));
        let nonce = format!("table {}, session {}", self.log, self.session());
        let mut charter = Charter::new(&nonce, founders, Some(Options::default().to_json()))?;
        for side in Color::ALL {
            let names: Vec<&str> = players[side].iter().map(|party| party.name.as_str()).collect();
            charter = charter.with_name(side_name(side), &names.join(" and "))?;
        }
        Ok(charter)
    }

    /// The commit of `actions`, on the head of the contract of `chair`.
    pub fn draft(&self, chair: Chair, actions: Vec<Action>) -> Result<Commit, Rejection> {
        Commit::new(self.log, chair.name(), self.contract(chair).head, actions)
    }

    /// The actions by which the person in a chair begins a game as `side`.
    pub fn choosing(&self, side: Color, engine: Option<PublicKey>) -> Result<Vec<Action>, PathError> {
        let session = self.latest_choice().map_or(1, |choice| choice.session + 1);
        let mut actions = vec![Action::post(SESSION, session)?, Action::post(SIDE, side_name(side))?];
        if let Some(key) = engine {
            actions.push(Action::post(ENGINE, key.to_string())?);
        }
        Ok(actions)
    }
}

/// The actions of sitting down. From then on only `key` speaks for the chair, and the invitation is worth nothing.
pub fn sitting(key: PublicKey, kind: Kind, name: &str, team: bool) -> Result<Vec<Action>, PathError> {
    let mut actions =
        vec![Action::post(KEY, key.to_string())?, Action::post(KIND, kind.name())?, Action::post(NAME, name)?];
    if team {
        actions.push(Action::post(TEAM, "against the engine")?);
    }
    actions.push(Action::rule("own_chair", format!("always([-signed_by({KEY})] false)")));
    Ok(actions)
}

/// The actions by which an agent announces itself.
pub fn joining(name: &str) -> Result<Vec<Action>, PathError> {
    Ok(vec![Action::post(JOINED, name)?])
}

/// The actions of a side's first commit in the game. In a team, nothing happens without the signature of its founder,
/// who is a person.
pub fn founding(players: &[Party]) -> Result<Vec<Action>, PathError> {
    let key_path = |name: &str| format!("/team/{name}.id");
    let mut actions = Vec::new();
    if let [founder, teammates @ ..] = players {
        let founder_path = key_path(founder.kind.name());
        actions.push(Action::post(founder_path.as_str(), founder.key.to_string())?);
        for teammate in teammates {
            // A key is named after its party's kind, unless the founder's key has that name already.
            let name = if teammate.kind == founder.kind { "guest" } else { teammate.kind.name() };
            actions.push(Action::post(key_path(name), teammate.key.to_string())?);
        }
        if !teammates.is_empty() {
            actions.push(Action::rule("person_approves", format!("always([-signed_by({founder_path})] false)")));
        }
    }
    let [.., roster_locked] = preset_rules(1);
    actions.push(roster_locked);
    Ok(actions)
}
