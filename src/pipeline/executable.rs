//! What a driver has compiled a pipeline to.

use std::fmt;

/// The machine code of one stage, or of several that the driver has merged.
pub struct Executable {
    pub name: String,
    /// Their `VkShaderStageFlags`.
    pub stages: u32,
    pub statistics: Vec<Statistic>,
    pub code: String,
}

pub struct Statistic {
    pub name: String,
    pub value: f64,
}

impl fmt::Display for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.name)?;
        for Statistic { name, value } in &self.statistics {
            writeln!(f, "  {name}: {value}")?;
        }
        self.code
            .lines()
            .try_for_each(|line| writeln!(f, "    {line}"))
    }
}
