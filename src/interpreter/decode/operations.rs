//! Hands instructions over to the arithmetic, and builds derivatives and `Modf` from it.

use spirv::{Decoration, GlslStd450Op, Op};

use super::entry::extended_set;
use super::types::{Form, Ty};
use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::interpreter::arithmetic::{self, Operation, Site};
use crate::interpreter::program::{Action, Derivative, Pure};
use crate::interpreter::scalar::{Kind, Shape};
use crate::ir::Instruction;

impl Decoder<'_> {
    pub(super) fn operation(&self, it: &Instruction) -> Decoded<Operation> {
        match it.op() {
            Op::ExtInst => {}
            // An address is an integer of 64 bits.
            Op::ConvertUToPtr | Op::ConvertPtrToU => return Ok(Operation::Core(Op::Bitcast)),
            op => return Ok(Operation::Core(op)),
        }
        match extended_set(self.module, it).ok_or(Malformed)?.as_str() {
            "GLSL.std.450" => (it.word(1).and_then(GlslStd450Op::from_u32))
                .map(Operation::Glsl)
                .ok_or(Malformed),
            set => Err(Refusal::unsupported(format!("the instruction set {set:?}"))),
        }
    }

    pub(super) fn arithmetic(&self, it: &Instruction, result: Value) -> Decoded<Pure> {
        let operation = self.operation(it)?;
        let refusal = |refusal| match (refusal, operation) {
            (Malformed, Operation::Glsl(op)) => Refusal::unsupported(format!("{op:?}")),
            (Malformed, Operation::Core(_)) => Refusal::of(it),
            (refusal, _) => refusal,
        };
        let ids = it.ids().skip(usize::from(it.op() == Op::ExtInst));
        let operands = ids.map(|(_, id)| self.value(Some(id)));
        let operands = operands.collect::<Decoded<Vec<_>>>()?;
        let results = match &self.types[result.ty].form {
            Form::Struct { members, .. } => members.iter().map(|member| member.ty).collect(),
            _ => vec![result.ty],
        };
        self.site(it, operation, &results, &operands)
            .map_err(refusal)
    }

    pub(super) fn site(
        &self,
        it: &Instruction,
        operation: Operation,
        results: &[Ty],
        operands: &[Value],
    ) -> Decoded<Pure> {
        let shape = |ty: Ty| self.types[ty].shape.ok_or(Malformed);
        let results = results
            .iter()
            .map(|&ty| shape(ty))
            .collect::<Decoded<_>>()?;
        let shapes = operands
            .iter()
            .map(|it| shape(it.ty))
            .collect::<Decoded<_>>()?;
        let site = self.site_of(it, operation, results, shapes)?;
        let operands = operands.iter().map(|operand| operand.span).collect();
        Ok(Pure::Arithmetic(Box::new(site), operands))
    }

    pub(super) fn site_of(
        &self,
        it: &Instruction,
        operation: Operation,
        result: Vec<Shape>,
        operands: Vec<Shape>,
    ) -> Decoded<Site> {
        let controls = self.program.floats;
        let mut floats = result
            .iter()
            .chain(&operands)
            .filter(|it| it.kind == Kind::Float);
        let mut site = Site {
            operation,
            at: self.at,
            preserves: floats.all(|it| controls.preserves(it.bits)),
            flushes: result.iter().any(|it| controls.flushed & it.bits != 0),
            result,
            operands,
            relaxed_precision: false,
            no_signed_wrap: false,
            no_unsigned_wrap: false,
        };
        let decorations = it
            .result
            .into_iter()
            .flat_map(|id| self.module.decorations(id));
        for kind in decorations.filter_map(|applied| applied.kind()) {
            use Decoration::*;
            match kind {
                RelaxedPrecision => site.relaxed_precision = true,
                NoSignedWrap => site.no_signed_wrap = true,
                NoUnsignedWrap => site.no_unsigned_wrap = true,
                SaturatedConversion => {
                    return Err(Refusal::unsupported(format!("the decoration {kind:?}")));
                }
                _ => {}
            }
        }
        require(arithmetic::supports(&site))?;
        Ok(site)
    }

    /// `Modf` or `Frexp`: runs the form that gives a struct, and stores its second member.
    pub(super) fn split_float(
        &mut self,
        it: &Instruction,
        form: GlslStd450Op,
        result: Value,
    ) -> Decoded {
        let second = self.address(it.id(3))?.pointee.ty;
        let operands = [self.operand(it, 2)?];
        let both = self.site(it, Operation::Glsl(form), &[result.ty, second], &operands)?;
        let (first_len, second_len) = (result.span.len, self.types[second].scalars);
        let span = self.allocate(first_len + second_len)?;
        self.emit(span, Action::Pure(both));
        let stored = Value {
            span: span.part(first_len, second_len),
            ty: second,
        };
        self.store(it.id(3), stored, &[])?;
        self.emit(
            result.span,
            Action::Pure(Pure::Copy(span.part(0, first_len))),
        );
        Ok(())
    }

    pub(super) fn allow_derivatives(&mut self) -> Decoded {
        self.program.has_derivatives = true;
        match self.is_fragment() {
            true => Ok(()),
            false => Err(Refusal::unsupported("derivatives in a compute shader")),
        }
    }

    pub(super) fn derivative(&mut self, it: &Instruction, result: Value) -> Decoded {
        use Op::*;
        self.allow_derivatives()?;
        let span = self.moved(it.id(0), result.ty)?;
        let operand = self
            .relaxed(Value { span, ..result }, self.is_relaxed(it.result))?
            .span;
        let bits = self.types.lanes_of(result.ty, Kind::Float)?.bits;
        let along = |is_vertical| {
            Action::Derivative(Box::new(Derivative {
                operand,
                bits,
                is_vertical,
                is_fine: matches!(it.op(), DPdxFine | DPdyFine | FwidthFine),
            }))
        };
        match it.op() {
            DPdx | DPdxFine | DPdxCoarse => self.emit(result.span, along(false)),
            DPdy | DPdyFine | DPdyCoarse => self.emit(result.span, along(true)),
            _ => {
                let slopes = [self.temporary(result.ty)?, self.temporary(result.ty)?];
                for (slope, is_vertical) in slopes.into_iter().zip([false, true]) {
                    self.emit(slope.span, along(is_vertical));
                    let abs = Operation::Glsl(GlslStd450Op::FAbs);
                    let size = self.site(it, abs, &[result.ty], &[slope])?;
                    self.emit(slope.span, Action::Pure(size));
                }
                let sum = self.site(it, Operation::Core(FAdd), &[result.ty], &slopes)?;
                self.emit(result.span, Action::Pure(sum));
            }
        }
        Ok(())
    }
}
