//! Shows a running reduction or triage on standard error.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::print;
use crate::process::locked;
use crate::session::{Event, Progress};

/// How often a log gets a line on overall progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// A terminal gets one line that is redrawn, and a pipe or a log a line for each gain.
pub struct Display {
    bar: ProgressBar,
    is_quiet: bool,
    logged: Mutex<Instant>,
    warnings: Mutex<HashSet<String>>,
}

impl Display {
    pub fn new(is_quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise}  {wide_msg}")
            .expect("the template is well formed");
        let bar = if is_quiet {
            ProgressBar::hidden()
        } else {
            ProgressBar::new_spinner()
        };
        let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        bar.set_message("checking the input");
        (!bar.is_hidden()).then(|| bar.enable_steady_tick(Duration::from_millis(100)));
        Display {
            bar,
            is_quiet,
            logged: Mutex::new(Instant::now()),
            warnings: Mutex::default(),
        }
    }

    /// A line that stays.
    pub fn note(&self, text: &str) {
        if !self.is_quiet {
            self.bar.suspend(|| print::status(text));
        }
    }

    pub fn show(&self, event: &Event) {
        let (bar, is_live) = (&self.bar, !self.bar.is_hidden());
        match *event {
            Event::Note(text) => self.note(text),
            Event::Warning(text) if locked(&self.warnings).insert(text.to_owned()) => {
                bar.suspend(|| print::status(&format!("warning: {text}")));
            }
            Event::Checked => bar.set_message("reducing"),
            Event::Status(text) if is_live => bar.set_message(text.to_owned()),
            Event::Status(text) if locked(&self.logged).elapsed() > LOG_INTERVAL => {
                *locked(&self.logged) = Instant::now();
                self.note(text);
            }
            Event::Testing(progress) if is_live => bar.set_message(describe(&progress)),
            Event::Best(_, progress) if is_live => {
                bar.set_message(describe(&progress));
                bar.force_draw();
            }
            Event::Best(_, progress) => {
                let seconds = bar.elapsed().as_secs_f64();
                self.note(&format!("{seconds:7.1} s  {}", describe(&progress)));
            }
            _ => {}
        }
    }
}

fn describe(progress: &Progress) -> String {
    let polish = if progress.is_polish {
        "; the rest is polish"
    } else {
        ""
    };
    format!(
        "{} instructions, {} bytes, {} tests, {}{polish}",
        progress.instructions, progress.bytes, progress.tests, progress.pass
    )
}
