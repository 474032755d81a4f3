//! What the threads of a call inherit from the thread that made it: where the log goes, and how the call is stopped.

use std::{
    cell::RefCell,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use tracing::dispatcher::{self, DefaultGuard, Dispatch};

thread_local! {
    static STOP: RefCell<Stop> = RefCell::default();
    static ADOPTED_LOG: RefCell<Option<DefaultGuard>> = const { RefCell::new(None) };
}

/// Lets one thread end a call that another is making. Its clones are the same switch.
///
/// A call that is stopped leaves its run directory as a killed process would, so the same call resumes it.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

/// What a stopped call unwinds with.
struct Stopped;

impl Stop {
    /// Asks the call to end, which it does when it next reports progress.
    pub fn request(&self) {
        self.0.store(true, Relaxed);
    }

    /// Makes a call that can be stopped. It returns `None` if it was. Stopping unwinds the stack, and so cannot be used
    /// in a program that aborts on a panic.
    pub fn allow<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        let outer = STOP.replace(self.clone());
        let outcome = panic::catch_unwind(AssertUnwindSafe(call));
        STOP.set(outer);
        match outcome {
            Ok(value) => Some(value),
            Err(cause) if cause.is::<Stopped>() => None,
            Err(cause) => panic::resume_unwind(cause),
        }
    }
}

/// Leaves for [`Stop::allow`], if this thread's call has been asked to stop.
pub fn stop_if_requested() {
    if STOP.with_borrow(|stop| stop.0.load(Relaxed)) {
        panic::resume_unwind(Box::new(Stopped));
    }
}

/// Returns a function for each new thread to begin with, which gives it this thread's log and its switch.
pub fn inheritance() -> impl Fn() + Send + Sync + 'static {
    let log = dispatcher::get_default(Dispatch::clone);
    let stop = STOP.with_borrow(Stop::clone);
    move || {
        ADOPTED_LOG.set(Some(dispatcher::set_default(&log)));
        STOP.set(stop.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_stops_the_threads_of_its_own_call_and_no_later_one() {
        let check_on_new_thread = || {
            let inherit = inheritance();
            let thread = std::thread::spawn(move || {
                inherit();
                stop_if_requested();
            });
            thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        };
        let stop = Stop::default();
        assert_eq!(stop.allow(check_on_new_thread), Some(()));
        stop.request();
        assert_eq!(stop.allow(check_on_new_thread), None);
        assert_eq!(Stop::default().allow(check_on_new_thread), Some(()));
    }
}
