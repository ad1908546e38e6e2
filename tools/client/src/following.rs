//! The stream of a contract's proposals, followed through broken connections and restarts.

use std::io::{BufRead, BufReader, Lines};
use std::time::Duration;

use ledger::LogId;
use ureq::BodyReader;

use crate::api::{Client, contract_path, parse, with_query};
use crate::error::Error;
use crate::proposals::{Event, check_event};

/// The pause after a stream has ended, so that one which ends at once is not asked for without pause.
const PAUSE: Duration = Duration::from_millis(100);

/// The events of one contract's proposals, without end. After an error, the next call tries again.
pub struct Following {
    client: Client,
    log: LogId,
    contract: String,
    cursor: Option<u64>,
    lines: Option<Lines<BufReader<BodyReader<'static>>>>,
}

impl Client {
    /// The open proposals of `contract`, and then each event as it happens.
    pub fn follow_proposals(&self, log: LogId, contract: &str) -> Following {
        Following { client: self.clone(), log, contract: contract.to_owned(), cursor: None, lines: None }
    }
}

impl Following {
    fn next_event(&mut self) -> Result<Event, Error> {
        // The id comes before its event, and counts only once that has come whole.
        let mut id = None;
        let mut data = None;
        loop {
            let Some(lines) = &mut self.lines else {
                let path = format!("{}/proposals/events", contract_path(self.log, &self.contract));
                let path = with_query(&path, self.cursor.map(|after| ("after", after)).as_slice());
                self.lines =
                    Some(BufReader::new(self.client.requests.send(&path, None)?.into_body().into_reader()).lines());
                continue;
            };
            let Some(Ok(line)) = lines.next() else {
                (self.lines, id, data) = (None, None, None);
                std::thread::sleep(PAUSE);
                continue;
            };
            match line.split_once(": ") {
                Some(("id", number)) => id = number.parse().ok(),
                Some(("data", json)) => data = Some(json.to_owned()),
                None if line.is_empty()
                    && let Some(json) = data.take() =>
                {
                    self.cursor = id.or(self.cursor);
                    let event = parse(json.as_bytes())?;
                    check_event(&event, self.log, &self.contract)?;
                    return Ok(event);
                }
                _ => {}
            }
        }
    }
}

impl Iterator for Following {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_event())
    }
}
