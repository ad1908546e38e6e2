//! Counting the memory that large bodies take while they are received or sent.

use std::sync::Arc;

use axum::body::Bytes;
use tokio::sync::OwnedSemaphorePermit;

use super::caller::Caller;
use super::shares::{Client, take_now, wait_for};
use crate::http::problem::Problem;

/// A body up to this size is not counted, so a move gets through whatever else is being sent.
const SMALL_BYTES: usize = 16 * 1024;

/// The memory for parsing a body is counted too, if it is more than this.
const SMALL_PARSED_BYTES: usize = 256 * 1024;

/// Memory that is set aside for one body.
pub struct Room {
    /// The KiB that are taken from the client's share and from the server's. A small body takes none.
    permits: Vec<OwnedSemaphorePermit>,
    /// This keeps the client's share from being forgotten while part of it is taken.
    _client: Arc<Client>,
}

/// A body that gives its room back when it is dropped.
struct CountedBody {
    bytes: Bytes,
    _room: Room,
}

impl AsRef<[u8]> for CountedBody {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Room {
    /// Gives back at once what `bytes` do not need, and the rest when the last of them has been used.
    pub fn fill(mut self, bytes: Bytes) -> Bytes {
        let needed_kib = bytes.len().div_ceil(1024);
        for permit in &mut self.permits {
            let spare = permit.split(permit.num_permits().saturating_sub(needed_kib));
            drop(spare);
        }
        Bytes::from_owner(CountedBody { bytes, _room: self })
    }
}

impl Caller {
    /// The KiB that are counted for a body, if it is not small. One that is larger than a client's whole share takes
    /// that share.
    fn counted_kib(&self, bytes: usize) -> Option<u32> {
        (bytes > SMALL_BYTES).then(|| bytes.div_ceil(1024).min(self.shared.shares.kib_per_client as usize) as u32)
    }

    /// Room for `bytes`, as soon as there is some.
    pub(crate) async fn wait_for_room(&self, bytes: usize) -> Result<Room, Problem> {
        let mut permits = Vec::new();
        if let Some(kib) = self.counted_kib(bytes) {
            permits.push(wait_for(&self.client.share.kib, kib).await?);
            permits.push(wait_for(&self.shared.shares.total.kib, kib).await?);
        }
        Ok(Room { permits, _client: self.client.clone() })
    }

    /// `body`, which holds room for its parsed form until it is dropped. That can be a hundred times its size.
    pub(crate) fn with_room_for_parsing(&self, body: Bytes) -> Result<Bytes, Problem> {
        let parsed_bytes = ledger::json::parsed_bytes(&body);
        if parsed_bytes <= SMALL_PARSED_BYTES {
            return Ok(body);
        }
        // The room that the body has is left out, so that one request alone always fits.
        let spare_bytes =
            (self.shared.shares.kib_per_client as usize * 1024).saturating_sub(body.len().next_multiple_of(1024));
        match self.room_now(parsed_bytes.min(spare_bytes))? {
            Some(room) => Ok(Bytes::from_owner(CountedBody { bytes: body, _room: room })),
            None => Ok(body),
        }
    }

    /// Room for `bytes` that are in memory already, and so cannot wait. It is `None` if they are too few to count.
    pub(crate) fn room_now(&self, bytes: usize) -> Result<Option<Room>, Problem> {
        let Some(kib) = self.counted_kib(bytes) else { return Ok(None) };
        let permits = vec![take_now(&self.client.share.kib, kib)?, take_now(&self.shared.shares.total.kib, kib)?];
        Ok(Some(Room { permits, _client: self.client.clone() }))
    }
}
