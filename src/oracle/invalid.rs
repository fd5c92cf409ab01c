//! The oracle that asks for the validator's own complaint about the input.

use std::sync::Arc;

use super::{Oracle, OracleError, Screening, Slot, Symptom};
use crate::ir::Module;
use crate::khronos::{Rules, ToolError, Tools};
use crate::process::Cancel;
use crate::rules::{Demand, Leniency};

pub struct Invalid {
    tools: Arc<Tools>,
    demand: Demand,
    /// The rules that the input breaks, and the gist of the complaint.
    learned: Option<(Rules, String)>,
}

enum Finding {
    Fault(Rules, String),
    Valid(String),
    Undecided(String),
    Cancelled,
}

impl Invalid {
    pub fn new(tools: Arc<Tools>, demand: Demand) -> Self {
        let leniency = Leniency::KeepFault;
        Invalid {
            tools,
            demand: Demand { leniency, ..demand },
            learned: None,
        }
    }

    fn examine(&self, words: &[u32]) -> Finding {
        let standard = match Module::from_words(words) {
            Ok(module) => self.demand.standard(&module, &self.tools),
            Err(error) => return Finding::Undecided(error.to_string()),
        };
        match standard {
            Ok(standard) => match (standard.kept_fault(), &standard.warning) {
                (Some(gist), _) => Finding::Fault(standard.rules.clone(), gist.to_owned()),
                (None, Some(warning)) => Finding::Undecided(warning.clone()),
                (None, None) => Finding::Valid(standard.describe(&self.tools)),
            },
            Err(ToolError::Cancelled) => Finding::Cancelled,
            Err(error) => Finding::Undecided(format!(
                "{error}; --no-validate --crash 'spirv-val {{}}' reduces a crash of the validator"
            )),
        }
    }
}

impl Oracle for Invalid {
    fn screen(&self, words: &[u32], _: Slot, _: &Cancel) -> Result<Screening, OracleError> {
        let Some((rules, gist)) = &self.learned else {
            return Ok(match self.examine(words) {
                Finding::Fault(_, gist) => Screening::Fails(Some(symptom(gist))),
                Finding::Valid(_) => Screening::Passes("it is valid"),
                Finding::Undecided(why) => Screening::Untested(why),
                Finding::Cancelled => Screening::Cancelled,
            });
        };
        match self.tools.complaint(words, rules) {
            Ok(Some(found)) if found.gist() == *gist => Ok(Screening::Fails(self.symptom())),
            Err(ToolError::Cancelled) => Ok(Screening::Cancelled),
            Err(ToolError::TimedOut) => Ok(Screening::TimedOut),
            Err(ToolError::Unavailable(cause)) => Err(OracleError::CannotStart {
                command: "spirv-val".to_owned(),
                cause: cause.to_string(),
            }),
            Ok(None) => Ok(Screening::Passes("it is valid")),
            _ => Ok(Screening::FailsOtherwise("it does not draw that complaint")),
        }
    }

    fn calibrate(&mut self, input: &[u32], _: Slot, _: &Cancel) -> Result<(), OracleError> {
        let refuse = |why| Err(OracleError::InputNotInteresting(why));
        match self.examine(input) {
            Finding::Fault(rules, gist) => self.learned = Some((rules, gist)),
            Finding::Valid(how) => return refuse(format!("it is valid {how}")),
            Finding::Undecided(why) => return refuse(why),
            Finding::Cancelled => {}
        }
        Ok(())
    }

    fn symptom(&self) -> Option<Symptom> {
        self.signature().map(symptom)
    }

    fn signature(&self) -> Option<String> {
        self.learned.as_ref().map(|(_, gist)| gist.clone())
    }
}

fn symptom(text: String) -> Symptom {
    let names = Vec::new();
    Symptom::plain(text, names)
}
