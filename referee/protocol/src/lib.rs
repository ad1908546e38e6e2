//! The board protocol, by which a person and an agent play at one board.
//!
//! It is one function, [`step`], from a call and the logs to the next thing that the caller must do. It holds no state
//! and no key. The browser runs it through `/v1/board` and `referee mcp` runs it in its own process; each then only
//! signs, submits and waits as it is told.

mod answer;
mod call;
mod drafts;
mod game_view;
mod input;
mod proposal;
mod reader;
mod released;
mod reply;
mod scene;
mod table;
mod tools;
mod verbs;

pub use call::{Call, CallStage, Engine, Instruction, Place};
pub use game_view::GameView;
pub use input::{NAME_CHARACTERS, NOTE_CHARACTERS};
pub use reader::Reader;
pub use released::{Game, Progress, Step};
pub use scene::{Scene, is_game_of_a_table};
pub use table::{Kind, table_charter};
pub use tools::{LOOP, Tool, VERSION, llms_txt, short_tools, tools};
pub use verbs::{step, step_in};
pub use wire::Contract;
