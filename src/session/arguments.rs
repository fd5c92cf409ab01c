//! The part of a request that decides what fails and what is valid, as the flags that `triage.json` stores.

use super::request::{Request, Validation};
use crate::khronos::{FLAGS, Rules};
use crate::oracle::{ArgumentError, Test};
use crate::probe;

impl Request<'_> {
    /// In one spelling and order.
    pub fn to_arguments(&self) -> Vec<String> {
        let mut arguments = self.test.to_arguments();
        arguments.extend(self.target.to_arguments());
        let (cwd, memory) = (&self.options.cwd, self.options.memory_limit);
        arguments.extend(cwd.iter().map(|cwd| format!("--cwd={}", cwd.display())));
        arguments.extend(memory.map(|bytes| format!("--memory-limit={}", size(bytes))));
        arguments.extend(self.hands_assembly.then(|| "--test-format=asm".to_owned()));
        arguments.extend(self.hands_archive.then(|| "--test-format=foz".to_owned()));
        arguments.extend(self.defined.then(|| "--defined".to_owned()));
        arguments.extend(self.validation.to_arguments());
        arguments.sort_by_key(|argument| argument.split('=').next().map(str::to_owned));
        arguments
    }

    pub fn from_arguments(arguments: &[String]) -> Result<Self, ArgumentError> {
        let (test, others) = Test::from_arguments(arguments)?;
        let (mut request, mut rules, mut flags) = (Request::new(test), None, Vec::new());
        let mut keeps_fault = false;
        for argument in others {
            let mut take = || {
                let (options, target) = (&mut request.options, &mut request.target);
                match argument.split_once('=').unwrap_or((argument, "")) {
                    ("--device", name) => target.device = Some(name.into()),
                    ("--entry", name) => target.entry = Some(name.into()),
                    ("--spec", value) => target.spec.push(probe::specialisation(value).ok()?),
                    ("--with", path) => target.with.push(path.into()),
                    ("--robust", "") => target.robust = true,
                    ("--subgroup-size", size) => target.subgroup_size = Some(size.parse().ok()?),
                    ("--cwd", path) => options.cwd = Some(path.into()),
                    ("--memory-limit", size) => options.memory_limit = Some(memory(size).ok()?),
                    ("--test-format", "foz") => request.hands_archive = true,
                    ("--test-format", form) => request.hands_assembly = form == "asm",
                    ("--defined", "") => request.defined = true,
                    ("--validator", line) => request.validation = Validation::Command(line.into()),
                    ("--no-validate", "") => keeps_fault = true,
                    ("--target-env", name) => rules = Some(Rules::named(name).ok()?),
                    (name, value) => {
                        let name = name.strip_prefix("--")?;
                        let flag = FLAGS.iter().find(|flag| flag.name == name)?;
                        flags.push(flag.spelt(Some(value))?);
                    }
                }
                Some(())
            };
            take().ok_or_else(|| ArgumentError::Unknown(argument.to_owned()))?;
        }
        if request.validation.is_default() {
            request.validation = Validation::with(rules, &flags);
        }
        if keeps_fault {
            request.validation = request.validation.keeping_fault();
        }
        Ok(request)
    }
}

/// No program starts in less than a megabyte, so a smaller size has surely lost its unit.
pub fn memory(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    bytes
        .ok()
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or("expected a size such as 512M or 2G")
}

fn size(bytes: u64) -> String {
    let power = (bytes.trailing_zeros() / 10).min(3);
    format!(
        "{}{}",
        bytes >> (10 * power),
        ["", "K", "M", "G"][power as usize]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn respelt(stored: &str) -> Option<String> {
        let arguments = Vec::from_iter(stored.split(' ').map(str::to_owned));
        let request = Request::from_arguments(&arguments).ok()?;
        Some(request.to_arguments().join(" "))
    }

    #[test]
    fn stored_flags_come_back_in_one_spelling() {
        for stored in [
            "--cwd=in --defined --test=t --test-format=asm --validator=v",
            "--device=0 --driver --entry=e --expect=^a --spec=2=1 --spec=1=2 --with=b",
            "--crash=c --relax-block-layout --target-env=vulkan1.1",
            "--image-descriptor-layout=32:16 --invalid --max-id-bound=9 --no-validate",
        ] {
            assert_eq!(respelt(stored).unwrap(), stored);
        }
        let odd = respelt("--hang=a=b --hang-after=0.30 --memory-limit=1024m");
        assert_eq!(
            odd.unwrap(),
            "--hang=a=b --hang-after=0.3 --memory-limit=1G"
        );
        assert_eq!(respelt("--driver --from-a-later-release"), None);
    }
}
