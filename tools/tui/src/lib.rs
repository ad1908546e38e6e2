//! The terminal board.
//!
//! One thread reads keys and draws. Another, the worker, talks to the referee. A machine opponent thinks on a third, so
//! nothing that is slow stops the screen. What is drawn is always one reading of the log: the board keeps no position
//! of its own.
//!
//! The drawing thread sends the worker the jobs in `job`, and hears back through the events in `event`.

mod browser;
mod event;
mod games;
mod input;
mod job;
mod main_loop;
mod screen;
mod settings;
mod state;
mod view;
mod worker;

pub use games::{Page, Row};
pub use main_loop::run;
pub use settings::{Against, Settings, Start};
