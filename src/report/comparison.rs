//! The expected and the actual picture of one output, drawn so that they differ where the values do.

use std::array;

use super::parts::Image;
use super::picture::encode;
use crate::oracle::WrongPicture;
use crate::pipeline::Numeric;

/// Pictures get about this many pixels a side, since a viewer that scales them blurs or drops some.
const SIDE: u32 = 256;
/// The pixels that a close-up shows, a side. A target with over four times as many gets one.
const CLOSE_UP: u32 = 16;
/// An alpha of 0 must not hide the colour.
const FAINTEST: f64 = 64.0;

const NOT_A_NUMBER: [u8; 4] = [255, 0, 255, 255];
/// Beside a NaN, numbers are dimmed, or one of them could have its colour.
const DIMMED: f64 = 0.7;
const WRONG: [u8; 4] = [220, 40, 40, 255];
const RIGHT: [u8; 4] = [210, 210, 210, 255];

pub struct Comparison<'a> {
    wrong: &'a WrongPicture,
    /// For each component, the values that are darkest and brightest in both pictures.
    ranges: [(f64, f64); 4],
    is_alpha_wrong: bool,
    has_nan: bool,
}

fn value(numeric: Numeric, bits: u32) -> f64 {
    match numeric {
        Numeric::Float => f32::from_bits(bits).into(),
        Numeric::Signed => bits.cast_signed().into(),
        Numeric::Unsigned => bits.into(),
    }
}

fn white(numeric: Numeric) -> f64 {
    match numeric {
        Numeric::Float => 1.0,
        Numeric::Signed | Numeric::Unsigned => 255.0,
    }
}

/// From 0 to 1. What lies beyond black or white is logarithmic, or one wild value would darken all others.
fn brightness(value: f64, (low, high): (f64, f64), white: f64) -> f64 {
    let beyond = |excess: f64, most: f64| match most > 0.0 {
        true => 0.5 * excess.clamp(0.0, most).ln_1p() / most.ln_1p(),
        false => 0.0,
    };
    let level = |it: f64| {
        (it / white).clamp(0.0, 1.0) + beyond(it - white, high - white) - beyond(-it, -low)
    };
    (level(value) - level(low)) / (level(high) - level(low))
}

impl<'a> Comparison<'a> {
    pub fn new(wrong: &'a WrongPicture) -> Self {
        let (expected, actual) = (&wrong.expected.pixels, &wrong.actual.pixels);
        let numeric = wrong.expected.numeric;
        let places = || (0..expected.len()).filter(|&at| wrong.is_wrong[at]);
        let range = |component: usize| {
            let pixels = expected.iter().chain(places().map(|at| &actual[at]));
            let values = pixels.map(|pixel| value(numeric, pixel[component]));
            let finite = values.clone().filter(|it| it.is_finite());
            let (low, high) = finite.fold((0.0, white(numeric)), |(low, high), it| {
                (it.min(low), it.max(high))
            });
            // An infinity must not look like the largest number.
            let room = |end: f64| f64::from(values.clone().any(|it| it == end)) * (high - low);
            (low - room(f64::NEG_INFINITY), high + room(f64::INFINITY))
        };
        Comparison {
            wrong,
            ranges: array::from_fn(range),
            is_alpha_wrong: places().any(|at| expected[at][3] != actual[at][3]),
            has_nan: (places().flat_map(|at| expected[at].into_iter().chain(actual[at])))
                .any(|bits| value(numeric, bits).is_nan()),
        }
    }

    /// How to read the pictures.
    pub fn legend(&self) -> String {
        let names = ["red", "green", "blue", "alpha"];
        let shown = names.iter().zip(self.ranges);
        let ranges =
            (shown.take(3 + usize::from(self.is_alpha_wrong))).map(|(name, (low, high))| {
                format!("{name} from {:?} to {:?}", low as f32, high as f32)
            });
        format!(
            "Location {}: both pictures span {}. NaN is magenta, and the difference has the wrong pixels in red.",
            self.wrong.location,
            Vec::from_iter(ranges).join(", ")
        )
    }

    /// The whole target, and a close-up of its first wrong pixel if that is hard to see.
    pub fn rows(&self) -> Vec<[Image; 3]> {
        let (location, size) = (self.wrong.location, self.wrong.expected.size);
        let whole = self.row([0, 0], size, "", &format!("Location {location}"));
        let first = self.wrong.is_wrong.iter().position(|&it| it);
        let is_large = size[0].max(size[1]) > 4 * CLOSE_UP;
        let close_up = first.filter(|_| is_large).map(|first| {
            let [x, y] = [first as u32 % size[0], first as u32 / size[0]];
            let part = size.map(|side| side.min(CLOSE_UP));
            let start = |axis: usize| [x, y][axis].saturating_sub(CLOSE_UP / 2);
            let corner = array::from_fn(|axis| start(axis).min(size[axis] - part[axis]));
            self.row(corner, part, "-close", &format!("Around ({x}, {y})"))
        });
        [whole].into_iter().chain(close_up).collect()
    }

    /// Where several pixels must share one, it shows a wrong one of them.
    fn row(&self, corner: [u32; 2], size: [u32; 2], suffix: &str, caption: &str) -> [Image; 3] {
        let (wrong, longest) = (self.wrong, size[0].max(size[1]));
        let block = match longest {
            ..=SIDE => 1,
            _ => longest.div_ceil(SIDE / 2),
        };
        let zoom = SIDE / longest.div_ceil(block);
        let shown = size.map(|side| side.div_ceil(block) * zoom);
        let source = |at: u32| {
            let span = |axis: usize| {
                let start = [at % shown[0], at / shown[0]][axis] / zoom * block;
                corner[axis] + start..corner[axis] + size[axis].min(start + block)
            };
            let index = |x, y| (y * wrong.expected.size[0] + x) as usize;
            let mut places = span(1).flat_map(|y| span(0).map(move |x| index(x, y)));
            (places.find(|&place| wrong.is_wrong[place]))
                .unwrap_or(index(span(0).start, span(1).start))
        };
        let sources = Vec::from_iter((0..shown[0] * shown[1]).map(source));
        let image = |kind: &str, colour: &dyn Fn(usize) -> [u8; 4]| Image {
            name: format!("{kind}-{}{suffix}.png", wrong.location),
            caption: format!("{caption}: {kind}"),
            png: encode(shown, &Vec::from_iter(sources.iter().map(|&at| colour(at)))),
        };
        let mark = |at: usize| if wrong.is_wrong[at] { WRONG } else { RIGHT };
        [
            image("expected", &|at| self.colour(wrong.expected.pixels[at])),
            image("actual", &|at| self.colour(wrong.actual.pixels[at])),
            image("difference", &mark),
        ]
    }

    fn colour(&self, pixel: [u32; 4]) -> [u8; 4] {
        let [red, green, blue, alpha] = array::from_fn(|component| {
            let numeric = self.wrong.expected.numeric;
            let value = value(numeric, pixel[component]);
            brightness(value, self.ranges[component], white(numeric))
        });
        let alpha = if self.is_alpha_wrong { alpha } else { 1.0 };
        let alpha = (FAINTEST + alpha * (255.0 - FAINTEST)) / 255.0;
        let gain = if self.has_nan { DIMMED } else { 1.0 };
        match [red * gain, green * gain, blue * gain, alpha] {
            shares if shares.iter().any(|it| it.is_nan()) => NOT_A_NUMBER,
            shares => shares.map(|share| (share * 255.0).round() as u8),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Picture;

    /// For each row of images, the pixels in which the first two differ. They are the marked ones.
    fn differing(size: [u32; 2], at: usize, expected: [f32; 4], actual: [f32; 4]) -> Vec<usize> {
        let picture = || Picture {
            size,
            numeric: Numeric::Float,
            pixels: vec![expected.map(f32::to_bits); (size[0] * size[1]) as usize],
        };
        let mut wrong = WrongPicture {
            location: 0,
            is_wrong: vec![false; picture().pixels.len()],
            expected: picture(),
            actual: picture(),
        };
        (wrong.actual.pixels[at], wrong.is_wrong[at]) = (actual.map(f32::to_bits), true);
        let pixels = |image: Image| {
            let decoder = png::Decoder::new(std::io::Cursor::new(image.png));
            let mut reader = decoder.read_info().unwrap();
            assert!(reader.info().width <= SIDE && reader.info().height <= SIDE);
            let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
            reader.next_frame(&mut bytes).unwrap();
            bytes.as_chunks::<4>().0.to_vec()
        };
        let count = |row: [Image; 3]| {
            let [expected, actual, marks] = row.map(pixels);
            assert!(expected.iter().all(|pixel| pixel[3] > 0));
            assert!(
                (0..marks.len()).all(|at| (expected[at] != actual[at]) == (marks[at] == WRONG))
            );
            marks.iter().filter(|&&mark| mark == WRONG).count()
        };
        Vec::from_iter(Comparison::new(&wrong).rows().into_iter().map(count))
    }

    #[test]
    fn pictures_differ_just_where_a_value_is_wrong() {
        for actual in [
            [2.0, -1.0, 1.0, 1.0],
            [3.0, -1.0, 1.0, 0.0],
            [2.0, -2.0, 1.0, 0.0],
            [2.0, -1.0, f32::INFINITY, 0.0],
            [2.0, f32::NAN, 1.0, 0.0],
        ] {
            assert_eq!(differing([16, 1], 5, [2.0, -1.0, 1.0, 0.0], actual), [256]);
        }
    }

    #[test]
    fn one_wrong_pixel_shows_on_a_large_target() {
        for (width, at) in [(1024, 1024 + 515), (1001, 3002), (1024, 0)] {
            assert_eq!(differing([width, 3], at, [0.0; 4], [1.0; 4]), [4, 256]);
        }
    }
}
