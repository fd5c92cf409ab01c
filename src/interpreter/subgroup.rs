//! What the active invocations of a subgroup compute together.

use spirv::GroupOperation;

use super::Undefined;
use super::arithmetic::{self, Site};
use super::machine::Invocation;
use super::program::{Span, Step};
use super::pure::{exact, undefined};
use super::scalar::{Origin, Scalar, Scalars};

pub struct Collective {
    pub operation: Operation,
    pub value: Span,
    /// The register of the lane, the mask or the distance, if there is one.
    pub index: u32,
}

pub enum Operation {
    Elect,
    /// With the comparison of two scalars.
    AllEqual(Site),
    Ballot,
    InverseBallot,
    BitExtract,
    BitCount(GroupOperation),
    FindLowest,
    FindHighest,
    Read(Partner),
    Fold(Fold),
}

/// Whose value an invocation gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Partner {
    First,
    Broadcast,
    Shuffle,
    Xor,
    Up,
    Down,
    QuadBroadcast,
    QuadSwap,
    /// With the size of a cluster.
    Rotate(Option<u64>),
}

pub struct Fold {
    /// Joins two scalars.
    pub site: Site,
    pub identity: u64,
    pub extent: GroupOperation,
    pub cluster: Option<u64>,
}

pub fn ballot_words(mask: u128) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (mask >> shift) as u32)
}

/// The active invocations, by lane.
struct Meeting<'a> {
    collective: &'a Collective,
    all: &'a [Invocation],
    seats: &'a [(u32, usize)],
    size: u32,
    at: u32,
}

impl Collective {
    /// `seats` are the active lanes in order, each with its index in `all`. If it is not sure who is
    /// active, `spoilt` says why.
    pub fn run(
        &self,
        step: &Step,
        all: &mut [Invocation],
        seats: &[(u32, usize)],
        size: u32,
        spoilt: Option<Scalar>,
    ) {
        use Operation::{BitCount, BitExtract, FindHighest, FindLowest};
        let is_private = matches!(
            self.operation,
            BitExtract | BitCount(_) | FindLowest | FindHighest
        );
        let meeting = Meeting {
            collective: self,
            all,
            seats,
            size,
            at: step.at,
        };
        let mut results: Vec<Scalars> = Vec::new();
        for (position, &(lane, index)) in seats.iter().enumerate() {
            let everywhere = |value| Scalars::from_elem(value, step.result.len as usize);
            results.push(match spoilt {
                Some(spoilt) if !is_private => everywhere(spoilt),
                _ if position > 0 && meeting.is_same(seats[position - 1].0, lane) => {
                    results[position - 1].clone()
                }
                _ => (meeting.result(lane, index))
                    .unwrap_or_else(|origin| everywhere(Scalar::Undefined(origin))),
            });
        }
        for (&(_, index), result) in seats.iter().zip(results) {
            all[index].set(step.result, result);
        }
    }
}

impl Meeting<'_> {
    /// Whether two lanes get the same result, whatever the operands.
    fn is_same(&self, a: u32, b: u32) -> bool {
        match &self.collective.operation {
            Operation::AllEqual(_) | Operation::Ballot => true,
            Operation::Fold(fold) => match fold.cluster {
                Some(cluster) => u64::from(a) / cluster == u64::from(b) / cluster,
                None => fold.extent == GroupOperation::Reduce,
            },
            _ => false,
        }
    }

    fn value(&self, index: usize) -> &[Scalar] {
        &self.all[index].registers[self.collective.value.range()]
    }

    fn index(&self, index: usize) -> Scalar {
        self.all[index].registers[self.collective.index as usize]
    }

    fn fails<T>(&self, cause: Undefined) -> Result<T, Origin> {
        Err(Origin { at: self.at, cause })
    }

    fn result(&self, lane: u32, index: usize) -> Result<Scalars, Origin> {
        let own = self.value(index);
        let mut is_presumed = false;
        let mut bits = |value: Scalar| {
            is_presumed |= value.is_presumed();
            exact(value.granted(), self.at)
        };
        let mut mask = || {
            let words = own.iter().enumerate().take(self.size.div_ceil(32) as usize);
            let all = words.map(|(word, &value)| Ok(u128::from(bits(value)?) << (32 * word)));
            Ok::<_, Origin>(all.sum::<Result<u128, Origin>>()? & below(self.size))
        };
        let one = |value: u32| Scalars::from_elem(Scalar::Exact(value.into()), 1);
        let result = match &self.collective.operation {
            Operation::Elect => one((lane == self.seats[0].0).into()),
            Operation::AllEqual(site) => {
                let mut are_equal = true;
                for &(_, other) in self.seats {
                    for (&a, &b) in own.iter().zip(self.value(other)) {
                        are_equal &= bits(arithmetic::evaluate(site, &[&[a], &[b]])[0])? != 0;
                    }
                }
                one(are_equal.into())
            }
            Operation::Ballot => {
                let votes = self.seats.iter();
                let votes =
                    votes.map(|&(lane, other)| Ok(u128::from(bits(self.value(other)[0])?) << lane));
                let words = ballot_words(votes.sum::<Result<_, Origin>>()?);
                words
                    .iter()
                    .map(|&word| Scalar::Exact(word.into()))
                    .collect()
            }
            Operation::InverseBallot if self.seats.iter().any(|it| self.value(it.1) != own) => {
                return self.fails(Undefined::DivergentOperand);
            }
            Operation::InverseBallot => one((mask()? >> lane & 1) as u32),
            Operation::BitExtract => match (mask()?, bits(self.index(index))?) {
                (mask, bit) if bit < self.size.into() => one((mask >> bit & 1) as u32),
                _ => return self.fails(Undefined::OutOfBounds),
            },
            Operation::BitCount(extent) => {
                one((mask()? & below(end(*extent, lane, self.size))).count_ones())
            }
            Operation::FindLowest | Operation::FindHighest => {
                match (mask()?, &self.collective.operation) {
                    (0, _) => return self.fails(Undefined::Domain),
                    (mask, Operation::FindLowest) => one(mask.trailing_zeros()),
                    (mask, _) => one(mask.ilog2()),
                }
            }
            Operation::Read(partner) => {
                let source = self.partner(*partner, lane, index, bits(self.index(index))?)?;
                match self.seats.binary_search_by_key(&source, |it| it.0.into()) {
                    Ok(position) => self.value(self.seats[position].1).into(),
                    Err(_) => return self.fails(Undefined::InactiveInvocation),
                }
            }
            Operation::Fold(fold) => (0..own.len())
                .map(|part| self.fold(fold, lane, part))
                .collect(),
        };
        Ok(result
            .iter()
            .map(|it| it.presumed_if(is_presumed))
            .collect())
    }

    fn partner(
        &self,
        partner: Partner,
        lane: u32,
        index: usize,
        operand: u64,
    ) -> Result<u64, Origin> {
        let (own, size) = (u64::from(lane), u64::from(self.size));
        let must_agree = |other: u32| match partner {
            Partner::Broadcast | Partner::Rotate(_) => true,
            Partner::QuadBroadcast => other / 4 == lane / 4,
            _ => false,
        };
        let mut others = self.seats.iter().filter(|it| must_agree(it.0));
        if others.any(|it| self.index(it.1).granted() != self.index(index).granted()) {
            return self.fails(Undefined::DivergentOperand);
        }
        Ok(match partner {
            Partner::First => self.seats[0].0.into(),
            Partner::Broadcast | Partner::Shuffle => operand,
            Partner::Xor => own ^ operand,
            Partner::Up => own.checked_sub(operand).unwrap_or(u64::MAX),
            Partner::Down => own.saturating_add(operand),
            Partner::QuadBroadcast if operand < 4 => own & !3 | operand,
            Partner::QuadSwap if operand < 3 => own ^ (operand + 1),
            Partner::Rotate(cluster) if cluster.is_none_or(|cluster| cluster <= size) => {
                let last = cluster.unwrap_or(size) - 1;
                own & !last | own.wrapping_add(operand) & last
            }
            _ => return self.fails(Undefined::Domain),
        })
    }

    fn fold(&self, fold: &Fold, lane: u32, part: usize) -> Scalar {
        let lanes = match fold.cluster {
            Some(cluster) if cluster > self.size.into() => {
                return undefined(self.at, Undefined::Domain);
            }
            Some(cluster) => {
                let start = lane - lane % cluster as u32;
                start..start + cluster as u32
            }
            None => 0..end(fold.extent, lane, self.size),
        };
        let seats = self.seats.iter().filter(|it| lanes.contains(&it.0));
        let terms = Vec::from_iter(seats.map(|it| self.value(it.1)[part]));
        if let Some(total) = arithmetic::in_any_order(&fold.site, &terms) {
            return total;
        }
        let join = |a: Scalar, b: Scalar| arithmetic::evaluate(&fold.site, &[&[a], &[b]])[0];
        let joined = terms.into_iter().reduce(join);
        // A lone float may be joined with the identity, which can flush it.
        joined.map_or(Scalar::Exact(fold.identity), |it| {
            arithmetic::flushable(&fold.site, it)
        })
    }
}

/// The lane after the last that a reduction or a scan takes in.
fn end(extent: GroupOperation, lane: u32, size: u32) -> u32 {
    match extent {
        GroupOperation::InclusiveScan => lane + 1,
        GroupOperation::ExclusiveScan => lane,
        _ => size,
    }
}

fn below(lane: u32) -> u128 {
    u128::MAX.checked_shr(128 - lane).unwrap_or(0)
}
