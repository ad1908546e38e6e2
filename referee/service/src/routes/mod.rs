//! The routes that every referee has. Each file adds its own, with their descriptions.

mod decline;
mod entries;
mod following;
mod history;
mod listing;
mod operating;
mod playground;
mod proposal;
mod reading;
mod register;
mod streams;
mod submit;

use crate::plug::{GameRoutes, Plug};

/// The routes that every referee has, and those of the plug `P`.
pub fn all_routes<P: Plug>() -> GameRoutes<P::Game> {
    listing::routes::<P>()
        .merge(reading::routes::<P>())
        .merge(submit::routes::<P>())
        .merge(decline::routes::<P>())
        .merge(proposal::routes::<P>())
        .merge(following::routes::<P>())
        .merge(entries::routes::<P>())
        .merge(register::routes::<P>())
        .merge(history::routes::<P>())
        .merge(streams::routes::<P>())
        .merge(playground::routes::<P>())
        .merge(operating::routes::<P>())
        .merge(P::routes())
}
