//! Output. Colour is dropped when it does not go to a terminal, or when `NO_COLOR` is set.

use std::fmt::{Arguments, Display};
use std::io::{ErrorKind, Read, Write};

use anstyle::{AnsiColor, Style};

/// The status that a shell reports for a program that SIGPIPE has ended.
const BROKEN_PIPE_STATUS: i32 = 141;

/// Prints a line to standard output.
macro_rules! say {
    () => { say!("") };
    ($($text:tt)*) => { $crate::terminal::line(format_args!($($text)*)) };
}

/// Prints a line to standard error.
macro_rules! note {
    ($($text:tt)*) => { $crate::terminal::side_line(format_args!($($text)*)) };
}

/// What [`say!`] calls.
pub fn line(text: Arguments<'_>) {
    finish(writeln!(anstream::stdout(), "{text}"));
}

/// What [`note!`] calls. If standard error fails, there is nowhere left to report that.
pub fn side_line(text: Arguments<'_>) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Writes to standard output exactly as given.
pub fn raw(bytes: &[u8]) {
    let mut out = std::io::stdout().lock();
    finish(out.write_all(bytes).and_then(|()| out.flush()));
}

/// Prints JSON with every character escaped that a terminal might act on.
pub fn json(value: &impl serde::Serialize) {
    json_text(&format!("{:#}", serde_json::json!(value)));
}

/// The same for text that is JSON already.
pub fn json_text(text: &str) {
    raw(format!("{}\n", safe_json(text)).as_bytes());
}

/// JSON with every character escaped that a terminal might act on.
pub fn safe_json(text: &str) -> String {
    let mut safe = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        // JSON has escaped the control characters below the space, and those that remain are its own line breaks.
        if c > '~' && wording::is_unprintable(c) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Copies all that `source` has to standard output. Colour in it is dropped as in any other output.
pub fn copy(mut source: impl Read) {
    let mut out = anstream::stdout().lock();
    finish(std::io::copy(&mut source, &mut out).and_then(|_| out.flush()));
}

/// `text` as one word of a command that the user is to run.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.to_owned(), std::borrow::Cow::into_owned)
}

/// Output that cannot be delivered ends the command, and never with the status of a success.
fn finish(written: std::io::Result<()>) {
    match written {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(BROKEN_PIPE_STATUS),
        Err(error) => {
            note!("{} cannot write the output: {error}", bad("error:"));
            std::process::exit(2);
        }
    }
}

fn painted(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn good(text: impl Display) -> String {
    painted(AnsiColor::Green.on_default().bold(), text)
}

pub fn bad(text: impl Display) -> String {
    painted(AnsiColor::Red.on_default().bold(), text)
}

pub fn wary(text: impl Display) -> String {
    painted(AnsiColor::Yellow.on_default().bold(), text)
}

pub fn bold(text: impl Display) -> String {
    painted(Style::new().bold(), text)
}

pub fn dim(text: impl Display) -> String {
    painted(Style::new().dimmed(), text)
}

/// Prints a completion script for the command `C`. It always gives the outcome of a command that went well.
pub fn completions<C: clap::CommandFactory>(shell: clap_complete::Shell) -> anyhow::Result<bool> {
    let mut command = C::command();
    let name = command.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    raw(&script);
    Ok(true)
}
