//! The news of one contract's proposals.
//!
//! A feed remembers the proposals as it last saw them. When it is shown them again, with the entries that came in
//! between, the differences become events. So the store need keep nothing for it, and it sees what other processes do.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use contract_lang::State;
use ledger::{Body, CommitId, Entry, PublicKey};
use serde_json::Value;
use serde_json::value::RawValue;
use wire::{EventKind, Member, ProposalEvent, ProposalStatus, ProposalView};

/// The bytes of the events that are kept for followers who fall behind.
const KEPT_BYTES: usize = 4 << 20;
/// A view takes about so many times the memory of its JSON.
const VIEW_BYTES_PER_JSON_BYTE: usize = 3;

/// An event as JSON.
pub type Event = Arc<RawValue>;

/// The events after some cursor.
#[derive(Clone)]
pub struct News {
    pub events: Vec<Event>,
    /// The cursor after the last of them.
    pub cursor: u64,
}

/// A contract's proposals at one moment.
pub struct Sighting {
    pub proposals: Vec<ProposalView>,
    pub state: State,
    pub log_size: u64,
    pub time: u64,
}

struct Open {
    view: ProposalView,
    /// The event that tells a new follower of it.
    opening: Event,
}

pub struct Feed {
    contract: String,
    open: Vec<Open>,
    /// The entries before this have been told of.
    pub log_size: u64,
    events: VecDeque<Event>,
    event_bytes: usize,
    /// The number of the last event. It starts at random, so that a cursor from another feed is not taken for one of this.
    cursor: u64,
}

fn encode(event: &ProposalEvent<Value>) -> Event {
    // These types always serialise.
    serde_json::value::to_raw_value(event).unwrap_or_default().into()
}

fn event_of(kind: EventKind, view: &ProposalView) -> ProposalEvent<Value> {
    ProposalEvent::new(kind, Some(view.clone()))
}

impl Open {
    fn new(view: ProposalView) -> Self {
        Self { opening: encode(&event_of(EventKind::Opened, &view)), view }
    }
}

impl Feed {
    pub fn new(contract: &str, sighting: Sighting) -> Self {
        Self {
            contract: contract.to_owned(),
            open: sighting.proposals.into_iter().map(Open::new).collect(),
            log_size: sighting.log_size,
            events: VecDeque::new(),
            event_bytes: 0,
            cursor: RandomState::new().hash_one(contract) >> 12,
        }
    }

    /// About how much memory it takes.
    pub fn footprint(&self) -> usize {
        self.event_bytes
            + VIEW_BYTES_PER_JSON_BYTE * self.open.iter().map(|open| open.opening.get().len()).sum::<usize>()
    }

    /// The events after `cursor`. If that is missing or unknown, they are `start` and the proposals that are open.
    pub fn news(&self, cursor: Option<u64>) -> News {
        let behind = cursor.and_then(|cursor| self.cursor.checked_sub(cursor));
        let events = match behind.and_then(|behind| self.events.len().checked_sub(usize::try_from(behind).ok()?)) {
            Some(first) => self.events.range(first..).cloned().collect(),
            None => {
                let start = encode(&ProposalEvent::new(EventKind::Start, None));
                [start].into_iter().chain(self.open.iter().map(|open| open.opening.clone())).collect()
            }
        };
        News { events, cursor: self.cursor }
    }

    /// Tells of the next entry of the log. `sighting` is from after it.
    pub fn take_entry(&mut self, entry: Entry, sighting: &Sighting) {
        self.log_size = entry.index + 1;
        let is_decline = entry.is_decline();
        let mut event = match entry.body {
            Body::Commit(envelope) if envelope.commit.contract() == self.contract => {
                self.open.retain(|open| open.view.id != envelope.commit.id());
                let view = ProposalView::closed(envelope, ProposalStatus::Accepted, &sighting.state);
                ProposalEvent::new(EventKind::Accepted, Some(view))
            }
            Body::Refusal(envelope, _) if is_decline => {
                let Ok((key, _)) = envelope.decliner() else { return };
                let Some(view) = self.take_decline(envelope.commit.id(), key, sighting) else { return };
                ProposalEvent::new(EventKind::Declined, Some(view))
            }
            _ if entry.ruling.is_some() => ProposalEvent::new(EventKind::Ruling, None),
            _ => return,
        };
        event.index = Some(entry.index);
        event.ruling = entry.ruling;
        self.push(encode(&event));
    }

    /// The proposal `id` after `key` has declined it, if followers know of it.
    fn take_decline(&mut self, id: CommitId, key: PublicKey, sighting: &Sighting) -> Option<ProposalView> {
        let place = self.open.iter().position(|open| open.view.id == id)?;
        let known = &self.open[place].view;
        let mut view = known.clone();
        view.envelope.signatures.remove(&key);
        if let Some(present) = sighting.proposals.iter().find(|view| view.id == id) {
            // If it has gained signatures too, the comparison that follows the entries tells of them.
            if !has_new_signer(known, present) {
                self.open[place] = Open::new(present.clone());
            }
            return Some(present.clone());
        }
        // It has closed since. If it still had a signature, the reason is told later.
        let status = if view.envelope.signatures.is_empty() { ProposalStatus::Void } else { ProposalStatus::Open };
        let mut declined = ProposalView::closed(view.envelope, status, &sighting.state);
        declined.declined = view.declined;
        declined.declined.push(Member::of(key, &sighting.state));
        declined.can_pass = status == ProposalStatus::Open;
        if status == ProposalStatus::Void {
            self.open.remove(place);
        } else {
            self.open[place] = Open::new(declined.clone());
        }
        Some(declined)
    }

    /// Tells of the differences between the proposals that were open and those of `sighting`.
    pub fn compare(&mut self, sighting: Sighting) {
        let still_open: HashSet<CommitId> = sighting.proposals.iter().map(|view| view.id).collect();
        let mut known = HashMap::new();
        for open in std::mem::take(&mut self.open) {
            if still_open.contains(&open.view.id) {
                known.insert(open.view.id, open);
                continue;
            }
            let (kind, status) = if open.view.envelope.commit.has_expired(sighting.time) {
                (EventKind::Expired, ProposalStatus::Expired)
            } else {
                (EventKind::Void, ProposalStatus::Void)
            };
            let mut view = ProposalView::closed(open.view.envelope, status, &sighting.state);
            view.declined = open.view.declined;
            self.push(encode(&event_of(kind, &view)));
        }
        for view in sighting.proposals {
            let kind = match known.remove(&view.id) {
                None => EventKind::Opened,
                Some(old) if has_new_signer(&old.view, &view) => EventKind::Signed,
                Some(old) if differ(&old.view, &view) => EventKind::Changed,
                Some(old) => {
                    self.open.push(old);
                    continue;
                }
            };
            self.push(encode(&event_of(kind, &view)));
            self.open.push(Open::new(view));
        }
    }

    fn push(&mut self, event: Event) {
        self.cursor += 1;
        self.event_bytes += event.get().len();
        self.events.push_back(event);
        while self.event_bytes > KEPT_BYTES
            && let Some(oldest) = self.events.pop_front()
        {
            self.event_bytes -= oldest.get().len();
        }
    }
}

fn has_new_signer(old: &ProposalView, new: &ProposalView) -> bool {
    new.envelope.signatures.keys().any(|key| !old.envelope.signatures.contains_key(key))
}

/// Whether a follower should hear of the change. The words of a refusal can change with every moment, and do not count.
fn differ(old: &ProposalView, new: &ProposalView) -> bool {
    let refusing_rules = |view: &'_ ProposalView| view.missing.iter().map(|rule| rule.name.clone()).collect::<Vec<_>>();
    refusing_rules(old) != refusing_rules(new)
        || (&old.signers, &old.declined, &old.wanted) != (&new.signers, &new.declined, &new.wanted)
        || (old.can_pass, &old.reads) != (new.can_pass, &new.reads)
}
