//! What became of a program and its pipelines.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::append::SharedArchive;
use super::journal::{DeviceName, Note, Object};
use crate::khronos::Tools;
use crate::pipeline::archive::{Archive, ObjectHash};
use crate::pipeline::description::{ArchiveWriter, Value};
use crate::pipeline::{self, Extras};

pub struct Recording {
    pub status: ExitStatus,
    /// We too were asked to end.
    pub is_dismissed: bool,
    /// Some process that the program started outlives the recording.
    pub has_survivors: bool,
    /// Where the file that the recording replaces now is.
    pub earlier: Option<PathBuf>,
    pub devices: Vec<DeviceName>,
    pub pipelines: HashSet<u64>,
    /// Those that were being built at the end, and then those that were refused.
    pub suspects: Vec<Suspect>,
    pub unknown: BTreeSet<String>,
    /// How many pipelines were left out for each cause.
    pub skipped: BTreeMap<String, usize>,
    /// Why the recording ended before the program.
    pub stopped: Option<String>,
}

#[derive(Debug)]
pub struct Suspect {
    pub object: Object,
    pub device: DeviceName,
    /// The driver's `VkResult`. There is none if it never answered.
    pub refusal: Option<i32>,
    application: u64,
}

impl Recording {
    pub(super) fn new(status: ExitStatus, is_dismissed: bool, earlier: Option<PathBuf>) -> Self {
        Recording {
            status,
            is_dismissed,
            has_survivors: false,
            earlier,
            devices: Vec::new(),
            pipelines: HashSet::new(),
            suspects: Vec::new(),
            unknown: BTreeSet::new(),
            skipped: BTreeMap::new(),
            stopped: None,
        }
    }

    pub(super) fn read_journal(&mut self, text: &str) {
        // Each object on each device, with the line that last started it and its calls under way.
        let mut all = HashMap::<_, (usize, isize, Suspect)>::new();
        let whole = text
            .split_inclusive('\n')
            .filter_map(|it| it.strip_suffix('\n'));
        for (line, note) in whole.filter_map(Note::parse).enumerate() {
            match note {
                Note::Device(device) if self.devices.contains(&device) => {}
                Note::Device(device) => self.devices.push(device),
                Note::Started(object, application, device) => {
                    if let Object::Pipeline(hash) = object {
                        self.pipelines.insert(hash);
                    }
                    let suspect = Suspect {
                        object,
                        device: device.clone(),
                        refusal: None,
                        application,
                    };
                    let entry = all.entry((object, device)).or_insert((0, 0, suspect));
                    (entry.0, entry.1) = (line, entry.1 + 1);
                }
                Note::Ended(object, result, device) => {
                    if let Some((_, calls, suspect)) = all.get_mut(&(object, device)) {
                        *calls -= 1;
                        // Other results, such as that it is not in the cache, are no errors.
                        suspect.refusal = suspect.refusal.or((result < 0).then_some(result));
                    }
                }
                Note::Unknown(name) => drop(self.unknown.insert(name)),
                Note::Skipped(cause) => *self.skipped.entry(cause).or_default() += 1,
            }
        }
        let mut all = Vec::from_iter(all.into_values());
        all.retain(|(_, calls, suspect)| *calls > 0 || suspect.refusal.is_some());
        all.sort_by_key(|&(line, calls, _)| (calls <= 0, line));
        self.suspects = Vec::from_iter(all.into_iter().map(|(_, calls, suspect)| Suspect {
            refusal: suspect.refusal.filter(|_| calls <= 0),
            ..suspect
        }));
    }
}

impl Suspect {
    /// A module that failed before it was in any pipeline gets the plainest one, which is added to
    /// the archive.
    pub fn pipeline(&self, archive: &Path, tools: &Tools) -> Result<ObjectHash, Box<dyn Error>> {
        let module = match self.object {
            Object::Pipeline(hash) => return Ok(ObjectHash(hash)),
            Object::Module(hash) => ObjectHash(hash),
        };
        let own = Archive::open(archive)?.module_of(ObjectHash(self.application), module)?;
        let words = match own.info.get("code") {
            Value::Code(words) => &words[..],
            _ => &[],
        };
        let derived = pipeline::plan(words, None, &[], &[], tools)?.describe(Extras::default())?;
        let mut writer = ArchiveWriter::new();
        writer.take();
        writer.application(&own.application, &own.features, own.enabled.as_deref());
        let hash = writer.object(&derived.info);
        SharedArchive::new(archive.to_owned()).append(&writer.take())?;
        Ok(ObjectHash(hash))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suspects_are_what_never_ended_and_then_what_was_refused() {
        let on = |name: &str| DeviceName {
            name: name.into(),
            vulkan: "1.3.0".into(),
        };
        let start = |hash, device| Note::Started(Object::Pipeline(hash), 9, on(device));
        let end = |hash, result, device| Note::Ended(Object::Pipeline(hash), result, on(device));
        let notes = [
            [start(1, "a"), end(1, -13, "a")],
            // Not in the cache.
            [start(2, "a"), end(2, 1_000_297_000, "a")],
            [start(3, "b (two words)"), start(3, "a")],
            [start(4, "a"), start(4, "a")],
            [end(3, 0, "a"), end(4, 0, "a")],
        ];
        let text: String = notes.iter().flatten().map(|it| format!("{it}\n")).collect();
        let mut recording = Recording::new(ExitStatus::default(), false, None);
        recording.read_journal(&(text + "started pipeline 5 9 1.3.0 cut of"));
        let found = (recording.suspects.iter()).map(|it| (it.object, &*it.device.name, it.refusal));
        let expected = [
            (3, "b (two words)", None),
            (4, "a", None),
            (1, "a", Some(-13)),
        ];
        let expected = expected.map(|it| (Object::Pipeline(it.0), it.1, it.2));
        assert_eq!(Vec::from_iter(found), expected);
        assert_eq!(recording.pipelines.len(), 4);
    }
}
