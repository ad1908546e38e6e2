//! The options of version 2 that say who wins when a limit ends a game.

use contract_lang::Version;
use ledger::{Charter, SecretKey};
use referee::chess::Options;
use serde_json::json;
use shakmaty::Color::{self, White};

use crate::table::Table;

fn table(version: Version, options: &Options) -> Table {
    let table = Table::unfounded_in(version, options);
    Color::ALL.into_iter().for_each(|side| table.found(side));
    table
}

#[test]
fn running_out_of_time_is_a_draw_only_against_a_side_that_cannot_mate() {
    for (placement, in_version_two) in [
        ("7k/8/8/8/8/8/P7/K7", "1/2-1/2"),
        ("6nk/8/8/8/8/8/Q7/K7", "1/2-1/2"),
        ("6bk/8/8/8/8/8/R7/K7", "1/2-1/2"),
        ("6nk/8/8/8/8/8/P7/K7", "0-1"),
        ("6bk/8/8/8/8/8/8/K1B5", "0-1"),
        ("5nnk/8/8/8/8/8/8/K7", "0-1"),
        ("7k/7p/8/8/8/8/8/K7", "0-1"),
    ] {
        let options =
            Options { fen: Some(format!("{placement} w - - 0 1")), move_seconds: Some(1), ..Options::default() };
        for (version, result) in [(Version::One, "0-1"), (Version::Two, in_version_two)] {
            let table = table(version, &options);
            table.pass(1000);
            assert_eq!(table.ending(), format!("{result} forfeit"), "{placement}");
        }
    }
}

#[test]
fn the_side_that_reaches_max_illegal_loses() {
    for (version, result) in [(Version::One, "1/2-1/2"), (Version::Two, "0-1")] {
        let table = table(version, &Options { max_illegal: Some(1), ..Options::default() });
        assert!(table.send(&table.draft_raw(White, "pawn_e2", "e2e5"), table.keys(White)).is_err());
        assert_eq!(table.ending(), format!("{result} unfinished"));
        assert_eq!(table.status()["options"]["illegal_loses"] == true, version == Version::Two);
    }
}

#[test]
fn they_are_flags_and_only_of_version_two() {
    let key = SecretKey::insecure("k").public();
    for name in ["forfeit_needs_mate", "illegal_loses"] {
        let is_taken = [(Version::Two, json!(false)), (Version::Two, json!("true")), (Version::One, json!(true))].map(
            |(version, value)| {
                let game = json!({"kind": "chess", name: value});
                let charter = Charter::new("n", [("white", key), ("black", key)], Some(game)).unwrap();
                Table::new().referee.create(charter.with_version(version).unwrap()).is_ok()
            },
        );
        assert_eq!(is_taken, [true, false, false]);
    }
}
