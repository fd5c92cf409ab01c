//! The members of a block as people name them, and where they lie.

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::analysis::Analysis;
use crate::ir::{Id, OpExt};

/// Only the start of a long array is listed, and only so much of a block.
const ELEMENTS: u32 = 16;
const PARTS: usize = 4096;

/// A scalar, a vector, a matrix or a pointer.
#[derive(Clone)]
pub struct Member {
    /// Such as `lights[2].colour`.
    pub name: String,
    pub offset: u32,
    pub ty: Id,
    /// Whether it is in a runtime array.
    pub is_unbounded: bool,
    path: Vec<u32>,
}

/// `integers` has the lengths of arrays.
pub fn members(module: &Analysis, block: Id, integers: &FxHashMap<Id, u64>) -> Vec<Member> {
    let whole = Member {
        name: String::new(),
        offset: 0,
        ty: block,
        is_unbounded: false,
        path: Vec::new(),
    };
    let (mut pending, mut all, mut room) = (vec![whole], Vec::new(), PARTS);
    while let Some(outer) = pending.pop() {
        let Some(def) = module.def(outer.ty) else {
            continue;
        };
        let count = match def.op() {
            Op::TypeStruct => def.operands.len() as u32,
            Op::TypeRuntimeArray => ELEMENTS,
            Op::TypeArray => {
                let length = def.id(1).and_then(|id| integers.get(&id));
                length.map_or(0, |&length| length.min(ELEMENTS.into()) as u32)
            }
            _ => {
                all.push(outer);
                continue;
            }
        };
        let part = |index: u32| {
            let (name, offset) = match def.op() {
                Op::TypeStruct => {
                    let dot = if outer.name.is_empty() { "" } else { "." };
                    let offset =
                        module.decoration_value(outer.ty, Some(index), Decoration::Offset)?;
                    (
                        format!("{dot}{}", member_name(module, outer.ty, index)),
                        offset,
                    )
                }
                _ => {
                    let stride =
                        module.decoration_value(outer.ty, None, Decoration::ArrayStride)?;
                    (format!("[{index}]"), stride.checked_mul(index)?)
                }
            };
            Some(Member {
                name: outer.name.clone() + &name,
                offset: outer.offset.checked_add(offset)?,
                ty: module.part_type(outer.ty, Some(index))?,
                is_unbounded: outer.is_unbounded || def.op() == Op::TypeRuntimeArray,
                path: [&outer.path[..], &[index]].concat(),
            })
        };
        let count = (count as usize).min(room);
        room -= count;
        pending.extend((0..count as u32).rev().filter_map(part));
    }
    all.sort_by_key(|member| member.offset);
    all
}

fn member_name(module: &Analysis, ty: Id, index: u32) -> String {
    let mut names = module.uses(ty).iter().map(|usage| &module[usage.at()]);
    let name = names.find(|it| it.op() == Op::MemberName && it.word(1) == Some(index));
    (name
        .and_then(|it| it.text())
        .filter(|name| !name.is_empty()))
    .unwrap_or_else(|| format!("_{index}"))
}

impl Member {
    /// Whether a pointer into the member's variable may lead to it, to a part of it, or to a whole
    /// that holds it. `skipped` indices choose from an array of descriptors.
    pub fn overlaps(&self, module: &Analysis, mut pointer: Id, skipped: usize) -> bool {
        let mut indices = Vec::new();
        while let Some(chain) = module.def(pointer).filter(|it| it.op().is_access_chain())
            && let Some(base) = chain
                .id(0)
                .filter(|&base| module.def_at(base) < module.def_at(pointer))
        {
            let own = chain.ids().skip(1).map(|(_, id)| module.small_integer(id));
            indices.splice(0..0, own);
            pointer = base;
        }
        let mut pairs = indices.iter().skip(skipped).zip(&self.path);
        pairs.all(|(index, own)| index.is_none_or(|index| index == *own))
    }
}
