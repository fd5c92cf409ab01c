//! Runs the four invocations of a quad, which meet at derivatives.

use std::collections::{BTreeMap, BTreeSet};

use super::arithmetic::{bounds_of, difference, within};
use super::fault::{Halt, MayHalt};
use super::machine::{Invocation, Machine, Pause};
use super::program::{Action, Derivative, Step};
use super::pure::undefined;
use super::scalar::{Origin, Scalar, granting};
use super::{Undefined, Watcher};

#[derive(Clone, Copy)]
enum Lane<'a> {
    Paused(Pause<'a>),
    /// A helper that did something undefined. That spoils only its neighbours' derivatives.
    Lost(Origin),
}

/// A derivative needs control flow that is uniform in the whole primitive, and not only in its quad.
#[derive(Default)]
pub struct Derivatives {
    /// The positions of those that some quad ran otherwise than the first did.
    pub divergent: BTreeSet<u32>,
    first: Option<Instances>,
}

/// For each position, a digest of the calls and iterations in which a whole quad ran it.
type Instances = BTreeMap<u32, u64>;

impl Derivatives {
    pub fn knowing(divergent: BTreeSet<u32>) -> Self {
        let first = None;
        Self { divergent, first }
    }

    fn compare(&mut self, own: Instances) {
        let first = self.first.get_or_insert_with(|| own.clone());
        let all = first.keys().chain(own.keys());
        self.divergent
            .extend(all.filter(|at| first.get(at) != own.get(at)));
    }
}

/// Says which pixels were not discarded.
pub fn run<W: Watcher>(
    machine: &mut Machine<W>,
    quad: &mut [Invocation; 4],
    derivatives: &mut Derivatives,
) -> MayHalt<[bool; 4]> {
    let mut instances = Instances::new();
    let mut lanes = [Lane::Paused(Pause::Killed); 4];
    let mut due = [0, 1, 2, 3].map(|lane| !quad[lane].is_helper || machine.program.has_derivatives);
    loop {
        for lane in (0..4).filter(|&lane| due[lane]) {
            lanes[lane] = match machine.resume(&mut quad[lane]) {
                Ok(pause) => Lane::Paused(pause),
                Err(halt) => match *halt {
                    Halt::Fault(fault) if quad[lane].is_helper => Lane::Lost(fault.origin),
                    _ => return Err(halt),
                },
            };
        }
        // Those that lag go on alone, so that they can catch up with the others.
        let waiting = [0, 1, 2, 3].map(|lane| match lanes[lane] {
            Lane::Paused(Pause::Waiting(step)) => Some((&quad[lane], step)),
            _ => None,
        });
        let last =
            (waiting.into_iter().flatten()).min_by(|a, b| a.0.progress(a.1).cmp(b.0.progress(b.1)));
        let Some((last, step)) = last else {
            derivatives.compare(instances);
            let ended = |lane| matches!(lanes[lane], Lane::Paused(Pause::Ended));
            return Ok([0, 1, 2, 3].map(|lane| ended(lane) && !quad[lane].is_helper));
        };
        machine.spend(last.depth() as u64)?;
        due = waiting.map(|it| it.is_some_and(|it| it.0.progress(it.1).eq(last.progress(step))));
        let spoilt = (0..4)
            .find(|&lane| !due[lane])
            .map(|lane| match lanes[lane] {
                Lane::Lost(origin) => Scalar::Undefined(origin),
                Lane::Paused(_) => undefined(step.at, Undefined::DivergentDerivative),
            });
        match &step.action {
            Action::Derivative(derivative) => {
                if spoilt.is_none() {
                    let digest = instances.entry(step.at).or_default();
                    *digest = digest.wrapping_add(last.instance(step));
                }
                let is_divergent = derivatives.divergent.contains(&step.at);
                let divergent =
                    is_divergent.then(|| undefined(step.at, Undefined::DivergentDerivative));
                complete(derivative, step, quad, due, spoilt.or(divergent));
            }
            Action::Collective(collective) => {
                let active = (0..4).filter(|&lane| due[lane]);
                let seats = Vec::from_iter(active.map(|lane| (lane as u32, lane)));
                collective.run(step, quad, &seats, 4, spoilt);
            }
            _ => {}
        }
        for lane in (0..4).filter(|&lane| due[lane]) {
            machine.show(&quad[lane], step);
        }
    }
}

fn complete(
    derivative: &Derivative,
    step: &Step,
    quad: &mut [Invocation; 4],
    due: [bool; 4],
    spoilt: Option<Scalar>,
) {
    // Along either row, or either column.
    let (pairs, pair_of) = match derivative.is_vertical {
        false => ([(1, 0), (3, 2)], [0, 0, 1, 1]),
        true => ([(2, 0), (3, 1)], [0, 1, 0, 1]),
    };
    for (from, to) in derivative.operand.range().zip(step.result.range()) {
        let slopes = pairs.map(|(far, near): (usize, usize)| {
            let [far, near] = [far, near].map(|lane| quad[lane].registers[from]);
            spoilt.unwrap_or_else(|| difference(far, near, derivative.bits, step.at))
        });
        for lane in (0..4).filter(|&lane| due[lane]) {
            quad[lane].registers[to] = match derivative.is_fine {
                true => slopes[pair_of[lane]],
                false => either(slopes, derivative.bits),
            };
        }
    }
}

/// Unless a derivative is fine, the driver chooses the row or column.
fn either(slopes: [Scalar; 2], width: u8) -> Scalar {
    granting(slopes, |[a, b]| {
        match (bounds_of(a, width), bounds_of(b, width)) {
            _ if a == b => a,
            (Err(origin), _) | (_, Err(origin)) => Scalar::Undefined(origin),
            (Ok(a), Ok(b)) => within(a.likely, a.low.min(b.low), a.high.max(b.high), width),
        }
    })
}
