//! What a report shows of a wrong result: values and pictures.

use super::comparison::Comparison;
use super::parts::{Image, Part, Section};
use crate::oracle::Disagreement;

pub fn section(found: &Disagreement) -> Section {
    if found.fault.is_some() {
        return ("What is wrong", vec![Part::lines([found.describe(0)])]);
    }
    let mut parts = Vec::new();
    for comparison in found.pictures.iter().map(Comparison::new) {
        parts.push(Part::Prose(comparison.legend()));
        parts.extend(comparison.rows().into_iter().map(Part::Images));
    }
    let mut rows = Vec::from_iter(
        (found.first.iter())
            .map(|it| vec![it.place.to_string(), it.expected.clone(), it.actual.clone()]),
    );
    if let more @ 1.. = found.count - found.first.len() {
        rows.push(vec![
            format!("and {more} more"),
            String::new(),
            String::new(),
        ]);
    }
    parts.push(Part::Table(&["Place", "Expected", "Actual"], rows));
    ("Expected and actual", parts)
}

pub fn images(found: &Disagreement) -> impl Iterator<Item = Image> {
    let rows = found.pictures.iter().map(|it| Comparison::new(it).rows());
    rows.flatten().flatten()
}
