//! Companions for ray tracing.

use spirv::{BuiltIn, Capability, ExecutionModel, StorageClass};

use crate::pipeline::shape::{FLOAT, Marks, Shape, UINT};
use crate::pipeline::writer::Writer;
use crate::pipeline::{PlanError, Shader};

/// It takes the data of the first stage that calls.
pub fn callable(stages: &[Shader]) -> Result<String, PlanError> {
    let mut writer = Writer::new(ExecutionModel::CallableKHR);
    writer.require(Capability::RayTracingKHR);
    writer.read_built_in(BuiltIn::LaunchIdKHR, Shape::Vector(UINT, 3));
    let data = |stage| {
        Some(Shape::of(
            stage,
            stage.variables(StorageClass::CallableDataKHR).next()?,
        ))
    };
    if let Some(shape) = stages.iter().find_map(data).transpose()? {
        let data = writer.variable(
            StorageClass::IncomingCallableDataKHR,
            shape,
            Marks::default(),
        );
        writer.read(&data);
        writer.write(&data);
    }
    Ok(writer.finish("OpReturn"))
}

/// It calls or traces with the payload that each stage expects.
pub fn ray_generation(stages: &[Shader]) -> Result<String, PlanError> {
    let mut writer = Writer::new(ExecutionModel::RayGenerationKHR);
    writer.require(Capability::RayTracingKHR);
    writer.read_built_in(BuiltIn::LaunchIdKHR, Shape::Vector(UINT, 3));
    for stage in stages {
        let is_callable = stage.model == ExecutionModel::CallableKHR;
        let (incoming, outgoing) = match is_callable {
            true => (
                StorageClass::IncomingCallableDataKHR,
                StorageClass::CallableDataKHR,
            ),
            false => (
                StorageClass::IncomingRayPayloadKHR,
                StorageClass::RayPayloadKHR,
            ),
        };
        let shape = match stage.variables(incoming).next() {
            Some(variable) => Shape::of(stage, variable)?,
            None => Shape::Scalar(FLOAT),
        };
        let payload = writer.variable(outgoing, shape, Marks::default());
        writer.write(&payload);
        let (zero, data) = (writer.constant(UINT, 0), &payload.variable);
        if is_callable {
            writer.statement(&format!("OpExecuteCallableKHR {zero} {data}"));
        } else {
            // A scene made from an address takes no binding from the other stages.
            let ty = writer.global("OpTypeAccelerationStructureKHR".to_owned());
            let address = writer.next_vector(UINT, 2);
            let scene = writer.compute("OpConvertUToAccelerationStructureKHR", &ty, &address);
            let [origin, direction] = [(); 2].map(|()| writer.next_vector(FLOAT, 3));
            let [near, far] = [0, 1000].map(|distance| writer.constant(FLOAT, distance));
            let mask = writer.constant(UINT, 0xff);
            writer.statement(&format!(
                "OpTraceRayKHR {scene} {zero} {mask} {zero} {zero} {zero} {origin} {near} {direction} {far} {data}"
            ));
        }
        writer.read(&payload);
    }
    Ok(writer.finish("OpReturn"))
}
