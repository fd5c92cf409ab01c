//! Dispatches a compute shader: a workgroup at a time, and each invocation from barrier to barrier.

use spirv::BuiltIn;

use super::fault::{Actor, MayHalt};
use super::lockstep::Lockstep;
use super::machine::{Invocation, Machine, Pause};
use super::program::{Program, SCALAR_LIMIT, Step};
use super::scalar::Scalar;
use super::subgroup::ballot_words;
use super::{Stop, Undefined, Watcher};
use crate::pipeline::{Inputs, Seat, Subgroups};

type Waiting<'a> = Vec<(Invocation, &'a Step)>;

struct Grid<'a> {
    size: [u32; 3],
    groups: [u32; 3],
    subgroups: &'a Subgroups,
}

pub fn dispatch<W: Watcher>(machine: &mut Machine<W>, size: [u32; 3], inputs: &Inputs) -> MayHalt {
    let counts = size.into_iter().chain(inputs.groups).map(u64::from);
    let invocations = counts.fold(1, u64::saturating_mul);
    if invocations > machine.step_limit {
        return Err(Stop::Endless(machine.step_limit).into());
    }
    let Ok(invocations) = u32::try_from(invocations) else {
        return Err(Stop::Unsupported(format!("{invocations} invocations")).into());
    };
    let (program, per_group) = (machine.program, size.iter().product::<u32>());
    let subgroups = &*inputs.subgroups_of(size);
    let grid = Grid {
        size,
        groups: inputs.groups,
        subgroups,
    };
    // Only invocations that wait need registers of their own.
    let (mut idle, mut waiting) = (Vec::new(), Waiting::new());
    for group in 0..invocations / per_group {
        machine.spend(program.workgroup.len() as u64 / 4)?;
        machine.memory.start_workgroup();
        machine.uniform.clear();
        let (mut has_ended, mut together) = (false, Vec::new());
        for local in 0..per_group {
            if (waiting.len() + together.len()) * program.registers.len() > SCALAR_LIMIT {
                let what = format!("a workgroup that holds more than {SCALAR_LIMIT} scalars");
                return Err(Stop::Unsupported(what).into());
            }
            let mut it = idle.pop().unwrap_or_else(|| Invocation::new(program));
            machine.spend(program.built_ins.len() as u64 / 4)?;
            it.restart(group * per_group + local);
            grid.feed(program, &mut it, group, local)?;
            match program.is_in_lockstep {
                true => together.push(it),
                false => advance(machine, it, &mut waiting, &mut idle, &mut has_ended)?,
            }
        }
        if program.is_in_lockstep {
            Lockstep::new(machine, &mut together, subgroups).run()?;
            idle = together;
        }
        while let Some(&(_, barrier)) = waiting.first() {
            meet(&waiting, has_ended)?;
            machine.pass_barrier(barrier, waiting.iter_mut().map(|(it, _)| it));
            for (it, _) in std::mem::take(&mut waiting) {
                machine.spend(it.depth() as u64 / 4)?;
                machine.show(&it, barrier);
                advance(machine, it, &mut waiting, &mut idle, &mut has_ended)?;
            }
        }
    }
    Ok(())
}

impl Grid<'_> {
    fn feed(&self, program: &Program, it: &mut Invocation, group: u32, local: u32) -> MayHalt {
        let (group_id, local_id) = (
            coordinates(group, self.groups),
            coordinates(local, self.size),
        );
        let Seat { subgroup, lane } = self.subgroups.seats[local as usize];
        it.subgroup = subgroup;
        let vector = |[x, y, z]: [u32; 3]| [x, y, z, 0];
        let lanes = |holds: fn(&u32, &u32) -> bool| {
            let chosen = (0..self.subgroups.size).filter(|other| holds(other, &lane));
            ballot_words(chosen.fold(0, |mask, other| mask | 1 << other))
        };
        for &(built_in, span) in &program.built_ins {
            let value = match built_in {
                BuiltIn::NumWorkgroups => vector(self.groups),
                BuiltIn::WorkgroupSize => vector(self.size),
                BuiltIn::WorkgroupId => vector(group_id),
                BuiltIn::LocalInvocationId => vector(local_id),
                BuiltIn::LocalInvocationIndex => [local; 4],
                BuiltIn::GlobalInvocationId => {
                    vector([0, 1, 2].map(|axis| group_id[axis] * self.size[axis] + local_id[axis]))
                }
                BuiltIn::SubgroupSize => [self.subgroups.size; 4],
                BuiltIn::NumSubgroups => [self.subgroups.count; 4],
                BuiltIn::SubgroupId => [subgroup; 4],
                BuiltIn::SubgroupLocalInvocationId => [lane; 4],
                BuiltIn::SubgroupEqMask => lanes(u32::eq),
                BuiltIn::SubgroupGeMask => lanes(u32::ge),
                BuiltIn::SubgroupGtMask => lanes(u32::gt),
                BuiltIn::SubgroupLeMask => lanes(u32::le),
                BuiltIn::SubgroupLtMask => lanes(u32::lt),
                _ => return Err(Stop::Unsupported(format!("the built-in {built_in:?}")).into()),
            };
            it.set(span, value.map(|value| Scalar::Exact(value.into())));
        }
        Ok(())
    }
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
    has_ended: &mut bool,
) -> MayHalt {
    match machine.resume(&mut it)? {
        Pause::Waiting(step) => waiting.push((it, step)),
        _ => {
            *has_ended = true;
            idle.push(it);
        }
    }
    Ok(())
}

/// Checks that the whole workgroup waits at one barrier.
fn meet(waiting: &Waiting, has_ended: bool) -> MayHalt {
    let (first, barrier) = &waiting[0];
    let actor: Actor = first.actor(barrier.at);
    if has_ended {
        return Err(actor.commits(Undefined::DivergentBarrier));
    }
    let apart = |(it, step): &&(Invocation, &Step)| it.progress(step).ne(first.progress(barrier));
    match waiting.iter().find(apart) {
        Some((it, step)) => Err(actor.clashes(it.actor(step.at), Undefined::DivergentBarrier)),
        None => Ok(()),
    }
}
