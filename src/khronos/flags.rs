//! spirv-val's flags.

use std::fmt;

#[derive(Debug, PartialEq)]
pub struct Flag {
    /// Without the dashes.
    pub name: &'static str,
    pub help: &'static str,
    pub(super) effect: Effect,
}

/// How the C interface takes a flag. A name is that of a `spvValidatorOptionsSet` function.
#[derive(Debug, PartialEq)]
pub(super) enum Effect {
    /// With the words that describe rules that have it.
    Switch(&'static str, &'static str),
    /// A `spv_validator_limit`.
    Limit(u32),
    SizeAndAlignment(&'static str),
}

use Effect::{Limit, SizeAndAlignment, Switch};

const fn flag(name: &'static str, effect: Effect, help: &'static str) -> Flag {
    Flag { name, help, effect }
}

#[rustfmt::skip]
pub static FLAGS: [Flag; 24] = [
    flag("before-hlsl-legalization", Switch("BeforeHlslLegalization", ", relaxed for HLSL before legalisation"), "Allow what is valid only before HLSL legalisation"),
    flag("relax-block-layout", Switch("RelaxBlockLayout", ", with relaxed layout"), "Allow VK_KHR_relaxed_block_layout"),
    flag("relax-logical-pointer", Switch("RelaxLogicalPointer", ", with relaxed logical pointers"), "Allow logical pointers to be stored and returned"),
    flag("relax-struct-store", Switch("RelaxStoreStruct", ", with relaxed struct stores"), "Allow a store between struct types of the same layout"),
    flag("scalar-block-layout", Switch("ScalarBlockLayout", " with scalar layout"), "Allow VK_EXT_scalar_block_layout"),
    flag("skip-block-layout", Switch("SkipBlockLayout", ", with any layout"), "Do not check the layout of blocks"),
    flag("uniform-buffer-standard-layout", Switch("UniformBufferStandardLayout", ", with std430 for uniform buffers"), "Allow VK_KHR_uniform_buffer_standard_layout"),
    flag("workgroup-scalar-block-layout", Switch("WorkgroupScalarBlockLayout", ", with scalar workgroup layout"), "Allow scalar layout in workgroup blocks"),
    flag("allow-localsizeid", Switch("AllowLocalSizeId", ", with LocalSizeId"), "Allow LocalSizeId, as maintenance4 does"),
    flag("allow-offset-texture-operand", Switch("AllowOffsetTextureOperand", ", with maintenance8"), "Allow the Offset image operand anywhere, as maintenance8 does"),
    flag("allow-vulkan-32-bit-bitwise", Switch("AllowVulkan32BitBitwise", ", with maintenance9"), "Allow bit operations of any width, as maintenance9 does"),
    flag("buffer-descriptor-layout", SizeAndAlignment("BufferDescriptorLayout"), "A buffer's descriptor in a heap"),
    flag("image-descriptor-layout", SizeAndAlignment("ImageDescriptorLayout"), "An image's descriptor in a heap"),
    flag("sampler-descriptor-layout", SizeAndAlignment("SamplerDescriptorLayout"), "A sampler's descriptor in a heap"),
    flag("tensor-descriptor-layout", SizeAndAlignment("TensorDescriptorLayout"), "A tensor's descriptor in a heap"),
    flag("max-struct-members", Limit(0), "The most members of a struct"),
    flag("max-struct-depth", Limit(1), "The deepest nesting of structs"),
    flag("max-local-variables", Limit(2), "The most variables of a function"),
    flag("max-global-variables", Limit(3), "The most global variables"),
    flag("max-switch-branches", Limit(4), "The most cases of a switch"),
    flag("max-function-args", Limit(5), "The most parameters of a function"),
    flag("max-control-flow-nesting-depth", Limit(6), "The deepest nesting of control flow"),
    flag("max-access-chain-indexes", Limit(7), "The most indices of an access chain"),
    flag("max-id-bound", Limit(8), "The highest id bound"),
];

impl Flag {
    /// What its value looks like, if it takes one.
    pub fn value_name(&self) -> Option<&'static str> {
        match self.effect {
            Switch(..) => None,
            Limit(_) => Some("N"),
            SizeAndAlignment(_) => Some("SIZE:ALIGN"),
        }
    }

    /// The flag with this value, as [`Rules::with_flags`](super::Rules::with_flags) takes it.
    pub fn spelt(&self, value: Option<&str>) -> Option<String> {
        let text = format!("--{} {}", self.name, value.unwrap_or_default());
        Setting::parse(&text).map(|setting| setting.to_string())
    }
}

/// A flag with as many numbers as it takes.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Setting {
    pub flag: &'static Flag,
    pub numbers: Vec<u32>,
}

impl Setting {
    pub fn parse(text: &str) -> Option<Setting> {
        let (name, value) = text.split_once(' ').unwrap_or((text, ""));
        let name = name.trim_start_matches('-');
        let flag = FLAGS.iter().find(|flag| flag.name == name)?;
        let numbers = value.split_terminator(':').map(|it| it.parse().ok());
        let numbers: Vec<u32> = numbers.collect::<Option<_>>()?;
        let wanted = flag.value_name().map_or(0, |name| name.split(':').count());
        (numbers.len() == wanted).then_some(Setting { flag, numbers })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--{}", self.flag.name)?;
        let mut numbers = [' ', ':'].iter().zip(&self.numbers);
        numbers.try_for_each(|(joint, number)| write!(f, "{joint}{number}"))
    }
}
