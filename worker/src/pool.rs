//! The threads that compute.

use std::{io, sync::Arc};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub fn new(threads: usize) -> io::Result<ThreadPool> {
    // A panic has already been printed, and whoever waits for that work reports it.
    ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build().map_err(io::Error::other)
}

/// The pool, or a smaller one if it has more than `most` threads. The allocator keeps freed memory for each thread that
/// has ever used some, so giving a large pool fewer tasks at a time would not do.
pub fn at_most(pool: &Arc<ThreadPool>, most: usize) -> io::Result<Arc<ThreadPool>> {
    if pool.current_num_threads() <= most { Ok(pool.clone()) } else { new(most.max(1)).map(Arc::new) }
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
