//! What makes a module interesting, as a value. A new kind of test is a variant here and a flag.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use regex::Regex;

use super::closure::{Closure, Predicate};
use super::crash::Crash;
use super::differ::Differ;
use super::hang::Hang;
use super::invalid::Invalid;
use super::machine_code::MachineCode;
use super::miscompile::Miscompile;
use super::script::{CommandLine, Script};
use super::shell::{self, Line};
use super::tool::Tool;
use super::wrong_result::WrongResult;
use super::{Oracle, OracleError, RunOptions};
use crate::khronos::{Rules, Tools};
use crate::pipeline::Inputs;
use crate::probe::{Probe, ProbeError, Target, WantedCode};
use crate::process::Cancel;
use crate::rules::Demand;

const HANG_AFTER: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub enum Test<'a> {
    /// It exits with 0.
    Script(CommandLine),
    /// It fails as it does on the input, or else prints what is expected.
    Crash(String, Option<Regex>),
    /// It is still running after this long.
    Hang(String, Duration),
    /// Both succeed, and print different things.
    Differ([String; 2]),
    /// The Vulkan driver fails, as a command does in a crash.
    Driver(Option<Regex>),
    /// The Vulkan driver is still compiling after this long.
    DriverHang(Duration),
    /// The Vulkan driver makes such code.
    MachineCode(WantedCode),
    /// The Vulkan driver computes what the interpreter rules out.
    WrongResult,
    /// The validator complains as it does of the input.
    Invalid,
    /// It prints a translation of the module that means something else.
    Miscompile(String),
    Closure(&'a Predicate<'a>),
}

/// What an oracle is built from, beside its test.
pub struct Setup<'a> {
    pub options: RunOptions,
    pub target: &'a Target,
    pub inputs: Option<&'a Inputs>,
    pub probe: Result<Probe<'a>, ProbeError>,
    pub tools: &'a Arc<Tools>,
    pub demand: Demand,
}

#[derive(Debug, thiserror::Error)]
pub enum ArgumentError {
    #[error("cannot use the test: the following must go with {0}: {1}")]
    Needs(&'static str, &'static str),
    #[error("cannot use the test: {0} cannot be used with {1}")]
    Stray(&'static str, &'static str),
    #[error("{0} can only go with {1}")]
    OnlyWith(&'static str, &'static str),
    #[error("cannot use the test: {0:?} is no flag of this spv-reduce, or has a wrong value")]
    Unknown(String),
    #[error(
        "say what is interesting: give --test <CMD>, --crash, --hang, --differ, --miscompile, --driver, --wrong-result or --invalid"
    )]
    NoTest,
}

/// Anything is interesting.
impl Default for Test<'_> {
    fn default() -> Self {
        Self::Closure(&|_| Ok(true))
    }
}

impl<'a> Test<'a> {
    pub fn hang(command: String) -> Self {
        Self::Hang(command, HANG_AFTER)
    }

    /// `--stat` and `--isa` make another test of `--driver`.
    pub fn wanting(self, wanted: WantedCode) -> Self {
        match self {
            Self::Driver(_) if !wanted.to_arguments().is_empty() => Self::MachineCode(wanted),
            test => test,
        }
    }

    pub fn oracle(&self, setup: Setup) -> Result<Box<dyn Oracle + 'a>, OracleError> {
        let (options, probe) = (setup.options, setup.probe);
        Ok(match self {
            Self::Script(command) => Box::new(Script::new(command, options)?),
            Self::Crash(command, expect) => Box::new(Crash::new(
                Tool::new(command, options)?,
                expect.clone(),
                false,
            )),
            Self::Hang(command, after) => {
                Box::new(Hang::new(|it| Tool::new(command, it), *after, options)?)
            }
            Self::DriverHang(after) => {
                let command = probe?.build_command(setup.target.clone());
                Box::new(Hang::new(
                    |it| Tool::from_words(&command, it),
                    *after,
                    options,
                )?)
            }
            Self::MachineCode(wanted) => {
                let command = probe?.match_command(setup.target.clone(), wanted.clone());
                Box::new(MachineCode::new(
                    Tool::from_words(&command, options)?,
                    wanted,
                ))
            }
            Self::Differ([first, second]) => Box::new(Differ::new(first, second, options)?),
            Self::Driver(expect) => {
                let command = probe?.build_command(setup.target.clone());
                Box::new(Crash::new(
                    Tool::from_words(&command, options)?,
                    expect.clone(),
                    true,
                ))
            }
            Self::WrongResult => {
                let (probe, inputs) = (probe?, setup.inputs.cloned().unwrap_or_default());
                let driver = |file: &Path| probe.run_command(setup.target, file);
                let (executable, target) = (probe.executable.to_owned(), setup.target.clone());
                let tools = Arc::clone(setup.tools);
                let ask = move |workgroup, size, abort: &Cancel| {
                    let executable = &executable;
                    Probe { executable, abort }.subgroups(workgroup, size, &target, &tools)
                };
                Box::new(WrongResult::new(inputs, driver, Box::new(ask), options)?)
            }
            Self::Miscompile(command) => {
                let (inputs, tools) = (
                    setup.inputs.cloned().unwrap_or_default(),
                    Arc::clone(setup.tools),
                );
                Box::new(Miscompile::new(command, inputs, tools, options)?)
            }
            Self::Invalid => Box::new(Invalid::new(Arc::clone(setup.tools), setup.demand)),
            Self::Closure(predicate) => Box::new(Closure(*predicate)),
        })
    }

    /// The test for a crash that this one has met on its way.
    pub fn for_crashes(&self) -> Self {
        match self {
            Self::Hang(command, _) | Self::Miscompile(command) => {
                Self::Crash(command.clone(), None)
            }
            Self::WrongResult | Self::DriverHang(_) | Self::MachineCode(_) => Self::Driver(None),
            other => other.clone(),
        }
    }

    pub fn uses_device(&self) -> bool {
        self.builds_pipeline() || matches!(self, Self::WrongResult)
    }

    /// Whether it gives the driver a pipeline, and runs nothing.
    pub fn builds_pipeline(&self) -> bool {
        matches!(
            self,
            Self::Driver(_) | Self::DriverHang(_) | Self::MachineCode(_)
        )
    }

    /// Whether it runs the module on the inputs itself, which then belong with the result.
    pub fn runs_module(&self) -> bool {
        matches!(self, Self::WrongResult | Self::Miscompile(_))
    }

    /// Whether the user's own code may be comparing what a shader computes.
    pub fn may_compare_results(&self) -> bool {
        matches!(self, Self::Script(_) | Self::Differ(_) | Self::Closure(_))
    }

    /// The commands of a built-in test.
    pub fn tools(&self) -> &[String] {
        match self {
            Self::Crash(command, _) | Self::Hang(command, _) | Self::Miscompile(command) => {
                std::slice::from_ref(command)
            }
            Self::Differ(commands) => commands,
            _ => &[],
        }
    }

    /// The file names of the programs in those.
    pub fn programs(&self) -> Vec<String> {
        let all = (self.tools().iter()).flat_map(|it| shell::programs(it, Path::new(".")));
        // What follows `sh -c` is none.
        let found = all.filter(|it| it.path().is_some());
        Vec::from_iter(found.filter_map(|it| Some(it.name.rsplit('/').next()?.to_owned())))
    }

    /// Whether the bug is that a command or the driver fails.
    pub fn is_about_failure(&self) -> bool {
        matches!(self, Self::Crash(..) | Self::Driver(_))
    }

    /// Its command, if that may be shortened.
    pub fn line(&self) -> Option<Line> {
        match self.tools() {
            [command] => Line::parse(&for_shell(command)),
            _ => None,
        }
    }

    /// Replaces its [line](Self::line).
    pub fn use_command(&mut self, line: &str) {
        if let Self::Crash(command, _) | Self::Hang(command, _) | Self::Miscompile(command) = self {
            line.clone_into(command);
        }
    }

    /// Its commands for a shell, with `{}` for the module or else expecting it last. `inputs` is
    /// where those were saved.
    pub fn commands(&self, target: &Target, rules: &Rules, inputs: &Path) -> Vec<String> {
        let own = |start: &str, target: &Target| {
            let flags = target.to_portable_arguments();
            vec![
                flags
                    .iter()
                    .fold(format!("spv-reduce {start}"), |line, flag| {
                        line + " " + &quoted(flag)
                    }),
            ]
        };
        match self {
            Self::Script(CommandLine::Text(command)) => vec![for_shell(command)],
            Self::Script(CommandLine::Words(words)) => {
                vec![Vec::from_iter(words.iter().map(quoted)).join(" ")]
            }
            Self::Driver(_) => own("probe", target),
            Self::DriverHang(after) => {
                own(&format!("probe --timeout {}", after.as_secs_f64()), target)
            }
            Self::MachineCode(_) => own("probe --stats", target),
            Self::WrongResult => {
                let inputs = quoted(Path::new(".").join(inputs));
                own(
                    &format!("run --compare --inputs {inputs}"),
                    &target.device_alone(),
                )
            }
            Self::Invalid => vec![format!("spirv-val {}", rules.arguments())],
            Self::Miscompile(command) => {
                let (inputs, mut command) =
                    (quoted(Path::new(".").join(inputs)), for_shell(command));
                if !command.contains("{}") {
                    command += " {}";
                }
                vec![format!(
                    "({command}) | spv-reduce run {{}} --against - --inputs {inputs}"
                )]
            }
            _ => self.tools().iter().map(|tool| for_shell(tool)).collect(),
        }
    }

    /// The flag that chooses this kind of test.
    pub fn flag(&self) -> &'static str {
        match self {
            Self::Script(_) | Self::Closure(_) => "--test",
            Self::Crash(..) => "--crash",
            Self::Hang(..) => "--hang",
            Self::Differ(_) => "--differ",
            Self::Driver(_) | Self::DriverHang(_) | Self::MachineCode(_) => "--driver",
            Self::WrongResult => "--wrong-result",
            Self::Invalid => "--invalid",
            Self::Miscompile(_) => "--miscompile",
        }
    }

    /// The values of `--expect` and `--hang-after`.
    pub fn details(&self) -> (Option<Regex>, Option<Duration>) {
        match self {
            Self::Crash(_, expect) | Self::Driver(expect) => (expect.clone(), None),
            Self::Hang(_, after) => (None, Some(*after).filter(|&after| after != HANG_AFTER)),
            Self::DriverHang(after) => (None, Some(*after)),
            _ => (None, None),
        }
    }

    /// With the [details](Self::details) that are given in place of its own.
    pub fn with_details(
        test: Option<Self>,
        (expect, after): (Option<Regex>, Option<Duration>),
    ) -> Result<Self, ArgumentError> {
        Ok(match (test, expect, after) {
            (Some(test), None, None) => test,
            (Some(Self::Crash(command, _)), expect, None) => Self::Crash(command, expect),
            (Some(Self::Driver(_)), expect, None) => Self::Driver(expect),
            (Some(Self::Hang(command, _)), None, Some(after)) => Self::Hang(command, after),
            (Some(Self::Driver(None) | Self::DriverHang(_)), None, Some(after)) => {
                Self::DriverHang(after)
            }
            (Some(Self::MachineCode(_)), ..) => {
                return Err(ArgumentError::Stray(
                    "--stat or --isa",
                    "--expect or --hang-after",
                ));
            }
            (Some(Self::Driver(_) | Self::DriverHang(_)), ..) => {
                return Err(ArgumentError::Stray("--hang-after", "--expect"));
            }
            (_, Some(_), None) => {
                return Err(ArgumentError::Needs("--expect", "--crash or --driver"));
            }
            (Some(test), _, Some(_)) => {
                return Err(ArgumentError::Stray("--hang-after", test.flag()));
            }
            (None, ..) => return Err(ArgumentError::NoTest),
        })
    }

    /// The flags that `triage.json` stores. Only a test that triage takes has any.
    pub fn to_arguments(&self) -> Vec<String> {
        let kind = match self {
            Self::Script(CommandLine::Text(command))
            | Self::Crash(command, _)
            | Self::Miscompile(command)
            | Self::Hang(command, _) => format!("{}={command}", self.flag()),
            _ => self.flag().to_owned(),
        };
        let (expect, after) = self.details();
        let expect = expect.map(|pattern| format!("--expect={pattern}"));
        let after = after.map(|after| format!("--hang-after={}", after.as_secs_f64()));
        let wanted = match self {
            Self::MachineCode(wanted) => wanted.to_arguments(),
            _ => Vec::new(),
        };
        [kind]
            .into_iter()
            .chain(expect)
            .chain(after)
            .chain(wanted)
            .collect()
    }

    /// The test in these flags, and those of them that say something else.
    pub fn from_arguments(arguments: &[String]) -> Result<(Self, Vec<&str>), ArgumentError> {
        let (mut test, mut expect, mut after, mut others) = (None, None, None, Vec::new());
        let mut wanted = WantedCode::default();
        for argument in arguments {
            let wrong = || ArgumentError::Unknown(argument.clone());
            match argument.split_once('=').unwrap_or((argument, "")) {
                ("--test", command) => test = Some(Self::Script(CommandLine::Text(command.into()))),
                ("--crash", command) => test = Some(Self::Crash(command.into(), None)),
                ("--hang", command) => test = Some(Self::hang(command.into())),
                ("--driver", "") => test = Some(Self::Driver(None)),
                ("--wrong-result", "") => test = Some(Self::WrongResult),
                ("--invalid", "") => test = Some(Self::Invalid),
                ("--miscompile", command) => test = Some(Self::Miscompile(command.into())),
                ("--stat", text) => wanted.statistics.push(text.parse().map_err(|_| wrong())?),
                ("--isa", pattern) => {
                    wanted.pattern = Some(Regex::new(pattern).map_err(|_| wrong())?.to_string());
                }
                ("--expect", pattern) => expect = Some(Regex::new(pattern).map_err(|_| wrong())?),
                ("--hang-after", text) => after = Some(seconds(text).map_err(|_| wrong())?),
                _ => others.push(argument.as_str()),
            }
        }
        let test = test.map(|test| test.wanting(wanted));
        Ok((Self::with_details(test, (expect, after))?, others))
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    (text.parse().ok())
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a positive number of seconds")
}

/// As one word for a shell.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy())
        .unwrap_or_default()
        .into_owned()
}

/// A command may be just a program's path, with blanks or quotes in it.
fn for_shell(command: &str) -> String {
    match (Path::new(command).is_file(), command.contains('/')) {
        (true, true) => quoted(command),
        (true, false) => quoted(format!("./{command}")),
        (false, _) => command.to_owned(),
    }
}
