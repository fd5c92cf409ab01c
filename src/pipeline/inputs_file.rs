//! [`Inputs`] as a JSON file. Every version of the format stays readable.

mod error;
mod images;
mod names;
mod parts;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use error::InputsError;

use super::subgroups::LARGEST_SUBGROUP;
use super::{Binding, Inputs, PlanError, Resource};
use crate::analysis::Analysis;
use error::{VERSION, refuse, within};
use images::{ImageEntry, SamplerEntry};
use names::Names;
use parts::{MAX_BYTES, Mark, Marked, Part, divided, joined, plain};

/// What every Vulkan device takes.
const MAX_GROUPS: u32 = 65_535;
const MAX_SIDE: u32 = 4096;

/// Read first and alone, since another version may have other fields.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Header {
    version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<String>,
    groups: Option<[u32; 3]>,
    size: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subgroup_size: Option<u32>,
    #[serde(default)]
    specialisation: Vec<Constant>,
    #[serde(default)]
    push_constants: Vec<Part>,
    #[serde(default)]
    buffers: Vec<Buffer>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    addressed_buffers: Vec<Addressed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    images: Vec<ImageEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    samplers: Vec<SamplerEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `id` and `data`")]
struct Constant {
    id: u32,
    data: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `binding` and `data`")]
struct Buffer {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default)]
    set: u32,
    binding: u32,
    #[serde(default)]
    element: u32,
    data: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `id` and `data`")]
struct Addressed {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    id: u32,
    data: Vec<Part>,
}

impl Inputs {
    pub fn to_json(&self) -> String {
        self.written(Names::default())
    }

    /// The same inputs with every default spelt out, under the names that the module has for them.
    pub fn to_json_for(&self, module: &Analysis) -> Result<String, PlanError> {
        let mut inputs = self.completed(module)?.into_owned();
        let names = Names::of(module, &mut inputs);
        Ok(inputs.written(names))
    }

    fn written(&self, mut names: Names) -> String {
        let name = |resource: Resource| names.resources.get(&resource).cloned();
        let mut data = |resource: Resource| {
            let (mut bytes, mut marks) = (
                self.contents(resource).to_vec(),
                names.members.remove(&resource).unwrap_or_default(),
            );
            for (offset, id) in self.addresses_in(resource) {
                let (offset, kind) = (offset as usize, Marked::Address(id));
                bytes.resize(bytes.len().max(offset + 8), 0);
                marks.push(Mark {
                    offset,
                    name: None,
                    kind,
                });
            }
            marks.sort_by_key(|mark| mark.offset);
            divided(&bytes, marks)
        };
        let mut file = File {
            version: VERSION,
            entry: self.entry.clone(),
            groups: Some(self.groups),
            size: Some(self.size),
            subgroup_size: self.subgroup_size,
            specialisation: Vec::new(),
            push_constants: data(Resource::PushConstants),
            buffers: Vec::new(),
            addressed_buffers: Vec::new(),
            images: (self.images.iter())
                .map(|(&at, it)| ImageEntry::of(at, it, name(at.into())))
                .collect(),
            samplers: (self.samplers.iter())
                .map(|(&at, &it)| SamplerEntry::of(at, it, name(at.into())))
                .collect(),
        };
        for (&id, bytes) in &self.specialisation {
            let data = divided(bytes, names.constants.remove(&id));
            file.specialisation.push(Constant { id, data });
        }
        let holders = self.addresses.keys().map(|&(holder, _)| holder);
        let addressed = self.addressed().into_iter().map(Resource::Addressed);
        for resource in
            BTreeSet::from_iter(self.buffers.keys().copied().chain(holders).chain(addressed))
        {
            let name = name(resource);
            match resource {
                Resource::Bound(Binding {
                    set,
                    binding,
                    element,
                }) => {
                    file.buffers.push(Buffer {
                        name,
                        set,
                        binding,
                        element,
                        data: data(resource),
                    });
                }
                Resource::Addressed(id) => file.addressed_buffers.push(Addressed {
                    name,
                    id,
                    data: data(resource),
                }),
                Resource::PushConstants => {}
            }
        }
        serde_json::to_string_pretty(&file).expect("the file has no map") + "\n"
    }

    /// Takes the bytes of a file, and the folder that the paths in it start from.
    pub fn from_json(bytes: &[u8], folder: &Path) -> Result<Self, InputsError> {
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
        if is_lossy {
            return Err(InputsError::Encoding);
        }
        match serde_json::from_str::<Header>(&text)?.version {
            None => return Err(InputsError::NoVersion),
            Some(version) if version != VERSION => return Err(InputsError::Version(version)),
            Some(_) => {}
        }
        let file: File = serde_json::from_str(&text)?;
        let mut room = MAX_BYTES;

        let mut specialisation = BTreeMap::new();
        for (index, Constant { id, data }) in file.specialisation.iter().enumerate() {
            let place = format!("specialisation[{index}]");
            let bytes = plain(&format!("{place}.data"), data, &mut room)?;
            if ![1, 2, 4, 8].contains(&bytes.len()) {
                return refuse(
                    place,
                    format!("a value takes 1, 2, 4 or 8 bytes, not {}", bytes.len()),
                );
            }
            if specialisation.insert(*id, bytes).is_some() {
                return refuse(place, format!("id {id} is given twice"));
            }
        }

        if (file.subgroup_size)
            .is_some_and(|size| !size.is_power_of_two() || size > LARGEST_SUBGROUP)
        {
            return refuse(
                "subgroup_size",
                format!("it must be a power of two up to {LARGEST_SUBGROUP}"),
            );
        }
        let default = Self::default();
        let mut inputs = Self {
            entry: file.entry.clone(),
            specialisation,
            groups: within("groups", file.groups.unwrap_or(default.groups), MAX_GROUPS)?,
            size: within("size", file.size.unwrap_or(default.size), MAX_SIDE)?,
            subgroup_size: file.subgroup_size,
            ..default
        };
        inputs.read_buffers(&file, &mut room)?;
        for (index, entry) in file.images.iter().enumerate() {
            let place = format!("images[{index}]");
            let (at, image) = entry.read(&place, folder, &mut room)?;
            if inputs.images.insert(at, image).is_some() || inputs.buffers.contains_key(&at.into())
            {
                return refuse(place, format!("{at} is given twice"));
            }
        }
        for (index, (at, sampler)) in file.samplers.iter().map(SamplerEntry::read).enumerate() {
            if inputs.samplers.insert(at, sampler).is_some() {
                return refuse(format!("samplers[{index}]"), format!("{at} is given twice"));
            }
        }
        Ok(inputs)
    }

    fn read_buffers(&mut self, file: &File, room: &mut usize) -> Result<(), InputsError> {
        let bound = file.buffers.iter().enumerate().map(|(index, buffer)| {
            let Buffer {
                set,
                binding,
                element,
                ..
            } = *buffer;
            (
                format!("buffers[{index}]"),
                Binding {
                    set,
                    binding,
                    element,
                }
                .into(),
                &buffer.data,
            )
        });
        let addressed = (file.addressed_buffers.iter().enumerate()).map(|(index, it)| {
            (
                format!("addressed_buffers[{index}]"),
                Resource::Addressed(it.id),
                &it.data,
            )
        });
        for (place, resource, parts) in bound.chain(addressed) {
            let data = joined(&format!("{place}.data"), parts, room)?;
            if data.bytes.is_empty() {
                return refuse(place, "a buffer cannot be empty");
            }
            if self.buffers.insert(resource, data.bytes).is_some() {
                return refuse(place, format!("{resource} is given twice"));
            }
            (self.addresses).extend(
                data.addresses
                    .iter()
                    .map(|&(offset, id)| ((resource, offset), id)),
            );
        }
        let pushed = joined("push_constants", &file.push_constants, room)?;
        let addresses = pushed.addresses.iter();
        (self.addresses)
            .extend(addresses.map(|&(offset, id)| ((Resource::PushConstants, offset), id)));
        self.push_constants = pushed.bytes;
        Ok(())
    }
}
