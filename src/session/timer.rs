//! Something to do once a time has passed.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::process::Cancel;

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

pub fn stop_after(time: Duration, stop: &Cancel) -> Timer {
    let stop = stop.clone();
    Timer::after(time, move || stop.cancel())
}
