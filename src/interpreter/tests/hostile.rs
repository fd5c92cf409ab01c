//! What is refused, what is too large, and modules that are not valid.

use super::*;

#[test]
fn what_is_not_supported_is_refused_by_name_even_if_it_never_runs() {
    let dead = "%image = OpTypeImage %float 2D 0 0 1 1 Unknown
        %pImage = OpTypePointer UniformConstant %image; %t = OpVariable %pImage UniformConstant ---
        OpReturn; %dead = OpLabel; %v = OpLoad %image %t";
    assert_refused(run_one(dead), "multisampled images");
    run_one(&dead.replace("%v = OpLoad %image %t", "")).unwrap();

    let vertex = "OpMemoryModel Logical GLSL450; OpEntryPoint Vertex %main \"main\"";
    assert_refused(
        run_on(&complete(vertex, "", ""), &inputs()),
        "the Vertex stage",
    );
    assert_refused(
        run_one(
            "%v = OpFunctionCall %void %f === %f = OpFunction %void None %fn
        %start = OpLabel; %w = OpFunctionCall %void %f; OpReturn; OpFunctionEnd",
        ),
        "recursion",
    );
}

const ENDLESS: &str = "OpBranch %head; %head = OpLabel; OpLoopMerge %done %head None
    OpBranchConditional %true %head %done; %done = OpLabel";

#[test]
fn time_and_memory_are_bounded() {
    assert!(matches!(run_one(ENDLESS), Err(Stop::Endless(_))));
    let (groups, size) = ([u32::MAX; 3], [u32::MAX; 2]);
    let huge = Inputs {
        groups,
        size,
        ..inputs()
    };
    assert!(matches!(
        run_on(&compute(1, ""), &huge),
        Err(Stop::Endless(_))
    ));
    assert_refused(run_on(&fragments::fragment(""), &huge), "pixels");
    let array = "%n = OpConstant %uint 0x7fffffff; %A = OpTypeArray %pair %n
        %pA = OpTypePointer Function %A --- %a = OpVariable %pA Function";
    assert_refused(run_one(array), "so much data");
}

#[test]
fn damaged_modules_never_panic() {
    let exchange = concurrency::EXCHANGE.replace("BETWEEN", "OpControlBarrier %u2 %u2 %u264");
    let atomic = "%p = OpAccessChain %pWord %out %u0 %u0; %a = OpAtomicIAdd %uint %p %u1 %u0 %u3";
    let texts = [
        compute(1, values::SWAPPING_LOOP),
        compute(1, values::COMPOSITES),
        compute(1, memory::LAYOUT),
        compute(2, &exchange),
        compute(2, atomic),
        fragments::fragment(fragments::SLOPE),
    ];
    let mutants = std::env::var("SPV_REDUCE_MUTANTS").map_or(500, |count| count.parse().unwrap());
    let (mut random, mut defined) = (fastrand::Rng::with_seed(1), 0);
    let inputs = Inputs {
        size: [3, 1],
        ..inputs()
    };
    for original in texts.map(|text| assemble(&text)) {
        for _ in 0..mutants {
            let mut words = original.clone();
            for _ in 0..random.u32(1..4) {
                let word = &mut words[random.usize(5..original.len())];
                *word = match random.u32(..8) {
                    _ if *word >> 16 != 0 => *word & !0xffff | random.u32(..256),
                    0 => random.u32(..),
                    _ => random.u32(..original[3]),
                };
            }
            let Ok(module) = Module::from_words(&words) else {
                continue;
            };
            if let Ok(execution) = run(&Analysis::new(module), &inputs, 2000, &mut ()) {
                assert_eq!(execution.mismatches(&execution.results), []);
                defined += 1;
            }
        }
    }
    assert!(defined > mutants / 2, "only {defined} ran to the end");
}

#[test]
fn a_watcher_can_end_a_run_or_its_rehearsal() {
    struct SecondThoughts(std::cell::Cell<bool>);
    impl Watcher for SecondThoughts {
        fn executed(&mut self, _: u32, _: usize, _: &[Scalar]) {}

        fn gives_up(&self) -> bool {
            self.0.replace(true)
        }
    }
    let atomic = "%p = OpAccessChain %pWord %out %u0 %u0
        %old = OpAtomicIAdd %uint %p %u1 %u0 %u1; out[%u1] = %old";
    for start in ["", atomic] {
        let module = analyse(&assemble(&compute(1, &format!("{start}; {ENDLESS}"))));
        let ending = run(
            &module,
            &inputs(),
            100_000,
            &mut SecondThoughts(false.into()),
        );
        assert!(matches!(ending, Err(Stop::Interrupted)), "{start}");
    }
}
