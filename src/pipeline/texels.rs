//! The formats of texels. Once decoded, each component of a texel takes 32 bits.

use half::f16;
use spirv::ImageFormat as Spv;

use super::Numeric;
use Encoding::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    Snorm,
    Float,
    Uint,
    Sint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    /// As in GLSL.
    pub name: &'static str,
    pub spirv: Spv,
    /// Its `VkFormat`.
    pub vulkan: i32,
    pub encoding: Encoding,
    /// The bits of each component, from the lowest.
    pub widths: &'static [u8],
}

const fn format(
    name: &'static str,
    spirv: Spv,
    vulkan: i32,
    encoding: Encoding,
    widths: &'static [u8],
) -> TexelFormat {
    TexelFormat {
        name,
        spirv,
        vulkan,
        encoding,
        widths,
    }
}

pub const RGBA8: TexelFormat = format("rgba8", Spv::Rgba8, 37, Unorm, &[8; 4]);
pub const DEPTH32: TexelFormat = format("depth32f", Spv::Unknown, 126, Float, &[32]);

#[rustfmt::skip]
pub const FORMATS: &[TexelFormat] = &[
    RGBA8,
    DEPTH32,
    format("r8", Spv::R8, 9, Unorm, &[8; 1]),
    format("rg8", Spv::Rg8, 16, Unorm, &[8; 2]),
    format("r16", Spv::R16, 70, Unorm, &[16; 1]),
    format("rg16", Spv::Rg16, 77, Unorm, &[16; 2]),
    format("rgba16", Spv::Rgba16, 91, Unorm, &[16; 4]),
    format("r8_snorm", Spv::R8Snorm, 10, Snorm, &[8; 1]),
    format("rg8_snorm", Spv::Rg8Snorm, 17, Snorm, &[8; 2]),
    format("rgba8_snorm", Spv::Rgba8Snorm, 38, Snorm, &[8; 4]),
    format("r16_snorm", Spv::R16Snorm, 71, Snorm, &[16; 1]),
    format("rg16_snorm", Spv::Rg16Snorm, 78, Snorm, &[16; 2]),
    format("rgba16_snorm", Spv::Rgba16Snorm, 92, Snorm, &[16; 4]),
    format("r16f", Spv::R16f, 76, Float, &[16; 1]),
    format("rg16f", Spv::Rg16f, 83, Float, &[16; 2]),
    format("rgba16f", Spv::Rgba16f, 97, Float, &[16; 4]),
    format("r32f", Spv::R32f, 100, Float, &[32; 1]),
    format("rg32f", Spv::Rg32f, 103, Float, &[32; 2]),
    format("rgba32f", Spv::Rgba32f, 109, Float, &[32; 4]),
    format("r8ui", Spv::R8ui, 13, Uint, &[8; 1]),
    format("rg8ui", Spv::Rg8ui, 20, Uint, &[8; 2]),
    format("rgba8ui", Spv::Rgba8ui, 41, Uint, &[8; 4]),
    format("r16ui", Spv::R16ui, 74, Uint, &[16; 1]),
    format("rg16ui", Spv::Rg16ui, 81, Uint, &[16; 2]),
    format("rgba16ui", Spv::Rgba16ui, 95, Uint, &[16; 4]),
    format("r32ui", Spv::R32ui, 98, Uint, &[32; 1]),
    format("rg32ui", Spv::Rg32ui, 101, Uint, &[32; 2]),
    format("rgba32ui", Spv::Rgba32ui, 107, Uint, &[32; 4]),
    format("r8i", Spv::R8i, 14, Sint, &[8; 1]),
    format("rg8i", Spv::Rg8i, 21, Sint, &[8; 2]),
    format("rgba8i", Spv::Rgba8i, 42, Sint, &[8; 4]),
    format("r16i", Spv::R16i, 75, Sint, &[16; 1]),
    format("rg16i", Spv::Rg16i, 82, Sint, &[16; 2]),
    format("rgba16i", Spv::Rgba16i, 96, Sint, &[16; 4]),
    format("r32i", Spv::R32i, 99, Sint, &[32; 1]),
    format("rg32i", Spv::Rg32i, 102, Sint, &[32; 2]),
    format("rgba32i", Spv::Rgba32i, 108, Sint, &[32; 4]),
    format("rgb10_a2", Spv::Rgb10A2, 64, Unorm, &[10, 10, 10, 2]),
    format("rgb10_a2ui", Spv::Rgb10a2ui, 68, Uint, &[10, 10, 10, 2]),
    format("r11f_g11f_b10f", Spv::R11fG11fB10f, 122, Float, &[11, 11, 10]),
];

impl TexelFormat {
    pub fn named(name: &str) -> Option<Self> {
        FORMATS.iter().find(|it| it.name == name).copied()
    }

    pub fn numeric(self) -> Numeric {
        match self.encoding {
            Unorm | Snorm | Float => Numeric::Float,
            Uint => Numeric::Unsigned,
            Sint => Numeric::Signed,
        }
    }

    pub fn components(self) -> usize {
        self.widths.len()
    }

    pub fn bytes(self) -> usize {
        usize::from(self.widths.iter().sum::<u8>() / 8)
    }

    /// The field that stands for 1, if the format is normalised.
    pub fn steps(self, component: usize) -> Option<f64> {
        let bits = match self.encoding {
            Unorm => self.widths[component],
            Snorm => self.widths[component] - 1,
            _ => return None,
        };
        Some(f64::from((1u32 << bits) - 1))
    }

    /// The nearest that a component can hold.
    pub fn nearest(self, component: usize, value: u32) -> u32 {
        self.decode_field(component, self.encode_field(component, value))
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<u8> {
        let mut values = Vec::new();
        for texel in bytes.chunks_exact(self.bytes()) {
            let mut bits = texel
                .iter()
                .rfold(0, |high, &low| high << 8 | u128::from(low));
            for (component, &width) in self.widths.iter().enumerate() {
                let field = bits as u32 & u32::MAX >> (32 - width);
                values.extend(self.decode_field(component, field).to_le_bytes());
                bits >>= width;
            }
        }
        values
    }

    pub fn encode(self, values: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for texel in values.as_chunks().0.chunks_exact(self.components()) {
            let bits = texel
                .iter()
                .enumerate()
                .rfold(0, |high: u128, (component, &value)| {
                    let field = self.encode_field(component, u32::from_le_bytes(value));
                    high << self.widths[component] | u128::from(field)
                });
            bytes.extend(&bits.to_le_bytes()[..self.bytes()]);
        }
        bytes
    }

    fn decode_field(self, component: usize, field: u32) -> u32 {
        let width = self.widths[component];
        let signed = (field << (32 - width)).cast_signed() >> (32 - width);
        let steps = self.steps(component).unwrap_or(1.0);
        match (self.encoding, width) {
            (Uint, _) | (Float, 32) => field,
            (Sint, _) => signed.cast_unsigned(),
            (Unorm, _) => ((f64::from(field) / steps) as f32).to_bits(),
            (Snorm, _) => ((f64::from(signed) / steps).max(-1.0) as f32).to_bits(),
            // A float of 10 or 11 bits is a half without its sign and its lowest bits.
            (Float, _) => f16::from_bits((field << 15u8.saturating_sub(width)) as u16)
                .to_f32()
                .to_bits(),
        }
    }

    fn encode_field(self, component: usize, value: u32) -> u32 {
        let (width, number) = (self.widths[component], f32::from_bits(value));
        let scaled = |least| {
            (f64::from(number).clamp(least, 1.0) * self.steps(component).unwrap_or(1.0)).round()
        };
        let field = match (self.encoding, width) {
            (Uint | Sint, _) | (Float, 32) => value,
            (Unorm, _) => scaled(0.0) as u32,
            (Snorm, _) => (scaled(-1.0) as i32).cast_unsigned(),
            (Float, 16) => f16::from_f32(number).to_bits().into(),
            (Float, _) if number < 0.0 => 0,
            (Float, _) => u32::from(f16::from_f32(number).to_bits()) >> (15 - width),
        };
        field & u32::MAX >> (32 - width)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoded_texels_survive_the_way_to_a_driver_and_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for format in FORMATS {
            let bytes = Vec::from_iter((0..64 * format.bytes()).map(|_| random.u8(..)));
            let values = format.decode(&bytes);
            assert_eq!(
                format.decode(&format.encode(&values)),
                values,
                "{}",
                format.name
            );
        }
    }

    #[test]
    fn components_count_from_the_lowest_bits() {
        let floats = |name, bytes: &[u8]| -> Vec<f32> {
            bytemuck::pod_collect_to_vec(&TexelFormat::named(name).unwrap().decode(bytes))
        };
        assert_eq!(floats("rgba8", &[0, 51, 255, 0]), [0.0, 0.2, 1.0, 0.0]);
        assert_eq!(floats("rg8_snorm", &[0x80, 0x7f]), [-1.0, 1.0]);
        assert_eq!(
            floats("r11f_g11f_b10f", &0x8000_03c0u32.to_le_bytes()),
            [1.0, 0.0, 2.0]
        );
    }
}
