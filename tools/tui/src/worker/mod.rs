//! The thread that talks to the referee. It does one job at a time, and after each sends the screen a fresh reading.

mod connection;
mod folder;
mod opponent;
mod session;
mod waits;

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anyhow::Result;
use connection::{Connection, OFFLINE_PAUSE};
use session::Session;

use crate::event::Event;
use crate::job::Job;
use crate::settings::Settings;

/// Opens what is to be shown first, and then goes on in a thread of its own. It returns where to send jobs.
pub fn start(settings: Settings, events: Sender<Event>) -> Result<Sender<Job>> {
    let (jobs, queue) = channel();
    let mut session = Session::new(&settings, jobs.clone(), events)?;
    let mut connection = Connection::new(settings.connect);
    connection.run(|remote| session.open_first(remote, settings.start, settings.link.as_ref()))?;
    std::thread::spawn(move || work(connection, session, &queue));
    Ok(jobs)
}

fn work(mut connection: Connection, mut session: Session, queue: &Receiver<Job>) {
    let mut is_offline = false;
    loop {
        // While the referee is away, it is read again after a pause even if no job comes.
        let longest_wait = if is_offline { OFFLINE_PAUSE } else { Duration::MAX };
        match queue.recv_timeout(longest_wait) {
            Ok(Job::Request(request)) => {
                if let Err(error) = connection.run(|remote| session.perform(remote, &request)) {
                    session.tell(Event::Message(format!("{error:#}")));
                }
            }
            Ok(Job::WaitEnded(log)) => session.waits.ended(log),
            Ok(Job::TurnEnded { name, outcome }) => session.opponent.turn_ended(&name, outcome),
            Ok(Job::Finish(done)) => {
                let _ = done.send(());
                return;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        let refreshed = connection.run(|remote| session.refresh(remote));
        is_offline = refreshed.is_err();
        if let Err(error) = refreshed {
            session.tell(Event::Offline(format!("{error:#}")));
        }
    }
}
