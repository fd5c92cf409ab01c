//! Where a scalar of the results lies.

use std::collections::BTreeMap;
use std::fmt;

use super::program::Format;
use crate::pipeline::{Binding, ImageShape, Inputs, Resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Buffer {
        resource: Resource,
        offset: u32,
    },
    /// Only for people: a run treats a storage image as a buffer. `z` is the depth or the layer.
    Texel {
        binding: Binding,
        z: u32,
        y: u32,
        x: u32,
        component: u32,
    },
    Pixel {
        location: u32,
        y: u32,
        x: u32,
        component: u32,
    },
}

pub type Shapes = BTreeMap<Binding, ImageShape>;

pub fn shapes(inputs: &Inputs) -> Shapes {
    inputs
        .images
        .iter()
        .map(|(&at, image)| (at, image.shape))
        .collect()
}

impl Place {
    /// `None` unless the resource is an image.
    pub(super) fn texel(resource: Resource, offset: u32, images: &Shapes) -> Option<Self> {
        let binding = resource.binding()?;
        let shape = images.get(&binding)?;
        let (components, [width, height, _]) = (shape.format.components() as u32, shape.size);
        let index = offset / 4 / components;
        Some(Self::Texel {
            binding,
            z: index / width / height,
            y: index / width % height,
            x: index % width,
            component: offset / 4 % components,
        })
    }

    /// Where the next scalar could lie.
    pub(super) fn after(mut self, format: Format) -> Self {
        match &mut self {
            Self::Buffer { offset, .. } => *offset += format.bytes(),
            Self::Pixel { component, .. } | Self::Texel { component, .. } => *component += 1,
        }
        self
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Buffer { resource, offset } => write!(out, "{resource} offset {offset}"),
            Self::Texel {
                binding,
                z,
                y,
                x,
                component,
            } => {
                write!(out, "{binding} texel ({x}, {y}, {z}) component {component}")
            }
            Self::Pixel {
                location,
                y,
                x,
                component,
            } => write!(
                out,
                "location {location} pixel ({x}, {y}) component {component}"
            ),
        }
    }
}
