//! Inputs and outputs: the built-ins, and the location of every other scalar.

use spirv::{BuiltIn, StorageClass};

use super::types::{Form, Marks};
use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::interpreter::program::Located;
use crate::interpreter::scalar::Kind;
use crate::pipeline::Numeric;

/// Far more than any device has.
const LOCATION_LIMIT: u32 = 1024;

impl Decoder<'_> {
    pub(super) fn interface(&mut self, class: StorageClass, whole: Value, marks: Marks) -> Decoded {
        let (mut pending, mut next) = (vec![(whole, marks)], None);
        while let Some((value, marks)) = pending.pop() {
            if let Some(kind) = marks.strange {
                return Err(Refusal::unsupported(format!("the decoration {kind:?}")));
            }
            if let Some(built_in) = marks.built_in {
                self.built_in(class, built_in, value)?;
                continue;
            }
            next = marks.location.or(next);
            let (ty, before) = (&self.types[value.ty], pending.len());
            let part = |index| {
                let (ty, first) = self.types.part(value.ty, index)?;
                let span = value.span.part(first, self.types[ty].scalars);
                Ok(Value { span, ty })
            };
            match ty.form {
                _ if ty.shape.is_some_and(|shape| shape.columns == 1) => {
                    let location = next.filter(|&it| it < LOCATION_LIMIT).ok_or(Malformed)?;
                    next = Some(self.locate(class, value, location, marks)?);
                    self.burn(4)?;
                }
                Form::Sequence { length, .. } => {
                    let location = None;
                    for index in
                        (0..length.filter(|&it| it < LOCATION_LIMIT).ok_or(Malformed)?).rev()
                    {
                        pending.push((part(index)?, Marks { location, ..marks }));
                    }
                }
                Form::Struct { ref members, .. } => {
                    for (index, member) in members.iter().enumerate().rev() {
                        let mut own = member.marks;
                        own.is_flat |= marks.is_flat;
                        pending.push((part(index as u32)?, own));
                    }
                }
                _ => return Err(Malformed),
            }
            self.burn(pending.len() - before)?;
        }
        Ok(())
    }

    /// Places a scalar or a vector, and returns the location after it.
    fn locate(
        &mut self,
        class: StorageClass,
        value: Value,
        location: u32,
        marks: Marks,
    ) -> Decoded<u32> {
        let format = self.types[value.ty].format.ok_or(Malformed)?;
        let (first, units) = (marks.component.unwrap_or(0), format.bytes().div_ceil(4));
        require(self.is_fragment() && first < 4)?;
        let all = match class {
            StorageClass::Input => &mut self.program.inputs,
            _ if units > 1 => return Err(Refusal::unsupported("colour outputs of 64 bits")),
            _ => &mut self.program.outputs,
        };
        all.extend((0..value.span.len).map(|lane| Located {
            at: self.at,
            register: value.span.start + lane,
            location: location + (first + lane * units) / 4,
            component: (first + lane * units) % 4,
            format,
            is_flat: marks.is_flat || units > 1,
        }));
        Ok(location + (first + value.span.len * units).div_ceil(4))
    }

    fn built_in(&mut self, class: StorageClass, built_in: u32, value: Value) -> Decoded {
        use BuiltIn::*;
        let unknown = || Refusal::unsupported(format!("the built-in {built_in}"));
        let built_in = BuiltIn::from_u32(built_in).ok_or_else(unknown)?;
        let is_input = class == StorageClass::Input;
        let (kind, scalars) = match (self.is_fragment(), is_input, built_in) {
            (false, true, NumWorkgroups | WorkgroupSize | WorkgroupId) => (Kind::Int, 3),
            (false, true, LocalInvocationId | GlobalInvocationId) => (Kind::Int, 3),
            (false, true, LocalInvocationIndex) => (Kind::Int, 1),
            (false, true, SubgroupSize | NumSubgroups | SubgroupId) => (Kind::Int, 1),
            (false, true, SubgroupLocalInvocationId) => (Kind::Int, 1),
            (false, true, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask) => (Kind::Int, 4),
            (false, true, SubgroupLeMask | SubgroupLtMask) => (Kind::Int, 4),
            (true, true, FragCoord) => (Kind::Float, 4),
            (true, true, SamplePosition) => (Kind::Float, 2),
            (true, true, FrontFacing | HelperInvocation) => (Kind::Bool, 1),
            (true, true, SampleId) | (true, _, SampleMask) => (Kind::Int, 1),
            // With one triangle, one layer, one viewport and one view, these are 0.
            (true, true, PrimitiveId | Layer | ViewportIndex | ViewIndex) => (Kind::Int, 1),
            // Nothing makes a fragment larger than a pixel.
            (true, true, ShadingRateKHR) => (Kind::Int, 1),
            // There is no depth or stencil test to show them.
            (true, false, FragDepth | FragStencilRefEXT) => return Ok(()),
            _ => return Err(Refusal::unsupported(format!("the built-in {built_in:?}"))),
        };
        let ty = &self.types[value.ty];
        require(ty.scalars == scalars)?;
        require(match ty.format {
            Some(format) if format.numeric == Numeric::Float => {
                (kind, format.bits) == (Kind::Float, 32)
            }
            Some(format) => (kind, format.bits) == (Kind::Int, 32),
            None => kind == Kind::Bool && ty.shape.is_some(),
        })?;
        match is_input {
            true => self.program.built_ins.push((built_in, value.span)),
            false => self.program.sample_mask = Some((self.at, value.span.start)),
        }
        Ok(())
    }

    pub(super) fn check_outputs(&mut self) -> Decoded {
        let outputs = &mut self.program.outputs;
        outputs.sort_by_key(|output| (output.location, output.component));
        let clash = |[a, b]: [&Located; 2]| {
            a.location == b.location
                && (a.component == b.component || a.format.numeric != b.format.numeric)
        };
        match outputs.windows(2).any(|pair| clash([&pair[0], &pair[1]])) {
            true => Err(Refusal::Unfit(
                "two outputs clash at one location".to_owned(),
            )),
            false => Ok(()),
        }
    }
}
