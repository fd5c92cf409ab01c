//! What a client hears of a running reduction.

pub enum Event<'a> {
    Note(&'a str),
    /// The same one may come again.
    Warning(&'a str),
    /// How far a run of many reductions has come. The next replaces it.
    Status(&'a str),
    /// The input has proved interesting.
    Checked,
    /// A test is about to start.
    Testing(Progress),
    /// A line that says what the search decided, and why.
    Decision(std::fmt::Arguments<'a>),
    /// A smaller module has passed the test.
    Best(&'a [u32], Progress),
    /// The later best modules lack the bug, so this earlier one is the best again.
    Back(&'a [u32]),
}

/// How far a reduction has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The number of instructions in the best module so far.
    pub instructions: usize,
    /// Its size.
    pub bytes: usize,
    /// The number of tests started, the input's included.
    pub tests: usize,
    /// The pass that is at work.
    pub pass: &'static str,
    /// Whether the last tests gained next to nothing, so that stopping would lose little.
    pub is_polish: bool,
}
