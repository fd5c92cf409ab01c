//! Writes a stage as assembly. All that it reads goes into one running value, from which comes all
//! that it writes, so a driver can neither fold nor drop its neighbours' work.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, ExecutionModel, StorageClass};

use super::Numeric;
use super::shape::{FLOAT, Marks, Scalar, Shape, UINT};

pub struct Writer {
    model: ExecutionModel,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    modes: String,
    decorations: String,
    globals: String,
    code: String,
    interface: String,
    known: FxHashMap<String, String>,
    ids: u32,
    /// The running value, a 32-bit float.
    value: String,
}

/// A variable, or a part of one.
#[derive(Clone)]
pub struct Place {
    pub variable: String,
    class: StorageClass,
    indices: String,
    shape: Shape,
}

impl Place {
    /// The part of this shape at the index with this id.
    pub fn part(&self, index: &str, shape: &Shape) -> Place {
        Place {
            indices: format!("{} {index}", self.indices),
            shape: shape.clone(),
            ..self.clone()
        }
    }
}

impl Writer {
    pub fn new(model: ExecutionModel) -> Self {
        let mut writer = Writer {
            model,
            capabilities: BTreeSet::from([Capability::Shader]),
            extensions: BTreeSet::new(),
            modes: String::new(),
            decorations: String::new(),
            globals: String::new(),
            code: String::new(),
            interface: String::new(),
            known: FxHashMap::default(),
            ids: 0,
            value: String::new(),
        };
        writer.value = writer.constant(FLOAT, 1);
        writer
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
        self.extensions.extend(match capability {
            Capability::StorageInputOutput16 => Some("SPV_KHR_16bit_storage"),
            Capability::MeshShadingEXT => Some("SPV_EXT_mesh_shader"),
            Capability::MeshShadingNV => Some("SPV_NV_mesh_shader"),
            Capability::RayTracingKHR => Some("SPV_KHR_ray_tracing"),
            Capability::PerViewAttributesNV => Some("SPV_NVX_multiview_per_view_attributes"),
            _ => None,
        });
    }

    pub fn mode(&mut self, mode: &str) {
        self.modes += &format!("OpExecutionMode %main {mode}\n");
    }

    pub fn decorate(&mut self, place: &Place, decoration: &str) {
        self.decorations += &format!("OpDecorate {} {decoration}\n", place.variable);
    }

    pub fn statement(&mut self, statement: &str) {
        self.code += &format!("{statement}\n");
    }

    pub fn compute(&mut self, op: &str, ty: &str, operands: &str) -> String {
        let id = self.fresh();
        self.statement(&format!("{id} = {op} {ty} {operands}"));
        id
    }

    fn fresh(&mut self) -> String {
        self.ids += 1;
        format!("%v{}", self.ids)
    }

    fn define(&mut self, definition: &str) -> String {
        let id = self.fresh();
        self.globals += &format!("{id} = {definition}\n");
        id
    }

    /// Declares a type or a constant once.
    pub fn global(&mut self, definition: String) -> String {
        if let Some(id) = self.known.get(&definition) {
            return id.clone();
        }
        let id = self.define(&definition);
        self.known.insert(definition, id.clone());
        id
    }

    pub fn constant(&mut self, scalar: Scalar, value: u32) -> String {
        let ty = self.scalar(scalar);
        self.global(format!("OpConstant {ty} {value}"))
    }

    pub fn scalar(&mut self, scalar: Scalar) -> String {
        self.global(match scalar {
            Scalar::Bool => "OpTypeBool".to_owned(),
            Scalar::Number(Numeric::Float, bits) => format!("OpTypeFloat {bits}"),
            Scalar::Number(numeric, bits) => {
                format!("OpTypeInt {bits} {}", u8::from(numeric == Numeric::Signed))
            }
        })
    }

    pub fn ty(&mut self, shape: &Shape, class: StorageClass) -> String {
        if let Shape::Scalar(Scalar::Number(numeric, bits))
        | Shape::Vector(Scalar::Number(numeric, bits), _) = shape
        {
            self.require(match (numeric, bits, class) {
                (_, 16, StorageClass::Input | StorageClass::Output) => {
                    Capability::StorageInputOutput16
                }
                (Numeric::Float, 16, _) => Capability::Float16,
                (Numeric::Float, 64, _) => Capability::Float64,
                (_, 8, _) => Capability::Int8,
                (_, 16, _) => Capability::Int16,
                (_, 64, _) => Capability::Int64,
                _ => Capability::Shader,
            });
        }
        let definition = match shape {
            Shape::Scalar(scalar) => return self.scalar(*scalar),
            Shape::Vector(scalar, lanes) => {
                format!("OpTypeVector {} {lanes}", self.scalar(*scalar))
            }
            Shape::Matrix(column, count) => {
                format!("OpTypeMatrix {} {count}", self.ty(column, class))
            }
            Shape::Array(element, length) => format!(
                "OpTypeArray {} {}",
                self.ty(element, class),
                self.constant(UINT, *length)
            ),
            Shape::Struct { block, members } => {
                let types: Vec<_> = members
                    .iter()
                    .map(|(member, _)| self.ty(member, class))
                    .collect();
                let id = self.define(&format!("OpTypeStruct {}", types.join(" ")));
                if *block {
                    self.decorations += &format!("OpDecorate {id} Block\n");
                }
                for (index, (_, marks)) in members.iter().enumerate() {
                    self.mark(&format!("OpMemberDecorate {id} {index}"), *marks);
                }
                return id;
            }
        };
        self.global(definition)
    }

    fn mark(&mut self, target: &str, marks: Marks) {
        if marks.built_in == Some(BuiltIn::PositionPerViewNV) {
            self.require(Capability::PerViewAttributesNV);
        }
        let all = [
            marks
                .location
                .map(|location| format!("Location {location}")),
            marks
                .component
                .map(|component| format!("Component {component}")),
            marks
                .built_in
                .map(|built_in| format!("BuiltIn !{}", built_in as u32)),
            marks.patch.then(|| "Patch".to_owned()),
            marks.per_primitive.then(|| "PerPrimitiveEXT".to_owned()),
        ];
        for decoration in all.into_iter().flatten() {
            self.decorations += &format!("{target} {decoration}\n");
        }
    }

    pub fn variable(&mut self, class: StorageClass, shape: Shape, marks: Marks) -> Place {
        let ty = self.ty(&shape, class);
        let pointer = self.global(format!("OpTypePointer {class:?} {ty}"));
        let variable = self.define(&format!("OpVariable {pointer} {class:?}"));
        self.mark(&format!("OpDecorate {variable}"), marks);
        self.interface += &format!(" {variable}");
        Place {
            variable,
            class,
            indices: String::new(),
            shape,
        }
    }

    fn pointer(&mut self, place: &Place, path: &[u32], ty: &str) -> String {
        if place.indices.is_empty() && path.is_empty() {
            return place.variable.clone();
        }
        let path: Vec<_> = path
            .iter()
            .map(|&index| self.constant(UINT, index))
            .collect();
        let pointer = self.global(format!("OpTypePointer {:?} {ty}", place.class));
        let operands = format!("{}{} {}", place.variable, place.indices, path.join(" "));
        self.compute("OpAccessChain", &pointer, &operands)
    }

    /// Goes by way of 32 bits, as narrow inputs and outputs allow only a change of width.
    pub fn convert(&mut self, value: String, from: Scalar, to: Scalar) -> String {
        use Numeric::*;
        let (op, next) = match (from, to) {
            _ if from == to => return value,
            (Scalar::Bool, _) => {
                let [zero, one] = [0, 1].map(|number| self.constant(FLOAT, number));
                let float = self.scalar(FLOAT);
                return self.compute("OpSelect", &float, &format!("{value} {one} {zero}"));
            }
            (_, Scalar::Bool) => {
                let (two, bool) = (self.constant(FLOAT, 2), self.scalar(to));
                return self.compute("OpFOrdLessThan", &bool, &format!("{value} {two}"));
            }
            (FLOAT, Scalar::Number(Signed, _)) => ("OpConvertFToS", Scalar::Number(Signed, 32)),
            (FLOAT, Scalar::Number(Unsigned, _)) => ("OpConvertFToU", UINT),
            (Scalar::Number(Signed, 32), FLOAT) => ("OpConvertSToF", FLOAT),
            (UINT, FLOAT) => ("OpConvertUToF", FLOAT),
            (Scalar::Number(numeric, from), Scalar::Number(_, to)) => {
                let op = match numeric {
                    Float => "OpFConvert",
                    Signed => "OpSConvert",
                    Unsigned => "OpUConvert",
                };
                (
                    op,
                    Scalar::Number(numeric, if from == 32 { to } else { 32 }),
                )
            }
        };
        let ty = self.scalar(next);
        let value = self.compute(op, &ty, &value);
        self.convert(value, next, to)
    }

    pub fn read(&mut self, place: &Place) {
        for (path, scalar) in place.shape.scalars() {
            let (ty, float) = (self.scalar(scalar), self.scalar(FLOAT));
            let pointer = self.pointer(place, &path, &ty);
            let loaded = self.compute("OpLoad", &ty, &pointer);
            let term = self.convert(loaded, scalar, FLOAT);
            self.value = self.compute("OpFAdd", &float, &format!("{} {term}", self.value));
        }
    }

    /// A value that differs from all before it, so that no two outputs can be merged.
    pub fn next(&mut self, scalar: Scalar) -> String {
        let (float, one) = (self.scalar(FLOAT), self.constant(FLOAT, 1));
        self.value = self.compute("OpFAdd", &float, &format!("{} {one}", self.value));
        self.convert(self.value.clone(), FLOAT, scalar)
    }

    pub fn next_vector(&mut self, scalar: Scalar, lanes: u32) -> String {
        let ty = self.ty(&Shape::Vector(scalar, lanes), StorageClass::Function);
        let lanes: Vec<_> = (0..lanes).map(|_| self.next(scalar)).collect();
        self.compute("OpCompositeConstruct", &ty, &lanes.join(" "))
    }

    pub fn write(&mut self, place: &Place) {
        for (path, scalar) in place.shape.scalars() {
            let value = self.next(scalar);
            self.store(place, &path, &Shape::Scalar(scalar), &value);
        }
    }

    pub fn store(&mut self, place: &Place, path: &[u32], shape: &Shape, value: &str) {
        let ty = self.ty(shape, place.class);
        let pointer = self.pointer(place, path, &ty);
        self.statement(&format!("OpStore {pointer} {value}"));
    }

    /// The module's text, in the oldest version that its extensions allow.
    pub fn finish(self, terminator: &str) -> String {
        let is_recent =
            |it: &Capability| matches!(it, Capability::MeshShadingEXT | Capability::RayTracingKHR);
        let minor = if self.capabilities.iter().any(is_recent) {
            4
        } else {
            0
        };
        let capabilities = self
            .capabilities
            .iter()
            .map(|it| format!("OpCapability {it:?}\n"));
        let extensions = self
            .extensions
            .iter()
            .map(|it| format!("OpExtension \"{it}\"\n"));
        let header: String = capabilities.chain(extensions).collect();
        let Writer {
            model,
            interface,
            modes,
            decorations,
            globals,
            code,
            ..
        } = self;
        format!(
            "; Version: 1.{minor}\n{header}OpMemoryModel Logical GLSL450
             OpEntryPoint {model:?} %main \"main\"{interface}\n{modes}{decorations}{globals}
             %void = OpTypeVoid
             %signature = OpTypeFunction %void
             %main = OpFunction %void None %signature
             %entry = OpLabel\n{code}{terminator}\nOpFunctionEnd\n"
        )
    }
}
