//! Vertex inputs, colour outputs and input attachments, location by location.

use std::collections::BTreeMap;

use spirv::{Decoration, StorageClass};

use super::shape::{Marks, Scalar, Shape};
use super::{Attribute, PlanError, Shader};

/// Far more than any device has.
const MAX_LOCATIONS: u32 = 1024;

pub fn located(shader: Option<&Shader>, class: StorageClass) -> Result<Vec<Attribute>, PlanError> {
    let Some(shader) = shader else {
        return Ok(Vec::new());
    };
    let mut all = BTreeMap::new();
    for variable in shader.variables(class) {
        let marks = Marks::of(shader, variable.id, None);
        if marks.built_in.is_none() {
            let mut cursor = Cursor {
                all: &mut all,
                location: 0,
                steps: 0,
            };
            cursor
                .place(&Shape::of(shader, variable)?, marks)
                .ok_or(variable.unsupported())?;
        }
    }
    Ok(all.into_values().collect())
}

struct Cursor<'a> {
    all: &'a mut BTreeMap<u32, Attribute>,
    location: u32,
    steps: u32,
}

impl Cursor<'_> {
    fn place(&mut self, shape: &Shape, marks: Marks) -> Option<()> {
        self.steps += 1;
        if self.steps > MAX_LOCATIONS {
            return None;
        }
        self.location = marks.location.unwrap_or(self.location);
        let (scalar, lanes) = match shape {
            _ if marks.built_in.is_some() => return Some(()),
            Shape::Scalar(scalar) => (*scalar, 1),
            Shape::Vector(scalar, lanes) => (*scalar, *lanes),
            Shape::Matrix(part, count) | Shape::Array(part, count) => {
                return (0..*count).try_for_each(|_| {
                    self.place(
                        part,
                        Marks {
                            location: None,
                            ..marks
                        },
                    )
                });
            }
            Shape::Struct { members, .. } => {
                return members
                    .iter()
                    .try_for_each(|(member, marks)| self.place(member, *marks));
            }
        };
        let Scalar::Number(numeric, bits) = scalar else {
            return None;
        };
        // `Component` counts in units of 32 bits.
        let skipped = marks.component.unwrap_or(0) / bits.div_ceil(32);
        let components = lanes
            .checked_add(skipped)
            .filter(|count| (1..=4).contains(count))?;
        let location = self.location;
        let shared = self.all.entry(location).or_insert(Attribute {
            location,
            numeric,
            bits,
            components,
        });
        shared.components = shared.components.max(components);
        self.location = location.checked_add((bits * lanes).div_ceil(128))?;
        Some(())
    }
}

pub fn input_attachments(shader: Option<&Shader>) -> Result<Vec<Attribute>, PlanError> {
    let Some(shader) = shader else {
        return Ok(Vec::new());
    };
    let mut all = BTreeMap::new();
    for variable in shader.variables(StorageClass::UniformConstant) {
        let Some(first) =
            shader
                .module
                .decoration_value(variable.id, None, Decoration::InputAttachmentIndex)
        else {
            continue;
        };
        let (image, count) = shader.elements(variable)?;
        let texel = shader.part(image, 0).and_then(|ty| Scalar::of(shader, ty));
        let (Some(Scalar::Number(numeric, bits)), count @ ..=MAX_LOCATIONS) =
            (texel, count.unwrap_or(1))
        else {
            return Err(variable.unsupported());
        };
        for location in first..first.saturating_add(count) {
            all.insert(
                location,
                Attribute {
                    location,
                    numeric,
                    bits,
                    components: 4,
                },
            );
        }
    }
    Ok(all.into_values().collect())
}
