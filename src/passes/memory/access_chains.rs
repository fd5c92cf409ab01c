//! Shortens access chains: to a variable of their own, or, if nothing uses them, to no index.

use spirv::{Op, StorageClass};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, chain) in module
        .code()
        .filter(|(_, each)| each.op().is_access_chain())
    {
        let (Some(pointer), Some(base)) = (chain.result, chain.id(0)) else {
            continue;
        };
        let class = chain.ty.and_then(|ty| module.def(ty)?.storage_class());
        if module.is_used(pointer) {
            let classes = [StorageClass::Function]
                .into_iter()
                .chain(class.filter(|&own| own != StorageClass::Function));
            found.extend(classes.map(|class| Change::Localise { pointer, class }.into()));
        } else {
            let mut bare = chain.clone();
            bare.ty = module.type_of(base);
            bare.operands.truncate(
                if matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain) {
                    1
                } else {
                    2
                },
            );
            found.extend((bare != *chain).then(|| Change::Rewrite(Box::new(bare)).into()));
        }
    }
    found
}
