//! What one copy of SPIRV-Tools can do, whether as a library or as programs.

use std::sync::OnceLock;

use super::error::Refusal;
use super::rules::Rules;

/// How assembly spells ids.
#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    Names,
    Numbers,
}

pub trait Backend: Sync + Send {
    /// Gives the last warning, if any. Flags that this release lacks change nothing.
    fn validate(&self, words: &[u32], rules: &Rules, ids: Ids) -> Result<String, Refusal>;

    /// Keeps numeric ids, and writes a header of its own.
    fn assemble(&self, text: &str) -> Result<Vec<u32>, Refusal>;

    fn disassemble(&self, words: &[u32], ids: Ids) -> Result<String, Refusal>;

    /// Where to keep the names of generators, which take many calls to learn.
    fn generator_names(&self) -> &OnceLock<Vec<String>>;
}

/// The environment that stands in for `env` in a release from before it.
pub fn predecessor(env: &str) -> &str {
    match env {
        "vulkan1.4" => "vulkan1.3",
        _ => env,
    }
}
