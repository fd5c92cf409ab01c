//! Where the scalars of a type lie in a buffer.

use std::rc::Rc;

use super::types::{Form, Member, Ty};
use super::{Decoded, Decoder, Malformed, Refusal};
use crate::interpreter::program::Field;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    pub stride: Option<u32>,
    pub is_row_major: bool,
}

/// A type in a buffer. The layout of a matrix comes from the member that holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Placed {
    pub ty: Ty,
    pub matrix: Option<MatrixLayout>,
}

fn no_layout() -> Refusal {
    Refusal::Unfit("a type in a buffer lacks an offset or a stride".to_owned())
}

impl Member {
    /// With its offset.
    pub fn placed(&self) -> Decoded<(Placed, u32)> {
        let (ty, matrix) = (self.ty, self.matrix);
        Ok((Placed { ty, matrix }, self.offset.ok_or_else(no_layout)?))
    }
}

impl Decoder<'_> {
    /// An element, column or lane, and the bytes from one to the next.
    pub(super) fn element(&self, whole: Placed) -> Decoded<(Placed, u32)> {
        let ty = &self.types[whole.ty];
        let Form::Sequence {
            part, array_stride, ..
        } = ty.form
        else {
            return Err(Malformed);
        };
        let packed = ty.format.map(|format| format.bytes());
        let row_major = whole.matrix.filter(|matrix| matrix.is_row_major);
        let matrix_stride = whole.matrix.and_then(|matrix| matrix.stride);
        let (matrix, stride) = match (ty.shape.map(|shape| shape.columns), row_major) {
            (None, _) => (whole.matrix, array_stride),
            (Some(1), Some(_)) => (None, matrix_stride),
            (Some(1), None) => (None, packed),
            (Some(_), Some(_)) => (row_major, packed),
            (Some(_), None) => (None, matrix_stride),
        };
        Ok((Placed { ty: part, matrix }, stride.ok_or_else(no_layout)?))
    }

    pub(super) fn fields(&mut self, whole: Placed) -> Decoded<Rc<[Field]>> {
        if let Some(known) = self.fields.get(&whole) {
            return Ok(known.clone());
        }
        let (mut fields, mut pending) = (Vec::new(), vec![(whole, 0u32)]);
        while let Some((placed, offset)) = pending.pop() {
            let ty = &self.types[placed.ty];
            let before = pending.len();
            match ty.form {
                Form::Scalar | Form::Address(_) => {
                    let format = ty.format.ok_or(Malformed)?;
                    self.program.granule = self.program.granule.min(format.bytes());
                    fields.push(Field { offset, format });
                }
                Form::Sequence { part, .. } if self.types.is_block(part) => {
                    return Err(Refusal::unsupported(
                        "a whole array of descriptors as a value",
                    ));
                }
                Form::Sequence { length, .. } => {
                    let length = length.filter(|&length| length as usize <= self.fuel);
                    let (part, stride) = self.element(placed)?;
                    let at = |index: u32| offset.saturating_add(index.saturating_mul(stride));
                    let indices = (0..length.ok_or(Refusal::TooLarge)?).rev();
                    pending.extend(indices.map(|index| (part, at(index))));
                }
                Form::Struct { ref members, .. } => {
                    for member in members.iter().rev() {
                        let (part, start) = member.placed()?;
                        pending.push((part, offset.saturating_add(start)));
                    }
                }
                Form::Empty | Form::Pointer(..) | Form::Opaque { .. } => return Err(Malformed),
            }
            self.burn(pending.len() - before)?;
        }
        Ok(self.fields.entry(whole).or_insert(fields.into()).clone())
    }
}
