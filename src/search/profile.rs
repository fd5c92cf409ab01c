//! A candidate as the set of traits that a bug might depend on.

/// Something that a module has or lacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trait {
    pub id: u64,
    /// How likely a bug is to need it, as a hazard: the chance that it does not is `e^-weight`.
    pub weight: f32,
}

/// Traits in the order of their ids.
#[derive(Default)]
pub struct Profile(Vec<Trait>);

/// What sets a candidate apart from the module that it was made from.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    pub lost: Vec<Trait>,
    pub gained: Vec<Trait>,
}

impl Profile {
    /// A trait that is listed n times becomes n traits, "at least one" to "at least n", of which
    /// all but the first weigh `repeat_factor` as much.
    pub fn new(traits: Vec<Trait>, repeat_factor: f32) -> Self {
        let mut traits = sorted(&traits);
        for run in traits.chunk_by_mut(|a, b| a.id == b.id) {
            for (count, repeat) in (0..).zip(run).skip(1) {
                // Ids are hashes, so the next few are free, and the order holds.
                *repeat = Trait {
                    id: repeat.id.saturating_add(count),
                    weight: repeat.weight * repeat_factor,
                };
            }
        }
        Self(traits)
    }

    pub fn has(&self, id: u64) -> bool {
        self.0.binary_search_by_key(&id, |found| found.id).is_ok()
    }

    pub fn weight(&self) -> f64 {
        self.0.iter().map(|found| f64::from(found.weight)).sum()
    }

    pub fn difference(&self, candidate: &Profile) -> Difference {
        Difference {
            lost: missing(&self.0, &candidate.0).collect(),
            gained: missing(&candidate.0, &self.0).collect(),
        }
    }
}

impl Difference {
    /// Whether this loses all that `other` loses.
    pub fn covers(&self, other: &Difference) -> bool {
        missing(&other.lost, &self.lost).next().is_none()
    }
}

/// Ids are hashes, so their first bits deal them out to buckets of one or two.
fn sorted(traits: &[Trait]) -> Vec<Trait> {
    let bits = traits.len().max(2).ilog2();
    let bucket = |found: &Trait| (found.id >> (u64::BITS - bits)) as usize;
    let mut starts = vec![0; (1 << bits) + 1];
    traits
        .iter()
        .for_each(|found| starts[bucket(found) + 1] += 1);
    (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
    let mut sorted = traits.to_vec();
    for found in traits {
        sorted[starts[bucket(found)]] = *found;
        starts[bucket(found)] += 1;
    }
    for bucket in sorted.chunk_by_mut(|a, b| bucket(a) == bucket(b)) {
        bucket.sort_unstable_by_key(|found| found.id);
    }
    sorted
}

/// The traits of `all` that `other` lacks.
fn missing<'a>(all: &'a [Trait], other: &'a [Trait]) -> impl Iterator<Item = Trait> + 'a {
    let mut other = other.iter().peekable();
    all.iter().copied().filter(move |wanted| {
        while other.next_if(|found| found.id < wanted.id).is_some() {}
        other.peek().is_none_or(|found| found.id != wanted.id)
    })
}
