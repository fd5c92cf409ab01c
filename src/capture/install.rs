//! Writes the layer to a temporary folder, and points one command's Vulkan loader at it.
//!
//! It is an implicit layer. The variables that name explicit ones are the user's, launchers replace
//! them, and the loader warns the program of their use.

use std::env;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use super::error::{CaptureError, unwritten};
use super::journal;
use crate::process::Temporary;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));
const NAME: &str = "VK_LAYER_SPV_REDUCE_capture";

/// The folder also holds the journal.
pub fn install() -> Result<Temporary, CaptureError> {
    let folder = Temporary::folder().map_err(unwritten(env::temp_dir()))?;
    // A colon would split the folder's name in a list of folders.
    if folder.path().as_os_str().as_bytes().contains(&b':') || forbids_code(folder.path()) {
        return Err(CaptureError::Unloadable(env::temp_dir()));
    }
    let manifest = serde_json::json!({
        "file_format_version": "1.2.1",
        "layer": {
            "name": NAME,
            "type": "GLOBAL",
            "library_path": "../../layer.so",
            "library_arch": usize::BITS.to_string(),
            "api_version": "1.4.0",
            "implementation_version": "1",
            "description": "Records pipelines for spv-reduce",
            "disable_environment": {"SPV_REDUCE_CAPTURE_OFF": "1"},
        },
    });
    let (manifests, within) = (manifests(folder.path()), |name| folder.path().join(name));
    fs::create_dir_all(&manifests).map_err(unwritten(&manifests))?;
    for (path, bytes) in [
        (within("layer.so"), LIBRARY),
        (within(journal::JOURNAL_FILE), &[]),
        (within(journal::STOP_FILE), &[0; journal::STOP_BYTES]),
        (
            manifests.join("layer.json"),
            manifest.to_string().as_bytes(),
        ),
    ] {
        fs::write(&path, bytes).map_err(unwritten(&path))?;
    }
    Ok(folder)
}

fn manifests(folder: &Path) -> std::path::PathBuf {
    folder.join("vulkan/implicit_layer.d")
}

fn forbids_code(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    return rustix::fs::statvfs(folder)
        .is_ok_and(|it| it.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC));
    #[cfg(not(target_os = "linux"))]
    return !folder.exists();
}

/// Both paths are absolute.
pub fn enable(command: &mut Command, folder: &Path, archive: &Path) {
    let given = |name| env::var_os(name).filter(|it| !it.is_empty());
    let mut extend = |name, default: &str, separator, ours: &Path| {
        let mut list = given(name).unwrap_or(default.into());
        list.push(if list.is_empty() { "" } else { separator });
        list.push(ours);
        command.env(name, list);
    };
    extend("XDG_CONFIG_DIRS", "/etc/xdg", ":", folder);
    // This one replaces the search of the standard folders.
    if given("VK_IMPLICIT_LAYER_PATH").is_some() {
        extend("VK_IMPLICIT_LAYER_PATH", "", ":", &manifests(folder));
    }
    if given("VK_LOADER_LAYERS_DISABLE").is_some() {
        extend("VK_LOADER_LAYERS_ENABLE", "", ",", Path::new(NAME));
    }
    command.env(journal::FOLDER_VARIABLE, folder);
    command.env(journal::ARCHIVE_VARIABLE, archive);
}
