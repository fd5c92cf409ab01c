//! Something to do once a time has passed.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

/// Dropping it calls the action off.
pub struct Timer {
    _waiting: Sender<()>,
}

impl Timer {
    pub fn after(time: Duration, action: impl FnOnce() + Send + 'static) -> Self {
        let (waiting, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            (dropped.recv_timeout(time) == Err(RecvTimeoutError::Timeout)).then(action);
        });
        Timer { _waiting: waiting }
    }
}
