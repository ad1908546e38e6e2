//! The routes that chess adds to the service. Each file adds its own, with their descriptions.

mod board;
mod game;
mod pages;
mod patches;

pub use board::BoardEngine;
use service::GameRoutes;

pub fn of_chess() -> GameRoutes<chess::Game> {
    game::routes().merge(patches::routes()).merge(board::routes()).pages(pages::router())
}
