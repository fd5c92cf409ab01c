//! What a test may demand of the code that a driver has made.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::pipeline::Executable;

/// All of it must hold in one executable.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WantedCode {
    pub statistics: Vec<Condition>,
    /// A valid pattern. `^` and `$` match at the ends of a line.
    pub pattern: Option<String>,
}

/// Such as `VGPRs>=128`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Condition {
    name: String,
    comparison: String,
    value: f64,
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_sign = |c| "<>=!".contains(c);
        let parse = || {
            let (rest, value) = text.split_at(text.rfind(is_sign)? + 1);
            let name = rest.trim_end_matches(is_sign);
            let condition = Condition {
                name: name.trim().to_owned(),
                comparison: rest[name.len()..].to_owned(),
                value: value
                    .trim()
                    .parse()
                    .ok()
                    .filter(|it: &f64| it.is_finite())?,
            };
            condition
                .holds(0.0)
                .filter(|_| !condition.name.is_empty())?;
            Some(condition)
        };
        parse().ok_or(
            "expected a name from `probe --stats`, a comparison and a number, such as 'VGPRs>=128'",
        )
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.name, self.comparison, self.value)
    }
}

impl Condition {
    fn holds(&self, actual: f64) -> Option<bool> {
        Some(match &*self.comparison {
            "<" => actual < self.value,
            "<=" => actual <= self.value,
            ">" => actual > self.value,
            ">=" => actual >= self.value,
            "=" | "==" => actual == self.value,
            "!=" => actual != self.value,
            _ => return None,
        })
    }
}

impl WantedCode {
    /// If no executable has it, says what each has instead.
    pub fn find_in(&self, executables: &[Executable]) -> Result<(), String> {
        let pattern = self
            .pattern
            .as_ref()
            .and_then(|it| Regex::new(&format!("(?m){it}")).ok());
        let mut misses = Vec::new();
        for executable in executables {
            let all = &executable.statistics;
            let mut own = Vec::from_iter(self.statistics.iter().filter_map(|wanted| {
                match all
                    .iter()
                    .find(|it| it.name.eq_ignore_ascii_case(&wanted.name))
                {
                    Some(it) if wanted.holds(it.value) == Some(true) => None,
                    Some(it) => Some(format!("{} is {}", it.name, it.value)),
                    None => {
                        let known = Vec::from_iter(all.iter().map(|it| &it.name));
                        Some(format!(
                            "there is no statistic {:?}, only {known:?}",
                            wanted.name
                        ))
                    }
                }
            }));
            if pattern
                .as_ref()
                .is_some_and(|it| !it.is_match(&executable.code))
            {
                own.push("the machine code does not match".to_owned());
            }
            if own.is_empty() {
                return Ok(());
            }
            misses.push(format!("in {}, {}", executable.name, own.join(" and ")));
        }
        misses.extend(
            misses
                .is_empty()
                .then(|| "the driver shows no executable".to_owned()),
        );
        Err(misses.join("; "))
    }

    pub fn to_arguments(&self) -> Vec<String> {
        let statistics = self.statistics.iter().map(|it| format!("--stat={it}"));
        statistics
            .chain(self.pattern.iter().map(|it| format!("--isa={it}")))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Statistic;

    #[test]
    fn all_conditions_must_hold_in_one_executable() {
        let executable = |name: &str, value, code: &str| Executable {
            name: name.into(),
            stages: 0,
            statistics: vec![Statistic {
                name: "Spilled VGPRs".into(),
                value,
            }],
            code: code.into(),
        };
        let all = [
            executable("A", 8.0, "nop\nv_mul"),
            executable("B", 2.0, "nop\nv_add"),
        ];
        let find = |condition: &str, pattern: &str| {
            let (statistics, pattern) = (vec![condition.parse().unwrap()], Some(pattern.into()));
            WantedCode {
                statistics,
                pattern,
            }
            .find_in(&all)
        };
        assert_eq!(find("spilled vgprs >= 8", "^v_mul$"), Ok(()));
        assert_eq!(find("Spilled VGPRs<3", "add"), Ok(()));
        let miss = "in A, the machine code does not match; in B, Spilled VGPRs is 2";
        assert_eq!(find("Spilled VGPRs>2", "add").unwrap_err(), miss);
        assert!(
            find("VGPRs=8", "")
                .unwrap_err()
                .contains("only [\"Spilled VGPRs\"]")
        );
        for wrong in ["VGPRs", ">=1", "VGPRs=>1", "VGPRs>x", "VGPRs>nan"] {
            assert!(wrong.parse::<Condition>().is_err(), "{wrong}");
        }
    }
}
