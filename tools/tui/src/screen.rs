//! The terminal itself: taking it over, and giving it back however the board ends.

use std::io::{self, Stdout, stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::Sender;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableMouseCapture, EnableMouseCapture};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute, style};
use ratatui::{Frame, Terminal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

use crate::Event;

pub struct Screen {
    /// Its own `Drop` prints if the terminal has gone, and that would panic.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>,
    mouse: bool,
}

fn take_over() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, cursor::Hide)
}

fn give_back() {
    let _ = execute!(stdout(), DisableMouseCapture, style::ResetColor, LeaveAlternateScreen, cursor::Show);
    let _ = terminal::disable_raw_mode();
}

impl Screen {
    /// From now on keys, the mouse and signals come as `events`.
    pub fn open(events: Sender<Event>) -> io::Result<Self> {
        let (mut signals, signalled) = (Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?, events.clone());
        std::thread::spawn(move || {
            signals.forever().try_for_each(|signal| {
                signalled.send(if signal == SIGTSTP { Event::Suspend } else { Event::Quit }).ok()
            })
        });
        // A panic's message would vanish with the alternate screen.
        let (drawer, report) = (std::thread::current().id(), std::panic::take_hook());
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == drawer {
                give_back();
            }
            report(panic);
        }));
        let screen =
            Self { terminal: ManuallyDrop::new(Terminal::new(CrosstermBackend::new(stdout()))?), mouse: false };
        take_over()?;
        std::thread::spawn(move || while events.send(event::read().map_or(Event::Quit, Event::Input)).is_ok() {});
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.terminal.draw(draw).map(drop)
    }

    /// While the mouse is captured, the terminal cannot select text with it.
    pub fn capture_mouse(&mut self, wanted: bool) -> io::Result<()> {
        match (std::mem::replace(&mut self.mouse, wanted), wanted) {
            (false, true) => execute!(stdout(), EnableMouseCapture),
            (true, false) => execute!(stdout(), DisableMouseCapture),
            _ => Ok(()),
        }
    }

    /// Stops the process as Ctrl-Z does, and takes the terminal again when it goes on.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.mouse = false;
        take_over()?;
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}
