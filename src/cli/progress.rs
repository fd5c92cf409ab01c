//! Shows a running reduction on standard error.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::print;
use crate::reducer::{Progress, Update};
use crate::start::INPUT_TESTS;

const PATIENCE: Duration = Duration::from_secs(10);

pub enum Display {
    Quiet,
    /// A line for each gain, for pipes and logs.
    Lines {
        start: Instant,
    },
    /// One line that is redrawn, for terminals.
    Live(ProgressBar),
}

impl Display {
    pub fn new(quiet: bool, start: Instant) -> Self {
        if quiet {
            return Display::Quiet;
        }
        let bar = ProgressBar::new_spinner();
        if bar.is_hidden() {
            return Display::Lines { start };
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise}  {wide_msg}")
            .expect("the template is well formed");
        let bar = bar.with_style(style).with_message("checking the input");
        bar.enable_steady_tick(Duration::from_millis(100));
        Display::Live(bar)
    }

    /// A line that stays.
    pub fn note(&self, text: &str) {
        match self {
            Display::Quiet => {}
            Display::Lines { .. } => print::status(text),
            Display::Live(bar) => {
                bar.set_message("reducing");
                bar.suspend(|| print::status(text));
            }
        }
    }

    /// Unlike a note, it is shown when quiet.
    pub fn warn(&self, text: &str) {
        let line = format!("warning: {text}");
        match self {
            Display::Quiet => print::status(&line),
            _ => self.note(&line),
        }
    }

    /// The input's test has no time limit by default, so a long wait for it is explained.
    pub fn while_checking_input<T>(&self, check: impl FnOnce() -> T) -> T {
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    self.note("Still checking the input. Its test has no time limit without --timeout; for a hang, see --hang");
                }
            });
            let result = check();
            drop(running);
            result
        })
    }

    pub fn show(&self, event: &Update) {
        match (self, event) {
            (Display::Lines { start }, Update::Best { progress, .. }) => {
                let seconds = start.elapsed().as_secs_f64();
                print::status(&format!("{seconds:7.1} s  {}", describe(progress)));
            }
            (Display::Live(bar), Update::Best { progress, .. } | Update::Round(progress)) => {
                bar.set_message(describe(progress));
                if matches!(event, Update::Best { .. }) {
                    bar.force_draw();
                }
            }
            _ => {}
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Display::Live(bar) = self {
            bar.finish_and_clear();
        }
    }
}

fn describe(progress: &Progress) -> String {
    let (size, pass, tests) = (progress.size, progress.pass, progress.tests + INPUT_TESTS);
    format!(
        "{} instructions, {} bytes, {tests} tests, {pass}",
        size.instructions, size.bytes
    )
}
