//! How the results of a driver or of a translation depart from the interpreter's, in as much detail as a report needs.

use crate::interpreter::{Execution, Mismatch, Place, Stop};
use crate::pipeline::{Picture, Results};

const LISTED: usize = 20;

/// For wrong values that the copy from [`crate::pipeline::as_written`] does not give.
pub const MAY_BE_REGROUPED: &str = "the wrong values go away under NoContraction (`precise`), so they may come only of regrouped floats, which Vulkan allows";

pub struct Disagreement {
    /// Of all mismatches; at least 1, unless there is a fault.
    pub count: usize,
    pub first: Vec<Mismatch>,
    /// The colour outputs that have a mismatch.
    pub pictures: Vec<WrongPicture>,
    /// What a tool made of the module.
    pub translation: Option<Vec<u32>>,
    /// Why that has no results at all.
    pub fault: Option<Stop>,
}

pub struct WrongPicture {
    pub location: u32,
    pub expected: Picture,
    pub actual: Picture,
    /// One for each pixel.
    pub is_wrong: Vec<bool>,
}

impl Disagreement {
    pub fn between(expected: Execution, actual: Results) -> Option<Self> {
        Self::new(expected.mismatches(&actual), expected.results, actual)
    }

    pub fn of_fault(fault: Stop) -> Self {
        Disagreement {
            count: 0,
            first: Vec::new(),
            pictures: Vec::new(),
            translation: None,
            fault: Some(fault),
        }
    }

    pub fn new(
        mut mismatches: Vec<Mismatch>,
        expected: Results,
        mut actual: Results,
    ) -> Option<Self> {
        let pictures = expected.pictures.into_iter();
        let pictures = pictures.filter_map(|(own, expected)| {
            let mut is_wrong = vec![false; expected.pixels.len()];
            for mismatch in &mismatches {
                if let Place::Pixel { location, y, x, .. } = mismatch.place
                    && location == own
                {
                    *is_wrong.get_mut((y * expected.size[0] + x) as usize)? = true;
                }
            }
            is_wrong.contains(&true).then_some(WrongPicture {
                location: own,
                expected,
                actual: actual.pictures.remove(&own)?,
                is_wrong,
            })
        });
        let (count, pictures) = (mismatches.len(), pictures.collect());
        mismatches.truncate(LISTED);
        mismatches.shrink_to_fit();
        (count > 0).then_some(Disagreement {
            count,
            first: mismatches,
            pictures,
            translation: None,
            fault: None,
        })
    }

    /// What a reduction must keep, since another kind is most likely another bug.
    pub fn kind(&self) -> String {
        match &self.fault {
            None => "gives values that the module rules out".to_owned(),
            Some(Stop::Undefined { cause, .. }) => format!("is undefined by {cause}"),
            Some(_) => "does not end".to_owned(),
        }
    }

    /// The count, and a line for each of the first `most` mismatches.
    pub fn describe(&self, most: usize) -> String {
        if let Some(fault) = &self.fault {
            return format!("In the translation: {fault}");
        }
        let mut text = format!("Wrong values: {}", self.count);
        for mismatch in self.first.iter().take(most) {
            text += &format!("\n  {mismatch}");
        }
        text
    }
}
