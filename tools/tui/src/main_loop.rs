//! The drawing thread: it draws, waits for events, applies them, and draws again.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anyhow::Result;

use crate::event::Event;
use crate::input::Wish;
use crate::job::Job;
use crate::screen::Screen;
use crate::settings::Settings;
use crate::state::State;
use crate::{view, worker};

/// How often the screen is drawn while a machine thinks.
const FRAME: Duration = Duration::from_millis(100);
/// How long a move that is on its way to the referee may hold up the exit.
const LONGEST_EXIT: Duration = Duration::from_secs(3);

/// Runs the board until the person quits or a signal comes. Whatever goes wrong at the start is returned before the
/// screen is touched.
pub fn run(settings: Settings) -> Result<()> {
    let (event_sender, events) = channel();
    let jobs = worker::start(settings, event_sender.clone())?;
    let screen = Screen::open(event_sender)?;
    show_until_quit(screen, &events, &jobs)?;

    let (done, finished) = channel();
    if jobs.send(Job::Finish(done)).is_ok() {
        let _ = finished.recv_timeout(LONGEST_EXIT);
    }
    Ok(())
}

/// This owns `screen`, so the person has their terminal back as soon as it returns.
fn show_until_quit(mut screen: Screen, events: &Receiver<Event>, jobs: &Sender<Job>) -> Result<()> {
    let mut state = State::default();
    loop {
        // The person needs the mouse to copy the link in an invitation.
        screen.capture_mouse(!state.shows_invitation())?;
        screen.draw(|frame| view::draw(frame, &mut state))?;

        let longest_wait = if state.thinking_since.is_some() { FRAME } else { Duration::MAX };
        let first = match events.recv_timeout(longest_wait) {
            Ok(event) => Some(event),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        for event in first.into_iter().chain(events.try_iter()) {
            if apply(event, &mut state, &mut screen, jobs)?.is_break() {
                return Ok(());
            }
        }
    }
}

/// Applies one event. It breaks if the board is to quit.
fn apply(event: Event, state: &mut State, screen: &mut Screen, jobs: &Sender<Job>) -> Result<ControlFlow<()>> {
    match event {
        Event::Input(input) => match state.handle_input(&input) {
            Some(Wish::Request(request)) => {
                let _ = jobs.send(Job::Request(request));
            }
            Some(Wish::Suspend) => screen.suspend()?,
            Some(Wish::Quit) => return Ok(ControlFlow::Break(())),
            None => {}
        },
        Event::Reading(reading) => state.show_reading(*reading),
        Event::LatestGames(page) => state.show_latest_games(page),
        Event::OlderGames(page) => state.show_older_games(page),
        Event::Message(message) => state.message = Some(message),
        Event::Offline(why) => state.offline = Some(why),
        Event::Suspend => screen.suspend()?,
        Event::Quit => return Ok(ControlFlow::Break(())),
    }
    Ok(ControlFlow::Continue(()))
}
