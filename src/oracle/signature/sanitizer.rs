//! Reads a sanitizer's report.

use std::sync::LazyLock;

use regex::Regex;

static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^SUMMARY: ([A-Za-z]+Sanitizer: .*)").unwrap());
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ +#[0-9]+ +(?:0x[0-9a-f]+ +)?(?:in )?(.*)").unwrap());

/// Code through which many unrelated bugs pass.
static RUNTIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"__(?:[almt]san|interceptor|sanitizer)_|libsanitizer|compiler-rt|lib[almt]san\.|libc\.so|",
        r"sysdeps/|(?:^| in )(?:operator (?:new|delete)|(?:[mc]|re)alloc |free |raise |abort )| leaked in ",
    ))
    .unwrap()
});

/// The kind of bug and its place, and the tool's own first frame if that place is in a runtime.
pub fn summary(lines: &[&str]) -> Option<String> {
    let group = |pattern: &Regex, line: &str| {
        let text = pattern.captures(line)?.get(1)?.as_str();
        Some(text.split(" (BuildId: ").next()?.to_owned())
    };
    // Its summaries all say "undefined-behavior"; the line before one is more telling.
    let summary = (lines.iter().filter_map(|line| group(&SUMMARY, line)))
        .find(|summary| !summary.contains(": undefined-behavior"))?;
    let own_frame = (lines.iter().filter_map(|line| group(&FRAME, line)))
        .find(|frame| !RUNTIME.is_match(frame));
    Some(match own_frame {
        Some(frame) if RUNTIME.is_match(&summary) => format!("{summary} from {frame}"),
        _ => summary,
    })
}
