//! The flags that say what is valid.

use crate::khronos::Rules;
use crate::session::Validation;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Validation")]
pub struct ValidationArgs {
    /// Validate as spirv-val does for this environment, such as vulkan1.3 or spv1.6 [default: the
    /// strictest that the input passes]
    #[arg(long, value_name = "ENV", value_parser = Rules::named)]
    pub target_env: Option<Rules>,

    /// Validate nothing: reduce anything that splits into instructions
    #[arg(long, conflicts_with_all = ["target_env", "validator", "fail_on_validation_error"])]
    pub no_validate: bool,

    /// Validate with this command, such as a newer spirv-val, and not with the built-in one
    #[arg(long, value_name = "CMD", conflicts_with = "target_env")]
    pub validator: Option<String>,

    /// Stop with an error if a pass that is not speculative makes an invalid module
    #[arg(long)]
    pub fail_on_validation_error: bool,

    /// Allow what is valid only before HLSL legalisation
    #[arg(long)]
    before_hlsl_legalization: bool,

    /// Allow VK_KHR_relaxed_block_layout
    #[arg(long)]
    relax_block_layout: bool,

    /// Allow logical pointers to be stored and returned
    #[arg(long)]
    relax_logical_pointer: bool,

    /// Allow a store between struct types of the same layout
    #[arg(long)]
    relax_struct_store: bool,

    /// Allow VK_EXT_scalar_block_layout
    #[arg(long)]
    scalar_block_layout: bool,

    /// Do not check the layout of blocks
    #[arg(long)]
    skip_block_layout: bool,
}

impl ValidationArgs {
    pub fn validation(&self) -> Validation {
        let relaxations = [
            (self.before_hlsl_legalization, "--before-hlsl-legalization"),
            (self.relax_block_layout, "--relax-block-layout"),
            (self.relax_logical_pointer, "--relax-logical-pointer"),
            (self.relax_struct_store, "--relax-struct-store"),
            (self.scalar_block_layout, "--scalar-block-layout"),
            (self.skip_block_layout, "--skip-block-layout"),
        ];
        let flags: Vec<_> = relaxations
            .into_iter()
            .filter_map(|(given, flag)| given.then_some(flag))
            .collect();
        match self.validator.clone() {
            Some(command) => Validation::Command(command),
            None if self.no_validate => Validation::Off,
            None => Validation::with(self.target_env.clone(), flags),
        }
    }
}
