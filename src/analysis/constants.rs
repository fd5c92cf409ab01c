//! The values of constants.

use spirv::Op;

use super::Analysis;
use crate::ir::Id;

impl Analysis {
    /// The bits of a scalar constant. Specialisation constants have none, as they can change.
    pub fn scalar_bits(&self, id: Id) -> Option<u64> {
        let constant = self.def(id)?;
        match constant.op() {
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse => Some(0),
            Op::ConstantNull => {
                let ty = self.op_of(constant.ty?)?;
                matches!(ty, Op::TypeInt | Op::TypeFloat | Op::TypeBool).then_some(0)
            }
            Op::Constant => {
                Some(u64::from(constant.word(1).unwrap_or(0)) << 32 | u64::from(constant.word(0)?))
            }
            _ => None,
        }
    }

    /// The bits of 1, 1.0 or true in a scalar type.
    pub fn bits_of_one(&self, ty: Id) -> Option<u64> {
        let ty = self.def(ty)?;
        // A second operand gives a float another encoding.
        match (ty.op(), ty.word(0), ty.operands.len()) {
            (Op::TypeBool | Op::TypeInt, ..) => Some(1),
            (Op::TypeFloat, Some(16), 1) => Some(0x3c00),
            (Op::TypeFloat, Some(32), 1) => Some(1f32.to_bits().into()),
            (Op::TypeFloat, Some(64), 1) => Some(1f64.to_bits()),
            _ => None,
        }
    }

    /// A constant as an index or a length.
    pub fn small_integer(&self, id: Id) -> Option<u32> {
        self.scalar_bits(id)?.try_into().ok()
    }
}
