//! Chooses how each instruction of a block is decoded.

use spirv::{BuiltIn, GlslStd450Op, Op};

use super::entry::is_remark;
use super::flow::Within;
use super::images::is_image_instruction;
use super::subgroups::collective_has_scope;
use super::types::Form;
use super::{Decoded, Decoder, Refusal, Value};
use crate::interpreter::arithmetic::Operation;
use crate::interpreter::program::{Action, Pure, Span};
use crate::interpreter::scalar::Kind;
use crate::interpreter::scalar::Scalar;
use crate::ir::{Instruction, OpExt, Operand, Version};

impl Decoder<'_> {
    pub(super) fn instruction(&mut self, it: &Instruction, within: Within) -> Decoded {
        let (before, mut shown) = (self.program.steps.len(), Span::default());
        if is_remark(self.module, it) {
            // It does nothing, but a watcher hears of it.
        } else if it.ty.is_none() {
            self.statement(it, within)?;
        } else {
            let result = self.value(it.result)?;
            self.expression(it, result, within)?;
            if self.types.pointer(result.ty).is_err() {
                if !matches!(self.types[result.ty].form, Form::Opaque { .. }) {
                    shown = result.span;
                }
                self.allow_for_precision(it, result)?;
            }
        }
        if self.program.steps.len() == before {
            self.emit(Span::default(), Action::Nothing);
        }
        self.show(shown);
        Ok(())
    }

    /// Makes the latest step the one that completes its instruction.
    pub(super) fn show(&mut self, shown: Span) {
        if let Some(step) = self.program.steps.last_mut() {
            step.shown = Some(shown);
        }
    }

    fn allow_for_precision(&mut self, it: &Instruction, result: Value) -> Decoded {
        let latest = self.program.steps.last().map(|step| &step.action);
        // Arithmetic does not know whether the type is signed, which decides an integer's range.
        let is_done = matches!(latest, Some(Action::Pure(Pure::Arithmetic(site, _)))
            if site.result.iter().all(|it| it.kind != Kind::Int));
        let is_relaxed = self.is_relaxed(it.result)
            || (it.op() == Op::FunctionCall && self.is_relaxed(it.id(0)));
        self.relax(result, is_relaxed && !is_done)
    }

    fn statement(&mut self, it: &Instruction, within: Within) -> Decoded {
        let operands_from = |first: usize| it.operands.get(first..).unwrap_or_default();
        let action = match it.op() {
            Op::Store => {
                let ty = self.operand(it, 1)?.ty;
                let span = self.moved(it.id(1), ty)?;
                return self.store(it.id(0), Value { span, ty }, operands_from(2));
            }
            Op::CopyMemory => {
                let value = self.temporary(self.address(it.id(1))?.pointee.ty)?;
                // A second mask is the source's. Otherwise the first is for both.
                let is_mask = |it: &Operand| matches!(it, Operand::Mask(..));
                let last = it.operands.iter().rposition(is_mask).unwrap_or(2);
                self.load(it.id(1), value, operands_from(last))?;
                return self.store(it.id(0), value, operands_from(2));
            }
            Op::ImageWrite => return self.image_instruction(it, None),
            Op::AtomicStore => return self.atomic(it),
            Op::ControlBarrier => return self.barrier(it),
            Op::MemoryBarrier => Action::Fence(self.fenced(it, 0)?),
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT
                if self.is_fragment() =>
            {
                self.program.has_interlock = true;
                Action::Interlock {
                    begins: it.op() == Op::BeginInvocationInterlockEXT,
                }
            }
            Op::DemoteToHelperInvocation if self.is_fragment() => return self.demote(),
            op if op.is_terminator() => return self.terminator(it, within),
            _ => return Err(Refusal::of(it)),
        };
        self.emit(Span::default(), action);
        Ok(())
    }

    /// An image or a sampler keeps what is known of the operand that it comes from.
    fn pass_on_target(&mut self, it: &Instruction, result: Value) {
        if let Form::Opaque { .. } = self.types[result.ty].form {
            self.targets
                .extend(it.result.zip(Some(self.target(it.id(0)))));
        }
    }

    fn demote(&mut self) -> Decoded {
        let is_flag = |it: &&(BuiltIn, Span)| it.0 == BuiltIn::HelperInvocation;
        if let Some(&(_, flag)) = self.program.built_ins.iter().find(is_flag) {
            // Only from 1.6 on must the built-in be volatile, and so follow a demotion.
            if self.module.version < Version::minor(6) {
                return Err(Refusal::unsupported(
                    "HelperInvocation with demotion before SPIR-V 1.6",
                ));
            }
            self.emit(flag, Action::Pure(Pure::Fill(Scalar::Exact(1))));
        }
        self.emit(Span::default(), Action::Demote);
        Ok(())
    }

    fn expression(&mut self, it: &Instruction, result: Value, within: Within) -> Decoded {
        use GlslStd450Op::{Frexp, FrexpStruct, Modf, ModfStruct};
        use Op::*;
        let op = match self.operation(it)? {
            Operation::Glsl(Modf) => return self.split_float(it, ModfStruct, result),
            Operation::Glsl(Frexp) => return self.split_float(it, FrexpStruct, result),
            _ => it.op(),
        };
        if let Some(has_scope) = collective_has_scope(op) {
            return self.collective(it, result, has_scope);
        }
        let action = match op {
            Variable => return self.variable(it),
            Load => {
                self.pass_on_target(it, result);
                return self.load(it.id(0), result, it.operands.get(1..).unwrap_or_default());
            }
            _ if is_image_instruction(op) => return self.image_instruction(it, Some(result)),
            PtrAccessChain | InBoundsPtrAccessChain => return self.access_chain(it, result),
            PtrEqual | PtrNotEqual | PtrDiff => Action::Pure(self.pointer_comparison(it, result)?),
            AccessChain | InBoundsAccessChain => return self.access_chain(it, result),
            CopyObject if self.types.pointer(result.ty).is_ok() => {
                return self.access_chain(it, result);
            }
            ArrayLength => return self.array_length(it, result),
            Phi => return self.phi(it, result, within),
            FunctionCall => return self.call(it, result),
            DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
            | FwidthCoarse => return self.derivative(it, result),
            _ if op.name().starts_with("Atomic") => return self.atomic(it),
            IsHelperInvocationEXT => Action::IsHelper,
            CopyObject => {
                self.pass_on_target(it, result);
                Action::Pure(self.pure(it, result)?)
            }
            _ => Action::Pure(self.pure(it, result)?),
        };
        self.emit(result.span, action);
        Ok(())
    }
}
