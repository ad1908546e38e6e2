//! What comes of a key or a click.

use crate::job::Request;

/// What the person wants that is more than a change to the screen.
pub enum Wish {
    Request(Request),
    Suspend,
    Quit,
}
