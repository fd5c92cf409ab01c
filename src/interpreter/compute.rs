//! Dispatches a compute shader: a workgroup at a time, and each invocation from barrier to barrier.

use spirv::BuiltIn;

use super::fault::{Actor, MayHalt};
use super::machine::{Invocation, Machine, Pause};
use super::program::{Action, Fenced, SCALAR_LIMIT, Step};
use super::scalar::Scalar;
use super::{Stop, Undefined, Watcher};

type Waiting<'a> = Vec<(Invocation, &'a Step)>;

pub fn dispatch<W: Watcher>(machine: &mut Machine<W>, size: [u32; 3], groups: [u32; 3]) -> MayHalt {
    let counts = size.into_iter().chain(groups).map(u64::from);
    let invocations = counts.fold(1, u64::saturating_mul);
    if invocations > machine.step_limit {
        return Err(Stop::Endless(machine.step_limit).into());
    }
    let Ok(invocations) = u32::try_from(invocations) else {
        return Err(Stop::Unsupported(format!("{invocations} invocations")).into());
    };
    let per_group: u32 = size.iter().product();
    let program = machine.program;
    // Only invocations that wait need registers of their own.
    let (mut idle, mut waiting) = (Vec::new(), Waiting::new());
    for group in 0..invocations / per_group {
        machine.spend(program.workgroup.len() as u64 / 4)?;
        machine.memory.start_workgroup();
        let mut ended = None;
        for local in 0..per_group {
            if waiting.len() * program.registers.len() > SCALAR_LIMIT {
                let what = format!("a workgroup that holds more than {SCALAR_LIMIT} scalars");
                return Err(Stop::Unsupported(what).into());
            }
            let mut it = idle.pop().unwrap_or_else(|| Invocation::new(program));
            machine.spend(program.built_ins.len() as u64 / 4)?;
            it.restart(group * per_group + local);
            let (group_id, local_id) = (coordinates(group, groups), coordinates(local, size));
            for &(built_in, span) in &program.built_ins {
                let value = match built_in {
                    BuiltIn::NumWorkgroups => groups,
                    BuiltIn::WorkgroupSize => size,
                    BuiltIn::WorkgroupId => group_id,
                    BuiltIn::LocalInvocationId => local_id,
                    BuiltIn::LocalInvocationIndex => [local; 3],
                    _ => [0, 1, 2].map(|axis| group_id[axis] * size[axis] + local_id[axis]),
                };
                it.set(span, value.map(|value| Scalar::Exact(value.into())));
            }
            advance(machine, it, &mut waiting, &mut idle, &mut ended)?;
        }
        while !waiting.is_empty() {
            machine.memory.pass_barrier(meet(&waiting, ended)?);
            for (mut it, step) in std::mem::take(&mut waiting) {
                machine.spend(it.depth() as u64 / 4)?;
                machine.show(&it, step);
                it.fenced = Fenced::default();
                advance(machine, it, &mut waiting, &mut idle, &mut ended)?;
            }
        }
    }
    Ok(())
}

fn coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
}

fn advance<'a, W: Watcher>(
    machine: &mut Machine<'a, W>,
    mut it: Invocation,
    waiting: &mut Waiting<'a>,
    idle: &mut Vec<Invocation>,
    ended: &mut Option<u32>,
) -> MayHalt {
    match machine.resume(&mut it)? {
        Pause::Waiting(step) => waiting.push((it, step)),
        Pause::Ended | Pause::Killed => {
            *ended = Some(it.number);
            idle.push(it);
        }
    }
    Ok(())
}

/// Checks that the whole workgroup waits at one barrier, and says what that orders.
fn meet(waiting: &Waiting, ended: Option<u32>) -> MayHalt<Fenced> {
    let (first, barrier) = &waiting[0];
    let actor: Actor = first.actor(barrier.at);
    if ended.is_some() {
        return Err(actor.commits(Undefined::DivergentBarrier));
    }
    let apart = |(it, step): &&(Invocation, &Step)| it.progress(step).ne(first.progress(barrier));
    if let Some((it, step)) = waiting.iter().find(apart) {
        return Err(actor.clashes(it.actor(step.at), Undefined::DivergentBarrier));
    }
    let own = match barrier.action {
        Action::Barrier(own) => own,
        _ => Fenced::default(),
    };
    Ok(Fenced {
        workgroup: own.workgroup || waiting.iter().all(|(it, _)| it.fenced.workgroup),
        buffers: own.buffers || waiting.iter().all(|(it, _)| it.fenced.buffers),
    })
}
