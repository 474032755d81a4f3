//! Hands out a scan's shards to the scanning threads, in this process or another, and takes in their results.

mod channel;
mod running;

pub use self::{
    channel::{Channel, Reach},
    running::{Dispatcher, Halt, Progress},
};
