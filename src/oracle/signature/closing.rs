//! Lines that say that a tool has failed, and not why: "Compilation failed."

use std::sync::LazyLock;

use regex::Regex;

/// Such a line has no other words.
static COMMONPLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i-u)^(?:errors?|fatal|fail(?:ed|ure|s)?|warnings?|internal|unknown|unexpected|",
        r"compil[a-z]+|build(?:ing)?|link(?:ing|er)?|translat[a-z]+|conver[a-z]+|validat[a-z]+|",
        r"optimi[sz][a-z]+|pars(?:e|ing)|process(?:ing)?|generat[a-z]+|creat[a-z]+|run(?:ning)?|",
        r"abort(?:ed|ing)?|terminat(?:ed|ing)|exit(?:ed|ing)?|stop(?:ped|ping)?|giving|up|",
        r"occurred|found|encountered|emitted|returned|previous|above|see|details|log|",
        r"shaders?|modules?|programs?|pipelines?|kernels?|input|files?|command|tool|spirv|",
        r"code|status|result|could|not|cannot|unable|no|due|to|with|of|for|in|during|while|",
        r"the|an|one|or|and|more|too|many|there|was|were|has|have)$",
    ))
    .unwrap()
});

/// A program's name before a colon, paths, file names, numbers, and words of one letter.
static BESIDE_THE_POINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^[a-z][a-z0-9_+-]*: |[^ ]*/[^ ]*|[^ ]+\.spv[a-z]*|(?-u:\b)[0-9]+(?-u:\b)|",
        r"(?-u:\b)[Aa] |\(s\)|SPIR-V",
    ))
    .unwrap()
});

static BAD_NEWS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)error|fatal|fail|abort|terminat|exit|stop|giving up|could not|cannot|unable")
        .unwrap()
});

/// Where in the tool's own code it failed, which tells one failure from another.
static SOURCE_PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.(?:c|cc|cpp|cxx|h|hh|hpp|rs|go|zig|py)[:(][0-9]").unwrap());

static PLURAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\b(error|warning|failure)s\b").unwrap());

/// Words with spaces between them, unlike a quoted line of source or the caret below it.
static PROSE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[^ \t#/%].*[A-Za-z]{2} [A-Za-z'].*[^;{},]$").unwrap());

pub fn is_closing(line: &str) -> bool {
    let text = BESIDE_THE_POINT.replace_all(line.trim(), " ");
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    BAD_NEWS.is_match(line)
        && !SOURCE_PLACE.is_match(line)
        && words.all(|word| word.is_empty() || COMMONPLACE.is_match(word))
}

/// Whether a line that nothing marks as an error could be the reason for a closing line.
pub fn could_be_reason(line: &str) -> bool {
    PROSE.is_match(line) && !is_closing(line)
}

/// A guess at the reason may be any remark, so the closing line counts too, whatever its numbers.
pub fn join(reason: &str, closing: &str) -> String {
    format!("{reason}; {}", PLURAL.replace_all(closing, "$1"))
}
