//! Reduces the data that a module runs on, with the module held fixed.

use super::case::Case;
use super::error::SessionError;
use super::start::{self, Checked};
use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, STEP_LIMIT, Stop};
use crate::oracle::{Oracle, OracleError, Slot, Verdict};
use crate::pipeline::{Inputs, Resource};
use crate::process::Cancel;
use crate::report::Report;
use crate::trust::CONFIRMATIONS;

/// While the module is yet to be reduced, buffers keep room for edits that move its accesses.
const ROOMY: usize = 64 << 10;
/// Buffers are cut at a multiple of this.
const TIGHT: usize = 16;

impl Case<'_> {
    /// As [`Self::check`]. If the inputs are too much for the interpreter, fewer workgroups or pixels may do.
    pub(super) fn check_on_enough(
        &mut self,
        words: &[u32],
        abort: &Cancel,
    ) -> Result<Checked, SessionError> {
        let refusal = match self.check(words, false, abort) {
            Err(
                refusal @ SessionError::NotInterpreted(Stop::Endless(_) | Stop::Unsupported(_)),
            ) => refusal,
            settled => return settled,
        };
        let (module, given) = (
            Analysis::new(start::parse(words)?),
            self.inputs.clone().unwrap_or_default(),
        );
        for smaller in growing(&module, &given, abort) {
            self.use_inputs(smaller)?;
            match self.check(words, false, abort) {
                Err(error) if is_about_inputs(&error) => {}
                settled => return settled,
            }
        }
        Err(refusal)
    }

    /// As [`Self::adopt`], on the inputs that an earlier run has saved, which its result may have come to need.
    pub(super) fn adopt_on(
        &mut self,
        saved: Option<Inputs>,
        checked: &mut Checked,
        words: &[u32],
    ) -> Result<bool, SessionError> {
        let Some((saved, given)) = saved.zip(self.inputs.clone()) else {
            return Ok(false);
        };
        let subgroups = given.subgroups.clone();
        self.use_inputs(Inputs { subgroups, ..saved })?;
        let is_adopted = self.adopt(checked, words)?;
        if !is_adopted {
            self.use_inputs(given)?;
        }
        Ok(is_adopted)
    }

    /// Before the module is reduced, which makes every later test cheaper.
    pub(super) fn shrink_early(
        &mut self,
        checked: &mut Checked,
        words: &[u32],
    ) -> Result<(), SessionError> {
        let settings = &mut checked.settings;
        let (inputs, tests) = self.shrink(words, ROOMY, settings.step_limit, &checked.stop)?;
        (settings.defined, self.inputs) = (Some(inputs.clone()), Some(inputs));
        settings.step_limit = settings.step_limit.map(|limit| limit.saturating_sub(tests));
        Ok(())
    }

    fn use_inputs(&mut self, inputs: Inputs) -> Result<(), OracleError> {
        self.oracle.use_inputs(self.inputs.insert(inputs))
    }

    /// The least that the result of a finished reduction needs. The report then tells of those.
    pub(super) fn shrink_for(&self, report: &mut Report) -> Result<Inputs, SessionError> {
        let (reduced, request) = (&mut report.reduced, &self.session.request);
        let is_done = reduced.stopped || !report.confidence.is_confirmed;
        let steps_left = request
            .step_limit
            .map(|limit| limit.saturating_sub(reduced.tests));
        let most_tests = if is_done { Some(0) } else { steps_left };
        let (inputs, tests) = self.shrink(
            &reduced.words,
            TIGHT,
            most_tests,
            &self.session.context.abort,
        )?;
        reduced.tests += tests;
        // Otherwise the oracle's latest may be from smaller inputs that were not confirmed.
        if self.inputs.as_ref() != Some(&inputs) {
            report.disagreement = self.oracle.disagreement(&reduced.words);
        }
        Ok(inputs)
    }

    fn shrink(
        &self,
        words: &[u32],
        floor: usize,
        most_tests: Option<usize>,
        stop: &Cancel,
    ) -> Result<(Inputs, usize), SessionError> {
        let lease = self.session.pool.acquire();
        let mut shrinker = Shrinker {
            oracle: &*self.oracle,
            words,
            module: &Analysis::new(start::parse(words)?),
            slot: lease.slot(),
            stop,
            inputs: self.inputs.clone().unwrap_or_default(),
            tests: 0,
            most_tests: most_tests.unwrap_or(usize::MAX),
        };
        let given = shrinker.inputs.clone();
        shrinker.shrink(floor)?;
        // The last step may have passed by accident, or the bug may have become rare.
        for _ in 1..CONFIRMATIONS {
            if shrinker.inputs != given {
                shrinker.tests += 1;
                if self.oracle.test(words, lease.slot(), stop)? != Verdict::Interesting {
                    self.oracle.use_inputs(&given)?;
                    return Ok((given, shrinker.tests));
                }
            }
        }
        Ok((shrinker.inputs, shrinker.tests))
    }
}

fn is_about_inputs(error: &SessionError) -> bool {
    use SessionError::{NotInterpreted, Oracle, Undefined};
    matches!(
        error,
        Undefined(_) | NotInterpreted(_) | Oracle(OracleError::InputNotInteresting(_))
    )
}

/// The workgroups of a compute shader, or the pixels of a fragment shader.
fn counts(inputs: &mut Inputs, is_compute: bool) -> &mut [u32] {
    match is_compute {
        true => &mut inputs.groups,
        false => &mut inputs.size,
    }
}

/// For inputs that are too much for the interpreter: the same with ever more workgroups or pixels,
/// from one on, for as long as the module runs defined on them.
fn growing<'a>(
    module: &'a Analysis,
    inputs: &'a Inputs,
    stop: &'a Cancel,
) -> impl Iterator<Item = Inputs> + 'a {
    let is_compute = interpreter::workgroup_size(module, inputs).is_some();
    let capped = (0..u32::BITS).map(move |power| {
        let mut smaller = inputs.clone();
        (counts(&mut smaller, is_compute).iter_mut())
            .for_each(|count| *count = (*count).min(1 << power));
        smaller
    });
    capped.take_while(move |smaller| smaller != inputs && run(module, smaller, stop).is_ok())
}

fn run(module: &Analysis, inputs: &Inputs, mut stop: &Cancel) -> Result<Execution, Stop> {
    interpreter::run(module, inputs, STEP_LIMIT, &mut stop)
}

struct Shrinker<'a> {
    oracle: &'a dyn Oracle,
    words: &'a [u32],
    module: &'a Analysis,
    slot: Slot,
    stop: &'a Cancel,
    /// The best so far, on which the module is interesting.
    inputs: Inputs,
    tests: usize,
    most_tests: usize,
}

impl Shrinker<'_> {
    /// No buffer is cut below `floor` bytes. The oracle is left with the best inputs.
    fn shrink(&mut self, floor: usize) -> Result<(), OracleError> {
        let result = self.shrink_counts().and_then(|()| self.shrink_data(floor));
        self.oracle.use_inputs(&self.inputs).and(result)
    }

    fn shrink_counts(&mut self) -> Result<(), OracleError> {
        let is_compute = interpreter::workgroup_size(self.module, &self.inputs).is_some();
        if self.attempt(|inputs| counts(inputs, is_compute).fill(1))? {
            return Ok(());
        }
        for axis in 0..counts(&mut self.inputs, is_compute).len() {
            // The least count is above `too_few`. Small ones are tried first, as they cost least.
            let (mut too_few, mut enough) = (0, counts(&mut self.inputs, is_compute)[axis]);
            while enough - too_few > 1 {
                let count = (2 * too_few).clamp(1, too_few.midpoint(enough));
                match self.attempt(|inputs| counts(inputs, is_compute)[axis] = count)? {
                    true => enough = count,
                    false => too_few = count,
                }
            }
        }
        Ok(())
    }

    /// The run says how much of each buffer is needed, so one test mostly does for all.
    fn shrink_data(&mut self, floor: usize) -> Result<(), OracleError> {
        let Some(execution) = (self.tests < self.most_tests)
            .then(|| run(self.module, &self.inputs, self.stop).ok())
            .flatten()
        else {
            return Ok(());
        };
        let lengths = execution.reaches.into_iter();
        let lengths = Vec::from_iter(
            lengths.map(|(at, reach)| (at, (reach as usize).next_multiple_of(TIGHT).max(floor))),
        );
        let (module, is_last) = (self.module, floor == TIGHT);
        let cut_all = |inputs: &mut Inputs| {
            lengths
                .iter()
                .for_each(|&(at, length)| cut(inputs, at, length));
            if is_last {
                *inputs = inputs.used_by(module);
            }
        };
        if !self.attempt(cut_all)? {
            for &(at, length) in &lengths {
                self.attempt(|inputs| cut(inputs, at, length))?;
            }
        }
        // A shader that asks for an array's length may reach as far as that is.
        for &(at, _) in lengths.iter().filter(|_| asks_lengths(module)) {
            let halved = |inputs: &mut Inputs| {
                cut(
                    inputs,
                    at,
                    (inputs.contents(at).len() / 2)
                        .next_multiple_of(TIGHT)
                        .max(floor),
                )
            };
            while self.attempt(halved)? {}
        }
        if is_last {
            self.attempt(|inputs| one_level(inputs, module))?;
        }
        Ok(())
    }

    /// Whether the edit changes something, and the module stays interesting.
    fn attempt(&mut self, edit: impl FnOnce(&mut Inputs)) -> Result<bool, OracleError> {
        let mut smaller = self.inputs.clone();
        edit(&mut smaller);
        if smaller == self.inputs
            || self.tests >= self.most_tests
            || run(self.module, &smaller, self.stop).is_err()
        {
            return Ok(false);
        }
        self.tests += 1;
        self.oracle.use_inputs(&smaller)?;
        let holds = self.oracle.test(self.words, self.slot, self.stop)? == Verdict::Interesting;
        if holds {
            self.inputs = smaller;
        }
        Ok(holds)
    }
}

fn asks_lengths(module: &Analysis) -> bool {
    module.with_op(spirv::Op::ArrayLength).next().is_some()
}

fn cut(inputs: &mut Inputs, buffer: Resource, length: usize) {
    if let Some(kept) = inputs
        .contents(buffer)
        .get(..length)
        .filter(|_| length < inputs.contents(buffer).len())
    {
        inputs.buffers.insert(buffer, kept.to_vec());
        (inputs.addresses)
            .retain(|&(holder, offset), _| holder != buffer || offset as usize + 8 <= length);
    }
}

fn one_level(inputs: &mut Inputs, module: &Analysis) {
    let images = inputs.completed(module).map(|it| it.images.clone());
    for (at, mut image) in images
        .into_iter()
        .flatten()
        .filter(|(_, it)| it.shape.levels > 1)
    {
        image.shape.levels = 1;
        image.texels.truncate(image.shape.bytes());
        inputs.images.insert(at, image);
    }
}
