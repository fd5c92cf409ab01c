//! Undefined behaviour that ends a run, and the words for it.

use super::place::shapes;
use super::program::Stage;
use super::scalar::Origin;
use super::{Place, Stop, Undefined};
use crate::analysis::Analysis;
use crate::ir::{Id, OpExt};
use crate::pipeline::{Inputs, what_to_set};

/// An instruction as one invocation runs it.
#[derive(Clone, Copy)]
pub struct Actor {
    pub invocation: u32,
    pub at: u32,
}

pub struct Fault {
    pub actor: Actor,
    pub origin: Origin,
    pub harm: Harm,
}

#[derive(Clone, Copy)]
pub enum Harm {
    /// Running the instruction is itself undefined.
    Itself,
    /// It is, together with another.
    With(Actor),
    /// It divides by zero or overflows, or an undefined operand may make it do so.
    Division,
    Branch,
    Address,
    Output(Place),
    SampleMask,
}

pub enum Halt {
    Fault(Fault),
    Stop(Stop),
}

/// Boxed, so that the steps that go well return little.
pub type MayHalt<T = ()> = Result<T, Box<Halt>>;

impl From<Stop> for Box<Halt> {
    #[cold]
    fn from(stop: Stop) -> Self {
        Box::new(Halt::Stop(stop))
    }
}

impl Actor {
    #[cold]
    pub fn suffers(self, origin: Origin, harm: Harm) -> Box<Halt> {
        Box::new(Halt::Fault(Fault {
            actor: self,
            origin,
            harm,
        }))
    }

    pub fn commits(self, cause: Undefined) -> Box<Halt> {
        self.suffers(Origin { at: self.at, cause }, Harm::Itself)
    }

    pub fn clashes(self, other: Actor, cause: Undefined) -> Box<Halt> {
        self.suffers(Origin { at: self.at, cause }, Harm::With(other))
    }
}

/// Such as `%7 "sum" = OpIAdd (instruction 31)`. Instructions count from 1.
pub fn describe(module: &Analysis, at: usize) -> String {
    let Some(instruction) = module.instructions.get(at) else {
        return "the module".to_owned();
    };
    let named = |id: Id| match module.name(id) {
        Some(name) if !name.is_empty() => format!("%{} {name:?}", id.0),
        _ => format!("%{}", id.0),
    };
    let (op, number) = (instruction.op().name(), at + 1);
    match (instruction.result, instruction.id(0)) {
        (Some(id), _) => format!("{} = Op{op} (instruction {number})", named(id)),
        (None, Some(id)) => format!("Op{op} {} (instruction {number})", named(id)),
        (None, None) => format!("Op{op} (instruction {number})"),
    }
}

/// Which input to change, for a division by zero or an array of no length at `at`.
pub fn hint(module: &Analysis, inputs: &Inputs, at: u32) -> String {
    let last = module
        .instructions
        .get(at as usize)
        .and_then(|it| it.ids().last());
    let hint = last.and_then(|(_, id)| what_to_set(module, inputs, id));
    hint.map_or(String::new(), |hint| format!("; {hint}"))
}

impl Fault {
    pub fn explain(&self, module: &Analysis, stage: Stage, inputs: &Inputs) -> Stop {
        let name = |Actor { invocation, at }| {
            let instruction = describe(module, at as usize);
            match stage {
                Stage::Compute(size) => {
                    let size: u32 = size.iter().product();
                    let (local, group) = (invocation % size, invocation / size);
                    format!("{instruction} in invocation {local} of workgroup {group}")
                }
                Stage::Fragment => {
                    let [x, y] = super::fragment::pixel(invocation, inputs.size);
                    format!("{instruction} at pixel ({x}, {y})")
                }
            }
        };
        let (actor, cause) = (name(self.actor), self.origin.cause);
        let source = describe(module, self.origin.at as usize);
        let spoils = |what: &str| format!("{actor} {what}, which comes from {cause}: {source}");
        let mut message = match self.harm {
            Harm::Division if self.origin.at != self.actor.at => {
                spoils("divides with an undefined value")
            }
            Harm::Itself | Harm::Division => format!("{actor} is undefined: {cause}"),
            Harm::With(other) => format!("{actor} and {} are undefined: {cause}", name(other)),
            Harm::Branch => spoils("branches on an undefined value"),
            Harm::Address => spoils("uses an undefined address"),
            Harm::SampleMask => spoils("ends with an undefined sample mask"),
            Harm::Output(Place::Buffer { resource, offset }) => {
                spoils(&match Place::texel(resource, offset, &shapes(inputs)) {
                    Some(texel) => format!("leaves an undefined value at {texel}"),
                    None => format!("leaves an undefined value at byte {offset} of {resource}"),
                })
            }
            Harm::Output(place @ Place::Texel { .. }) => {
                spoils(&format!("leaves an undefined value at {place}"))
            }
            Harm::Output(Place::Pixel {
                location,
                component,
                ..
            }) => spoils(&format!(
                "ends with an undefined value in component {component} of location {location}"
            )),
        };
        if cause == Undefined::DivisionByZero {
            message += &hint(module, inputs, self.origin.at);
        }
        Stop::Undefined { cause, message }
    }
}
