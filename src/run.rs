//! The stages that every way of running an analysis goes through: open, scan what is left, finish, and save.

mod finishing;
mod opening;
mod scanning;
mod state;

pub use self::{opening::Role, state::Run};
