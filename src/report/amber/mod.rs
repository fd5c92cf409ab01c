//! The result as an Amber script, which is how the Vulkan CTS takes a regression test.

mod features;
#[cfg(test)]
mod tests;
mod values;

use spirv::{Dim, ExecutionModel};

use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, Mismatch, STEP_LIMIT};
use crate::ir::Module;
use crate::khronos::Tools;
use crate::pipeline::{
    self, Binding, Descriptor, DescriptorKind, Filter, Image, Inputs, RUNTIME_ARRAY_LENGTH,
    RunPlan, Stage, Subgroups,
};
use values::{Data, Texels};

const BLIND: &str = "No expectation of this script rejects the wrong values that were listed, so it may pass despite the bug.";

/// Its lines, by the part of the script that they belong to.
#[derive(Default)]
struct Script<'a> {
    objects: Vec<String>,
    pipeline: Vec<String>,
    expectations: Vec<String>,
    /// What the result is known to get wrong, and whether an expectation fails on any of it.
    wrong: &'a [Mismatch],
    rejects: bool,
}

/// The text, with a warning if it lets the `wrong` values pass. Fails with the reason why Amber
/// cannot run the module on these inputs.
pub fn script(
    words: &[u32],
    inputs: &Inputs,
    wrong: &[Mismatch],
    tools: &Tools,
) -> Result<(String, Option<&'static str>), String> {
    let module = Analysis::new(Module::from_words(words).map_err(|why| why.to_string())?);
    let run =
        interpreter::run(&module, inputs, STEP_LIMIT, &mut ()).map_err(|why| why.to_string())?;
    let plan = pipeline::plan_run(words, inputs, tools).map_err(|why| why.to_string())?;
    if run.is_presumed() {
        return Err("Vulkan promises none of its results".to_owned());
    }
    if plan.takes_addresses && !plan.inputs.addresses.is_empty() {
        return Err("Amber has no buffer addresses".to_owned());
    }
    let (mut script, stages) = (
        Script {
            wrong,
            ..Script::default()
        },
        &plan.pipeline.stages,
    );
    let draws = stages[0].model == ExecutionModel::Fragment;
    for stage in stages {
        script.shader(stage, &plan, tools)?;
    }
    let divides = !draws && Subgroups::matter_to(&module);
    if let Some(size) = interpreter::workgroup_size(&module, inputs).filter(|_| divides) {
        let size = inputs.subgroups_of(size).size;
        script.pipeline.push(format!(
            "SUBGROUP compute_shader\n    REQUIRED_SIZE {size}\n  END"
        ));
    }
    for descriptor in &plan.pipeline.descriptors {
        script.descriptor(descriptor, &plan, &run)?;
    }
    if let size @ 1.. = plan.pipeline.push_constant_bytes as usize {
        let mut bytes = inputs.push_constants.clone();
        bytes.resize(size, 0);
        script
            .objects
            .push(Data::plain(&bytes).declaration("pushed"));
        script
            .pipeline
            .push("BIND BUFFER pushed AS push_constant".to_owned());
    }
    let commands = match (draws, inputs.groups) {
        (true, _) => script.target(&plan, &run),
        (false, [x, y, z]) => format!("RUN pipeline {x} {y} {z}"),
    };
    let minor = words[1] >> 8 & 0xff;
    let vulkan = ["1.1", "1.1", "1.1", "1.1", "1.2", "1.2"]
        .get(minor as usize)
        .unwrap_or(&"1.3");
    let kind = if draws { "graphics" } else { "compute" };
    let warning = (!wrong.is_empty() && !script.rejects).then_some(BLIND);
    let parts = [
        format!(
            "#!amber\n# Reduced by spv-reduce. The expected values are those that Vulkan allows.\n# amber -v {vulkan} -t spv1.{minor} FILE"
        ),
        warning.map(|it| format!("# {it}")).unwrap_or_default(),
        features::requests(&module, draws, divides).join("\n"),
        script.objects.join("\n\n"),
        format!(
            "PIPELINE {kind} pipeline\n  {}\nEND",
            script.pipeline.join("\n  ")
        ),
        commands,
        script.expectations.join("\n"),
    ];
    let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
    Ok((parts.join("\n\n") + "\n", warning))
}

impl Script<'_> {
    fn shader(&mut self, stage: &Stage, plan: &RunPlan, tools: &Tools) -> Result<(), String> {
        let kind = match stage.model {
            ExecutionModel::Fragment => "fragment",
            ExecutionModel::Vertex => "vertex",
            _ => "compute",
        };
        if stage.entry.is_empty()
            || !stage
                .entry
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_')
        {
            return Err(format!(
                "Amber cannot name the entry point {:?}",
                stage.entry
            ));
        }
        let text = tools
            .disassemble_exactly(&stage.words)
            .map_err(|why| why.to_string())?;
        // Amber ends a shader at the first END, even in a string. There the assembler drops a backslash.
        let (text, minor) = (text.replace("END", "E\\ND"), stage.words[1] >> 8 & 0xff);
        self.objects.push(format!(
            "SHADER {kind} {kind}_shader SPIRV-ASM TARGET_ENV spv1.{minor}\n{}\nEND",
            text.trim_end()
        ));
        let mut attach = format!("ATTACH {kind}_shader ENTRY_POINT {}", stage.entry);
        for (id, bytes) in plan
            .pipeline
            .specialisation
            .iter()
            .filter(|_| kind != "vertex")
        {
            let word = bytes[..]
                .try_into()
                .map_err(|_| "Amber specialises only constants of 32 bits")?;
            attach += &format!(" SPECIALIZE {id} AS uint32 {}", u32::from_le_bytes(word));
        }
        self.pipeline.push(attach);
        Ok(())
    }

    fn descriptor(
        &mut self,
        descriptor: &Descriptor,
        plan: &RunPlan,
        run: &Execution,
    ) -> Result<(), String> {
        use DescriptorKind::*;
        let (
            Descriptor {
                set,
                binding,
                kind,
                count,
                ..
            },
            mut names,
        ) = (descriptor, Vec::new());
        let first = Binding {
            set: *set,
            binding: *binding,
            element: 0,
        };
        for element in 0..count.unwrap_or(RUNTIME_ARRAY_LENGTH) {
            let (at, name) = (
                Binding { element, ..first },
                format!("set{set}_binding{binding}_{element}"),
            );
            match kind {
                Sampler => self.sampler(&name, plan, at),
                UniformBuffer | StorageBuffer => {
                    let data = Data::of_buffer(plan.inputs.contents(at.into()), at.into(), run);
                    self.objects.push(data.declaration(&name));
                    if *kind == StorageBuffer {
                        self.expectations.extend(data.expectations(&name));
                        self.rejects |= self.wrong.iter().any(|it| data.rejects(at.into(), it));
                    }
                }
                _ => {
                    let image = self.image(&name, plan, at)?;
                    if matches!(kind, StorageImage | StorageTexelBuffer) {
                        self.expect(&name, &Texels::of_image(at, image, run, self.wrong));
                    }
                }
            }
            names.push(name);
        }
        let array = if names.len() > 1 { "_ARRAY" } else { "" };
        let role = match kind {
            UniformBuffer => " AS uniform".to_owned(),
            StorageBuffer => " AS storage".to_owned(),
            UniformTexelBuffer => " AS uniform_texel_buffer".to_owned(),
            StorageTexelBuffer => " AS storage_texel_buffer".to_owned(),
            SampledImage => " AS sampled_image".to_owned(),
            StorageImage => " AS storage_image".to_owned(),
            CombinedImageSampler => {
                let samplers = plan
                    .inputs
                    .samplers
                    .iter()
                    .filter(|(at, _)| (at.set, at.binding) == (*set, *binding));
                if samplers
                    .clone()
                    .any(|(_, it)| Some(it) != plan.inputs.samplers.get(&first))
                {
                    return Err("Amber gives an array of images one sampler".to_owned());
                }
                let name = format!("sampler{set}_{binding}");
                self.sampler(&name, plan, first);
                format!(" AS combined_image_sampler SAMPLER {name}")
            }
            _ => String::new(),
        };
        let what = if *kind == Sampler {
            "SAMPLER"
        } else {
            "BUFFER"
        };
        self.pipeline.push(format!(
            "BIND {what}{array} {}{role} DESCRIPTOR_SET {set} BINDING {binding}",
            names.join(" ")
        ));
        Ok(())
    }

    fn sampler(&mut self, name: &str, plan: &RunPlan, at: Binding) {
        let sampler = plan.inputs.samplers.get(&at).copied().unwrap_or_default();
        // Amber has the same names for these as the inputs file.
        let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let (filter, wrap) = (
            if sampler.filter == Filter::Linear {
                "linear"
            } else {
                "nearest"
            },
            word(serde_json::json!(sampler.wrap)),
        );
        let compare = sampler
            .compare
            .map(|it| format!(" COMPARE on COMPARE_OP {}", word(serde_json::json!(it))));
        self.objects.push(format!(
            "SAMPLER {name} MAG_FILTER {filter} MIN_FILTER {filter} ADDRESS_MODE_U {wrap} ADDRESS_MODE_V {wrap} ADDRESS_MODE_W {wrap}{}",
            compare.unwrap_or_default()
        ));
    }

    fn expect(&mut self, name: &str, texels: &Texels) {
        self.expectations.extend(texels.expectations(name));
        self.rejects |= texels.rejects();
    }

    fn image<'a>(
        &mut self,
        name: &str,
        plan: &'a RunPlan,
        at: Binding,
    ) -> Result<&'a Image, String> {
        let beyond = || {
            format!(
                "Amber cannot fill the image at {at}: it takes no cubes, arrays, levels, depths or packed formats"
            )
        };
        let (ty, image) = plan
            .images
            .get(&at)
            .zip(plan.inputs.images.get(&at))
            .ok_or_else(beyond)?;
        let (shape, [width, height, depth]) = (image.shape, image.shape.size);
        let is_plain = !ty.is_arrayed && !ty.is_cube() && shape.levels == 1;
        let format = values::format_name(shape.format)
            .filter(|_| is_plain)
            .ok_or_else(beyond)?;
        let start = match ty.dim {
            Dim::DimBuffer => format!("BUFFER {name} DATA_TYPE {format}"),
            Dim::Dim1D => format!("IMAGE {name} FORMAT {format} DIM_1D WIDTH {width}"),
            Dim::Dim2D => {
                format!("IMAGE {name} FORMAT {format} DIM_2D WIDTH {width} HEIGHT {height}")
            }
            _ => format!(
                "IMAGE {name} FORMAT {format} DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"
            ),
        };
        self.objects.push(format!(
            "{start} {}",
            values::texels(image).ok_or("Amber cannot fill an image with infinities or NaNs")?
        ));
        Ok(image)
    }

    /// Gives the commands that draw.
    fn target(&mut self, plan: &RunPlan, run: &Execution) -> String {
        let [width, height] = plan.inputs.size;
        // Amber draws nothing without vertex data. The vertex shader does not read it.
        self.objects
            .push("BUFFER vertices DATA_TYPE float DATA 0.0 0.0 0.0 END".to_owned());
        self.pipeline
            .push("VERTEX_DATA vertices LOCATION 0".to_owned());
        self.pipeline
            .push(format!("FRAMEBUFFER_SIZE {width} {height}"));
        self.pipeline.push(format!(
            "VIEWPORT 0.0 0.0 SIZE {}.0 {}.0",
            2 * width,
            2 * height
        ));
        for (&location, picture) in &run.results.pictures {
            let format = values::attachment(picture.numeric);
            let name = format!("colour{location}");
            self.objects.push(format!(
                "BUFFER {name} FORMAT {}",
                values::format_name(format).unwrap_or_default()
            ));
            self.pipeline
                .push(format!("BIND BUFFER {name} AS color LOCATION {location}"));
            self.expect(
                &name,
                &Texels::of_picture(location, width, format, run, self.wrong),
            );
        }
        "CLEAR pipeline\nRUN pipeline DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3".to_owned()
    }
}
