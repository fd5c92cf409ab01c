//! Finds the strictest rules that a module passes.

use spirv::{Capability, MemoryModel, Op};

use super::Tools;
use super::error::ToolError;
use super::rules::Rules;
use crate::ir::{Version, raw_instructions};

/// What a Vulkan device may allow beyond its version. Of two that would do, the earlier is given up.
const FEATURES: [&str; 6] = [
    "--scalar-block-layout",
    "--uniform-buffer-standard-layout",
    "--workgroup-scalar-block-layout",
    "--allow-localsizeid",
    "--allow-offset-texture-operand",
    "--allow-vulkan-32-bit-bitwise",
];

impl Rules {
    #[cfg(test)]
    pub fn strictest(tools: &Tools, words: &[u32]) -> Result<Rules, ToolError> {
        Rules::universal().tightened(tools, words)
    }

    /// The last rung of [`tightened`](Self::tightened).
    pub fn loosest(&self) -> Rules {
        (self.in_env(Rules::universal().env)).with_flags(&["--before-hlsl-legalization"])
    }

    /// The last rung that is of the module's client API: its newest version, with every feature.
    pub fn loosest_of_client(&self, words: &[u32]) -> Option<Rules> {
        let newest = self.in_env(client_environments(words).last()?);
        Some(match newest.is_vulkan() {
            true => newest.with_flags(&FEATURES),
            false => newest,
        })
    }

    /// These flags in the first environment that `words` passes: Vulkan with no more features than
    /// it needs, OpenCL (each at its lowest version), universal, and universal before HLSL
    /// legalisation. If none, the error is that of the universal rules.
    pub fn tightened(&self, tools: &Tools, words: &[u32]) -> Result<Rules, ToolError> {
        if let Some(rules) = self.strictest_of_client(words, |rules| passes(tools, words, rules))? {
            return Ok(rules);
        }
        let (universal, loosest) = (self.in_env(Rules::universal().env), self.loosest());
        match tools.diagnose(words, &universal) {
            Err(ToolError::Rejected(_)) if passes(tools, words, &loosest)? => Ok(loosest),
            verdict => verdict.map(|()| universal),
        }
    }

    /// These flags in the strictest environment of the module's client API that `suits`. Most modules
    /// pass the first rung or none, so the loosest is asked second, for all the others.
    pub fn strictest_of_client(
        &self,
        words: &[u32],
        suits: impl Fn(&Rules) -> Result<bool, ToolError>,
    ) -> Result<Option<Rules>, ToolError> {
        let environments = client_environments(words);
        let Some((oldest, loosest)) = environments.first().zip(self.loosest_of_client(words))
        else {
            return Ok(None);
        };
        if suits(&self.in_env(oldest))? {
            return Ok(Some(self.in_env(oldest)));
        }
        if !suits(&loosest)? {
            return Ok(None);
        }
        let mut newest = self.in_env(loosest.env);
        if !suits(&newest)? {
            let mut needed = FEATURES.to_vec();
            for feature in FEATURES {
                let fewer: Vec<_> = needed.iter().copied().filter(|&it| it != feature).collect();
                if suits(&newest.clone().with_flags(&fewer))? {
                    needed = fewer;
                }
            }
            newest = newest.with_flags(&needed);
        }
        for env in environments.into_iter().filter(|&env| env != newest.env) {
            if suits(&newest.in_env(env))? {
                return Ok(Some(newest.in_env(env)));
            }
        }
        Ok(Some(newest))
    }
}

/// Those of the one client API that the module's first instructions leave open, strictest first.
fn client_environments(words: &[u32]) -> Vec<&'static str> {
    let declares = |op: Op, position: usize, value: u32| {
        preamble(words).any(|instruction| {
            instruction[0] & 0xffff == op as u32 && instruction.get(position) == Some(&value)
        })
    };
    let version = Version(words.get(1).copied().unwrap_or_default());
    if declares(Op::MemoryModel, 2, MemoryModel::OpenCL as u32) {
        Rules::environments("opencl", version)
    } else if declares(Op::Capability, 1, Capability::Linkage as u32) {
        Vec::new()
    } else {
        Rules::environments("vulkan", version)
    }
}

/// The instructions before the first entry point or function.
fn preamble(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    raw_instructions(words).take_while(|instruction| {
        let op = Op::from_u32(instruction[0] & 0xffff);
        !matches!(op, Some(Op::EntryPoint | Op::Function))
    })
}

fn passes(tools: &Tools, words: &[u32], rules: &Rules) -> Result<bool, ToolError> {
    match tools.validate(words, rules) {
        Ok(()) => Ok(true),
        // A crash in a check of these rules leaves the looser ones usable.
        Err(ToolError::Rejected(_) | ToolError::Crashed(_)) => Ok(false),
        Err(error) => Err(error),
    }
}
