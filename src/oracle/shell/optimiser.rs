//! What we know of spirv-opt's command line: its presets, and which of its options are passes.

use super::line::{Line, Piece};
use super::words::PLACEHOLDER;

const PRESETS: [&str; 3] = ["-O", "-Os", "--legalize-hlsl"];

/// The starts of the options that hold for all passes.
const SETTINGS: [&str; 14] = [
    "--before-hlsl-legalization",
    "--loop-peeling-threshold",
    "--max-id-bound",
    "--preserve-",
    "--print-all",
    "--relax-block-layout",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-",
    "--target-env",
    "--time-report",
    "--validate-after-all",
    "--workgroup-scalar-block-layout",
];

/// One of a line's commands, which runs spirv-opt.
pub struct Optimiser<'a> {
    line: &'a Line,
    program: usize,
}

fn is_setting(piece: &Piece) -> bool {
    SETTINGS.iter().any(|start| piece.name.starts_with(start))
}

impl<'a> Optimiser<'a> {
    pub fn all_in(line: &'a Line) -> impl Iterator<Item = Self> {
        let is_it = |piece: &Piece| {
            let name = piece.name.rsplit('/').next().unwrap_or_default();
            name.starts_with("spirv-opt") && !name.ends_with(".spv")
        };
        let places = (0..line.pieces.len()).filter(move |&at| is_it(&line.pieces[at]));
        let all = places.map(move |program| Optimiser { line, program });
        all.filter(|it| {
            it.pieces()
                .all(|(at, piece)| at > it.program || !piece.is_redirection())
        })
    }

    fn pieces(&self) -> impl Iterator<Item = (usize, &'a Piece)> {
        let command = self.line.pieces[self.program].command;
        (self.line.pieces.iter().enumerate()).filter(move |(_, piece)| piece.command == command)
    }

    /// The places of its passes and presets, in the order in which they run.
    pub fn passes(&self) -> Vec<usize> {
        let is_pass =
            |at, piece: &Piece| at > self.program && piece.is_option && !is_setting(piece);
        (self
            .pieces()
            .filter_map(|(at, piece)| is_pass(at, piece).then_some(at)))
        .collect()
    }

    /// A command that starts the same program in the same way, with only the pieces that are wanted.
    fn command(&self, is_wanted: impl Fn(usize, &Piece) -> bool, rest: &str) -> String {
        let kept =
            (self.pieces()).filter(|&(at, piece)| at <= self.program || is_wanted(at, piece));
        kept.map(|(_, piece)| piece.text() + " ")
            .collect::<String>()
            + rest
    }

    /// The place of its first preset, and a command whose output lists the passes of that.
    pub fn preset(&self) -> Option<(usize, String)> {
        let is_preset = |&at: &usize| PRESETS.contains(&self.line.pieces[at].name.as_str());
        let at = self.passes().into_iter().find(is_preset)?;
        Some((at, self.command(|_, _| false, "--help {}")))
    }

    /// The line with the passes that `help` lists for a preset in its place. Releases differ in those.
    pub fn opened(&self, preset: usize, help: &str) -> Option<Line> {
        let piece = &self.line.pieces[preset];
        let entry = (help
            .lines()
            .skip_while(|line| line.trim() != piece.name)
            .skip(1))
        .take_while(|line| !line.starts_with("  -"));
        let names = entry.filter(|line| line.starts_with('\t')).map(str::trim);
        let is_plain = |name: &str| {
            name.chars()
                .all(|c| c.is_ascii_alphanumeric() || "-=.".contains(c))
        };
        let passes = names.map(|name| is_plain(name).then(|| piece.beside(&format!("--{name}"))));
        let passes = passes
            .collect::<Option<Vec<_>>>()
            .filter(|it| !it.is_empty())?;
        let mut line = self.line.clone();
        line.pieces.splice(preset..=preset, passes);
        Some(line)
    }

    /// A command that prints the module after these passes, if nothing else in the line reads it.
    pub fn applying(&self, passes: &[usize]) -> Option<String> {
        let is_only_reader = self.line.to_string().matches(PLACEHOLDER).count() == 1
            && self.pieces().any(|(_, piece)| piece.name == PLACEHOLDER);
        let is_wanted = |at, piece: &Piece| passes.contains(&at) || is_setting(piece);
        is_only_reader.then(|| self.command(is_wanted, "{} -o -"))
    }
}

/// The passes of a line that runs spirv-opt, or else all of its options.
pub fn culprits(line: &Line) -> Vec<String> {
    let passes = Vec::from_iter(Optimiser::all_in(line).flat_map(|it| it.passes()));
    let places = if passes.is_empty() {
        line.options()
    } else {
        passes
    };
    Vec::from_iter(places.into_iter().map(|at| line.pieces[at].text()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "  -O\n     Fast:\n\t\tone\n\t\ttwo=100\n  -Os\n     Small:\n\t\tthree\n\n     NOTE\n  --x\n\t\t$(no)\n";

    #[test]
    fn a_preset_opens_into_the_programs_own_passes() {
        let line =
            Line::parse("A=1 bin/spirv-opt -O --skip-validation {} -o - | spirv-val -O").unwrap();
        let optimiser = Optimiser::all_in(&line).next().unwrap();
        let (preset, ask) = optimiser.preset().unwrap();
        assert_eq!(ask, "A=1 bin/spirv-opt --help {}");
        assert!(optimiser.opened(preset, "usage").is_none());
        assert!(optimiser.opened(preset, "  -O\n\t$(no)\n").is_none());
        let line = optimiser.opened(preset, HELP).unwrap();
        assert_eq!(culprits(&line), ["--one", "--two=100"]);
        let optimiser = Optimiser::all_in(&line).next().unwrap();
        assert_eq!(
            optimiser.applying(&optimiser.passes()[..1]).unwrap(),
            "A=1 bin/spirv-opt --one --skip-validation {} -o -"
        );
    }
}
