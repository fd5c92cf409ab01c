//! The flags that say what is valid.

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};

use crate::khronos::{FLAGS, Rules};
use crate::session::Validation;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Validation")]
pub struct ValidationArgs {
    /// Validate as spirv-val does for this environment, such as vulkan1.3 or spv1.6 [default: the
    /// strictest that the input passes]
    // Some releases of the validation layer print the alias.
    #[arg(long, alias = "target_env", value_name = "ENV", value_parser = Rules::named)]
    pub target_env: Option<Rules>,

    /// Take an invalid input. Candidates may keep its fault, and gain no other
    #[arg(long, conflicts_with_all = ["validator", "fail_on_validation_error"])]
    pub no_validate: bool,

    /// Validate with this command, and not with SPIRV-Tools
    #[arg(long, value_name = "CMD", conflicts_with_all = ["target_env", "invalid"])]
    pub validator: Option<String>,

    /// Stop with an error if a pass that is not speculative makes an invalid module
    #[arg(long)]
    pub fail_on_validation_error: bool,

    #[command(flatten)]
    flags: ValidatorFlags,
}

impl ValidationArgs {
    pub fn validation(&self) -> Validation {
        let validation = Validation::with(self.target_env.clone(), &self.flags.0);
        match self.validator.clone() {
            Some(command) => Validation::Command(command),
            None if self.no_validate => validation.keeping_fault(),
            None => validation,
        }
    }
}

/// Those of spirv-val's own flags that are given, each with its value.
#[derive(Clone)]
struct ValidatorFlags(Vec<String>);

impl clap::Args for ValidatorFlags {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.iter().map(|flag| {
            let arg = Arg::new(flag.name).long(flag.name).help(flag.help);
            let Some(name) = flag.value_name() else {
                return arg.action(ArgAction::SetTrue);
            };
            let parse =
                move |value: &str| flag.spelt(Some(value)).ok_or(format!("expected {name}"));
            arg.value_name(name).value_parser(parse)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ValidatorFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = FLAGS.iter().filter_map(|flag| match flag.value_name() {
            Some(_) => matches.get_one::<String>(flag.name).cloned(),
            None => flag.spelt(None).filter(|_| matches.get_flag(flag.name)),
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}
