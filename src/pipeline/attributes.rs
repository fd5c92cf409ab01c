//! Vertex inputs, colour outputs and input attachments, location by location.

use std::collections::BTreeMap;

use spirv::{Decoration, StorageClass};

use super::locations::{MAX_LOCATIONS, Part, parts};
use super::shape::Scalar;
use super::{Attribute, PlanError, Shader};

pub fn located(shader: Option<&Shader>, class: StorageClass) -> Result<Vec<Attribute>, PlanError> {
    let Some(shader) = shader else {
        return Ok(Vec::new());
    };
    let mut all = BTreeMap::new();
    for variable in shader.variables(class) {
        for part in parts(shader, variable)? {
            let Part {
                location,
                numeric,
                bits,
                ..
            } = part;
            let components = part.lanes + part.component / bits.div_ceil(32);
            let shared = all.entry(location).or_insert(Attribute {
                location,
                numeric,
                bits,
                components,
            });
            shared.components = shared.components.max(components);
        }
    }
    Ok(all.into_values().collect())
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
