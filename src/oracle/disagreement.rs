//! How a driver's results depart from the interpreter's, in as much detail as a report needs.

use crate::interpreter::{Execution, Mismatch, Place};
use crate::pipeline::{Picture, Results};

const LISTED: usize = 20;

/// For wrong values that the copy from [`crate::pipeline::as_written`] does not give.
pub const MAY_BE_REGROUPED: &str = "the wrong values go away under NoContraction (`precise`), so the driver may only have regrouped floats, which Vulkan allows";

pub struct Disagreement {
    /// Of all mismatches; at least 1.
    pub count: usize,
    pub first: Vec<Mismatch>,
    /// The colour outputs that have a mismatch.
    pub pictures: Vec<WrongPicture>,
}

pub struct WrongPicture {
    pub location: u32,
    pub expected: Picture,
    pub actual: Picture,
    /// One for each pixel.
    pub is_wrong: Vec<bool>,
}

impl Disagreement {
    pub fn between(mut expected: Execution, mut actual: Results) -> Option<Self> {
        let mut mismatches = expected.mismatches(&actual);
        let pictures = std::mem::take(&mut expected.results.pictures).into_iter();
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
        })
    }

    /// The count, and a line for each of the first `most` mismatches.
    pub fn describe(&self, most: usize) -> String {
        let mut text = format!("Wrong values: {}", self.count);
        for mismatch in self.first.iter().take(most) {
            text += &format!("\n  {mismatch}");
        }
        text
    }
}
