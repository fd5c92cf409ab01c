//! Helpers for tests of the form "this shrinks to that".

use std::sync::Arc;

use super::Finder;
use crate::analysis::Analysis;
use crate::edit::{self, Change, Policy, Sweep};
use crate::ir::Module;
use crate::khronos::{Rules, Tools};

const PRELUDE: &str = "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool
    %int = OpTypeInt 32 1\n%float = OpTypeFloat 32\n%vec2 = OpTypeVector %float 2
    %vec4 = OpTypeVector %float 4\n%true = OpConstantTrue %bool\n%i0 = OpConstant %int 0
    %i1 = OpConstant %int 1\n%i2 = OpConstant %int 2\n%f1 = OpConstant %float 1
    %f2 = OpConstant %float 2";

/// Completes a vertex shader from up to four parts that `---` divides, counted from the end:
/// more header, more globals, the body of `%main`, and after `===` other functions. `;` ends a
/// line. Of the types and constants in [`PRELUDE`], those that are used are declared.
pub fn shader(parts: &str) -> String {
    let parts = parts.replace(';', "\n");
    let (parts, functions) = parts.split_once("===").unwrap_or((&parts, ""));
    let mut parts = parts.rsplit("---");
    let [body, globals, header] = [(); 3].map(|()| parts.next().unwrap_or(""));
    let mut rest = format!(
        "{globals}\n%main = OpFunction %void None %fn\n%entry = OpLabel\n{body}\nOpFunctionEnd\n{functions}"
    );
    for line in PRELUDE.lines().rev() {
        let name = line.split_whitespace().next();
        if rest.split_whitespace().any(|word| Some(word) == name) {
            rest = format!("{line}\n{rest}");
        }
    }
    format!(
        "; Version: 1.3\nOpCapability Shader\nOpMemoryModel Logical GLSL450
         OpEntryPoint Vertex %main \"main\"\n{header}\n{rest}"
    )
}

pub fn assert_valid(module: &Module) {
    let rules = Rules::named("spv1.6").unwrap();
    if let Err(error) = Tools::in_process().validate(&module.to_words(), &rules) {
        panic!("{error}\n{}", listing(module));
    }
}

/// Takes whole assembly, or the parts of a [`shader`].
pub fn assemble(text: &str) -> Arc<Analysis> {
    let text = if text.contains("OpMemoryModel") {
        text.to_owned()
    } else {
        shader(text)
    };
    let words = Tools::in_process()
        .assemble(&text)
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    let module = Module::from_words(&words).unwrap();
    assert_valid(&module);
    Arc::new(Analysis::new(module))
}

/// Every module in `corpus/`, with its name and the strictest rules that it passes.
pub fn corpus() -> Vec<(String, Arc<Analysis>, Rules)> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let files = [root.join("shapes"), root]
        .into_iter()
        .flat_map(|folder| folder.read_dir().unwrap());
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    let tools = Tools::in_process();
    let load = |path: std::path::PathBuf| {
        let words = match path.extension()?.to_str()? {
            "spv" => bytemuck::pod_collect_to_vec(&std::fs::read(&path).unwrap()),
            "spvasm" => tools
                .assemble(&std::fs::read_to_string(&path).unwrap())
                .unwrap(),
            _ => return None,
        };
        let module = Arc::new(Analysis::new(Module::from_words(&words).unwrap()));
        Some((
            path.file_name()?.to_str()?.to_owned(),
            module,
            Rules::strictest(&tools, &words).unwrap(),
        ))
    };
    paths.into_iter().filter_map(load).collect()
}

/// A shader in `corpus/defined/`.
pub fn defined_shader(name: &str) -> Arc<Analysis> {
    let path = format!(
        "{}/corpus/defined/{name}.comp.spv",
        env!("CARGO_MANIFEST_DIR")
    );
    let words = bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap());
    Arc::new(Analysis::new(Module::from_words(&words).unwrap()))
}

/// Checks that one of a finder's opportunities, alone, turns one side of the marks into the other.
pub fn assert_offers(finder: Finder, text: &str) {
    let [before, after] = both_ways(text).map(|side| assemble(&side));
    let apply = |found| edit::apply(&before, [found], &Policy::default(), Sweep::Yes);
    let found = finder(&before);
    let results: Vec<_> = found.iter().map(apply).collect();
    let listings: Vec<_> = results.iter().map(|result| listing(result)).collect();
    assert!(
        results
            .iter()
            .any(|result| normal_form(result) == normal_form(&after)),
        "expected\n{}\namong\n{}",
        listing(&after),
        listings.join("\n")
    );
}

pub fn listing(module: &Module) -> String {
    Tools::in_process()
        .disassemble(&module.to_words())
        .unwrap_or_else(|error| error.to_string())
}

/// The same for modules that differ only in ids and in the order of globals and annotations.
fn normal_form(module: &Analysis) -> Vec<String> {
    let mut names = std::collections::HashMap::new();
    for (at, instruction) in module.iter().skip(module.globals_end()) {
        names.extend(
            instruction
                .result
                .map(|id| (id, format!("%{}", at - module.globals_end()))),
        );
    }
    let line = |names: &std::collections::HashMap<_, String>, at: usize| {
        let name = |id| names.get(&id).cloned().unwrap_or_default();
        let operands = module[at].operands.iter();
        let operands = operands.map(|word| word.id().map_or(word.word().to_string(), name));
        let parts: Vec<_> = module[at]
            .ty
            .map(name)
            .into_iter()
            .chain(operands)
            .collect();
        format!("({:?} {})", module[at].op(), parts.join(" "))
    };
    for (at, global) in module.globals() {
        let text = line(&names, at);
        names.extend(global.result.map(|id| (id, text)));
    }
    let mut lines: Vec<_> = (0..module.len()).map(|at| line(&names, at)).collect();
    lines[..module.globals_end()].sort();
    lines.push(format!("{:?}", module.version));
    lines
}

pub fn assert_same(actual: &Analysis, expected: &str) {
    assert_valid(actual);
    let expected = assemble(expected);
    assert!(
        normal_form(actual) == normal_form(&expected),
        "expected\n{}\nbut got\n{}",
        listing(&expected),
        listing(actual)
    );
}

/// Applies all of a finder's opportunities at once.
pub fn shrink(finder: Finder, module: &Arc<Analysis>) -> Arc<Analysis> {
    edit::apply(module, &finder(module), &Policy::default(), Sweep::Internal)
}

pub fn assert_shrinks(finder: Finder, before: &str, after: &str) {
    assert_same(&shrink(finder, &assemble(before)), after);
}

pub fn assert_finds_nothing(finder: Finder, text: &str) {
    let found: Vec<Vec<Change>> = finder(&assemble(text))
        .into_iter()
        .map(|o| o.0.to_vec())
        .collect();
    assert!(found.is_empty(), "{found:?}");
}

/// A text before and after an edit, from one in which `[old|new]` marks each difference.
pub fn both_ways(text: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let pieces = text.split(['[', ']']).enumerate();
        pieces
            .map(|(index, piece)| match piece.split_once('|') {
                Some((old, new)) if index % 2 == 1 => [old, new][side],
                _ => piece,
            })
            .collect()
    })
}

pub fn assert_shrinks_as_marked(finder: Finder, text: &str) {
    let [before, after] = both_ways(text);
    assert_shrinks(finder, &before, &after);
}
