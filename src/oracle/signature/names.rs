//! The names in a module, as tools spell them in messages.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use spirv::Op;

use crate::ir::{HEADER_WORDS, Module, raw_instructions};
use crate::pipeline::archive::modules_in;

/// What tools call things that have no name: `_29_28`, `_m0`, `m_12`, `ssa_7`, `param_1`, `_e12`,
/// `t70`. A stem such as `i` or `vec` would make a type, so those without `_` are listed.
static INVENTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:_+(?:[a-z]*|[A-Z])[0-9]+(?:_.*)?|[a-z]+(?:_m?[0-9]+)+|_RESERVED_IDENTIFIER_FIXUP_.*|",
        r"(?i-u:t|r|v|id|tmp|temp|ssa|var|val|value|v?reg|phi|loc|local|arg|param|expr|node|inst|",
        r"bb|block|label|func|type|struct|member|const|global)[0-9]+)$",
    ))
    .unwrap()
});

static UNDERSCORES: LazyLock<Regex> = LazyLock::new(|| Regex::new("__+").unwrap());

#[derive(Default)]
pub struct Names {
    spellings: FxHashSet<String>,
    /// Those with punctuation, which do not stand out as one word. The longest is first.
    punctuated: Vec<String>,
}

impl Names {
    pub fn of(words: &[u32]) -> Self {
        let naming = [Op::Name, Op::MemberName, Op::EntryPoint].map(|op| op as u16);
        let modules = modules_in(words);
        let all = modules.iter().flat_map(|module| raw_instructions(module));
        let naming = all.filter(|each| naming.contains(&(each[0] as u16)));
        // Parsing the rest would take far longer.
        let header = modules
            .iter()
            .flat_map(|module| module.iter())
            .take(HEADER_WORDS);
        let names: Vec<u32> = header.chain(naming.flatten()).copied().collect();
        (Module::from_words(&names).iter())
            .flat_map(|module| &module.instructions)
            .filter_map(|instruction| instruction.text())
            .collect()
    }

    /// The length of the name with punctuation that `text` starts with.
    pub fn punctuated_at(&self, text: &str) -> Option<usize> {
        let is_whole = |name: &str| {
            (text.strip_prefix(name))
                .is_some_and(|rest| !(name.ends_with(is_in_word) && rest.starts_with(is_in_word)))
        };
        let name = self.punctuated.iter().find(|name| is_whole(name))?;
        Some(name.len())
    }

    /// Whether `word` is a name, one numbered to make it unique (`main0`), or two joined by `_`.
    pub fn contains(&self, word: &str) -> bool {
        let is_name = |word: &str| {
            let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
            [word, stem, stem.trim_end_matches('_')]
                .iter()
                .any(|word| self.spellings.contains(*word))
        };
        is_name(word)
            || word.match_indices('_').any(|(at, _)| {
                let (left, right) = (&word[..at], &word[at + 1..]);
                is_name(left) && (is_name(right) || matches!(right, "in" | "out"))
            })
    }
}

impl FromIterator<String> for Names {
    fn from_iter<I: IntoIterator<Item = String>>(given: I) -> Self {
        let mut names = Names::default();
        for name in given {
            if !name.contains(char::is_alphanumeric) {
                continue;
            }
            // glslang appends a function's parameter types: `shade(vf3;`.
            let unmangled = name.split('(').next().unwrap_or_default();
            for spelling in [unmangled, &name] {
                let identifier = spelling.replace(|c| !is_in_word(c), "_");
                // Shading languages reserve `__`.
                let collapsed = UNDERSCORES.replace_all(&identifier, "_").into_owned();
                names.spellings.extend([identifier, collapsed]);
            }
            if !name.chars().all(is_in_word) {
                names.punctuated.push(name);
            }
        }
        names.spellings.remove("");
        (names.punctuated).sort_unstable_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        names.punctuated.dedup();
        names
    }
}

pub fn is_invented(word: &str) -> bool {
    INVENTED.is_match(word)
}

pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
