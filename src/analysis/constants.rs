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

    /// A constant as an index or a length.
    pub fn small_integer(&self, id: Id) -> Option<u32> {
        self.scalar_bits(id)?.try_into().ok()
    }
}
