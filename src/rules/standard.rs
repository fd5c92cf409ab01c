//! Chooses what an input's candidates are held to.

use std::sync::Arc;

use spirv::Op;

use super::faults::Faults;
use super::unchecked::{Unchecked, unknown_names};
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::khronos::{Rules, ToolError, Tools};

/// What the user asks for.
#[derive(Clone)]
pub struct Demand {
    pub rules: Rules,
    /// Otherwise only their flags count, in the strictest environment that suits the input.
    pub is_env_given: bool,
    pub leniency: Leniency,
}

/// What becomes of an input that the newest validator rejects.
#[derive(Clone, Copy, PartialEq)]
pub enum Leniency {
    /// It is refused, since no driver has to take it.
    None,
    /// It will do if the built-in validator accepts it. The newer one may be what is under test.
    EitherRelease,
    /// Its candidates may keep its fault.
    KeepFault,
}

#[derive(Clone)]
pub struct Standard {
    pub rules: Rules,
    /// What the validator holds against the input, and so may hold against a candidate.
    faults: Option<Arc<Faults>>,
    /// Where the user gets less than was asked for.
    pub warning: Option<String>,
}

impl Default for Demand {
    fn default() -> Self {
        Demand {
            rules: Rules::universal(),
            is_env_given: false,
            leniency: Leniency::EitherRelease,
        }
    }
}

impl From<Rules> for Standard {
    fn from(rules: Rules) -> Self {
        Standard {
            rules,
            faults: None,
            warning: None,
        }
    }
}

impl Demand {
    /// An error is the validator's word on the input.
    pub fn standard(&self, input: &Module, tools: &Tools) -> Result<Standard, ToolError> {
        let words = &input.to_words();
        let passed = |rules: Rules| match self.is_env_given {
            true => tools.diagnose(words, &rules).map(|()| rules),
            false => rules.tightened(tools, words),
        };
        let client = (self.rules.loosest_of_client(words)).filter(|_| !self.is_env_given);
        let is_best = |rules: &Rules| client.is_none() || !rules.is_universal();
        let verdict = passed(self.rules.clone());
        match &verdict {
            Ok(rules) if is_best(rules) => return verdict.map(Standard::from),
            Ok(_) | Err(ToolError::Rejected(_)) => {
                let input = Arc::new(Analysis::new(input.clone()));
                let rules = client.as_ref().unwrap_or(&self.rules);
                let unknown = unknown_names(&input, rules, tools);
                if !unknown.is_empty() {
                    if self.leniency != Leniency::KeepFault {
                        self.refuse_fault_beside_source(&input, rules, tools)?;
                    }
                    return self.partly_checked(&input, rules, &unknown, tools);
                }
                if self.leniency == Leniency::KeepFault {
                    return self.keeping_fault(&input, rules, tools);
                }
            }
            Err(ToolError::Crashed(_)) if self.leniency != Leniency::KeepFault => {}
            Err(_) => return verdict.map(Standard::from),
        }
        if tools.has_two_releases()
            && (self.leniency != Leniency::None || matches!(verdict, Err(ToolError::Crashed(_))))
            && let Ok(rules) = passed(self.rules.clone().for_built_in())
            && (verdict.is_err() || is_best(&rules))
            && let Err(error) = tools.diagnose(words, client.as_ref().unwrap_or(&self.rules))
        {
            let (newer, error) = (tools.name(&self.rules), error.to_string());
            let first_line = error.lines().next().unwrap_or_default();
            return Ok(Standard {
                warning: Some(format!("{newer} does not accept the input: {first_line}")),
                ..rules.into()
            });
        }
        verdict.map(Standard::from)
    }

    /// Whether the input is valid as far as we can tell, mostly at the cost of one quick validation.
    pub fn check(&self, input: &Module, tools: &Tools) -> Result<(), ToolError> {
        let loosest = match self.is_env_given {
            true => self.rules.clone(),
            false => self.rules.loosest(),
        };
        match tools.validate(&input.to_words(), &loosest) {
            Err(error @ (ToolError::Rejected(_) | ToolError::Crashed(_))) => {
                match self.standard(input, tools) {
                    Ok(standard) if standard.kept_fault().is_none() => Ok(()),
                    Err(other @ (ToolError::Cancelled | ToolError::Unavailable(_))) => Err(other),
                    _ => Err(error),
                }
            }
            verdict => verdict,
        }
    }

    /// An unknown source language means nothing, so it is no excuse for any other instruction.
    fn refuse_fault_beside_source(
        &self,
        input: &Analysis,
        rules: &Rules,
        tools: &Tools,
    ) -> Result<(), ToolError> {
        let mut bare = Module::clone(input);
        bare.instructions
            .retain(|it| !matches!(it.op(), Op::Source | Op::SourceContinued));
        let bare = Analysis::new(bare);
        match unknown_names(&bare, rules, tools).is_empty() {
            true => self.check(&bare, tools),
            false => Ok(()),
        }
    }

    fn partly_checked(
        &self,
        input: &Arc<Analysis>,
        loosest: &Rules,
        unknown: &[String],
        tools: &Tools,
    ) -> Result<Standard, ToolError> {
        let (rules, mut faults, rest) = self.fitted(input, loosest, tools)?;
        let unchecked = Unchecked::new(input, &rest);
        let extent = match tools.validate(&rest.to_words(), &rules) {
            Ok(()) => format!("{} of {} instructions go", unchecked.count, input.len()),
            Err(_) => "much of the module goes".to_owned(),
        };
        let warning = format!(
            "{} does not know {}, so {extent} unchecked; a newer spirv-val on PATH would be used",
            tools.name(&rules),
            unknown.join(", "),
        );
        faults.unchecked = Some(unchecked);
        Ok(Standard {
            rules,
            faults: Some(Arc::new(faults)),
            warning: Some(warning),
        })
    }

    /// A fault against the universal rules matters more than one against a client's, which the
    /// module may not even be meant for.
    fn keeping_fault(
        &self,
        input: &Arc<Analysis>,
        loosest: &Rules,
        tools: &Tools,
    ) -> Result<Standard, ToolError> {
        let words = input.to_words();
        let place = |rules| Ok::<_, ToolError>(tools.complaint(&words, rules)?.map(|it| it.at));
        let rules = match place(&self.rules)? {
            Some(at) if place(loosest).ok() != Some(Some(at)) => &self.rules,
            Some(_) => loosest,
            None => place(loosest).map(|_| loosest)?,
        };
        let (rules, faults, _) = self.fitted(input, rules, tools)?;
        Ok(Standard {
            faults: Some(Arc::new(faults)),
            ..rules.into()
        })
    }

    /// The strictest rules that add nothing to the input's faults, those faults, and what is left of
    /// the input without them.
    fn fitted(
        &self,
        input: &Arc<Analysis>,
        loosest: &Rules,
        tools: &Tools,
    ) -> Result<(Rules, Faults, Arc<Analysis>), ToolError> {
        let (faults, rest) = Faults::of(input, loosest, tools)?;
        if self.is_env_given || loosest.is_universal() {
            return Ok((loosest.clone(), faults, rest));
        }
        let modules = [input.to_words(), rest.to_words()];
        let places = |rules: &Rules| {
            let place =
                |words: &Vec<u32>| Some(tools.complaint(words, rules).ok()?.map(|it| it.at));
            modules.each_ref().map(place)
        };
        let expected = places(loosest);
        let suits = |rules: &Rules| Ok(places(rules) == expected);
        let rules = self.rules.strictest_of_client(&modules[0], suits)?;
        let rules = rules.unwrap_or_else(|| loosest.clone());
        let (faults, rest) = Faults::of(input, &rules, tools)?;
        Ok((rules, faults, rest))
    }
}

impl Standard {
    pub fn admits(&self, candidate: &Arc<Analysis>, tools: &Tools) -> Result<(), ToolError> {
        match &self.faults {
            Some(faults) => faults.admit(candidate, &self.rules, tools),
            None => tools.validate(&candidate.to_words(), &self.rules),
        }
    }

    /// The gist of the input's fault, if it has one.
    pub fn kept_fault(&self) -> Option<&str> {
        let faults = self.faults.as_ref();
        faults.filter(|it| it.unchecked.is_none())?.gist()
    }

    /// The rules, if a candidate passes all of them.
    pub fn passed_rules(&self) -> Option<&Rules> {
        self.faults.is_none().then_some(&self.rules)
    }

    /// Such as `as Vulkan 1.0 (spirv-val --target-env vulkan1.0), by the built-in SPIRV-Tools 2025.3`.
    pub fn describe(&self, tools: &Tools) -> String {
        let rules = &self.rules;
        let exception = match (&self.faults, self.kept_fault()) {
            (None, _) => "",
            (Some(_), None) => ", as far as it can",
            (Some(_), Some(_)) => ", but for the input's fault",
        };
        let (arguments, name) = (rules.arguments(), tools.name(rules));
        format!("as {rules} (spirv-val {arguments}), by {name}{exception}")
    }
}
