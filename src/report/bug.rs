//! The contents of a bug report, apart from how Markdown or HTML shows them.

use std::collections::BTreeSet;

use super::parts::{Document, Part, Section};
use super::pipeline::listings;
use super::strings::Strings;
use super::text::cut;
use super::{Report, statistics, wrong};
use crate::formats;
use crate::khronos::Tools;
use crate::oracle::quoted;
use crate::pipeline::archive::modules_in;
use crate::reducer::Size;

/// In characters. The failure follows its title in full.
const LONGEST_TITLE: usize = 120;
const LONGEST_QUOTATION: usize = 32 << 10;

/// All text of a module or a tool passes through here, so that the list of strings covers it.
struct Quoter<'a> {
    tools: &'a Tools,
    strings: Strings,
}

impl Quoter<'_> {
    fn module(&mut self, words: &[u32]) -> String {
        (modules_in(words).iter()).for_each(|module| self.strings.add_module(module));
        let tools = self.tools;
        let list = |it: &[u32]| {
            tools
                .disassemble(it)
                .or_else(|_| tools.disassemble_exactly(it))
        };
        listings(words, list).unwrap_or_else(|error| self.output(&format!("; {error}")))
    }

    fn output(&mut self, text: &str) -> String {
        self.strings.add_output(text);
        text.to_owned()
    }

    fn file(&mut self, bytes: &[u8]) -> String {
        let is_binary = bytes.starts_with(&spirv::MAGIC_NUMBER.to_ne_bytes());
        match is_binary.then(|| formats::decode(bytes, self.tools)) {
            Some(Ok(words)) => self.module(&words),
            _ => self.output(&cut(&String::from_utf8_lossy(bytes), LONGEST_QUOTATION)),
        }
    }
}

impl Report {
    /// `versions` has a line for each tool or device under test.
    pub(super) fn document(&self, versions: &[String], tools: &Tools) -> Document {
        let strings = Strings::default();
        let mut quote = Quoter { tools, strings };
        let assembly = quote.module(&self.reduced.words);
        let signature = self
            .own_signature()
            .map(|it| Part::lines([quote.output(it)]));
        let translation = (self.disagreement.as_ref()).and_then(|it| it.translation.as_ref());
        let translation = translation.map(|words| Part::Listing(quote.module(words)));
        let others = (self.others.iter())
            .map(|(signature, path)| format!("{}: {}", path.display(), quote.output(signature)));
        let others = (!self.others.is_empty()).then(|| Part::lines(others));
        let state = (self.pipeline.as_ref()).map(|it| Part::lines(it.lines()));

        let mut sections = vec![
            ("Failure", Vec::from_iter(signature)),
            ("Before you read on", self.caveats(&mut quote)),
        ];
        sections.extend(self.disagreement.as_deref().map(wrong::section));
        sections.push(("To reproduce", self.reproduction()));
        sections.extend(self.observations(&mut quote));
        sections.extend([
            ("Versions", vec![self.versions(versions, &mut quote)]),
            ("Size", vec![self.sizes()]),
            ("Pipeline", Vec::from_iter(state)),
            ("Module", vec![Part::Listing(assembly.clone())]),
            ("Its translation", Vec::from_iter(translation)),
            (
                "What makes the difference",
                self.difference(&assembly, &mut quote),
            ),
            ("Other failures met on the way", Vec::from_iter(others)),
        ]);
        sections.push(quote.strings.section());
        sections.retain(|(_, parts)| !parts.is_empty());
        Document {
            title: cut(&self.title(), LONGEST_TITLE),
            sections,
            folded: statistics::section(&self.reduced),
        }
    }

    /// The input's may have names that the result has lost.
    fn own_signature(&self) -> Option<&String> {
        let own = self.evidence.as_ref().and_then(|it| it.signature.as_ref());
        own.or(self.signature.as_ref())
    }

    fn title(&self) -> String {
        let programs = BTreeSet::from_iter(&self.programs);
        match (self.own_signature(), Vec::from_iter(programs).as_slice()) {
            (Some(signature), [program]) => format!("{program}: {signature}"),
            (Some(signature), _) => signature.clone(),
            (None, _) if self.test.is_empty() => "Reduced SPIR-V bug".to_owned(),
            (None, _) => format!("A SPIR-V module that shows the bug of {}", self.test),
        }
    }

    fn caveats(&self, quote: &mut Quoter) -> Vec<Part> {
        let mut parts = Vec::new();
        if self.interrupted {
            parts.push(Part::prose(
                "The run was stopped by a signal, so a smaller module may show the bug too.",
            ));
        } else if self.reduced.stopped {
            parts.push(Part::prose(
                "The run was stopped at its limit, so a smaller module may show the bug too.",
            ));
        }
        if !self.confidence.is_confirmed {
            parts.push(Part::prose("The result was not confirmed by further runs."));
        }
        if let count @ 1.. = self.confidence.abandoned {
            parts.push(Part::Prose(format!(
                "Smaller modules that were left out because their test timed out: {count}."
            )));
        }
        if let Some(flakiness) = self.confidence.flakiness() {
            parts.push(Part::Prose(format!("The test is flaky: {flakiness}.")));
        }
        if let Some(complaint) = &self.invalid {
            parts.push(Part::prose("The module is invalid. The validator says:"));
            parts.push(Part::lines([quote.output(complaint)]));
        }
        parts
    }

    fn reproduction(&self) -> Vec<Part> {
        if self.reproduce.is_empty() {
            return Vec::new();
        }
        let mut parts = vec![Part::Code("sh", self.reproduce.clone())];
        if let Some(flakiness) = self.confidence.flakiness() {
            parts.extend([
                Part::prose("It may take several runs:"),
                Part::lines([flakiness]),
            ]);
        }
        match self.short_command.as_ref().map(|it| (&it.line, &it.module)) {
            Some((line, Some(module))) => parts.extend([
                Part::prose("With only the options that were found to matter:"),
                Part::Code("sh", line.replace("{}", &quoted(module))),
            ]),
            Some(_) => parts.extend([
                Part::prose(
                    "That has only the options that were found to matter. The whole command was:",
                ),
                Part::Code("sh", self.test.clone()),
            ]),
            None => {}
        }
        if let Some(path) = (self.short_command.as_ref()).and_then(|it| it.whole_module.as_ref()) {
            parts.extend([
                Part::prose(
                    "The whole command does not show the bug in this module, which was reduced for the \
                     short one. It does in this one:",
                ),
                Part::lines([path.display().to_string()]),
            ]);
        }
        parts
    }

    fn observations(&self, quote: &mut Quoter) -> Vec<Section> {
        let Some(evidence) = &self.evidence else {
            return Vec::new();
        };
        let printed = match evidence.printed.trim() {
            "" => Part::prose("Nothing."),
            _ => Part::Listing(quote.output(&evidence.printed)),
        };
        let frames = (!evidence.frames.is_empty())
            .then(|| Part::Listing(quote.output(&evidence.frames.join("\n"))));
        let handed = evidence
            .handed
            .iter()
            .map(|it| Part::Listing(quote.file(it)));
        let heading = match self.disagreement {
            Some(_) => "What it prints beside its results",
            None => "What it prints",
        };
        vec![
            (heading, vec![printed]),
            ("Where it crashes", Vec::from_iter(frames)),
            ("What the failing command was given", handed.collect()),
        ]
    }

    fn versions(&self, versions: &[String], quote: &mut Quoter) -> Part {
        let mut lines = versions.to_vec();
        lines.push(format!("spv-reduce {}", env!("CARGO_PKG_VERSION")));
        if let Some(standard) = &self.standard {
            match standard.passed_rules() {
                Some(rules) => {
                    lines.extend(self.validator.map(|it| it.to_string()));
                    lines.push(format!("valid for: spirv-val {}", rules.arguments()));
                }
                None => lines.push(format!("validated {}", standard.describe(quote.tools))),
            }
            lines.extend(standard.warning.as_ref().map(|it| quote.output(it)));
        }
        Part::lines(lines)
    }

    fn sizes(&self) -> Part {
        let row = |name: &str, size: Size| {
            let numbers = [size.instructions, size.bytes].map(|it| it.to_string());
            Vec::from_iter([name.to_owned()].into_iter().chain(numbers))
        };
        let (before, after) = (self.reduced.before, self.reduced.after);
        let rows = vec![row("Input", before), row("Result", after)];
        Part::Table(&["Module", "Instructions", "Bytes"], rows)
    }

    fn difference(&self, assembly: &str, quote: &mut Quoter) -> Vec<Part> {
        let Some(passing) = self.passing.as_deref().map(|words| quote.module(words)) else {
            return vec![Part::prose("No similar module is known to pass.")];
        };
        let (intro, verdict) = match self.signature {
            Some(_) => (
                "Of the modules that were tested and passed, this is the most alike.",
                "passes",
            ),
            None => (
                "Of the modules that the test did not find interesting, this is the most alike. \
                 A script does not tell whether it passes, or fails in another way.",
                "not interesting",
            ),
        };
        let diff = similar::TextDiff::from_lines(assembly, &passing);
        let diff = diff.unified_diff().header("fails", verdict).to_string();
        vec![Part::prose(intro), Part::Diff(diff)]
    }
}
