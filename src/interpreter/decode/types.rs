//! Types, as counts of scalars and as trees.

use std::hash::BuildHasher;
use std::ops::Index;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use super::layout::MatrixLayout;
use super::{Decoded, Decoder, Malformed, Refusal, require};
use crate::interpreter::program::{Format, Qualifiers};
use crate::interpreter::scalar::{Kind, Shape};
use crate::ir::{Id, Instruction};
use crate::pipeline::ImageType;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(usize);

#[derive(Default)]
pub struct Types {
    all: Vec<Type>,
    by_id: FxHashMap<Id, Ty>,
}

pub struct Type {
    pub id: Id,
    pub form: Form,
    /// It saturates, and a runtime array has too many to be a value.
    pub scalars: u32,
    /// Of a scalar, vector or matrix.
    pub shape: Option<Shape>,
    /// Of the numbers in a scalar, vector, matrix or array of them.
    pub format: Option<Format>,
    /// Whether it is a matrix or an array of them.
    pub takes_matrix_layout: bool,
    pub has_relaxed_member: bool,
    /// Equal for types that differ only in decorations and signedness.
    signature: u64,
}

pub enum Form {
    /// Void, or the type of a function.
    Empty,
    Scalar,
    /// A vector, matrix or array.
    Sequence {
        part: Ty,
        length: Option<u32>,
        array_stride: Option<u32>,
    },
    Struct {
        members: Vec<Member>,
        is_block: bool,
    },
    Pointer(StorageClass, Ty),
    /// A physical pointer, whose pointee may be declared later. It is also an integer of 64 bits.
    Address(Id),
    /// An image, a sampler or both.
    Opaque {
        image: Option<ImageType>,
        has_sampler: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Ty,
    /// How many scalars come before it.
    pub first: u32,
    pub offset: Option<u32>,
    pub matrix: Option<MatrixLayout>,
    pub marks: Marks,
}

/// The decorations that variables and members have in common.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub qualifiers: Qualifiers,
    pub is_relaxed: bool,
    pub is_flat: bool,
    pub location: Option<u32>,
    pub component: Option<u32>,
    pub built_in: Option<u32>,
    /// One that changes the meaning of an input or output in a way that is not supported.
    pub strange: Option<Decoration>,
}

impl Marks {
    pub fn add(&mut self, kind: Decoration, parameter: Option<u32>) {
        use Decoration::*;
        match kind {
            NonWritable => self.qualifiers.read_only = true,
            Coherent | Volatile => self.qualifiers.coherent = true,
            RelaxedPrecision => self.is_relaxed = true,
            Flat => self.is_flat = true,
            Location => self.location = parameter,
            Component => self.component = parameter,
            BuiltIn => self.built_in = parameter,
            Index if parameter == Some(0) => {}
            Index | PerVertexKHR | PerPrimitiveEXT | ExplicitInterpAMD => self.strange = Some(kind),
            _ => {}
        }
    }
}

impl Index<Ty> for Types {
    type Output = Type;

    fn index(&self, ty: Ty) -> &Type {
        &self.all[ty.0]
    }
}

impl Types {
    pub fn named(&self, id: Option<Id>) -> Decoded<Ty> {
        id.and_then(|id| self.by_id.get(&id).copied())
            .ok_or(Malformed)
    }

    pub fn are_alike(&self, a: Ty, b: Ty) -> bool {
        (self[a].signature, self[a].scalars) == (self[b].signature, self[b].scalars)
    }

    /// The type of a part of a composite, and how many scalars come before it.
    pub fn part(&self, ty: Ty, index: u32) -> Decoded<(Ty, u32)> {
        match self[ty].form {
            Form::Sequence { part, length, .. } if Some(index) < length => {
                Ok((part, index.saturating_mul(self[part].scalars)))
            }
            Form::Struct { ref members, .. } => {
                let member = members.get(index as usize).ok_or(Malformed)?;
                Ok((member.ty, member.first))
            }
            _ => Err(Malformed),
        }
    }

    pub fn pointer(&self, ty: Ty) -> Decoded<(StorageClass, Ty)> {
        match self[ty].form {
            Form::Pointer(class, pointee) => Ok((class, pointee)),
            Form::Address(pointee) => Ok((
                StorageClass::PhysicalStorageBuffer,
                self.named(Some(pointee))?,
            )),
            _ => Err(Malformed),
        }
    }

    pub fn is_block(&self, ty: Ty) -> bool {
        matches!(self[ty].form, Form::Struct { is_block: true, .. })
    }

    /// The shape of a scalar or vector of one kind.
    pub fn lanes_of(&self, ty: Ty, kind: Kind) -> Decoded<Shape> {
        (self[ty].shape)
            .filter(|shape| shape.kind == kind && shape.columns == 1)
            .ok_or(Malformed)
    }
}

fn sign(parts: impl std::hash::Hash) -> u64 {
    xxhash_rust::xxh3::Xxh3DefaultBuilder.hash_one(parts)
}

impl Decoder<'_> {
    pub(super) fn declare_type(&mut self, declared: &Instruction) -> Decoded {
        let id = declared.result.ok_or(Malformed)?;
        if self.types.by_id.contains_key(&id) {
            return Ok(());
        }
        let mut ty = Type {
            id,
            form: Form::Empty,
            scalars: 0,
            shape: None,
            format: None,
            takes_matrix_layout: false,
            has_relaxed_member: false,
            signature: 0,
        };
        match declared.op() {
            Op::TypeVoid | Op::TypeFunction => {}
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => scalar(declared, &mut ty)?,
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => {
                self.sequence(declared, &mut ty)?;
            }
            Op::TypeStruct => self.structure(declared, &mut ty)?,
            Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler => {
                let image =
                    (declared.op() != Op::TypeSampler).then(|| ImageType::of(self.module, id));
                let (image, has_sampler) = (
                    image.transpose().map_err(Refusal::unsupported)?,
                    declared.op() != Op::TypeImage,
                );
                ty.scalars = u32::from(image.is_some()) + u32::from(has_sampler);
                (ty.form, ty.signature) =
                    (Form::Opaque { image, has_sampler }, sign(declared.opcode));
            }
            Op::TypePointer if is_physical(declared) => {
                let (kind, bits) = (Kind::Int, 64);
                (ty.form, ty.scalars) = (Form::Address(declared.id(1).ok_or(Malformed)?), 1);
                ty.shape = Some(Shape {
                    kind,
                    bits,
                    rows: 1,
                    columns: 1,
                });
                (ty.format, ty.signature) = (Format::new(kind, bits, false), sign("address"));
            }
            Op::TypePointer => {
                let class = supported_class(declared)?;
                let pointee = self.part_type(declared.id(1))?;
                (ty.form, ty.scalars) = (Form::Pointer(class, pointee), 1);
                ty.signature = sign(("pointer", class, self.types[pointee].signature));
            }
            _ => return Err(Refusal::of(declared)),
        }
        self.types.by_id.insert(id, Ty(self.types.all.len()));
        self.types.all.push(ty);
        Ok(())
    }

    fn part_type(&mut self, id: Option<Id>) -> Decoded<Ty> {
        // Only a physical pointer may be used before it is declared.
        if let Some(pointer) = id
            .and_then(|id| self.module.def(id))
            .filter(|it| is_physical(it))
        {
            self.declare_type(pointer)?;
        }
        self.types.named(id)
    }

    fn sequence(&mut self, declared: &Instruction, ty: &mut Type) -> Decoded {
        let part = self.part_type(declared.id(0))?;
        let inner = &self.types[part];
        let length = match declared.op() {
            Op::TypeRuntimeArray => None,
            Op::TypeArray => {
                let length = self.known(declared.id(1))?.try_into();
                Some(length.map_err(|_| Refusal::TooLarge)?)
            }
            op => {
                let mut shape = inner.shape.ok_or(Malformed)?;
                let count = declared.word(1).ok_or(Malformed)?;
                require(shape.columns == 1 && (shape.rows == 1) == (op == Op::TypeVector))?;
                if !(2..=4).contains(&count) {
                    return Err(Refusal::unsupported(format!("{count} components")));
                }
                match op {
                    Op::TypeVector => shape.rows = count as u8,
                    _ => shape.columns = count as u8,
                }
                ty.shape = Some(shape);
                Some(count)
            }
        };
        if length == Some(0) {
            return Err(Refusal::NoLength);
        }
        ty.scalars = length.map_or(u32::MAX, |length| length.saturating_mul(inner.scalars));
        (ty.format, ty.has_relaxed_member) = (inner.format, inner.has_relaxed_member);
        ty.takes_matrix_layout = inner.takes_matrix_layout || declared.op() == Op::TypeMatrix;
        ty.signature = sign((declared.opcode, length, inner.signature));
        ty.form = Form::Sequence {
            part,
            length,
            array_stride: (self.module).decoration_value(ty.id, None, Decoration::ArrayStride),
        };
        Ok(())
    }

    fn structure(&mut self, declared: &Instruction, ty: &mut Type) -> Decoded {
        let mut members = Vec::new();
        for index in 0..declared.operands.len() {
            let part = self.part_type(declared.id(index))?;
            members.push(Member {
                ty: part,
                first: ty.scalars,
                offset: None,
                matrix: None,
                marks: Marks::default(),
            });
            ty.scalars = ty.scalars.saturating_add(self.types[part].scalars);
            ty.signature = sign((ty.signature, self.types[part].signature));
        }
        let mut is_block = false;
        for applied in self.module.decorations(ty.id) {
            let Some(kind) = applied.kind() else { continue };
            let parameter = applied.parameters().first().map(|it| it.word());
            let Some(member) = applied.member.and_then(|it| members.get_mut(it as usize)) else {
                is_block |= matches!(kind, Decoration::Block | Decoration::BufferBlock);
                continue;
            };
            let is_matrix = self.types[member.ty].takes_matrix_layout;
            match kind {
                Decoration::Offset => member.offset = parameter,
                Decoration::MatrixStride if is_matrix => {
                    member.matrix.get_or_insert_default().stride = parameter;
                }
                Decoration::RowMajor if is_matrix => {
                    member.matrix.get_or_insert_default().is_row_major = true;
                }
                _ => member.marks.add(kind, parameter),
            }
        }
        let is_relaxed = |it: &Member| it.marks.is_relaxed || self.types[it.ty].has_relaxed_member;
        ty.has_relaxed_member = members.iter().any(is_relaxed);
        ty.form = Form::Struct { members, is_block };
        Ok(())
    }
}

fn scalar(declared: &Instruction, ty: &mut Type) -> Decoded {
    let (kind, bits) = match (declared.op(), declared.word(0), declared.word(1)) {
        (Op::TypeBool, ..) => (Kind::Bool, 1),
        (Op::TypeInt, Some(bits @ (8 | 16 | 32 | 64)), _) => (Kind::Int, bits as u8),
        (Op::TypeFloat, Some(bits @ (16 | 32 | 64)), None) => (Kind::Float, bits as u8),
        _ => return Err(Refusal::unsupported("numbers of this width or encoding")),
    };
    (ty.form, ty.scalars) = (Form::Scalar, 1);
    ty.shape = Some(Shape {
        kind,
        bits,
        rows: 1,
        columns: 1,
    });
    ty.format = Format::new(kind, bits, declared.word(1) == Some(1));
    ty.signature = sign((declared.opcode, bits));
    Ok(())
}

fn is_physical(ty: &Instruction) -> bool {
    ty.op() == Op::TypePointer && ty.storage_class() == Some(StorageClass::PhysicalStorageBuffer)
}

fn supported_class(pointer: &Instruction) -> Decoded<StorageClass> {
    use StorageClass::*;
    match pointer.storage_class().ok_or(Malformed)? {
        class @ (Function | Private | Input | Output | Workgroup) => Ok(class),
        class @ (Uniform | StorageBuffer | PushConstant | UniformConstant | Image) => Ok(class),
        class => Err(Refusal::unsupported(format!("the storage class {class:?}"))),
    }
}
