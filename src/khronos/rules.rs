//! What the validator is asked to enforce.

use std::fmt;

use super::flags::{Effect, Setting};
use crate::ir::Version;

/// spirv-val's target environments, oldest first, each with the last SPIR-V `1.x` that it takes.
#[rustfmt::skip]
const ENVIRONMENTS: [(&str, u32); 26] = [
    ("vulkan1.0", 0), ("vulkan1.1", 3), ("vulkan1.1spv1.4", 4), ("vulkan1.2", 5), ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("spv1.0", 0), ("spv1.1", 1), ("spv1.2", 2), ("spv1.3", 3), ("spv1.4", 4), ("spv1.5", 5),
    ("spv1.6", 6),
    ("opencl1.2", 0), ("opencl2.0", 0), ("opencl2.1", 0), ("opencl2.2", 2),
    ("opencl1.2embedded", 0), ("opencl2.0embedded", 0), ("opencl2.1embedded", 0),
    ("opencl2.2embedded", 2),
    ("opengl4.0", 0), ("opengl4.1", 0), ("opengl4.2", 0), ("opengl4.3", 0), ("opengl4.5", 0),
];

/// A target environment, and how far its rules are relaxed.
#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    pub(super) env: &'static str,
    pub(super) settings: Vec<Setting>,
    /// The built-in validator applies them, even if a newer one is installed.
    pub(super) is_for_built_in: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "unknown target environment {0:?}; the names are spirv-val's: vulkan1.0 to vulkan1.4, \
     vulkan1.1spv1.4, spv1.0 to spv1.6, opencl1.2 to opencl2.2 (also with the suffix `embedded`), \
     opengl4.0 to opengl4.3 and opengl4.5"
)]
pub struct UnknownRules(String);

impl Rules {
    /// The rules of `spirv-val --target-env NAME`.
    pub fn named(name: &str) -> Result<Rules, UnknownRules> {
        let known = ENVIRONMENTS.iter().find(|(env, _)| *env == name);
        let (env, _) = known.ok_or_else(|| UnknownRules(name.to_owned()))?;
        Ok(Rules::universal().in_env(env))
    }

    pub fn universal() -> Rules {
        Rules {
            env: "spv1.6",
            settings: Vec::new(),
            is_for_built_in: false,
        }
    }

    pub(super) fn in_env(&self, env: &'static str) -> Rules {
        Rules {
            env,
            ..self.clone()
        }
    }

    /// These flags, in the environment of `other`.
    pub fn in_env_of(&self, other: &Rules) -> Rules {
        self.in_env(other.env)
    }

    /// The full environments of a client API that take `version`, oldest first.
    pub(super) fn environments(client: &str, version: Version) -> Vec<&'static str> {
        let fitting = ENVIRONMENTS.iter().filter(|&&(env, minor)| {
            env.starts_with(client)
                && !env.ends_with("embedded")
                && Version::minor(minor) >= version
        });
        fitting.map(|&(env, _)| env).collect()
    }

    /// The newest SPIR-V that the environment takes.
    pub fn newest_version(&self) -> Version {
        let row = ENVIRONMENTS.iter().find(|(env, _)| *env == self.env);
        Version::minor(row.map_or(0, |&(_, minor)| minor))
    }

    /// Adds these flags of spirv-val's, each with its value, such as `--max-id-bound 99`. Other
    /// flags change nothing.
    pub fn with_flags(mut self, flags: &[impl AsRef<str>]) -> Rules {
        for setting in flags.iter().filter_map(|it| Setting::parse(it.as_ref())) {
            if !self.settings.iter().any(|set| set.flag == setting.flag) {
                self.settings.push(setting);
            }
        }
        self
    }

    /// The same rules as the built-in validator applies them.
    pub fn for_built_in(self) -> Rules {
        Rules {
            is_for_built_in: true,
            ..self
        }
    }

    pub fn is_vulkan(&self) -> bool {
        self.env.starts_with("vulkan")
    }

    pub fn is_universal(&self) -> bool {
        self.env.starts_with("spv")
    }

    /// The arguments that make spirv-val follow these rules.
    pub fn arguments(&self) -> String {
        format!("--target-env {}", self.encode())
    }

    pub(super) fn encode(&self) -> String {
        let settings = self.settings.iter();
        settings.fold(self.env.to_owned(), |text, it| format!("{text} {it}"))
    }

    pub(super) fn decode(text: &str) -> Option<Rules> {
        let mut parts = text.split(" --");
        let rules = Rules::named(parts.next()?).ok()?;
        let settings = parts.map(Setting::parse).collect::<Option<_>>()?;
        Some(Rules { settings, ..rules })
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WORDS: [(&str, &str); 6] = [
            ("vulkan1.1spv", "Vulkan 1.1 with SPIR-V "),
            ("vulkan", "Vulkan "),
            ("opencl", "OpenCL "),
            ("opengl", "OpenGL "),
            ("embedded", " embedded"),
            ("spv", "universal SPIR-V "),
        ];
        let spell = |name: String, (short, long): &(&str, &str)| name.replace(short, long);
        f.write_str(&WORDS.iter().fold(self.env.to_owned(), spell))?;
        (self.settings.iter()).try_for_each(|setting| match setting.flag.effect {
            Effect::Switch(_, words) => f.write_str(words),
            _ => Ok(()),
        })
    }
}
