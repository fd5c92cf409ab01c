//! Shows a running reduction on standard error.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::print;
use crate::session::{Event, Progress};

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
    pub fn new(quiet: bool) -> Self {
        if quiet {
            return Display::Quiet;
        }
        let bar = ProgressBar::new_spinner();
        if bar.is_hidden() {
            return Display::Lines {
                start: Instant::now(),
            };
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

    pub fn show(&self, event: &Event) {
        match (self, event) {
            (_, Event::Note(text)) => self.note(text),
            (_, Event::Warning(text)) => self.warn(text),
            (Display::Lines { start }, Event::Best(_, progress)) => {
                let seconds = start.elapsed().as_secs_f64();
                print::status(&format!("{seconds:7.1} s  {}", describe(progress)));
            }
            (Display::Live(bar), Event::Best(_, progress) | Event::Testing(progress)) => {
                bar.set_message(describe(progress));
                if matches!(event, Event::Best(..)) {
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
