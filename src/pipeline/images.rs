//! The images and samplers that a shader runs on, and what a shader's types say of them.

use serde::{Deserialize, Serialize};
use spirv::{Dim, ImageFormat, Op};

use super::texels::{DEPTH32, FORMATS, RGBA8};
use super::{Numeric, TexelFormat};
use crate::analysis::Analysis;
use crate::ir::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub format: TexelFormat,
    pub size: [u32; 3],
    /// A cube takes six.
    pub layers: u32,
    pub levels: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub shape: ImageShape,
    /// Decoded. Level follows level, and within each layer follows layer.
    pub texels: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// In the order of Vulkan's numbers, as is [`Comparison`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wrap {
    #[default]
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    /// To transparent black.
    ClampToBorder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    pub filter: Filter,
    pub mipmap: Filter,
    pub wrap: Wrap,
    pub compare: Option<Comparison>,
}

impl ImageShape {
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        self.size
            .map(|side| side.checked_shr(level).unwrap_or(0).max(1))
    }

    pub fn most_levels(size: [u32; 3]) -> u32 {
        size.into_iter().fold(1, u32::max).ilog2() + 1
    }

    /// How many texels come before a level.
    pub fn start_of(&self, level: u32) -> usize {
        let count = |level| {
            self.size_at(level)
                .map(|side| side as usize)
                .iter()
                .product::<usize>()
        };
        (0..level).map(count).sum::<usize>() * self.layers as usize
    }

    /// The number of a texel, if the image has it.
    pub fn index(&self, level: i64, place: [i64; 3], layer: i64) -> Option<usize> {
        let level = u32::try_from(level)
            .ok()
            .filter(|&level| level < self.levels)?;
        let ([width, height, depth], [x, y, z]) = (self.size_at(level), place);
        let mut index = 0;
        for (at, count) in [(layer, self.layers), (z, depth), (y, height), (x, width)] {
            index =
                index * count as usize + u32::try_from(at).ok().filter(|&at| at < count)? as usize;
        }
        Some(self.start_of(level) + index)
    }

    fn texel_bytes(&self) -> usize {
        4 * self.format.components()
    }

    /// Of the decoded texels.
    pub fn bytes(&self) -> usize {
        self.start_of(self.levels) * self.texel_bytes()
    }
}

impl Image {
    /// Each component is made of a byte: as it is, or as a float from 0 to 1.
    pub fn pattern(shape: ImageShape) -> Self {
        let format = shape.format;
        let value = |index: usize| {
            let byte = (index as u32 + 1).wrapping_mul(2_654_435_761) >> 24;
            let value = match format.numeric() {
                Numeric::Float => (byte as f32 / 256.0).to_bits(),
                _ => byte,
            };
            format
                .nearest(index % format.components(), value)
                .to_le_bytes()
        };
        let texels = (0..shape.bytes() / 4).flat_map(value).collect();
        Self { shape, texels }
    }

    /// `texels` are those of the first level, or of all. Each level that they leave out takes every
    /// second texel of the one before.
    pub fn completing_levels(shape: ImageShape, mut texels: Vec<u8>) -> Self {
        let size = shape.texel_bytes();
        for level in 1..shape.levels {
            if texels.len() > shape.start_of(level) * size {
                continue;
            }
            let [width, height, depth] = shape.size_at(level).map(i64::from);
            for index in 0..width * height * depth * i64::from(shape.layers) {
                let place = [
                    index % width,
                    index / width % height,
                    index / width / height % depth,
                ];
                let layer = index / width / height / depth;
                let from = shape.index(i64::from(level) - 1, place.map(|at| 2 * at), layer);
                let from = from.unwrap_or(0) * size;
                texels.extend_from_within(from..from + size);
            }
        }
        Self { shape, texels }
    }
}

/// An `OpTypeImage` that a run can supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_storage: bool,
    pub numeric: Numeric,
    pub format: Option<TexelFormat>,
}

impl ImageType {
    /// Also looks through a sampled image. Fails with the name of what is beyond a run.
    pub fn of(module: &Analysis, ty: Id) -> Result<Self, &'static str> {
        let other = "images of this kind";
        let mut image = module.def(ty).ok_or(other)?;
        if image.op() == Op::TypeSampledImage {
            image = image.id(0).and_then(|id| module.def(id)).ok_or(other)?;
        }
        let texel = image.id(0).filter(|_| image.op() == Op::TypeImage);
        let texel = texel.and_then(|id| module.def(id)).ok_or(other)?;
        let numeric = match (texel.op(), texel.word(0), texel.word(1)) {
            (Op::TypeFloat, Some(32), None) => Numeric::Float,
            (Op::TypeInt, Some(32), Some(0)) => Numeric::Unsigned,
            (Op::TypeInt, Some(32), _) => Numeric::Signed,
            _ => return Err("texels that are not of 32 bits"),
        };
        let dim = match image.word(1).and_then(Dim::from_u32) {
            Some(Dim::DimSubpassData) => return Err("input attachments"),
            _ if image.word(4) != Some(0) => return Err("multisampled images"),
            Some(dim @ (Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube | Dim::DimBuffer)) => {
                dim
            }
            _ => return Err(other),
        };
        let format = match image.word(6).and_then(ImageFormat::from_u32).ok_or(other)? {
            ImageFormat::Unknown => None,
            known => Some(*FORMATS.iter().find(|it| it.spirv == known).ok_or(other)?),
        };
        let is_arrayed = image.word(3) == Some(1);
        if is_arrayed && matches!(dim, Dim::Dim3D | Dim::DimBuffer) {
            return Err(other);
        }
        Ok(Self {
            dim,
            is_arrayed,
            is_storage: image.word(5) == Some(2),
            numeric,
            format,
        })
    }

    /// Of one layer.
    pub fn axes(self) -> usize {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    pub fn is_cube(self) -> bool {
        self.dim == Dim::DimCube
    }

    fn has_levels(self) -> bool {
        !self.is_storage && self.dim != Dim::DimBuffer
    }

    /// `is_compared` says whether the shader takes it for a depth.
    pub fn default_shape(self, is_compared: bool) -> ImageShape {
        let named = |name| TexelFormat::named(name).unwrap_or(RGBA8);
        let format = self.format.unwrap_or_else(|| match self.numeric {
            Numeric::Float if is_compared => DEPTH32,
            Numeric::Float if self.has_levels() => RGBA8,
            Numeric::Float => named("rgba32f"),
            Numeric::Signed => named("rgba32i"),
            Numeric::Unsigned => named("rgba32ui"),
        });
        let side = match self.dim {
            Dim::DimBuffer => 1024,
            Dim::Dim1D | Dim::Dim2D if self.is_storage => 32,
            _ => 8,
        };
        let size = [0, 1, 2].map(|axis| if axis < self.axes() { side } else { 1 });
        ImageShape {
            format,
            size,
            layers: (1 + u32::from(self.is_arrayed)) * if self.is_cube() { 6 } else { 1 },
            levels: if self.has_levels() {
                ImageShape::most_levels(size)
            } else {
                1
            },
        }
    }

    /// What the type demands and the shape is not.
    pub fn misfit(self, shape: &ImageShape) -> Option<String> {
        let faces = if self.is_cube() { 6 } else { 1 };
        let demand = match self.format {
            Some(format) if format != shape.format => format!("the format {}", format.name),
            _ if shape.format.numeric() != self.numeric => {
                format!("{:?} texels", self.numeric).to_lowercase()
            }
            _ if shape.format == DEPTH32 && !self.has_levels() => "a colour format".to_owned(),
            _ if shape.size[self.axes()..].iter().any(|&side| side != 1) => {
                format!("a size in {}D", self.axes())
            }
            _ if self.is_cube() && shape.size[0] != shape.size[1] => "square faces".to_owned(),
            _ if self.is_arrayed && !shape.layers.is_multiple_of(faces) => {
                "six layers for each cube".to_owned()
            }
            _ if !self.is_arrayed && shape.layers != faces => format!("`layers` of {faces}"),
            _ if shape.levels > 1 && !self.has_levels() => "one level".to_owned(),
            _ => return None,
        };
        Some(demand)
    }
}
