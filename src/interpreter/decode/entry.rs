//! The entry point: what it can reach, and its execution modes.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::analysis::{Analysis, Function};
use crate::interpreter::Stop;
use crate::interpreter::program::{Reconvergence, Stage};
use crate::ir::{Id, Instruction, OpExt};
use crate::pipeline::{Inputs, Numeric};

pub struct Entry<'a> {
    at: usize,
    /// The size of a workgroup is not yet known.
    pub stage: Stage,
    /// Its own comes first.
    pub functions: Vec<&'a Function>,
    /// The positions of the types, constants and variables that it needs, in order.
    pub globals: Vec<usize>,
    modes: Vec<usize>,
    /// A constant that overrides the execution mode.
    workgroup_size: Option<Id>,
}

impl<'a> Entry<'a> {
    pub fn find(module: &'a Analysis, inputs: &Inputs) -> Result<Self, Stop> {
        let is_chosen = |it: &Instruction| inputs.entry.is_none() || it.text() == inputs.entry;
        let Some((at, entry)) = module.entry_points().find(|(_, it)| is_chosen(it)) else {
            return Err(Stop::Unfit(match &inputs.entry {
                Some(name) => format!("the module has no entry point called {name:?}"),
                None => "the module has no entry point".to_owned(),
            }));
        };
        let stage = match entry.word(0).and_then(ExecutionModel::from_u32) {
            Some(ExecutionModel::GLCompute) => Stage::Compute([0; 3]),
            Some(ExecutionModel::Fragment) => Stage::Fragment,
            Some(model) => return Err(Stop::Unsupported(format!("the {model:?} stage"))),
            None => return Err(Malformed.explain(module, inputs, at)),
        };
        let functions = module.call_trees(entry.id(1));
        if functions.is_empty() {
            return Err(Malformed.explain(module, inputs, at));
        }
        if recurses(module, &functions) {
            return Err(Stop::Unsupported("recursion".to_owned()));
        }
        let is_mode = |it: &Instruction| matches!(it.op(), Op::ExecutionMode | Op::ExecutionModeId);
        let modes = module
            .globals()
            .filter(|(_, it)| is_mode(it) && it.id(0) == entry.id(1));
        let is_size = |&id: &Id| {
            module.decoration_value(id, None, Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize as u32)
        };
        let composites = module
            .globals()
            .filter(|(_, it)| matches!(it.op(), Op::ConstantComposite | Op::SpecConstantComposite));
        let mut found = Self {
            at,
            stage,
            functions,
            globals: Vec::new(),
            modes: modes.map(|(at, _)| at).collect(),
            workgroup_size: composites.filter_map(|(_, it)| it.result).find(is_size),
        };
        found.globals = found.needed_globals(module);
        Ok(found)
    }

    fn needed_globals(&self, module: &Analysis) -> Vec<usize> {
        let code = self.functions.iter().flat_map(|it| it.range.clone());
        let users = code.chain(self.modes.iter().copied()).map(|at| &module[at]);
        let used = users
            .filter(|it| !is_remark(module, it))
            .flat_map(Instruction::references);
        // Outputs and buffers are among the results even if no code touches them.
        let listed = module[self.at].references().filter(|&id| {
            use StorageClass::{Output, StorageBuffer, Uniform};
            let class = module.def(id).and_then(Instruction::storage_class);
            matches!(class, Some(Output | StorageBuffer | Uniform))
        });
        let mut pending: Vec<Id> = used.chain(listed).chain(self.workgroup_size).collect();
        let mut is_needed = vec![false; module.globals_end()];
        while let Some(id) = pending.pop() {
            let Some(at) = module.def_at(id) else {
                continue;
            };
            if is_needed.get(at) == Some(&false) && module[at].op() != Op::ExtInstImport {
                is_needed[at] = true;
                pending.extend(module[at].references());
            }
        }
        (0..is_needed.len()).filter(|&at| is_needed[at]).collect()
    }
}

/// Whether an instruction in a function has no effect on the run.
pub fn is_remark(module: &Analysis, instruction: &Instruction) -> bool {
    let is_debug = |set: String| {
        set.starts_with("NonSemantic.") || set == "DebugInfo" || set == "OpenCL.DebugInfo.100"
    };
    match instruction.op() {
        Op::Nop => instruction.opcode == Op::Nop as u16,
        op if op.is_extended() => extended_set(module, instruction).is_some_and(is_debug),
        op => op.is_line() || op.is_merge(),
    }
}

pub fn extended_set(module: &Analysis, instruction: &Instruction) -> Option<String> {
    module.def(instruction.id(0)?)?.text()
}

/// Takes away functions that nothing left calls. Only a cycle stops that.
fn recurses(module: &Analysis, functions: &[&Function]) -> bool {
    let callees = |function: &Function| function.range.clone().filter_map(|at| module.callee(at));
    let mut calls: FxHashMap<Id, usize> = FxHashMap::default();
    for callee in functions.iter().flat_map(|function| callees(function)) {
        *calls.entry(callee.id).or_default() += 1;
    }
    let mut free = Vec::from_iter(
        functions
            .iter()
            .copied()
            .filter(|it| !calls.contains_key(&it.id)),
    );
    while let Some(function) = free.pop() {
        for callee in callees(function) {
            let left = calls.entry(callee.id).or_default();
            *left -= 1;
            free.extend((*left == 0).then_some(callee));
        }
    }
    calls.values().any(|&left| left > 0)
}

impl Decoder<'_> {
    pub(super) fn execution_modes(&mut self, entry: &Entry) -> Decoded {
        use ExecutionMode::*;
        let mut size = [0; 3];
        for &at in &entry.modes {
            let mode = self.visit(at)?;
            let kind = mode.word(1).and_then(ExecutionMode::from_u32);
            match kind.ok_or_else(|| Refusal::unsupported("an unknown execution mode"))? {
                LocalSize => size = [2, 3, 4].map(|index| mode.word(index).unwrap_or(0).into()),
                LocalSizeId => {
                    size = [2, 3, 4].map(|index| self.known(mode.id(index)).unwrap_or(0))
                }
                // There is no depth test, and a float's interval allows for any rounding or flushing.
                OriginUpperLeft | EarlyFragmentTests | DepthReplacing | DepthGreater
                | DepthLess | DepthUnchanged => {}
                StencilRefReplacingEXT => {}
                // These order the fragments of one pixel, and each pixel has only one.
                PixelInterlockOrderedEXT | PixelInterlockUnorderedEXT => {}
                SampleInterlockOrderedEXT | SampleInterlockUnorderedEXT => {}
                DenormPreserve | RoundingModeRTE | RoundingModeRTZ | FPFastMathDefault => {}
                DenormFlushToZero => self.program.floats.flushed |= mode.word(2).unwrap_or(0) as u8,
                SignedZeroInfNanPreserve if !self.module.declares(Capability::FloatControls2) => {
                    self.program.floats.preserved |= mode.word(2).unwrap_or(0) as u8;
                }
                // Its decorations can take the promise back for any one instruction.
                SignedZeroInfNanPreserve => {}
                MaximallyReconvergesKHR => self.program.reconvergence = Reconvergence::Maximal,
                SubgroupUniformControlFlowKHR => {
                    self.program.reconvergence =
                        self.program.reconvergence.max(Reconvergence::Subgroup);
                }
                other => {
                    return Err(Refusal::unsupported(format!(
                        "the execution mode {other:?}"
                    )));
                }
            }
        }
        self.visit(entry.at)?;
        if self.is_fragment() {
            return self.check_outputs();
        }
        if entry.workgroup_size.is_some() {
            let Value { span, ty } = self.value(entry.workgroup_size)?;
            require(span.len == 3)?;
            // Mesa refuses it, so a result should not come to have one.
            if (self.types[ty].format).is_some_and(|it| it.numeric == Numeric::Signed) {
                return Err(Refusal::unsupported("a signed WorkgroupSize"));
            }
            size = [0, 1, 2]
                .map(|axis| self.program.registers[span.start as usize + axis].likeliest());
        }
        match size.into_iter().fold(1, u64::saturating_mul) {
            0 => Err(Refusal::Unfit("a workgroup has no invocations".to_owned())),
            0x1_0001.. => Err(Refusal::unsupported(
                "more than 65536 invocations in a workgroup",
            )),
            _ => {
                self.program.stage = Stage::Compute(size.map(|count| count as u32));
                Ok(())
            }
        }
    }
}
