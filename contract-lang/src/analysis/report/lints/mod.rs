//! Rules that are valid, and probably not what their author meant.

mod actions;
mod all;
mod approvers;
mod budgets;
mod effect;
mod guards;
mod paths;
mod reach;
mod traps;
