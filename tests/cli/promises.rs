//! No pass can break a constraint: every candidate of whole reductions of the corpus is checked.

use std::path::Path;
use std::sync::Mutex;

use spv_reduce::Reducer;

use crate::listing::{Line, Listing};
use crate::sandbox::{EXECUTABLE, assemble};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Promise {
    Interface,
    Names,
    NoUndef,
    Target,
}

fn corpus() -> Vec<(String, Vec<u32>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let files = [root.join("shapes"), root]
        .into_iter()
        .flat_map(|folder| folder.read_dir().unwrap());
    let load = |path: &Path| {
        let words = match path.extension()?.to_str()? {
            "spv" => bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap()),
            "spvasm" => assemble(&std::fs::read_to_string(path).unwrap()),
            _ => return None,
        };
        Some((path.file_name()?.to_str()?.to_owned(), words))
    };
    let mut modules: Vec<_> = files
        .filter_map(|file| load(&file.unwrap().path()))
        .collect();
    modules.sort();
    modules
}

/// A definition with its decorations and all that it refers to, free of ids.
fn describe(module: &Listing, word: &str, within: &[&str]) -> String {
    let Some(def) = module.def(word) else {
        return word.to_owned();
    };
    if within.contains(&word) {
        return "cycle".to_owned();
    }
    let within = [within, &[word]].concat();
    let spell = |words: &[String]| -> Vec<String> {
        words
            .iter()
            .map(|word| describe(module, word, &within))
            .collect()
    };
    let mut decorations = Vec::new();
    for line in module.globals().filter(|line| line.op.contains("Decorate")) {
        if !line.op.starts_with("OpGroup") {
            decorations.extend(
                line.is_about(word)
                    .then(|| spell(&line.operands[1..]).join(" ")),
            );
        } else {
            let width = if line.op == "OpGroupDecorate" { 1 } else { 2 };
            for target in line.operands[1..]
                .chunks(width)
                .filter(|target| target[0] == word)
            {
                decorations.push(
                    [spell(&line.operands[..1]), target[1..].to_vec()]
                        .concat()
                        .join(" "),
                );
            }
        }
    }
    decorations.sort();
    format!(
        "({} {} [{}])",
        def.op,
        spell(&def.operands).join(" "),
        decorations.join(", ")
    )
}

fn interface(module: &Listing) -> Vec<String> {
    let is_supplied =
        |line: &Line| line.op == "OpVariable" && !line.has("Private") && !line.has("Workgroup");
    let spell = |word: &String| describe(module, word, &[]);
    let mut parts = Vec::new();
    for line in module.globals() {
        if is_supplied(line) {
            parts.extend(line.result.iter().map(spell));
        } else if line.op == "OpDecorate" && (line.has("SpecId") || line.has("WorkgroupSize")) {
            parts.push(spell(&line.operands[0]));
        }
    }
    for entry in module.all("OpEntryPoint") {
        let [stage, function, name, listed @ ..] = &entry.operands[..] else {
            panic!("{entry:?}")
        };
        let modes = module
            .globals()
            .filter(|line| line.op.starts_with("OpExecutionMode") && line.is_about(function));
        let modes = modes.map(|mode| {
            mode.operands[1..]
                .iter()
                .map(spell)
                .collect::<Vec<_>>()
                .join(" ")
        });
        let listed = listed
            .iter()
            .filter(|id| is_supplied(module.def(id).unwrap()));
        let facts = listed.chain([function]).map(spell).chain(modes);
        parts.extend(facts.map(|fact| format!("{stage} {name} {fact}")));
    }
    parts.sort();
    parts
}

fn interface_fault(input: &Listing, candidate: &Listing) -> Option<String> {
    let (old, new) = (interface(input), interface(candidate));
    let lost: Vec<_> = old.iter().filter(|part| !new.contains(part)).collect();
    let gained: Vec<_> = new.iter().filter(|part| !old.contains(part)).collect();
    (old != new).then(|| format!("lost {lost:?}, gained {gained:?}"))
}

/// Ids must be the input's.
fn names_fault(input: &Listing, candidate: &Listing) -> Option<String> {
    let survives = |id: &str| {
        input
            .def(id)
            .zip(candidate.def(id))
            .filter(|(old, new)| old.op == new.op)
    };
    let is_lost =
        |name: &&Line| survives(&name.operands[0]).is_some() && !candidate.lines.contains(name);
    let members = |module: &Listing, id: &str| -> Vec<String> {
        let names = module.all("OpMemberName").filter(|name| name.is_about(id));
        names.map(|name| name.operands[2].clone()).collect()
    };
    let misnames_members = |name: &&Line| {
        let id = &name.operands[0];
        survives(id).is_some_and(|(old, new)| {
            let (before, after) = (members(input, id), members(candidate, id));
            after.len() + old.operands.len() < before.len() + new.operands.len()
                || after.iter().any(|name| !before.contains(name))
        })
    };
    let is_renamed = |new: &&Line| {
        input
            .all("OpEntryPoint")
            .all(|old| old.operands[2] != new.operands[2])
    };
    (input.all("OpName").find(is_lost))
        .or_else(|| input.all("OpMemberName").find(misnames_members))
        .or_else(|| candidate.all("OpEntryPoint").find(is_renamed))
        .map(|line| format!("{line:?}"))
}

fn undef_fault(input: &Listing, candidate: &Listing) -> Option<String> {
    let [old, new] = [input, candidate].map(|module| module.all("OpUndef").count());
    (new > old).then(|| format!("{new} undefs from {old}"))
}

fn target_fault(input: &Listing, candidate: &Listing, target: &str) -> Option<String> {
    let fixed_code = |module: &Listing| -> Vec<Line> {
        let outside = module.functions().flat_map(|lines| {
            let is_target = lines[0].result.as_deref() == Some(target);
            lines
                .iter()
                .take_while(move |line| !is_target || line.op != "OpLabel")
        });
        outside.cloned().collect()
    };
    let local_ids: Vec<_> = input
        .code(Some(target))
        .into_iter()
        .filter_map(|line| line.result.as_ref())
        .collect();
    let lost_its_subject = |line: &Line| {
        (line.op == "OpName" || line.op.contains("Decorate"))
            && local_ids
                .iter()
                .any(|id| line.has(id) && candidate.def(id).is_none())
    };
    let is_lost = |line: &&Line| !candidate.lines.contains(line) && !lost_its_subject(line);
    let changes_code =
        input.version != candidate.version || fixed_code(input) != fixed_code(candidate);
    (input
        .globals()
        .find(is_lost)
        .map(|line| format!("lost {line:?}")))
    .or(changes_code.then(|| "other code, or the version, has changed".to_owned()))
}

/// Reduces a module to two of its opcodes. Gives the amount of code that may change, before and after.
fn reduce(
    name: &str,
    words: &[u32],
    promises: &[Promise],
    only: &[&str],
    random: &mut fastrand::Rng,
) -> [usize; 2] {
    let holds = |promise| promises.contains(&promise);
    let input = Listing::of(words);
    let defined = input
        .functions()
        .filter(|lines| lines.iter().any(|line| line.op == "OpLabel"));
    let ids: Vec<_> = defined
        .filter_map(|lines| lines[0].result.as_deref())
        .collect();
    let target = random.choice(ids).filter(|_| holds(Promise::Target));
    let code = input.code(target);
    let needed = [(); 2].map(|()| &random.choice(&code).unwrap().op);

    let faults = Mutex::new(Vec::new());
    let reducer = Reducer::new(|words| {
        let candidate = Listing::of(words);
        let found = promises.iter().filter_map(|promise| match promise {
            Promise::Interface => interface_fault(&input, &candidate),
            Promise::Names => names_fault(&input, &candidate),
            Promise::NoUndef => undef_fault(&input, &candidate),
            Promise::Target => target_fault(&input, &candidate, target?),
        });
        faults.lock().unwrap().extend(found);
        let code = candidate.code(target);
        needed
            .iter()
            .all(|&op| code.iter().any(|line| line.op == *op))
    });
    let reduction = (reducer
        .jobs(1)
        .worker(EXECUTABLE)
        .only(only.iter().copied()))
    .keep_interface(holds(Promise::Interface))
    .keep_names(holds(Promise::Names))
    .no_undef(holds(Promise::NoUndef))
    .target_function(target.unwrap_or("0"))
    // Names are traced by id. `renumbering_keeps_every_name` covers this pass.
    .skip(holds(Promise::Names).then_some("compact-ids"))
    .reduce(words)
    .unwrap_or_else(|error| panic!("{name}: {error}"));
    let faults = faults.into_inner().unwrap();
    assert!(
        faults.is_empty(),
        "{name} under {promises:?}, keeping {needed:?}: {}",
        faults[0]
    );
    let after = Listing::of(reduction.words()).code(target).len();
    [code.len(), after]
}

fn assert_kept_while_shrinking(promises: &[Promise], seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut modules, compiled): (Vec<_>, Vec<_>) = corpus()
        .into_iter()
        .partition(|(name, _)| name.ends_with(".spvasm"));
    // Every shape, but for speed only some of the compiled modules, and not the largest.
    let modest = compiled.into_iter().filter(|(_, words)| words.len() < 2000);
    modules.extend(random.choose_multiple(modest, 5));
    for (only, most_left) in [(&[][..], 0.25), (&["slice"], 0.6)] {
        let (mut before, mut after) = (0, 0);
        for (name, words) in &modules {
            let [old, new] = reduce(name, words, promises, only, &mut random);
            (before, after) = (before + old, after + new);
        }
        assert!(
            (after as f64) < before as f64 * most_left,
            "{only:?} left {after} of {before}"
        );
    }
}

#[test]
fn no_candidate_changes_a_kept_interface() {
    assert_kept_while_shrinking(&[Promise::Interface], 1);
}

#[test]
fn no_candidate_loses_a_kept_name() {
    assert_kept_while_shrinking(&[Promise::Names], 2);
}

#[test]
fn no_candidate_gains_a_forbidden_undef() {
    assert_kept_while_shrinking(&[Promise::NoUndef], 3);
}

#[test]
fn no_candidate_changes_more_than_the_target_function() {
    assert_kept_while_shrinking(&[Promise::Target], 4);
}

#[test]
fn the_constraints_hold_together() {
    assert_kept_while_shrinking(&[Promise::Interface, Promise::Names, Promise::NoUndef], 5);
}

#[test]
fn renumbering_keeps_every_name() {
    let names = |words: &[u32]| -> Vec<_> {
        let module = Listing::of(words);
        let place = |id: &str| {
            module
                .lines
                .iter()
                .position(|line| line.result.as_deref() == Some(id))
        };
        let names = module.all("OpName").chain(module.all("OpMemberName"));
        names
            .map(|name| (place(&name.operands[0]), name.operands[1..].to_vec()))
            .collect()
    };
    let mut renumbered = 0;
    for (name, words) in corpus() {
        let reducer = Reducer::new(|_| true)
            .keep_names(true)
            .only(["compact-ids"]);
        let reduction = reducer.reduce(&words).unwrap();
        assert_eq!(names(reduction.words()), names(&words), "{name}");
        renumbered += usize::from(reduction.words() != words);
    }
    assert!(renumbered > 0);
}

#[test]
fn the_checks_notice_a_reduction_without_constraints() {
    let words = assemble(crate::sandbox::SHADER);
    let input = Listing::of(&words);
    let without = |pass| {
        let reducer = Reducer::new(|_| true).only([pass]);
        Listing::of(reducer.reduce(&words).unwrap().words())
    };
    assert!(interface_fault(&input, &without("globals")).is_some());
    assert!(names_fault(&input, &without("debug-info")).is_some());
    assert!(undef_fault(&input, &without("operands-to-undef")).is_some());
    let main = &input.all("OpEntryPoint").next().unwrap().operands[1];
    assert!(target_fault(&input, &without("duplicate-constants"), main).is_some());
}
