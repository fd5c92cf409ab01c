//! Parsers for the values of flags.

use std::path::PathBuf;
use std::time::Duration;

use crate::report::View;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    (text.parse().ok())
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a positive number of seconds")
}

/// No program starts in less than a megabyte, so a smaller size has surely lost its unit.
pub fn memory(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    bytes
        .ok()
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or("expected a size such as 512M or 2G")
}

pub fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() {
        Ok(path)
    } else {
        Err("no such folder")
    }
}

/// The extension picks the format.
pub fn report(path: PathBuf) -> Result<(View, PathBuf), &'static str> {
    Ok((
        View::of_path(&path).ok_or("a report's name must end in .json, .md or .html")?,
        path,
    ))
}
