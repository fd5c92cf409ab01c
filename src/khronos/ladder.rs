//! Finds the strictest rules that a module passes.

use spirv::{Capability, MemoryModel, Op};
use spirv_tools::TargetEnv::{self, *};

use super::rules::Relaxation::{BeforeHlslLegalization, ScalarBlockLayout};
use super::{Rules, ToolError, Tools, ffi};
use crate::ir::raw_instructions;

const VULKAN: [TargetEnv; 6] = [
    Vulkan_1_0,
    Vulkan_1_1,
    Vulkan_1_1_Spirv_1_4,
    Vulkan_1_2,
    Vulkan_1_3,
    Vulkan_1_4,
];
const OPENCL: [TargetEnv; 4] = [OpenCL_1_2, OpenCL_2_0, OpenCL_2_1, OpenCL_2_2];

impl Rules {
    #[cfg(test)]
    pub fn strictest(tools: &Tools, words: &[u32]) -> Result<Rules, ToolError> {
        Self::strictest_with(tools, words, &[])
    }

    /// The last rung of [`strictest_with`](Self::strictest_with).
    pub fn loosest(flags: &[&str]) -> Rules {
        Rules::new(Universal_1_6, &[BeforeHlslLegalization]).with_flags(flags)
    }

    /// The first of these that `words` passes: Vulkan, Vulkan with scalar layout, OpenCL (each at
    /// its lowest version), universal, and universal before HLSL legalisation. If none, the error
    /// is that of the universal rules. The relaxations in `flags` apply to each.
    pub fn strictest_with(
        tools: &Tools,
        words: &[u32],
        flags: &[&str],
    ) -> Result<Rules, ToolError> {
        let rungs = client_rules(words)
            .into_iter()
            .map(|rules| rules.with_flags(flags));
        if let Some(rules) = first_passed(tools, words, &rungs.collect::<Vec<_>>())? {
            return Ok(rules);
        }
        let universal = Rules::new(Universal_1_6, &[]).with_flags(flags);
        let relaxed = Rules::loosest(flags);
        match tools.diagnose(words, &universal) {
            Err(ToolError::Rejected(_)) if passes(tools, words, &relaxed)? => Ok(relaxed),
            verdict => verdict.map(|()| universal),
        }
    }
}

/// The rules of the one client API that the module's first instructions leave open, strictest first.
fn client_rules(words: &[u32]) -> Vec<Rules> {
    let declares = |op: Op, position: usize, value: u32| {
        preamble(words).any(|instruction| {
            instruction[0] & 0xffff == op as u32 && instruction.get(position) == Some(&value)
        })
    };
    let version = ffi::version_of(words);
    let new_enough = |env: &&TargetEnv| env.spirv_version() >= version;
    if declares(Op::MemoryModel, 2, MemoryModel::OpenCL as u32) {
        OPENCL
            .iter()
            .filter(new_enough)
            .map(|&env| Rules::new(env, &[]))
            .collect()
    } else if declares(Op::Capability, 1, Capability::Linkage as u32) {
        Vec::new()
    } else {
        let versions = VULKAN.iter().filter(new_enough);
        let scalar = versions
            .clone()
            .map(|&env| Rules::new(env, &[ScalarBlockLayout]));
        versions
            .map(|&env| Rules::new(env, &[]))
            .chain(scalar)
            .collect()
    }
}

/// The instructions before the first entry point or function.
fn preamble(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    raw_instructions(words).take_while(|instruction| {
        let op = Op::from_u32(instruction[0] & 0xffff);
        !matches!(op, Some(Op::EntryPoint | Op::Function))
    })
}

/// Most modules pass the first rung or none, so the loosest is asked second, for all the others.
fn first_passed(tools: &Tools, words: &[u32], rungs: &[Rules]) -> Result<Option<Rules>, ToolError> {
    let Some((strictest, rest)) = rungs.split_first() else {
        return Ok(None);
    };
    if passes(tools, words, strictest)? {
        return Ok(Some(strictest.clone()));
    }
    let Some((loosest, between)) = rest.split_last() else {
        return Ok(None);
    };
    if !passes(tools, words, loosest)? {
        return Ok(None);
    }
    for rules in between {
        if passes(tools, words, rules)? {
            return Ok(Some(rules.clone()));
        }
    }
    Ok(Some(loosest.clone()))
}

fn passes(tools: &Tools, words: &[u32], rules: &Rules) -> Result<bool, ToolError> {
    match tools.validate(words, rules) {
        Ok(()) => Ok(true),
        // A crash in a check of these rules leaves the looser ones usable.
        Err(ToolError::Rejected(_) | ToolError::Crashed(_)) => Ok(false),
        Err(error) => Err(error),
    }
}
