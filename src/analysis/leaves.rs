//! The scalars that a type is made of.

use smallvec::SmallVec;
use spirv::Op;

use super::Analysis;
use crate::ir::Id;

/// Bounds the walk, since types can nest without ever reaching a scalar.
const MOST_STEPS: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    /// The indices that lead to it.
    pub path: SmallVec<[u32; 4]>,
    pub ty: Id,
}

impl Analysis {
    /// The first `most` Booleans, integers and floats in a type. A runtime array has that many.
    pub fn leaves(&self, ty: Id, most: usize) -> Vec<Leaf> {
        let (mut leaves, mut open) = (
            Vec::new(),
            vec![Leaf {
                path: SmallVec::new(),
                ty,
            }],
        );
        for _ in 0..MOST_STEPS {
            let Some(part) = open.pop().filter(|_| leaves.len() < most) else {
                break;
            };
            let count = match self.op_of(part.ty) {
                Some(Op::TypeBool | Op::TypeInt | Op::TypeFloat) => {
                    leaves.push(part);
                    continue;
                }
                Some(Op::TypeRuntimeArray) => u32::MAX,
                _ => self.part_count(part.ty).unwrap_or(0),
            };
            open.extend((0..count.min(most as u32)).rev().filter_map(|index| {
                Some(Leaf {
                    path: part.path.iter().copied().chain([index]).collect(),
                    ty: self.part_type(part.ty, Some(index))?,
                })
            }));
        }
        leaves
    }

    /// Whether a type is a scalar, a vector or a matrix that can have constants.
    pub fn is_numeric(&self, ty: Id) -> bool {
        use Op::*;
        matches!(
            self.op_of(ty),
            Some(TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix)
        ) && self.can_be_null(ty)
    }
}
