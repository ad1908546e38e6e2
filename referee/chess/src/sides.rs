//! What the two sides are called.

use ledger::Charter;
use shakmaty::{ByColor, Color};

/// Where a side posts its name, if it has another than the charter gives. The PGN then has that.
pub const PLAYER_NAME: &str = "/notes/player_name.text";

/// The name of a side's contract: `white` or `black`.
pub fn side_name(side: Color) -> &'static str {
    side.fold_wb("white", "black")
}

/// The names of the sides for which something holds, with White's first.
pub fn side_names(holds: ByColor<bool>) -> Vec<String> {
    Color::ALL.into_iter().filter(|side| holds[*side]).map(|side| side_name(side).to_owned()).collect()
}

/// What `charter` calls each side. Where it gives no name, that is the name of the side's contract.
pub fn shown_names(charter: &Charter) -> ByColor<String> {
    ByColor::new_with(|side| {
        let contract = side_name(side);
        charter.shown_name(contract).unwrap_or(contract).to_owned()
    })
}
