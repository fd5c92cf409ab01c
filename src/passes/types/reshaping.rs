//! What the passes that reshape a type have in common.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Shape};
use crate::ir::{Instruction, OpExt};

/// One opportunity for each list of shapes of each type, outer types first. Types that `OpCopyLogical` ties
/// together change together.
pub fn offer<S: IntoIterator<Item = impl AsRef<[Shape]>>>(
    module: &Analysis,
    shapes: impl Fn(&Instruction) -> S,
) -> Vec<Opportunity> {
    let twins = module.twins();
    let mut found = Vec::new();
    for (_, ty) in module
        .globals()
        .rev()
        .filter(|(_, global)| global.op().declares_type())
    {
        if let Some(id) = ty.result.filter(|&id| twins.leader(id) == id) {
            let reshape = |shapes: S::Item| {
                let class = twins.class(&id);
                let each = |&shape| class.iter().map(move |&ty| Change::Reshape { ty, shape });
                shapes.as_ref().iter().flat_map(each).collect()
            };
            found.extend(shapes(ty).into_iter().map(reshape));
        }
    }
    found
}
