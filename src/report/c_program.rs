//! A C program that builds a pipeline, for a vendor who does not have us.

use std::fmt::Write;

use spirv::Op;

use crate::ir::{HEADER_WORDS, raw_instructions};
use crate::pipeline::description::{Count, Pipeline, Struct, Tag, Type, Value};
use crate::pipeline::rules::{AnyDevice, PipelineRules, Setup, Unfit};
use crate::pipeline::tables;

const VULKAN_1_3: u32 = 1 << 22 | 3 << 12;

pub fn c_program(pipeline: &Pipeline) -> Result<String, Unfit> {
    let (rules, device) = (PipelineRules::of(pipeline)?, AnyDevice::default());
    let setup = rules.setup(&device)?;
    let (needed, optional): (Vec<_>, Vec<_>) =
        (setup.extensions.iter()).partition(|without| rules.setup(&AnyDevice { without }).is_err());
    let mut printer = Printer::default();
    printer.object(&pipeline.info);
    let application = pipeline.application.clone().with("apiVersion", VULKAN_1_3);
    let application = printer.structure(&application, &[], 2);
    let extensions = (needed.iter().chain(&optional)).map(|name| format!("\"{name}\", "));
    let surface = "\n        .enabledExtensionCount = 1,\n        \
        .ppEnabledExtensionNames = (const char *[]){\"VK_KHR_surface\"},";
    let presents = setup.has_extension("VK_KHR_swapchain");
    // Split first, since a name in the pipeline may look like a marker.
    let parts = include_str!("c_program.c")
        .split('@')
        .map(|part| match part {
            "MODULES" => printer.modules.clone(),
            "APPLICATION" => format!("&(VkApplicationInfo){application}"),
            "INSTANCE" => if presents { surface } else { "" }.to_owned(),
            "FEATURES" => features(&setup),
            "EXTENSIONS" => extensions.clone().collect(),
            "NEEDED" => needed.len().to_string(),
            "OBJECTS" => printer.calls.clone(),
            text => text.to_owned(),
        });
    Ok(parts.collect())
}

fn features(setup: &Setup) -> String {
    let (mut text, mut turned_off) = (String::new(), String::new());
    for (index, features) in setup.features.iter().enumerate().rev() {
        let (name, tag) = (
            features.kind.name,
            features.kind.tag.map_or("0", |tag| tag.0),
        );
        let next = match index + 1 {
            next if next < setup.features.len() => format!(", .pNext = &features{next}"),
            _ => String::new(),
        };
        let _ = writeln!(
            text,
            "    {name} features{index} = {{\n        .sType = {tag}{next}}};"
        );
        for (member, _) in features.members().filter(|(_, value)| **value == 0.into()) {
            let _ = writeln!(
                turned_off,
                "    features{index}.{} = VK_FALSE;",
                member.name
            );
        }
    }
    format!("{text}    vkGetPhysicalDeviceFeatures2(all[number], &features0);\n{turned_off}")
}

#[derive(Default)]
struct Printer {
    modules: String,
    calls: String,
    /// Each with the name of its variable.
    objects: Vec<(Struct, String)>,
}

impl Printer {
    fn object(&mut self, info: &Struct) -> String {
        if let Some((_, name)) = self.objects.iter().find(|(known, _)| known == info) {
            return name.clone();
        }
        let (handle, kind) = (Tag::of(info).map_or("", |tag| tag.handle), info.kind.name);
        let body = self.structure(info, &[], 1);
        let name = format!(
            "{}{}{}",
            handle[2..3].to_lowercase(),
            &handle[3..],
            self.objects.len()
        );
        let function = format!("vkCreate{}", kind[2..].replace("CreateInfo", "")).replace(
            "Pipeline",
            match handle {
                "VkPipeline" => "Pipelines",
                _ => "Pipeline",
            },
        );
        let call = match (handle, function.ends_with("KHR")) {
            (_, true) => format!(
                "((PFN_{function})vkGetDeviceProcAddr(device, \"{function}\"))(\n        device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1"
            ),
            ("VkPipeline", _) => format!("{function}(device, VK_NULL_HANDLE, 1"),
            _ => format!("{function}(device"),
        };
        let _ = write!(
            self.calls,
            "\n    {handle} {name};\n    check({call}, &({kind}){body}, NULL, &{name}), \"{function}\");\n"
        );
        self.objects.push((info.clone(), name.clone()));
        name
    }

    /// An initialiser with the members that are not zero. `chain` is what follows it in a chain.
    fn structure(&mut self, info: &Struct, chain: &[Value], depth: usize) -> String {
        let zero = Struct::new(info.kind.name);
        let mut fields = Vec::from_iter(info.kind.tag.map(|(name, _)| format!(".sType = {name}")));
        for (member, value) in info.members() {
            let text = match (member.ty, member.count) {
                (Type::Chain, _) => match [value.items(), chain].concat().split_first() {
                    Some((Value::Struct(next), rest)) => {
                        format!(
                            "&({}){}",
                            next.kind.name,
                            self.structure(next, rest, depth + 1)
                        )
                    }
                    _ => continue,
                },
                _ if value == zero.get(&member.key) || value.length() == Some(0) => continue,
                (Type::Bytes | Type::Code, _) | (_, Count::One) => {
                    self.item(value, member.ty, depth + 1)
                }
                (ty, Count::Optional) if matches!(ty, Type::Struct(_)) => {
                    format!("&({}){}", c_type(ty), self.item(value, ty, depth + 1))
                }
                (ty, count) => {
                    let items = value
                        .items()
                        .iter()
                        .map(|item| self.item(item, ty, depth + 1));
                    let items = Vec::from_iter(items).join(", ");
                    match count {
                        Count::Array(_) => format!("{{{items}}}"),
                        _ => format!("({}[]){{{items}}}", c_type(ty)),
                    }
                }
            };
            fields.push(format!(".{} = {text}", member.name));
        }
        let indent = "    ".repeat(depth);
        match fields.join(", ") {
            none if none.is_empty() => "{0}".to_owned(),
            short if short.len() < 70 && !short.contains('\n') => format!("{{{short}}}"),
            _ => format!(
                "{{\n{indent}    {},\n{indent}}}",
                fields.join(&format!(",\n{indent}    "))
            ),
        }
    }

    fn item(&mut self, value: &Value, ty: Type, depth: usize) -> String {
        let bits = value.bits();
        match (value, ty) {
            (Value::Struct(info), Type::Handle(_)) => self.object(info),
            (_, Type::Handle(_)) => "VK_NULL_HANDLE".to_owned(),
            (Value::Struct(info), _) => self.structure(info, &[], depth),
            (Value::Text(text), _) => string(text),
            (Value::Code(words), _) => self.module(words),
            (Value::Bytes(bytes), _) => {
                let words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
                format!("(uint32_t[]){{{}}}", numbers(&words))
            }
            (_, Type::Named(ty, _)) => tables::spell(ty, bits),
            (_, Type::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            (_, Type::Signed) => (bits as i32).to_string(),
            _ if bits == u64::from(u32::MAX) => "~0u".to_owned(),
            _ => bits.to_string(),
        }
    }

    /// One line for each instruction.
    fn module(&mut self, words: &[u32]) -> String {
        let name = format!("spirv{}", self.objects.len());
        let header = numbers(&words[..HEADER_WORDS]);
        let _ = writeln!(
            self.modules,
            "static const uint32_t {name}[] = {{\n    {header},"
        );
        for instruction in raw_instructions(words) {
            let op = Op::from_u32(instruction[0] & 0xffff)
                .map_or("?".to_owned(), |op| format!("{op:?}"));
            let _ = writeln!(self.modules, "    {}, /* Op{op} */", numbers(instruction));
        }
        self.modules += "};\n\n";
        name
    }
}

fn numbers(words: &[u32]) -> String {
    let number = |word: &u32| match word {
        ..0x1_0000 => word.to_string(),
        _ => format!("{word:#x}"),
    };
    Vec::from_iter(words.iter().map(number)).join(", ")
}

/// Of the items of a list.
fn c_type(ty: Type) -> String {
    match ty {
        Type::Struct(name) | Type::Handle(name) => name.to_owned(),
        Type::Named(name, _) => name.replace("FlagBits", "Flags"),
        Type::Signed => "int32_t".to_owned(),
        _ => format!("uint{}_t", 8 * ty.size()),
    }
}

/// Octal escapes end after three digits, whatever follows.
fn string(text: &str) -> String {
    let bytes = text.bytes().map(|byte| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", bytes.collect::<String>())
}
