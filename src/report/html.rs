//! A bug report as one page that needs no network.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::bug::{Part, Section, TITLE};
use super::wrong::Image;
use super::{plot, printable};

/// Opens a page that can run no script and load nothing.
pub const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.15rem; margin: 1.8rem 0 .5rem; }
pre { background: #8881; padding: .7rem; border-radius: .3rem; font-size: .85rem; white-space: pre-wrap; overflow-wrap: anywhere; }
ins { background: #2a24; text-decoration: none; }
del { background: #e334; text-decoration: none; }
table { border-collapse: collapse; }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #8884; text-align: right; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
figure { display: inline-block; margin: 0 1rem 1rem 0; }
img { max-width: 256px; outline: 1px solid #8888; background: repeating-conic-gradient(#ccc 0 25%, #fff 0 50%) 0 0 / 8px 8px; }
svg { max-width: 40rem; font-size: 12px; fill: currentColor; }
</style>"#;

pub fn page(sections: &[Section]) -> String {
    let mut blocks = vec![
        HEAD.to_owned(),
        format!("<title>{TITLE}</title>\n<h1>{TITLE}</h1>"),
    ];
    for (heading, parts) in sections {
        blocks.push(format!("<h2>{heading}</h2>"));
        blocks.extend(parts.iter().map(part));
    }
    blocks.join("\n") + "\n</html>\n"
}

/// For the content of an element, not for an attribute.
pub fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}

fn part(part: &Part) -> String {
    match part {
        Part::Prose(text) => format!("<p>{}</p>", escaped(text)),
        Part::Code(language, text) => {
            let lines = text
                .lines()
                .map(|line| match (*language, line.chars().next()) {
                    ("diff", Some('+')) => format!("<ins>{}</ins>", escaped(line)),
                    ("diff", Some('-')) => format!("<del>{}</del>", escaped(line)),
                    _ => escaped(line),
                });
            format!("<pre>{}</pre>", lines.collect::<Vec<_>>().join("\n"))
        }
        Part::Table(rows) => {
            let rows = rows.iter().enumerate().map(|(index, row)| {
                let tag = if index == 0 { "th" } else { "td" };
                let cells: String = row
                    .iter()
                    .map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell)))
                    .collect();
                format!("<tr>{cells}</tr>\n")
            });
            format!("<table>\n{}</table>", rows.collect::<String>())
        }
        Part::Images(images) => {
            let figures = images.iter().map(|Image { caption, png, .. }| {
                let source = BASE64_STANDARD.encode(png);
                format!("<figure><img alt=\"{caption}\" src=\"data:image/png;base64,{source}\"><figcaption>{caption}</figcaption></figure>\n")
            });
            format!("<div>\n{}</div>", figures.collect::<String>())
        }
        Part::Plot(history) => plot::size_against_tests(history),
    }
}
