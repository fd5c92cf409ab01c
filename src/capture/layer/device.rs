//! One of the program's devices: what it was opened with, and the objects that it has.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Mutex;

use crate::description::{Pipeline, Struct, Structure, Tag};
use crate::journal::{DeviceName, Note, Object};
use crate::reader::{Address, Reader, Unrecordable};
use crate::recorder::{self, locked};
use crate::{graphics, shader_objects};

pub struct Device {
    name: DeviceName,
    /// All but the create info.
    template: Pipeline,
    /// A driver may give one handle to several equal objects, so they are counted.
    objects: Mutex<HashMap<Handle, (Struct, usize)>>,
}

/// Its type and its value.
type Handle = (&'static str, u64);

/// An object that the driver is working on.
pub struct Pending {
    info: Struct,
    recorded: Option<Object>,
}

impl Device {
    pub fn new(name: DeviceName, template: Pipeline) -> Self {
        recorder::tell(&Note::Device(name.clone()));
        Device {
            name,
            template,
            objects: Mutex::default(),
        }
    }

    /// Records what the driver may compile, before it does.
    ///
    /// # Safety
    /// `first` must point to `count` valid create infos of this kind.
    pub unsafe fn start(&self, kind: &str, first: Address, count: usize) -> Vec<Option<Pending>> {
        let size = Structure::named(kind).size();
        // SAFETY: the caller's promise.
        let read = |index: usize| unsafe { self.read(kind, first.byte_add(index * size)) };
        let skip = |cause| recorder::tell(&Note::Skipped(cause));
        let mut infos = Vec::from_iter((0..count).map(|index| read(index).map_err(skip).ok()));
        if kind == "VkShaderCreateInfoEXT" {
            let shaders = (infos.into_iter()).map(|it| it.unwrap_or_else(|| Struct::new(kind)));
            infos = shader_objects::nearest(&Vec::from_iter(shaders));
        }
        Vec::from_iter(infos.into_iter().map(|info| Some(self.record(info?))))
    }

    unsafe fn read(&self, kind: &str, address: Address) -> Result<Struct, Unrecordable> {
        let objects = |name, handle| Some(locked(&self.objects).get(&(name, handle))?.0.clone());
        let reader = Reader {
            objects: &objects,
            ignored: Vec::new(),
        };
        // SAFETY: it is a valid create info of this kind.
        unsafe {
            match kind {
                graphics::GRAPHICS => graphics::read(reader, address),
                _ => reader.read(kind, address),
            }
        }
    }

    fn record(&self, mut info: Struct) -> Pending {
        const DERIVATIVE: u64 = 0x4;
        // Its parent is only a hint, and may be an index in this call.
        if is_pipeline(&info) {
            info.set("basePipelineIndex", -1);
            info.change_all(&mut |it| {
                if is_pipeline(it) || it.is("VkPipelineCreateFlags2CreateInfoKHR") {
                    it.set("flags", it.get("flags").bits() & !DERIVATIVE);
                }
            });
        }
        let pipeline = || Pipeline {
            info: info.clone(),
            ..self.template.clone()
        };
        let has_code = is_pipeline(&info) || info.is("VkShaderModuleCreateInfo");
        let recorded = has_code.then(|| recorder::start(&pipeline(), &self.name));
        let recorded = recorded.flatten();
        Pending { info, recorded }
    }

    pub fn end(&self, pending: &Pending, result: i32) {
        if let Some(object) = pending.recorded {
            recorder::tell(&Note::Ended(object, result, self.name.clone()));
        }
    }

    /// Keeps the create info for the objects that will refer to this one.
    pub fn remember(&self, pending: Pending, handle: u64) {
        let Pending { info, .. } = pending;
        let is_of_use = !is_pipeline(&info) || graphics::is_library(&info);
        if let Some(tag) = Tag::of(&info).filter(|_| is_of_use) {
            let mut objects = locked(&self.objects);
            let count = objects.get(&(tag.handle, handle)).map_or(0, |it| it.1);
            objects.insert((tag.handle, handle), (info, count + 1));
        }
    }

    pub fn forget(&self, name: &'static str, handle: u64) {
        if let Entry::Occupied(mut entry) = locked(&self.objects).entry((name, handle)) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}

fn is_pipeline(info: &Struct) -> bool {
    Tag::of(info).is_some_and(|tag| tag.handle == "VkPipeline")
}
