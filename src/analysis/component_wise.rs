//! The operations that treat each lane of a vector on its own.

use spirv::{Decoration, GlslStd450Op as Glsl, Op, OpenclStd100Op as OpenCl};

use super::Analysis;
use crate::ir::Instruction;

const GLSL: [(Glsl, Glsl); 5] = [
    (Glsl::Round, Glsl::InverseSqrt),
    (Glsl::FMin, Glsl::Fma),
    (Glsl::Ldexp, Glsl::Ldexp),
    (Glsl::FindILsb, Glsl::FindUMsb),
    (Glsl::NMin, Glsl::NClamp),
];

const OPENCL: [(OpenCl, OpenCl); 4] = [
    (OpenCl::acos, OpenCl::sign),
    (OpenCl::s_abs, OpenCl::u_mul24),
    (OpenCl::bitselect, OpenCl::select),
    (OpenCl::u_abs, OpenCl::u_mad_hi),
];

impl Analysis {
    /// Whether a lane of the result depends only on the same lane of operands of its width, and
    /// any value is harmless in the other lanes. That rules out integer division, conversion from
    /// float to integer and arithmetic that must not wrap, where one lane can be undefined behaviour.
    pub fn is_component_wise(&self, instruction: &Instruction) -> bool {
        let op = instruction.op();
        let within = |first: Op, last: Op| (first..=last).contains(&op);
        let numbered = |first: u32, last: u32| {
            (instruction.word(1)).is_some_and(|number| (first..=last).contains(&number))
        };
        match op {
            Op::ExtInst if self.is_from_set(instruction, "GLSL.std.450") => {
                (GLSL.iter()).any(|&(first, last)| numbered(first as u32, last as u32))
            }
            Op::ExtInst if self.is_from_set(instruction, "OpenCL.std") => {
                (OPENCL.iter()).any(|&(first, last)| numbered(first as u32, last as u32))
                    && self.is_pure(instruction)
            }
            Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::ShiftLeftLogical => {
                let promises = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap];
                let mut decorations = instruction
                    .result
                    .into_iter()
                    .flat_map(|id| self.decorations(id));
                !decorations.any(|found| found.kind().is_some_and(|kind| promises.contains(&kind)))
            }
            Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => true,
            Op::Phi | Op::CopyObject | Op::Bitcast | Op::VectorTimesScalar => true,
            _ => {
                within(Op::ConvertSToF, Op::QuantizeToF16)
                    || within(Op::SatConvertSToU, Op::SatConvertUToS)
                    || within(Op::IsNan, Op::FwidthCoarse)
            }
        }
    }
}
