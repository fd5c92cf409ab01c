//! What the validator is asked to enforce.

use std::fmt;

use spirv_tools::TargetEnv;

/// A target environment, and how far its rules are relaxed.
#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    pub(super) env: TargetEnv,
    pub(super) relaxations: Vec<Relaxation>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Relaxation {
    ScalarBlockLayout,
    BeforeHlslLegalization,
    RelaxBlockLayout,
    SkipBlockLayout,
    RelaxLogicalPointer,
    RelaxStructStore,
}

impl Relaxation {
    const ALL: [Self; 6] = [
        Self::ScalarBlockLayout,
        Self::BeforeHlslLegalization,
        Self::RelaxBlockLayout,
        Self::SkipBlockLayout,
        Self::RelaxLogicalPointer,
        Self::RelaxStructStore,
    ];

    fn of_flag(flag: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.flag() == flag)
    }

    fn flag(self) -> &'static str {
        match self {
            Self::ScalarBlockLayout => "--scalar-block-layout",
            Self::BeforeHlslLegalization => "--before-hlsl-legalization",
            Self::RelaxBlockLayout => "--relax-block-layout",
            Self::SkipBlockLayout => "--skip-block-layout",
            Self::RelaxLogicalPointer => "--relax-logical-pointer",
            Self::RelaxStructStore => "--relax-struct-store",
        }
    }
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
        match name.parse() {
            Ok(TargetEnv::WebGPU_0_DEPRECATED) | Err(_) => Err(UnknownRules(name.to_owned())),
            Ok(env) => Ok(Rules::new(env, &[])),
        }
    }

    pub(super) fn new(env: TargetEnv, relaxations: &[Relaxation]) -> Rules {
        Rules {
            env,
            relaxations: relaxations.to_vec(),
        }
    }

    /// Adds the relaxations that these flags of spirv-val's stand for. Other flags change nothing.
    pub fn with_flags(mut self, flags: &[&str]) -> Rules {
        for relaxation in flags.iter().copied().filter_map(Relaxation::of_flag) {
            if !self.relaxations.contains(&relaxation) {
                self.relaxations.push(relaxation);
            }
        }
        self
    }

    /// One of spirv-val's flags that relax the rules.
    pub fn flag_named(flag: &str) -> Option<&'static str> {
        Relaxation::of_flag(flag).map(Relaxation::flag)
    }

    pub fn is_vulkan(&self) -> bool {
        self.env.to_string().starts_with("vulkan")
    }

    /// The arguments that make spirv-val follow these rules.
    pub fn arguments(&self) -> String {
        format!("--target-env {}", self.encode())
    }

    pub(super) fn encode(&self) -> String {
        let flags = self.relaxations.iter().map(|relaxation| relaxation.flag());
        flags.fold(self.env.to_string(), |text, flag| text + " " + flag)
    }

    pub(super) fn decode(text: &str) -> Option<Rules> {
        let mut parts = text.split(' ');
        let env = parts.next()?.parse().ok()?;
        let relaxations = parts.map(Relaxation::of_flag).collect::<Option<_>>()?;
        Some(Rules { env, relaxations })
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
        let name = self.env.to_string();
        f.write_str(
            &WORDS
                .iter()
                .fold(name, |name, (short, long)| name.replace(short, long)),
        )?;
        self.relaxations.iter().try_for_each(|relaxation| {
            f.write_str(match relaxation {
                Relaxation::ScalarBlockLayout => " with scalar layout",
                Relaxation::BeforeHlslLegalization => ", relaxed for HLSL before legalisation",
                Relaxation::RelaxBlockLayout => ", with relaxed layout",
                Relaxation::SkipBlockLayout => ", with any layout",
                Relaxation::RelaxLogicalPointer => ", with relaxed logical pointers",
                Relaxation::RelaxStructStore => ", with relaxed struct stores",
            })
        })
    }
}
