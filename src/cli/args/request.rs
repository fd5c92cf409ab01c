//! The flags that make a request, which a reduction and triage share.

use super::shrink::ShrinkArgs;
use super::test::TestArgs;
use super::validation::ValidationArgs;
use crate::oracle::{ArgumentError, Test};
use crate::session::{Request, SessionError, inputs};

#[derive(clap::Args, Clone)]
pub struct RequestArgs {
    #[command(flatten)]
    pub test: TestArgs,

    #[command(flatten)]
    shrink: ShrinkArgs,

    #[command(flatten)]
    validation: ValidationArgs,

    /// An output needs a pipeline, though the test may not.
    #[arg(skip)]
    pub saves_pipeline: bool,
}

impl RequestArgs {
    /// `program` is a test that was given without a flag.
    pub fn request<'a>(&self, program: Option<Test<'a>>) -> Result<Request<'a>, SessionError> {
        self.over(Request::new(
            self.test.with_details(self.test.kind().or(program))?,
        ))
    }

    /// The flags that are given replace their part of `request`, whose test stays.
    pub fn over<'a>(&self, mut request: Request<'a>) -> Result<Request<'a>, SessionError> {
        self.test.apply(&mut request);
        self.shrink.apply(&mut request);
        request.fail_on_invalid = self.validation.fail_on_validation_error;
        let given = Some(self.validation.validation()).filter(|it| !it.is_default());
        request.validation = given.unwrap_or(request.validation);

        let (target, interprets) = (&request.target, request.uses_interpreter());
        let builds = request.test.builds_pipeline() || request.hands_archive || self.saves_pipeline;
        let strays = [
            (
                request.reduces_command && request.test.tools().len() != 1,
                ("--reduce-command", "--crash, --hang or --miscompile"),
            ),
            (
                target.device.is_some() && !request.test.uses_device(),
                ("--device", "--driver or --wrong-result"),
            ),
            (
                (!self.test.stat.is_empty() || self.test.isa.is_some()) && !self.test.driver,
                ("--stat and --isa", "--driver"),
            ),
            (!target.with.is_empty() && !builds, ("--with", "--driver")),
            (
                (target.robust || target.subgroup_size.is_some()) && !builds,
                ("--robust and --subgroup-size", "--driver"),
            ),
            (
                request.hands_archive && request.test.runs_module(),
                ("--test-format foz", "--test, --crash, --hang or --differ"),
            ),
            (
                (target.entry.is_some() || !target.spec.is_empty()) && !builds && !interprets,
                (
                    "--entry and --spec",
                    "--driver, --defined, --miscompile or --wrong-result",
                ),
            ),
            (
                self.test.inputs.is_some() && !interprets,
                ("--inputs", "--defined, --miscompile or --wrong-result"),
            ),
        ];
        if let Some((_, (flag, company))) = strays.into_iter().find(|(holds, _)| *holds) {
            return Err(ArgumentError::OnlyWith(flag, company).into());
        }
        if let Some(file) = self.test.inputs.as_deref() {
            request.inputs = inputs::read(Some(file))?;
        }
        Ok(request)
    }
}
