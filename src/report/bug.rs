//! The contents of a bug report, apart from how Markdown or HTML shows them.

use std::collections::BTreeSet;

use super::Report;
use super::wrong::{self, Image};
use crate::ir::{Module, Operand};
use crate::khronos::Tools;
use crate::pipeline::archive::modules_in;
use crate::reducer::Size;

pub enum Part {
    /// Our own words.
    Prose(&'static str),
    /// Anything that holds a user's or a tool's text, and its language.
    Code(&'static str, String),
    /// Our own words and numbers; the first row is the heading.
    Table(Vec<Vec<String>>),
    /// Side by side.
    Images([Image; 3]),
    /// Size against tests. Only HTML shows it.
    Plot(Vec<(usize, Size)>),
}

pub type Section = (&'static str, Vec<Part>);

pub const TITLE: &str = "Reduced SPIR-V bug";

fn text(lines: impl IntoIterator<Item = String>) -> Part {
    Part::Code("text", lines.into_iter().collect::<Vec<_>>().join("\n"))
}

impl Report {
    /// `versions` has a line for each tool or device under test.
    pub(super) fn sections(&self, versions: &[String], tools: &Tools) -> Vec<Section> {
        let reduced = &self.reduced;
        let listing = |words: &[u32]| {
            tools
                .disassemble(words)
                .or_else(|_| tools.disassemble_exactly(words))
        };
        let assembly =
            super::listings(&reduced.words, listing).unwrap_or_else(|error| format!("; {error}"));
        let own_version = format!("spv-reduce {}", env!("CARGO_PKG_VERSION"));
        let validity = self.standard.iter().flat_map(|standard| {
            let claim = match standard.passed_rules() {
                Some(rules) => format!("valid for: spirv-val {}", rules.arguments()),
                None => format!("validated {}", standard.describe(tools)),
            };
            let release = standard
                .passed_rules()
                .and(self.validator)
                .map(|it| it.to_string());
            release
                .into_iter()
                .chain([claim])
                .chain(standard.warning.clone())
        });
        let row = |name: &str, size: Size| {
            vec![
                name.to_owned(),
                size.instructions.to_string(),
                size.bytes.to_string(),
            ]
        };
        let heading = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();

        let mut sections = Vec::new();
        sections.extend(
            self.signature
                .clone()
                .map(|signature| ("Failure", vec![text([signature])])),
        );
        sections.extend(self.disagreement.as_deref().map(wrong::section));
        let mut reproduce = vec![Part::Code("sh", self.reproduce.to_owned())];
        if let Some(flakiness) = self.confidence.flakiness() {
            reproduce.extend([Part::Prose("It may take several runs:"), text([flakiness])]);
        }
        sections.extend((!self.reproduce.is_empty()).then_some(("To reproduce", reproduce)));
        sections.push((
            "Versions",
            vec![text(
                versions
                    .iter()
                    .cloned()
                    .chain([own_version])
                    .chain(validity),
            )],
        ));
        let sizes = vec![
            heading(&["Module", "Instructions", "Bytes"]),
            row("Input", reduced.before),
            row("Result", reduced.after),
        ];
        sections.push(("Size", vec![Part::Table(sizes)]));
        let state = self.pipeline.as_ref().map(|it| it.lines(!reduced.stopped));
        sections.extend(state.map(|lines| ("Pipeline", vec![text(lines)])));
        sections.push(("Module", vec![Part::Code("text", assembly.clone())]));
        if let Some(words) = self
            .disagreement
            .as_ref()
            .and_then(|it| it.translation.as_ref())
        {
            let text = listing(words).unwrap_or_else(|error| format!("; {error}"));
            sections.push(("Its translation", vec![Part::Code("text", text)]));
        }
        if let Some(miss) = reduced
            .nearest_miss
            .as_deref()
            .and_then(|words| listing(words).ok())
        {
            let diff = similar::TextDiff::from_lines(&assembly, &miss);
            let diff = diff
                .unified_diff()
                .header("fails", "does not fail")
                .to_string();
            let intro = Part::Prose(
                "Of the modules that were tested and did not show the bug, this is the most alike.",
            );
            sections.push((
                "What makes the difference",
                vec![intro, Part::Code("diff", diff)],
            ));
        }
        let modules = modules_in(&reduced.words);
        let strings = BTreeSet::from_iter(modules.iter().flat_map(|it| strings(it)));
        sections.push((
            "Strings that remain",
            match strings.is_empty() {
                true => vec![Part::Prose("None.")],
                false => vec![
                    Part::Prose("Check these before you share the module."),
                    text(strings),
                ],
            },
        ));
        if !self.others.is_empty() {
            let others = self
                .others
                .iter()
                .map(|(signature, path)| format!("{}: {signature}", path.display()));
            sections.push(("Other failures met on the way", vec![text(others)]));
        }
        let gains = reduced
            .passes
            .iter()
            .filter(|pass| pass.steps > 0)
            .map(|pass| {
                vec![
                    pass.name.to_owned(),
                    pass.tests.to_string(),
                    pass.instructions.to_string(),
                    pass.bytes.to_string(),
                ]
            });
        let gains = [heading(&[
            "Pass",
            "Tests",
            "Instructions removed",
            "Bytes removed",
        ])]
        .into_iter()
        .chain(gains);
        let history = reduced
            .history
            .iter()
            .copied()
            .chain([(reduced.tests, reduced.after)]);
        sections.push((
            "The reduction",
            vec![Part::Plot(history.collect()), Part::Table(gains.collect())],
        ));
        sections
    }
}

/// Every distinct string in a module, quoted.
fn strings(words: &[u32]) -> BTreeSet<String> {
    let instructions = Module::from_words(words)
        .map(|module| module.instructions)
        .unwrap_or_default();
    let texts = instructions
        .iter()
        .flat_map(|each| &each.operands)
        .filter(|word| matches!(word, Operand::Text(_)));
    let bytes: Vec<u8> = texts.flat_map(|word| word.word().to_le_bytes()).collect();
    let strings = bytes
        .split(|&byte| byte == 0)
        .filter(|string| !string.is_empty());
    strings
        .map(|string| format!("{:?}", String::from_utf8_lossy(string)))
        .collect()
}
