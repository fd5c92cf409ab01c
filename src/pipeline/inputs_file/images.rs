//! The entries for images and samplers.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::{InputsError, refuse, within};
use super::parts::{MAX_BYTES, Part, divided, plain};
use crate::pipeline::texels::{FORMATS, RGBA8};
use crate::pipeline::{Binding, Comparison, Filter, Image, ImageShape, Sampler, TexelFormat, Wrap};

/// What every Vulkan device takes in a texel buffer.
const MAX_SIDE: u32 = 65_536;
const MAX_LAYERS: u32 = 256;

#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `binding`, and `png` or `format` and `size`"
)]
pub struct ImageEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default)]
    set: u32,
    binding: u32,
    #[serde(default)]
    element: u32,
    #[serde(skip_serializing)]
    png: Option<PathBuf>,
    format: Option<String>,
    size: Option<Vec<u32>>,
    layers: Option<u32>,
    levels: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Vec<Part>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `binding`")]
pub struct SamplerEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default)]
    set: u32,
    binding: u32,
    #[serde(default)]
    element: u32,
    #[serde(default)]
    filter: Filter,
    #[serde(default)]
    mipmap: Filter,
    #[serde(default)]
    wrap: Wrap,
    #[serde(skip_serializing_if = "Option::is_none")]
    compare: Option<Comparison>,
}

impl SamplerEntry {
    pub fn of(at: Binding, sampler: Sampler, name: Option<String>) -> Self {
        Self {
            name,
            set: at.set,
            binding: at.binding,
            element: at.element,
            filter: sampler.filter,
            mipmap: sampler.mipmap,
            wrap: sampler.wrap,
            compare: sampler.compare,
        }
    }

    pub fn read(&self) -> (Binding, Sampler) {
        let Self {
            set,
            binding,
            element,
            filter,
            mipmap,
            wrap,
            compare,
            ..
        } = *self;
        (
            Binding {
                set,
                binding,
                element,
            },
            Sampler {
                filter,
                mipmap,
                wrap,
                compare,
            },
        )
    }
}

impl ImageEntry {
    pub fn of(at: Binding, image: &Image, name: Option<String>) -> Self {
        let shape = image.shape;
        let axes = shape.size.iter().rposition(|&side| side > 1).unwrap_or(0) + 1;
        let is_pattern = *image == Image::pattern(shape);
        Self {
            name,
            set: at.set,
            binding: at.binding,
            element: at.element,
            png: None,
            format: Some(shape.format.name.to_owned()),
            size: Some(shape.size[..axes].to_vec()),
            layers: Some(shape.layers),
            levels: Some(shape.levels),
            data: (!is_pattern).then(|| divided(&shape.format.encode(&image.texels), [])),
        }
    }

    /// A PNG is looked for from `folder`.
    pub fn read(
        &self,
        place: &str,
        folder: &Path,
        room: &mut usize,
    ) -> Result<(Binding, Image), InputsError> {
        let field = |name| format!("{place}.{name}");
        let (format, size, bytes) = match (&self.png, &self.format, &self.size, &self.data) {
            (Some(path), None, None, None) => match read_png(&folder.join(path), *room) {
                Ok(([width, height], bytes)) => (RGBA8, vec![width, height], Some(bytes)),
                Err(cause) => {
                    return refuse(field("png"), format!("cannot read {path:?}: {cause}"));
                }
            },
            (None, Some(name), Some(size), data) => {
                let Some(format) = TexelFormat::named(name) else {
                    let known = Vec::from_iter(FORMATS.iter().map(|it| it.name)).join(", ");
                    return refuse(field("format"), format!("{name:?} is none of {known}"));
                };
                let bytes = data
                    .as_ref()
                    .map(|parts| plain(&field("data"), parts, &mut { *room }));
                (format, size.clone(), bytes.transpose()?)
            }
            _ => {
                return refuse(
                    place,
                    "give either `png`, or `format` and `size` with any `data`",
                );
            }
        };
        if !(1..=3).contains(&size.len()) {
            return refuse(field("size"), "it takes one to three numbers");
        }
        let [layers] = within(&field("layers"), [self.layers.unwrap_or(1)], MAX_LAYERS)?;
        let mut size = within(
            &field("size"),
            [0, 1, 2].map(|axis| *size.get(axis).unwrap_or(&1)),
            MAX_SIDE,
        )?;
        if self.png.is_some() {
            if !size[1].is_multiple_of(layers) {
                return refuse(
                    field("layers"),
                    format!("a height of {} is not {layers} layers", size[1]),
                );
            }
            size[1] /= layers;
        }
        let [levels] = within(
            &field("levels"),
            [self.levels.unwrap_or(1)],
            ImageShape::most_levels(size),
        )?;
        let shape = ImageShape {
            format,
            size,
            layers,
            levels,
        };
        let Some(left) = room.checked_sub(shape.bytes()) else {
            let limit = MAX_BYTES >> 20;
            return refuse(
                place,
                format!(
                    "the file's data may take {limit} MiB in all, at 4 bytes for each component of a texel"
                ),
            );
        };
        *room = left;
        let [first, all] = [1, levels].map(|level| shape.start_of(level) * format.bytes());
        let image = match bytes {
            None => Image::pattern(shape),
            Some(bytes) if [first, all].contains(&bytes.len()) => {
                Image::completing_levels(shape, format.decode(&bytes))
            }
            Some(bytes) => {
                let levels = if all > first {
                    format!(", or {all} with all levels")
                } else {
                    String::new()
                };
                return refuse(
                    field("data"),
                    format!("the image takes {first} bytes{levels}, not {}", bytes.len()),
                );
            }
        };
        let Self {
            set,
            binding,
            element,
            ..
        } = *self;
        Ok((
            Binding {
                set,
                binding,
                element,
            },
            image,
        ))
    }
}

/// As RGBA of 8 bits each, with no change of colour space.
fn read_png(path: &Path, room: usize) -> Result<([u32; 2], Vec<u8>), Box<dyn std::error::Error>> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = reader.output_buffer_size().filter(|&size| size <= room);
    let mut bytes = vec![0; size.ok_or("it is too large")?];
    let frame = reader.next_frame(&mut bytes)?;
    let rgba = |pixel: &[u8]| match *pixel {
        [grey] => [grey, grey, grey, u8::MAX],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, u8::MAX],
        _ => [0, 1, 2, 3].map(|component| pixel[component]),
    };
    let pixels = bytes[..frame.buffer_size()].chunks_exact(frame.color_type.samples());
    Ok(([frame.width, frame.height], pixels.flat_map(rgba).collect()))
}
