//! Where `RelaxedPrecision` reaches: results, parameters, variables and members.

use std::rc::Rc;

use spirv::Decoration;

use super::types::{Form, Ty};
use super::{Decoded, Decoder, Refusal, Value};
use crate::interpreter::program::{Action, Pure};
use crate::ir::Id;
use crate::pipeline::Numeric;

impl Decoder<'_> {
    pub(super) fn is_relaxed(&self, id: Option<Id>) -> bool {
        id.is_some_and(|id| self.module.has_decoration(id, Decoration::RelaxedPrecision))
    }

    /// Relaxes a value where it stands: all of it, or else the members that are decorated.
    pub(super) fn relax(&mut self, value: Value, is_whole: bool) -> Decoded {
        if let Some(types) = self.relaxed_scalars(value.ty, is_whole)? {
            self.emit(value.span, Action::Pure(Pure::Relax(value.span, types)));
        }
        Ok(())
    }

    /// The same on a copy.
    pub(super) fn relaxed(&mut self, value: Value, is_whole: bool) -> Decoded<Value> {
        let Some(types) = self.relaxed_scalars(value.ty, is_whole)? else {
            return Ok(value);
        };
        let copy = self.temporary(value.ty)?;
        self.emit(copy.span, Action::Pure(Pure::Relax(value.span, types)));
        Ok(copy)
    }

    fn relaxed_scalars(
        &mut self,
        ty: Ty,
        is_whole: bool,
    ) -> Decoded<Option<Rc<[Option<Numeric>]>>> {
        if !is_whole && !self.types[ty].has_relaxed_member {
            return Ok(None);
        }
        let (mut scalars, mut pending) = (Vec::new(), vec![(ty, is_whole)]);
        while let Some((ty, is_relaxed)) = pending.pop() {
            let (ty, before) = (&self.types[ty], pending.len() + scalars.len());
            if ty.scalars as usize > self.fuel {
                return Err(Refusal::TooLarge);
            }
            match ty.form {
                Form::Struct { ref members, .. } => {
                    let parts = members.iter().rev();
                    pending.extend(parts.map(|it| (it.ty, is_relaxed || it.marks.is_relaxed)));
                }
                Form::Sequence { part, length, .. } if ty.format.is_none() && ty.scalars > 0 => {
                    pending.extend((0..length.unwrap_or(0)).map(|_| (part, is_relaxed)));
                }
                _ => {
                    let format = ty.format.filter(|it| is_relaxed && it.bits == 32);
                    scalars.extend((0..ty.scalars).map(|_| format.map(|it| it.numeric)));
                }
            }
            self.burn(pending.len() + scalars.len() - before)?;
        }
        Ok(scalars.iter().any(Option::is_some).then(|| scalars.into()))
    }
}
