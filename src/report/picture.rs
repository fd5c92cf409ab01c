//! A fragment shader's output as a PNG.

use crate::pipeline::{Numeric, Picture};

/// RGBA with 8 bits each: floats from 0 to 1 and integers from 0 to 255, both clamped. A picture
/// with no alpha at all is made opaque, or a shader that leaves alpha out would show nothing.
pub fn png(picture: &Picture) -> Vec<u8> {
    let byte = |bits: u32| match picture.numeric {
        Numeric::Float => (f32::from_bits(bits) * 255.0).round() as u8,
        Numeric::Signed => bits.cast_signed().clamp(0, 255) as u8,
        Numeric::Unsigned => bits.min(255) as u8,
    };
    let mut pixels: Vec<_> = picture.pixels.iter().map(|it| it.map(byte)).collect();
    if pixels.iter().all(|pixel| pixel[3] == 0) {
        pixels.iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
    }
    encode(picture.size, &pixels)
}

pub(super) fn encode([width, height]: [u32; 2], pixels: &[[u8; 4]]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let encode = || {
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()
    };
    encode().expect("a picture has as many pixels as its size says, and at least one");
    file
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(numeric: Numeric, pixel: [u32; 4]) -> [u8; 4] {
        let file = png(&Picture {
            size: [1, 1],
            numeric,
            pixels: vec![pixel],
        });
        let mut bytes = [0; 4];
        let decoder = png::Decoder::new(std::io::Cursor::new(file));
        decoder.read_info().unwrap().next_frame(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn components_are_clamped_and_a_picture_is_never_invisible() {
        let floats = [-1.0, f32::NAN, 7.0, 0.5].map(f32::to_bits);
        assert_eq!(decoded(Numeric::Float, floats), [0, 0, 255, 128]);
        let integers = [u32::MAX, 300, 7, 0];
        assert_eq!(decoded(Numeric::Signed, integers), [0, 255, 7, 255]);
        assert_eq!(decoded(Numeric::Unsigned, integers), [255, 255, 7, 255]);
    }
}
