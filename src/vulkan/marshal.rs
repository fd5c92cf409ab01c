//! Described structures in C's memory, and back.

use std::ffi::c_void;

use super::VulkanError;
use crate::pipeline::description::{Count, Member, Struct, Structure, Type, Value, scalar_at};

/// Gives the handle of the object with this create info.
pub type Handles<'a> = &'a dyn Fn(&Struct) -> Result<u64, VulkanError>;

/// The address of a copy of `info` as C would have it, which is never freed.
pub fn to_c(info: &Struct, handles: Handles) -> Result<*mut c_void, VulkanError> {
    Ok(leak(&bytes_of(info, 0, handles)?))
}

/// For a structure that refers to no object.
pub fn plain_to_c(info: &Struct) -> *mut c_void {
    to_c(info, &|_| Ok(0)).expect("only a handle can fail")
}

/// Aligned for any type. Zeroes follow, which end a string and lengthen a sample mask.
fn leak(bytes: &[u8]) -> *mut c_void {
    let memory = vec![0u64; bytes.len().div_ceil(8) + 1].leak();
    bytemuck::cast_slice_mut(memory)[..bytes.len()].copy_from_slice(bytes);
    memory.as_mut_ptr().cast()
}

fn address(bytes: &[u8]) -> usize {
    match bytes.is_empty() {
        true => 0,
        false => leak(bytes).expose_provenance(),
    }
}

/// `next` is the address of what follows it in a chain.
fn bytes_of(info: &Struct, next: usize, handles: Handles) -> Result<Vec<u8>, VulkanError> {
    let mut bytes = vec![0; info.kind.size()];
    for (member, value) in info.members() {
        let mut own = Vec::new();
        if member.ty == Type::Chain {
            let mut links = value.items().iter().filter_map(Value::as_struct).rev();
            let link = |next, link| bytes_of(link, next, handles).map(|it| address(&it));
            own.extend(links.try_fold(next, link)?.to_ne_bytes());
        } else {
            for item in value.items() {
                own.extend(item_bytes(item, member.ty, handles)?);
            }
            if matches!(member.count, Count::Optional | Count::List(_)) || member.ty == Type::Text {
                own = address(&own).to_ne_bytes().into();
            }
        }
        bytes[member.offset..][..own.len()].copy_from_slice(&own);
    }
    Ok(bytes)
}

fn item_bytes(item: &Value, ty: Type, handles: Handles) -> Result<Vec<u8>, VulkanError> {
    Ok(match (item, ty) {
        (Value::Struct(info), Type::Handle(_)) => handles(info)?.to_ne_bytes().into(),
        (Value::Struct(info), _) => bytes_of(info, 0, handles)?,
        (Value::Text(text), _) => [text.as_bytes(), &[0]].concat(),
        (Value::Bytes(bytes), _) => bytes.clone(),
        (Value::Code(words), _) => bytemuck::cast_slice(words).to_vec(),
        _ => item.bits().to_ne_bytes()[low_bytes(ty)].to_vec(),
    })
}

/// Where a scalar of this type lies among the bytes of a `u64`.
fn low_bytes(ty: Type) -> std::ops::Range<usize> {
    match cfg!(target_endian = "little") {
        true => 0..ty.size(),
        false => 8 - ty.size()..8,
    }
}

/// The scalars in a structure. Its pointers are not followed.
///
/// # Safety
/// `address` must point to a structure of this kind.
pub unsafe fn from_c(kind: &'static Structure, address: *const c_void) -> Struct {
    let scalar = |member: &Member, index: usize| {
        let offset = member.offset + index * member.ty.size();
        // SAFETY: the caller's promise, and the member lies within the structure.
        unsafe { scalar_at(address.byte_add(offset), member.ty) }
    };
    let mut info = Struct::new(kind.name);
    for member in kind.members() {
        if matches!(
            member.ty,
            Type::Unsigned(_) | Type::Named(..) | Type::Signed | Type::Float
        ) {
            match member.count {
                Count::One => info.set(&member.key, scalar(member, 0)),
                Count::Array(length) => {
                    info.set(
                        &member.key,
                        Vec::from_iter((0..length).map(|it| scalar(member, it))),
                    );
                }
                Count::Optional | Count::List(_) => {}
            }
        }
    }
    info
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use ash::vk;

    use super::*;

    #[test]
    fn structures_lie_as_in_c() {
        macro_rules! same {
            ($($ours:literal $key:literal $theirs:ident $field:ident;)+) => {$(
                let kind = Structure::named($ours);
                assert_eq!(kind.size(), size_of::<vk::$theirs>(), $ours);
                let offset = kind.members()[kind.position($key).unwrap()].offset;
                assert_eq!(offset, offset_of!(vk::$theirs, $field), $ours);
            )+};
        }
        same! {
            "VkPhysicalDeviceLimits" "maxTexelOffset" PhysicalDeviceLimits max_texel_offset;
            "VkPhysicalDeviceVulkan12Properties" "roundingModeIndependence" PhysicalDeviceVulkan12Properties rounding_mode_independence;
            "VkGraphicsPipelineCreateInfo" "subpass" GraphicsPipelineCreateInfo subpass;
            "VkComputePipelineCreateInfo" "layout" ComputePipelineCreateInfo layout;
            "VkPipelineDepthStencilStateCreateInfo" "back" PipelineDepthStencilStateCreateInfo back;
            "VkSpecializationMapEntry" "size" SpecializationMapEntry size;
        }
    }

    #[test]
    fn a_chain_is_linked_in_order() {
        let links = [
            "VkPhysicalDeviceVulkan11Features",
            "VkPhysicalDeviceVulkan12Features",
        ];
        let head = Struct::new("VkPhysicalDeviceFeatures2").with("shaderInt64", true);
        let address = plain_to_c(&head.clone().with("pNext", links.map(Struct::new).to_vec()));
        let (mut link, mut tags) = (
            address.cast::<vk::BaseInStructure>().cast_const(),
            Vec::new(),
        );
        // SAFETY: each is a structure with a header.
        while let Some(header) = unsafe { link.as_ref() } {
            tags.push(header.s_type.as_raw());
            link = header.p_next;
        }
        assert_eq!(tags, [1_000_059_000, 49, 51]);
        // SAFETY: it is such a structure.
        assert_eq!(unsafe { from_c(head.kind, address) }, head);
    }
}
