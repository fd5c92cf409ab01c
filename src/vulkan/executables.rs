//! What the driver has compiled a pipeline to, by `VK_KHR_pipeline_executable_properties`.

use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};

use super::adapter::text;
use super::{Device, VulkanError};
use crate::pipeline::{Executable, Statistic};

/// The pipeline must have been built to capture its statistics, and its code if that is wanted.
pub fn executables(
    device: &Device,
    pipeline: vk::Pipeline,
    with_code: bool,
) -> Result<Vec<Executable>, VulkanError> {
    let instance = &device.adapter.driver.instance;
    let functions = ash::khr::pipeline_executable_properties::Device::new(instance, &device.raw);
    // SAFETY: the flags of the pipeline have enabled the extension, and each index is the driver's.
    device.call(|_| unsafe {
        let whole = vk::PipelineInfoKHR::default().pipeline(pipeline);
        let mut all = Vec::new();
        for (index, it) in (0..).zip(functions.get_pipeline_executable_properties(&whole)?) {
            let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
            let info = info.executable_index(index);
            let statistics = functions.get_pipeline_executable_statistics(&info)?;
            all.push(Executable {
                name: text(it.name_as_c_str()),
                stages: it.stages.as_raw(),
                statistics: statistics.iter().map(statistic).collect(),
                code: match with_code {
                    true => machine_code(&functions, &info)?,
                    false => String::new(),
                },
            });
        }
        Ok(all)
    })
}

fn statistic(it: &vk::PipelineExecutableStatisticKHR) -> Statistic {
    // SAFETY: the format says which member of the union is set.
    let value = unsafe {
        match it.format {
            Format::BOOL32 => it.value.b32.into(),
            Format::INT64 => it.value.i64 as f64,
            Format::UINT64 => it.value.u64 as f64,
            _ => it.value.f64,
        }
    };
    let name = text(it.name_as_c_str());
    Statistic { name, value }
}

/// Drivers also show their intermediate forms. The machine code is named so, or comes last.
///
/// # Safety
/// `info` must name an executable whose internal representations were captured.
unsafe fn machine_code(
    functions: &ash::khr::pipeline_executable_properties::Device,
    info: &vk::PipelineExecutableInfoKHR,
) -> Result<String, vk::Result> {
    // SAFETY: the caller's promise. Without room for the data, this gives its size.
    let mut forms = unsafe { functions.get_pipeline_executable_internal_representations(info) }?;
    let mut data: Vec<_> = forms.iter().map(|form| vec![0u8; form.data_size]).collect();
    (forms.iter_mut().zip(&mut data))
        .for_each(|(form, room)| form.p_data = room.as_mut_ptr().cast());
    let read = functions
        .fp()
        .get_pipeline_executable_internal_representations_khr;
    // SAFETY: each form has room for the size that it states.
    unsafe {
        read(
            functions.device(),
            info,
            &mut (forms.len() as u32),
            forms.as_mut_ptr(),
        )
    }
    .result()?;
    let texts = forms
        .iter()
        .zip(&data)
        .filter(|(form, _)| form.is_text != 0);
    let chosen = texts.max_by_key(|(form, _)| {
        let name = text(form.name_as_c_str());
        name.to_lowercase().contains("assembly") || name.contains("ISA")
    });
    let code = chosen.map(|(_, data)| String::from_utf8_lossy(data).replace('\0', ""));
    Ok(code.unwrap_or_default())
}
