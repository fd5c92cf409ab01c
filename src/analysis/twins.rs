//! Distinct types that must keep the same shape.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::Analysis;
use crate::ir::Id;

/// The classes of structs and arrays that `OpCopyLogical` converts between, directly or as parts
/// of others. An edit to the shape of one type must be made to its whole class.
#[derive(Default)]
pub struct Twins {
    class_of: FxHashMap<Id, usize>,
    classes: Vec<Vec<Id>>,
}

impl Twins {
    /// A type and all its twins, in the same order whichever of them is asked for.
    pub fn class<'a>(&'a self, ty: &'a Id) -> &'a [Id] {
        match self.class_of.get(ty) {
            Some(&class) => &self.classes[class],
            None => std::slice::from_ref(ty),
        }
    }

    /// The one type that stands for a class.
    pub fn leader(&self, ty: Id) -> Id {
        self.class(&ty)[0]
    }

    /// Says whether the two were apart until now.
    fn join(&mut self, first: Id, second: Id) -> bool {
        let mut classes = [first, second].map(|ty| {
            *self.class_of.entry(ty).or_insert_with(|| {
                self.classes.push(vec![ty]);
                self.classes.len() - 1
            })
        });
        classes.sort_by_key(|&class| self.classes[class].len());
        let [smaller, larger] = classes;
        if smaller != larger {
            let moved = std::mem::take(&mut self.classes[smaller]);
            self.class_of.extend(moved.iter().map(|&ty| (ty, larger)));
            self.classes[larger].extend(moved);
        }
        smaller != larger
    }
}

impl Analysis {
    /// Takes a sweep of the module, so ask once.
    pub fn twins(&self) -> Twins {
        let copies = self.with_op(Op::CopyLogical);
        let mut pairs: Vec<(Id, Id)> = copies
            .filter_map(|(_, copy)| Some((copy.ty?, self.type_of(copy.id(0)?)?)))
            .chain(self.pointees_of_arguments())
            .collect();
        let mut twins = Twins::default();
        while let Some((first, second)) = pairs.pop() {
            let (Some(one), Some(other)) = (self.def(first), self.def(second)) else {
                continue;
            };
            let parts = match (one.op(), other.op()) {
                (Op::TypeStruct, Op::TypeStruct) => usize::MAX,
                (Op::TypeArray, Op::TypeArray) => 1,
                _ => continue,
            };
            if first != second && twins.join(first, second) {
                let parts = one.ids().zip(other.ids()).take(parts);
                pairs.extend(parts.map(|((_, one), (_, other))| (one, other)));
            }
        }
        twins
    }

    /// Before HLSL is legalised, an argument may point to a twin of what its parameter points to.
    fn pointees_of_arguments(&self) -> impl Iterator<Item = (Id, Id)> + '_ {
        let pointee = |value| self.pointee(self.type_of(value)?);
        self.with_op(Op::FunctionCall)
            .filter_map(|(_, call)| Some((call, self.function(call.id(0)?)?)))
            .flat_map(|(call, callee)| call.ids().skip(1).zip(&callee.parameters))
            .filter_map(move |((_, argument), &parameter)| {
                Some((pointee(argument)?, pointee(self[parameter].result?)?))
            })
    }
}
