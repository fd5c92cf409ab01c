//! Each optimiser pass does its job on a module that calls for it.

use spirv::Op;

use super::all;
use super::testing::{assemble, assert_valid, listing};
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::khronos::Tools;

/// A pass, an opcode that it gets rid of, and a body that stores to the output `%out`.
const CASES: &[(&str, Op, &str)] = &[
    ("opt-inline", Op::FunctionCall,
        "%x = OpFunctionCall %void %f; %y = OpFunctionCall %void %f; OpReturn
         === %f = OpFunction %void None %fn; %l = OpLabel; OpStore %out %i1; OpReturn; OpFunctionEnd"),
    ("opt-flat-clean-up", Op::FunctionCall,
        "%x = OpFunctionCall %void %f; OpReturn
         === %f = OpFunction %void None %fn; %l = OpLabel; OpStore %out %sum; OpReturn; OpFunctionEnd"),
    ("opt-clean-up", Op::IAdd,
        "%v = OpVariable %local Function; OpStore %v %sum; %x = OpLoad %int %v
         %y = OpIAdd %int %x %i1; OpStore %out %y; OpReturn"),
    ("opt-ssa", Op::Load,
        "%v = OpVariable %local Function; OpStore %v %i1; %x = OpLoad %int %v; OpStore %out %x; OpReturn"),
    ("opt-scalar-replacement", Op::AccessChain,
        "%v = OpVariable %local_pair Function; %p = OpAccessChain %local %v %i1; OpStore %p %i2
         %x = OpLoad %int %p; OpStore %out %x; OpReturn"),
    ("opt-constant-propagation", Op::SpecConstantOp, "OpStore %out %sum; OpReturn"),
    ("opt-dead-branches", Op::BranchConditional,
        "OpSelectionMerge %end None; OpBranchConditional %true %always %end
         %always = OpLabel; OpStore %out %i1; OpBranch %end; %end = OpLabel; OpReturn"),
    ("opt-merge-blocks", Op::Branch, "OpBranch %next; %next = OpLabel; OpStore %out %i1; OpReturn"),
    ("opt-simplify", Op::IAdd,
        "%x = OpLoad %int %out; %y = OpIAdd %int %x %i0; OpStore %out %y; OpReturn"),
    ("opt-unroll", Op::LoopMerge,
        "OpBranch %head; %head = OpLabel; %i = OpPhi %int %i0 %entry %j %next
         OpLoopMerge %end %next Unroll; OpBranch %test
         %test = OpLabel; %more = OpSLessThan %bool %i %i2; OpBranchConditional %more %body %end
         %body = OpLabel; OpStore %out %i; OpBranch %next
         %next = OpLabel; %j = OpIAdd %int %i %i1; OpBranch %head; %end = OpLabel; OpReturn"),
];

const GLOBALS: &str =
    "%out --- %output = OpTypePointer Output %int; %out = OpVariable %output Output
    %pair = OpTypeStruct %int %int; %local_pair = OpTypePointer Function %pair
    %local = OpTypePointer Function %int; %sum = OpSpecConstantOp %int IAdd %i1 %i2";

#[test]
fn every_optimiser_pass_changes_a_fitting_module() {
    for pass in all() {
        let Some(flags) = pass.optimiser_flags() else {
            continue;
        };
        let (_, op, body) = CASES
            .iter()
            .find(|case| case.0 == pass.name)
            .expect(pass.name);
        let before = assemble(&format!("{GLOBALS} --- {body}"));
        let words = Tools::in_process()
            .optimise(&before.to_words(), flags)
            .unwrap();
        let after = Analysis::new(Module::from_words(&words).unwrap());
        assert_valid(&after);
        let has = |module: &Analysis, op| module.with_op(op).next().is_some();
        let worked = has(&before, *op) && !has(&after, *op) && has(&after, Op::Store);
        assert!(worked, "{}:\n{}", pass.name, listing(&after));
    }
}
