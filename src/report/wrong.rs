//! What a report shows of a wrong result: values and pictures.

use super::bug::{Part, Section};
use super::png;
use crate::oracle::Disagreement;
use crate::pipeline::{Numeric, Picture};

/// Small targets are enlarged to about this many pixels, since viewers would blur them.
const SHOWN_SIDE: u32 = 256;

pub struct Image {
    /// Ends the name of its file.
    pub name: String,
    pub caption: String,
    pub png: Vec<u8>,
}

pub fn section(found: &Disagreement) -> Section {
    if found.fault.is_some() {
        return ("What is wrong", vec![Part::Code("text", found.describe(0))]);
    }
    let mut parts = Vec::new();
    let images = images(found);
    if !images.is_empty() {
        parts.push(Part::Prose(
            "The pictures clamp each component to what a screen shows. The difference shows wrong pixels in red.",
        ));
        parts.extend(images.into_iter().map(Part::Images));
    }
    let mut rows = vec![["Place", "Expected", "Actual"].map(str::to_owned).into()];
    rows.extend(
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
    parts.push(Part::Table(rows));
    ("Expected and actual", parts)
}

/// A row for each colour output.
pub fn images(found: &Disagreement) -> Vec<[Image; 3]> {
    let rows = found.pictures.iter().map(|wrong| {
        let colour = |&is_wrong| {
            if is_wrong {
                [220, 40, 40, 255]
            } else {
                [210, 210, 210, 255]
            }
        };
        let marks = Picture {
            size: wrong.expected.size,
            numeric: Numeric::Unsigned,
            pixels: wrong.is_wrong.iter().map(colour).collect(),
        };
        let location = wrong.location;
        [
            ("expected", &wrong.expected),
            ("actual", &wrong.actual),
            ("difference", &marks),
        ]
        .map(|(kind, picture)| Image {
            name: format!("{kind}-{location}.png"),
            caption: format!("Location {location}: {kind}"),
            png: png(&enlarged(picture)),
        })
    });
    rows.collect()
}

fn enlarged(picture: &Picture) -> Picture {
    let [width, height] = picture.size;
    let factor = (SHOWN_SIDE / width.max(height)).max(1);
    let pixel = |x: u32, y: u32| picture.pixels[(y / factor * width + x / factor) as usize];
    let row = |y| (0..width * factor).map(move |x| pixel(x, y));
    Picture {
        size: [width * factor, height * factor],
        numeric: picture.numeric,
        pixels: (0..height * factor).flat_map(row).collect(),
    }
}
