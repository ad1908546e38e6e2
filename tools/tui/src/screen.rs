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

use crate::event::Event;

/// The terminal, while the board has it. Dropping this gives it back.
pub struct Screen {
    /// This is never dropped. If the terminal has gone, ratatui's `Drop` prints an error, and the printing panics.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>,
    captures_mouse: bool,
}

fn take_over() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, cursor::Hide)
}

fn give_back() {
    let _ = execute!(stdout(), DisableMouseCapture, style::ResetColor, LeaveAlternateScreen, cursor::Show);
    let _ = terminal::disable_raw_mode();
}

/// The message of a panic would vanish with the alternate screen. So if this thread panics, it leaves that first.
fn give_back_on_panic() {
    let drawing_thread = std::thread::current().id();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == drawing_thread {
            give_back();
        }
        report(panic);
    }));
}

fn forward_signals(events: Sender<Event>) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            let event = if signal == SIGTSTP { Event::Suspend } else { Event::Quit };
            if events.send(event).is_err() {
                break;
            }
        }
    });
    Ok(())
}

fn forward_input(events: Sender<Event>) {
    std::thread::spawn(move || {
        loop {
            let event = match event::read() {
                Ok(input) => Event::Input(input),
                Err(_) => Event::Quit,
            };
            if events.send(event).is_err() {
                break;
            }
        }
    });
}

impl Screen {
    /// Takes the terminal over. From now on keys, the mouse and signals are sent to `events`.
    pub fn open(events: Sender<Event>) -> io::Result<Self> {
        forward_signals(events.clone())?;
        give_back_on_panic();
        let terminal = Terminal::new(CrosstermBackend::new(stdout()))?;
        // The screen is made first, so that its `Drop` undoes a takeover that fails halfway.
        let screen = Self { terminal: ManuallyDrop::new(terminal), captures_mouse: false };
        take_over()?;
        forward_input(events);
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.terminal.draw(draw)?;
        Ok(())
    }

    /// Captures the mouse or releases it. While it is captured, the person cannot select text with it.
    pub fn capture_mouse(&mut self, wanted: bool) -> io::Result<()> {
        if self.captures_mouse == wanted {
            return Ok(());
        }
        self.captures_mouse = wanted;
        if wanted { execute!(stdout(), EnableMouseCapture) } else { execute!(stdout(), DisableMouseCapture) }
    }

    /// Stops the process as Ctrl-Z does, and takes the terminal again when it goes on.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.captures_mouse = false;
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
