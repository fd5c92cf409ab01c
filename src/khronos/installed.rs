//! Finds a SPIRV-Tools that is newer than the built-in one.

use std::env::consts::{ARCH, DLL_SUFFIX};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use super::backend::Backend;
use super::library::Library;
use super::programs::{self, Programs};
use crate::process::{self, Cancel, Limits};

/// A year, and a number within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32, pub u32);

impl Release {
    pub const BUILT_IN: Release = Release(2025, 3);

    /// Reads `SPIRV-Tools v2025.3 v2025.3-0-g33e02568` or `SPIRV-Tools 2026.4-dev …`.
    pub(super) fn of_banner(banner: &str) -> Option<Release> {
        let version = banner.strip_prefix("SPIRV-Tools ")?.trim_start_matches('v');
        let mut numbers = version.split(|it: char| !it.is_ascii_digit());
        let mut next = || numbers.next()?.parse().ok();
        Some(Release(next()?, next()?))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SPIRV-Tools {}.{}", self.0, self.1)
    }
}

pub struct Installed {
    /// Its spirv-val.
    pub validator: PathBuf,
    /// The first line of `spirv-val --version`.
    pub banner: String,
    pub release: Release,
    backend: OnceLock<Box<dyn Backend>>,
}

impl Installed {
    pub fn new(validator: PathBuf, banner: String) -> Option<Self> {
        Some(Installed {
            validator,
            release: Release::of_banner(&banner)?,
            banner,
            backend: OnceLock::new(),
        })
    }

    /// The newer of those on `PATH` and in the Vulkan SDK, unless the built-in one is as new.
    pub fn newest() -> Option<&'static Installed> {
        static NEWEST: LazyLock<Option<Installed>> = LazyLock::new(|| {
            let sdk = std::env::var_os("VULKAN_SDK").filter(|folder| !folder.is_empty());
            let in_sdk = sdk.map(|folder| Path::new(&folder).join("bin/spirv-val"));
            let on_path = process::find_program("spirv-val");
            let in_sdk = in_sdk.filter(|path| Some(path) != on_path.as_ref());
            let found = in_sdk.into_iter().chain(on_path).filter_map(Installed::ask);
            let is_wanted = |it: &Installed| {
                it.release > Release::BUILT_IN || !cfg!(feature = "built-in-tools")
            };
            found.max_by_key(|it| it.release).filter(is_wanted)
        });
        NEWEST.as_ref()
    }

    fn ask(validator: PathBuf) -> Option<Installed> {
        let validator = std::path::absolute(validator).ok()?;
        let mut command = programs::command(&validator);
        command.arg("--version");
        let limits = Limits {
            time: Some(Duration::from_secs(20)),
            ..Limits::default()
        };
        let finished = process::run(command, limits, &Cancel::default()).ok()?;
        let banner = finished
            .stdout
            .to_string()
            .lines()
            .next()?
            .trim()
            .to_owned();
        Installed::new(validator, banner)
    }

    /// Its shared library where there is one, which spares a process for each candidate.
    pub fn backend(&self) -> &dyn Backend {
        let open = || -> Box<dyn Backend> {
            match self.library() {
                Some(library) => Box::new(library),
                None => Box::new(Programs::beside(&self.validator)),
            }
        };
        self.backend.get_or_init(open).as_ref()
    }

    fn library(&self) -> Option<Library> {
        let real = self.validator.canonicalize().ok()?;
        let prefix = real.parent()?.parent()?;
        // The last is where a build folder has it.
        let folders = ["lib", "lib64", &format!("lib/{ARCH}-linux-gnu"), "source"];
        let name = format!("libSPIRV-Tools-shared{DLL_SUFFIX}");
        let load = |folder| Library::load(&prefix.join(folder).join(&name), &self.banner);
        folders.into_iter().find_map(load)
    }
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = self.validator.parent().unwrap_or(&self.validator);
        write!(f, "{} in {folder:?}", self.release)
    }
}
