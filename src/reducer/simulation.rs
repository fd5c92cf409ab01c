//! The real searches against made-up bugs: tests beside the information floor, and waits beside slots.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use spirv::Op;

use super::*;
use crate::ir::raw_instructions;
use crate::khronos::Tools;
use crate::oracle::{Closure, Pool};
use crate::passes::Selection;
use crate::passes::testing::assemble;
use crate::process::Cancel;

/// A block in which each operation uses the last and a recent one. A quarter are `OpFMul`.
fn block(length: usize) -> Module {
    let mut random = fastrand::Rng::with_seed(3);
    let mut text = "%v0 = OpFNegate %float %f1".to_owned();
    for value in 1..length {
        let op = ["FMul", "FAdd", "FSub", "FDiv"][random.usize(..4)];
        let other = random.usize(value.saturating_sub(8)..value);
        text += &format!("; %v{value} = Op{op} %float %v{} %v{other}", value - 1);
    }
    Module::clone(&assemble(&(text + "; OpReturn")))
}

fn count(words: &[u32], op: Op) -> usize {
    raw_instructions(words)
        .filter(|each| each[0] & 0xffff == op as u32)
        .count()
}

/// The result ids of the block's operations.
fn operations(words: &[u32]) -> Vec<u32> {
    let is_operation =
        |each: &&[u32]| (Op::FAdd as u32..=Op::FDiv as u32).contains(&(each[0] & 0xffff));
    raw_instructions(words)
        .filter(is_operation)
        .map(|each| each[2])
        .collect()
}

type Searches = fn(&mut Scheduler) -> Result<(), ReduceError>;

/// Without the composer, which is slow to give up in an unoptimised build.
fn thinning(scheduler: &mut Scheduler) -> Result<(), ReduceError> {
    let passes = Vec::from_iter(scheduler.run.job.settings.passes.passes());
    scheduler.drive(&mut [&mut Thinning::new(&passes, &scheduler.run)])
}

fn slicing(scheduler: &mut Scheduler) -> Result<(), ReduceError> {
    let pass = scheduler.run.job.settings.passes.passes().next();
    slice(scheduler, pass.unwrap())
}

struct Simulated {
    reduced: Reduced,
    steps: usize,
    depth: usize,
}

/// Few passes keep it quick, and leave the ids by which a bug names operations.
fn simulate(
    searches: Searches,
    input: Module,
    slots: usize,
    step_limit: Option<usize>,
    has_bug: impl Fn(&[u32]) -> bool + Sync,
) -> Simulated {
    let passes = Selection::new(&["slice", "instructions"].map(str::to_owned), &[]).unwrap();
    let job = Job {
        tools: &Tools::in_process(),
        oracle: &Closure(|words: &[u32]| Ok(has_bug(words))),
        validator: None,
        pool: &Pool::new(slots),
        stop: Cancel::default(),
        settings: Settings {
            passes,
            step_limit,
            ..Settings::default()
        },
    };
    let observe = &mut |_: Update| Ok(());
    std::thread::scope(|scope| {
        let mut scheduler =
            Scheduler::new(Run::new(input, &job, observe), Window::new(scope, &job));
        searches(&mut scheduler).unwrap();
        let (steps, depth) = (scheduler.run.steps(), scheduler.run.depth);
        Simulated {
            reduced: scheduler.run.finish().unwrap(),
            steps,
            depth,
        }
    })
}

/// Also gives the bits that it takes to name the needed operations.
fn find_needed(searches: Searches, length: usize, needs: usize, slots: usize) -> (Simulated, f64) {
    let input = block(length);
    let mut needed =
        fastrand::Rng::with_seed(6).choose_multiple(operations(&input.to_words()), needs);
    needed.sort_unstable();
    let has_all = |words: &[u32]| {
        operations(words)
            .iter()
            .filter(|id| needed.contains(id))
            .count()
            == needs
    };
    let run = simulate(searches, input, slots, None, has_all);
    // Of two operations that differ only in their ids, the search does not try both.
    let left = operations(&run.reduced.words).len();
    assert!(left <= needs + 2, "{left} for {needs}");
    let bits = (0..needs).map(|chosen| ((length - chosen) as f64 / (chosen + 1) as f64).log2());
    (run, bits.sum())
}

#[test]
fn tests_follow_the_information_floor_however_much_is_needed() {
    for (searches, needs) in [
        (search as Searches, 1),
        (search, 3),
        (thinning, 10),
        (thinning, 32),
    ] {
        let (run, bits) = find_needed(searches, 128, needs, 1);
        // The last tests show that nothing more can go.
        let tests = run.reduced.history.last().unwrap().0;
        assert!(
            (tests as f64) < bits * 2.5 + 10.0,
            "{needs} needed: {tests} tests for {bits} bits"
        );
    }
}

#[test]
fn waits_fall_as_slots_are_added() {
    let [one, sixteen] = [1, 16].map(|slots| find_needed(thinning, 128, 32, slots).0);
    assert!(
        sixteen.depth * 4 < one.steps,
        "{} of {}",
        sixteen.depth,
        one.steps
    );
}

#[test]
fn spare_slots_find_one_needed_operation_in_two_rounds_of_the_slice() {
    let input = block(600);
    let needed = operations(&input.to_words())[400];
    let run = simulate(slicing, input, 16, None, |words| {
        operations(words).contains(&needed)
    });
    let left = run.reduced.after.instructions;
    assert!(run.depth == 2 && left <= 64, "{left} after {}", run.depth);
}

#[test]
fn a_huge_module_is_first_tried_as_a_sample_of_its_kinds() {
    let mut input = block(21_000);
    let late = input.instructions.len() - 500;
    input.instructions[late].opcode = Op::FRem as u16;
    let run = simulate(slicing, input, 1, Some(1), |words| {
        count(words, Op::FRem) > 0
    });
    assert!(
        run.reduced.after.instructions < 2100,
        "{:?}",
        run.reduced.after
    );
}

#[test]
fn a_quantity_goes_down_to_its_threshold_in_batches() {
    let run = simulate(thinning, block(600), 1, Some(240), |words| {
        count(words, Op::FMul) >= 120
    });
    // That is fewer tests than half of the operations that can go.
    assert!(
        run.reduced.after.instructions <= 132,
        "{:?}",
        run.reduced.history
    );
}

#[test]
fn timing_changes_neither_the_steps_nor_the_result() {
    let calls = AtomicUsize::new(0);
    let [steady, uneven] = [0, 700].map(|delay| {
        simulate(thinning, block(100), 4, None, |words| {
            let turn = calls.fetch_add(1, Ordering::Relaxed) as u64;
            std::thread::sleep(Duration::from_micros(delay * (turn % 5)));
            operations(words).iter().filter(|&id| id % 4 == 0).count() >= 20
        })
    });
    assert_eq!(steady.reduced.words, uneven.reduced.words);
    assert_eq!(steady.steps, uneven.steps);
}

#[test]
fn no_more_tests_start_than_the_step_limit_allows() {
    let calls = AtomicUsize::new(0);
    let run = simulate(thinning, block(100), 4, Some(30), |words| {
        calls.fetch_add(1, Ordering::Relaxed);
        operations(words).iter().filter(|&id| id % 4 == 0).count() >= 20
    });
    assert!(run.reduced.stopped && run.steps == 30);
    assert!(calls.into_inner() <= 30);
}

#[test]
fn a_free_slot_does_not_wait_for_the_oldest_test() {
    let (first, others) = (assemble("OpReturn"), assemble("OpNop; OpReturn"));
    let (sender, started) = mpsc::channel();
    let started = Mutex::new(started);
    // The oldest test ends only once two others have run in the other slot.
    let test = |words: &[u32]| {
        if words != first.to_words() {
            return Ok(sender.send(()).is_err());
        }
        let started = started.lock().unwrap();
        Ok((0..2).all(|_| started.recv_timeout(Duration::from_secs(60)).is_ok()))
    };
    let job = Job {
        tools: &Tools::in_process(),
        oracle: &Closure(test),
        validator: None,
        pool: &Pool::new(2),
        stop: Cancel::default(),
        settings: Settings::default(),
    };
    std::thread::scope(|scope| {
        let mut window = Window::new(scope, &job);
        [&first, &others, &others]
            .into_iter()
            .for_each(|module| window.push(module));
        assert_eq!(
            window.take_oldest().unwrap().unwrap(),
            crate::oracle::Verdict::Interesting
        );
    });
}
