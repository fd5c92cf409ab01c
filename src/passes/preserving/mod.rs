//! Passes that keep the behaviour of a module as it is.

pub mod dead_code;
pub mod dead_vector_components;
pub mod duplicate_constants;
pub mod unused_struct_members;
