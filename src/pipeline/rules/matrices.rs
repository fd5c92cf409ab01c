//! A device has cooperative matrices only of certain shapes, types and scopes.

use spirv::{CooperativeMatrixOperands as Operands, Op, Scope};

use super::limits::fills_subgroups;
use super::setup::Setup;
use super::unfit::Unfit;
use super::view::StageView;
use crate::ir::{Id, Instruction};
use crate::pipeline::description::{Struct, Structure};
use crate::pipeline::shader::Shader;
use crate::pipeline::tables::{self, vk};

/// The members of a device's shape that give the type, the rows and the columns of each operand.
type Role = (&'static str, char, char);
const A: Role = ("AType", 'M', 'K');
const B: Role = ("BType", 'K', 'N');
const C: Role = ("CType", 'M', 'N');
const RESULT: Role = ("ResultType", 'M', 'N');
const RESULT_NV: Role = ("DType", 'M', 'N');

struct Matrix {
    /// Its `VkComponentTypeKHR` if unsigned, and if signed. An operation chooses between them.
    components: [u32; 2],
    scope: u64,
    rows: u64,
    columns: u64,
    roles: &'static [Role],
}

pub fn has_workgroup_scope(stage: &Shader) -> bool {
    let mut types = stage.module.with_op(Op::TypeCooperativeMatrixKHR);
    types.any(|(_, it)| stage.integer(it.id(1)) == Some(Scope::Workgroup as u64))
}

pub fn check(stage: &StageView, setup: &Setup) -> Result<(), Unfit> {
    let module = &stage.module;
    let has = |op| module.with_op(op).next().is_some();
    let lacks = |thing: &str| Err(Unfit::Lacks(format!("cooperative matrices {thing}")));
    let mut kinds = Vec::new();
    if has(Op::TypeCooperativeMatrixNV) && setup.has_extension("VK_NV_cooperative_matrix") {
        kinds.push("VkCooperativeMatrixPropertiesNV");
    }
    if has(Op::TypeCooperativeMatrixKHR) {
        // 08985, 10164, 08987 and 10169.
        if setup.limit("cooperativeMatrixSupportedStages") & u64::from(stage.flag()) == 0 {
            return lacks(&format!("in a {:?} stage", stage.model));
        }
        if has_workgroup_scope(stage) && !setup.is_enabled("cooperativeMatrixWorkgroupScope") {
            return lacks("with workgroup scope");
        }
        kinds.push("VkCooperativeMatrixPropertiesKHR");
        if setup.is_enabled("cooperativeMatrixFlexibleDimensions") {
            kinds.push("VkCooperativeMatrixFlexibleDimensionsPropertiesNV");
        }
    }
    if kinds.is_empty() {
        return Ok(());
    }
    let shapes = kinds
        .iter()
        .flat_map(|kind| setup.offer.matrices(Structure::named(kind)));
    let invocations = stage
        .workgroup_size()
        .map(|size| size.iter().fold(1, |a, b| b.saturating_mul(a)));
    let shapes: Vec<_> = shapes
        .filter(|it| [Some(0), invocations].contains(&Some(it.number("workgroupInvocations"))))
        .collect();
    let largest = setup.limit("cooperativeMatrixFlexibleDimensionsMaxDimension");

    // 10163, 10165 and 10167.
    for matrix in module.globals().filter_map(|(_, ty)| Matrix::of(ty, stage)) {
        let fits = |shape| {
            matrix
                .roles
                .iter()
                .any(|role| matrix.fits(shape, *role, None, largest))
        };
        if !shapes.iter().any(fits) {
            return lacks(&format!("of {matrix}"));
        }
    }
    // 10059, 10060 and 10166.
    for it in stage.code() {
        let (result, flags) = match it.op() {
            Op::CooperativeMatrixMulAddNV => (RESULT_NV, None),
            Op::CooperativeMatrixMulAddKHR => (RESULT, Some(it.word(3).unwrap_or(0))),
            _ => continue,
        };
        let matrix = |value: Option<Id>| Matrix::of(module.def(module.type_of(value?)?)?, stage);
        let [Some(a), Some(b), Some(c), Some(d)] =
            [it.id(0), it.id(1), it.id(2), it.result].map(matrix)
        else {
            continue;
        };
        let flag = |bit: u32| flags.map(|flags| flags & bit != 0);
        let saturates = flag(Operands::SATURATING_ACCUMULATION_KHR.bits()) == Some(true);
        let fits = |shape: &Struct| {
            // The first four bits say which operands are signed.
            let mut operands = (0..).zip([(&a, A), (&b, B), (&c, C), (&d, result)]);
            (shape.number("saturatingAccumulation") != 0) == saturates
                && operands.all(|(bit, (it, role))| it.fits(shape, role, flag(1 << bit), largest))
        };
        if !shapes.iter().any(fits) {
            return lacks(&format!("that multiply {a} by {b} into {d}"));
        }
    }
    match has(Op::TypeCooperativeMatrixKHR) {
        true => fills_subgroups(stage, setup),
        false => Ok(()),
    }
}

impl Matrix {
    fn of(ty: &Instruction, stage: &Shader) -> Option<Self> {
        let number = |index| stage.integer(ty.id(index));
        let roles: &[Role] = match (ty.op(), number(4)) {
            (Op::TypeCooperativeMatrixNV, _) => &[A, B, C, RESULT_NV],
            (Op::TypeCooperativeMatrixKHR, Some(0)) => &[A],
            (Op::TypeCooperativeMatrixKHR, Some(1)) => &[B],
            (Op::TypeCooperativeMatrixKHR, _) => &[C, RESULT],
            _ => return None,
        };
        let component = stage.module.def(ty.id(0)?)?;
        let bits = component.word(0)?;
        let named = |kind| tables::find(&format!("VK_COMPONENT_TYPE_{kind}{bits}_KHR"));
        let components = match (component.op(), component.word(1)) {
            (Op::TypeInt, _) => [named("UINT")?, named("SINT")?],
            (_, None) => [named("FLOAT")?; 2],
            (_, Some(encoding)) => match spirv::FPEncoding::from_u32(encoding)? {
                spirv::FPEncoding::Float8E4M3EXT => [vk("VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT"); 2],
                spirv::FPEncoding::Float8E5M2EXT => [vk("VK_COMPONENT_TYPE_FLOAT8_E5M2_EXT"); 2],
                _ => [named("BFLOAT")?; 2],
            },
        };
        Some(Matrix {
            components,
            scope: number(1)?,
            rows: number(2)?,
            columns: number(3)?,
            roles,
        })
    }

    fn fits(&self, shape: &Struct, role: Role, signed: Option<bool>, largest: u64) -> bool {
        let side = |letter, length: u64| match shape.get(&format!("{letter}Granularity")).bits() {
            0 => shape.get(&format!("{letter}Size")).bits() == length,
            step => length.is_multiple_of(step) && (1..=largest).contains(&length),
        };
        let component = shape.number(role.0);
        let is_of_type = match signed {
            Some(signed) => self.components[usize::from(signed)] == component,
            None => self.components.contains(&component),
        };
        shape.kind.has(role.0)
            && is_of_type
            && shape.get("scope").bits() == self.scope
            && side(role.1, self.rows)
            && side(role.2, self.columns)
    }
}

impl std::fmt::Display for Matrix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let component = tables::spell("VkComponentTypeKHR", self.components[1].into());
        let scope = tables::spell("VkScopeKHR", self.scope);
        write!(f, "{} x {} {component} in {scope}", self.rows, self.columns)
    }
}
