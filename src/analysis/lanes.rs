//! Which lanes of vector values a module's behaviour depends on.

use smallvec::SmallVec;
use spirv::Op;

use super::Analysis;
use crate::ir::{Id, Instruction};

/// One bit a lane. A scalar has one lane.
type Mask = u16;

/// What an instruction needs of one operand.
struct Demand {
    operand: usize,
    def: usize,
    lanes: Mask,
}

type Demands = SmallVec<[Demand; 4]>;

pub struct LiveLanes<'a> {
    module: &'a Analysis,
    /// By position; 0 for all but scalars and vectors that a mask can hold.
    widths: Vec<u8>,
    live: Vec<Mask>,
}

impl<'a> LiveLanes<'a> {
    pub fn new(module: &'a Analysis) -> Self {
        let widths = module.iter().map(|(_, def)| width(module, def));
        let mut lanes = Self {
            module,
            widths: widths.map(|width| width.unwrap_or(0)).collect(),
            live: vec![0; module.len()],
        };
        // A value comes back only when it gains a lane, so the work is linear.
        let mut pending = Vec::new();
        for at in (0..module.len()).rev() {
            let mut demands = Some(lanes.demands(at).unwrap_or_else(|| lanes.full_demands(at)));
            while let Some(next) = demands {
                for demand in next {
                    let gained = demand.lanes & !lanes.live[demand.def];
                    lanes.live[demand.def] |= gained;
                    // The sweep has yet to reach what is defined earlier.
                    pending.extend((gained != 0 && demand.def >= at).then_some(demand.def));
                }
                demands = pending
                    .pop()
                    .map(|at| lanes.demands(at).unwrap_or_default());
            }
        }
        lanes
    }

    /// Whether the instruction at `at` gives a scalar or vector of which no lane matters.
    pub fn is_dead(&self, at: usize) -> bool {
        self.widths[at] != 0 && self.live[at] == 0
    }

    /// The vector that an insert starts from, if the lane that it writes is dead.
    pub fn bypass(&self, at: usize) -> Option<Id> {
        let insert = &self.module[at];
        let vector = match insert.op() {
            Op::CompositeInsert => insert.id(1),
            Op::VectorInsertDynamic => insert.id(0),
            _ => None,
        };
        vector.filter(|_| {
            let lane = self.chosen_lane(insert);
            self.widths[at] > 1 && lane.is_some_and(|lane| self.live[at] & lane == 0)
        })
    }

    /// The scalar and vector operands of which the instruction at `at` needs no lane.
    pub fn dead_operands(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        let demands = self.demands(at).into_iter().flatten();
        demands
            .filter(|demand| demand.lanes == 0)
            .map(|demand| demand.operand)
    }

    fn demand(&self, operand: usize, id: Id, lanes: impl FnOnce(u32) -> Mask) -> Option<Demand> {
        let def = self.module.def_at(id)?;
        let width = u32::from(self.widths[def]);
        (width != 0).then(|| Demand {
            operand,
            def,
            lanes: lanes(width) & Mask::MAX >> (Mask::BITS - width),
        })
    }

    fn full_demands(&self, at: usize) -> Demands {
        let module = self.module;
        module
            .references(at)
            .filter(|&(usage, id)| !module.is_weak(&module[at], usage.operand(), id))
            .filter_map(|(usage, id)| self.demand(usage.operand()?, id, |_| Mask::MAX))
            .collect()
    }

    /// What the live lanes of a result need, or `None` if the instruction needs all that it takes.
    fn demands(&self, at: usize) -> Option<Demands> {
        let (user, live, own_width) = (&self.module[at], self.live[at], self.widths[at]);
        if own_width == 0 || user.is_opaque() {
            return None;
        }
        let all_if = |needed: Mask| if needed == 0 { 0 } else { Mask::MAX };
        let of = |operand, lanes| self.demand(operand, user.id(operand)?, |_| lanes);
        let lane = || self.chosen_lane(user);
        // An index out of range is undefined behaviour, whichever lanes are live.
        let index = |operand| of(operand, Mask::MAX);
        match user.op() {
            Op::CompositeExtract => gather([of(0, lane()? & all_if(live))]),
            Op::CompositeInsert => gather([of(0, all_if(live & lane()?)), of(1, live & !lane()?)]),
            Op::VectorExtractDynamic => {
                gather([of(0, lane().unwrap_or(Mask::MAX) & all_if(live)), index(1)])
            }
            Op::VectorInsertDynamic => gather([
                of(0, live & !lane().unwrap_or(0)),
                of(1, all_if(live & lane().unwrap_or(Mask::MAX))),
                index(2),
            ]),
            Op::VectorShuffle => {
                let selectors = user.operands.iter().skip(2).take(own_width.into());
                let chosen = (selectors.enumerate())
                    .filter(|(lane, _)| live >> lane & 1 != 0)
                    .filter_map(|(_, selector)| 1u32.checked_shl(selector.word()));
                self.side_by_side(user, chosen.fold(0, |all, lane| all | lane))
            }
            Op::CompositeConstruct => self.side_by_side(user, live.into()),
            _ if self.module.is_component_wise(user) => {
                let lanes = |width| match width == u32::from(own_width) {
                    true => live,
                    false => all_if(live),
                };
                let operands = user.ids();
                Some(
                    operands
                        .filter_map(|(operand, id)| self.demand(operand, id, lanes))
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// Splits a mask over the lanes of all operands in a row.
    fn side_by_side(&self, user: &Instruction, mut rest: u32) -> Option<Demands> {
        gather(user.ids().map(|(operand, id)| {
            self.demand(operand, id, |width| {
                let lanes = rest as Mask;
                rest >>= width;
                lanes
            })
        }))
    }

    /// The lane that an extract or insert names, if it is a constant.
    fn chosen_lane(&self, access: &Instruction) -> Option<Mask> {
        let index = access.operands.last()?;
        let lane = match index.id() {
            Some(id) => self.module.small_integer(id)?,
            None => index.word(),
        };
        Mask::checked_shl(1, lane)
    }
}

/// `None` unless every operand is a scalar or a vector.
fn gather(demands: impl IntoIterator<Item = Option<Demand>>) -> Option<Demands> {
    demands.into_iter().collect()
}

fn width(module: &Analysis, def: &Instruction) -> Option<u8> {
    let ty = module.def(def.ty.filter(|_| def.op() != Op::Function)?)?;
    match ty.op() {
        Op::TypeBool | Op::TypeInt | Op::TypeFloat => Some(1),
        Op::TypeVector => {
            (ty.word(1).filter(|&lanes| lanes <= Mask::BITS)).map(|lanes| lanes as u8)
        }
        _ => None,
    }
}
