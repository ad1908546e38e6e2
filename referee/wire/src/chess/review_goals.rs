//! What the analysis is told of a game of chess. Rules alone do not say what a move looks like.

use contract_lang::analysis::{CommitKind, Goal, Options, Settings};
use contract_lang::{Pattern, Predicate};

/// The named actions of a game.
pub const GAME_ACTIONS: [&str; 6] =
    ["RESIGN", "OFFER_DRAW", "ACCEPT_DRAW", "CLAIM_DRAW", "OFFER_TAKEBACK", "ACCEPT_TAKEBACK"];

/// Every move and every named action posts these as well, to say which position it was made for.
const TURN_PATHS: [&str; 2] = ["/turn/ply.num", "/turn/fen.text"];

/// What matters in a game, whatever its rules mention: moving and resigning.
pub fn game_concerns() -> Vec<(Goal, String)> {
    let moving = Pattern::new("/moves").map(|moves| (Goal::Doing(Predicate::Modifies(moves)), "move".into()));
    moving.into_iter().chain([(Goal::Doing(resigning()), "resignation".into())]).collect()
}

/// `options`, with a game's concerns, its named actions, and the whole shape of a move and of a resignation.
pub fn game_settings(options: Options) -> Settings {
    let mut settings = Settings::from(options);
    settings.options.concerns.extend(game_concerns());
    settings.actions.extend(GAME_ACTIONS.map(String::from));
    let shapes = [("move", posting("/moves/$k.text")), ("resign", Some(resigning()))];
    for ((goal, noun), (verb, main_action)) in game_concerns().into_iter().zip(shapes) {
        let predicates = main_action.into_iter().chain(TURN_PATHS.into_iter().filter_map(posting)).collect();
        settings.kinds.push(CommitKind::new(&noun, verb, goal, predicates));
    }
    settings
}

fn posting(path: &str) -> Option<Predicate> {
    Pattern::new(path).ok().map(Predicate::PostsUnder)
}

fn resigning() -> Predicate {
    Predicate::Action("RESIGN".into())
}
