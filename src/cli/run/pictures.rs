//! A fragment shader's colour outputs, as files and as text.

use std::collections::BTreeMap;

use crate::cli::args::RunArgs;
use crate::cli::error::CliError;
use crate::cli::print;
use crate::formats::Destination;
use crate::pipeline::{Numeric, Picture};
use crate::report;
use crate::session::{SessionError, named_after};

/// The lowest location gets the name itself. `kind` is empty, or a word and a dot to go before `png`.
pub fn save(pictures: &BTreeMap<u32, Picture>, kind: &str, args: &RunArgs) -> Result<(), CliError> {
    let default = named_after(&args.input, ".png");
    let first = args.output.as_ref().unwrap_or(&default);
    for (index, (location, picture)) in pictures.iter().enumerate() {
        let ending = match index {
            0 => format!("{kind}png"),
            _ => format!("{location}.{kind}png"),
        };
        let path = match ending.as_str() {
            "png" => first.clone(),
            // A pipe or a device has no folder of its own to put files in.
            _ if first.is_file() => first.with_extension(ending),
            _ => default.with_extension(ending),
        };
        let file = Destination::new(&path)?;
        let mut sources = [
            Some(&args.input),
            args.against.as_ref(),
            args.inputs.as_ref(),
        ]
        .into_iter()
        .flatten();
        if sources.any(|source| file.replaces(source)) {
            let (writer, victim) = ("picture", "input");
            return Err(SessionError::Overwrite {
                writer,
                path,
                victim,
            }
            .into());
        }
        file.finish(&report::png(picture))?;
        let [width, height] = picture.size;
        print::result(&format!(
            "location {location}: {width} by {height} pixels, saved in {path:?}"
        ));
    }
    if args.output.is_some() && pictures.is_empty() && kind.is_empty() {
        print::status("warning: the shader has no colour output, so no picture is saved");
    }
    Ok(())
}

/// Each pixel has its place, its words in hexadecimal, and those as numbers.
pub fn lines(location: u32, picture: &Picture) -> Vec<String> {
    let number = |word: u32| match picture.numeric {
        Numeric::Float => format!("{:?}", f32::from_bits(word)),
        Numeric::Signed => word.cast_signed().to_string(),
        Numeric::Unsigned => word.to_string(),
    };
    let line = |(index, pixel): (u32, &[u32; 4])| {
        let (x, y) = (index % picture.size[0], index / picture.size[0]);
        let (digits, numbers) = (pixel.map(|word| format!("{word:08x}")), pixel.map(number));
        format!("  ({x}, {y}): {} | {}", digits.join(" "), numbers.join(" "))
    };
    let heading = format!("location {location}:");
    [heading]
        .into_iter()
        .chain((0..).zip(&picture.pixels).map(line))
        .collect()
}
