//! The threads that compute.

use std::{io, sync::Arc};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

pub fn new(threads: usize) -> io::Result<ThreadPool> {
    let inherit = shared::caller::inheritance();
    let builder = ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| inherit());
    // A panic has already been printed, and whoever waits for that work reports it.
    builder.panic_handler(drop).build().map_err(io::Error::other)
}

/// The pool, or a smaller one if it has more than `most` threads. The allocator keeps freed memory for each thread that
/// has ever used some, so giving a large pool fewer tasks at a time would not do.
pub fn at_most(pool: &Arc<ThreadPool>, most: usize) -> io::Result<Arc<ThreadPool>> {
    if pool.current_num_threads() <= most { Ok(pool.clone()) } else { new(most.max(1)).map(Arc::new) }
}

/// Where a worker's shards are scanned.
#[derive(Clone, Debug)]
pub enum Threads {
    /// On a pool, which leaves the network's thread free.
    Pool(Arc<ThreadPool>),
    /// On the thread that runs the worker's loop. This suits a caller who runs many small scans side by side.
    Current,
}

impl Threads {
    pub fn count(&self) -> usize {
        match self {
            Self::Pool(pool) => pool.current_num_threads(),
            Self::Current => 1,
        }
    }

    pub(crate) fn at_most(&self, most: usize) -> io::Result<Self> {
        match self {
            Self::Pool(pool) => Ok(Self::Pool(at_most(pool, most)?)),
            Self::Current => Ok(Self::Current),
        }
    }

    /// Returns `None` if the computation panics on a pool.
    pub(crate) async fn compute<T: Send + 'static>(&self, compute: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let Self::Pool(pool) = self else { return Some(compute()) };
        let (sender, receiver) = oneshot::channel();
        pool.spawn(move || {
            // Nobody waits for the value once the coordinator is lost.
            sender.send(compute()).ok();
        });
        receiver.await.ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_is_narrowed_but_never_emptied_or_widened() {
        let pool = Arc::new(new(4).unwrap());
        assert_eq!([0, 3, 4, 9].map(|most| at_most(&pool, most).unwrap().current_num_threads()), [1, 3, 4, 4]);
    }
}
