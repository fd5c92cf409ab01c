//! A bug report as one page that needs no network.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::parts::{Document, Image, Part};
use super::plot;
use super::text::printable;

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// A page that can run no script and load nothing. `style` is added to that of a report.
pub fn page(title: &str, style: PreEscaped<String>, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                style { (PreEscaped(include_str!("style.css"))) (style) }
                title { (title) }
            }
            body { h1 { (title) } "\n" (body) }
        }
        "\n"
    };
    printable(&page.into_string())
}

pub(super) fn report(document: &Document) -> String {
    let parts = |parts: &[Part]| html! { @for each in parts { (part(each)) "\n" } };
    let (folded, details) = &document.folded;
    let body = html! {
        @for (heading, section) in &document.sections { h2 { (heading) } (parts(section)) }
        details.fold { summary { (folded) } (parts(details)) }
    };
    page(&document.title, Markup::default(), body)
}

fn part(part: &Part) -> Markup {
    html! {
        @match part {
            Part::Prose(text) => { p { (text) } }
            Part::Code(_, text) => { pre { (text.trim_end()) } }
            Part::Listing(text) => { pre.listing { (text.trim_end()) } }
            Part::Diff(text) => {
                pre.listing {
                    @for line in text.lines() {
                        @if line.starts_with('+') { ins { (line) } }
                        @else if line.starts_with('-') { del { (line) } }
                        @else { (line) }
                        "\n"
                    }
                }
            }
            Part::Table(headings, rows) => {
                div.table { table {
                    tr { @for heading in *headings { th { (heading) } } }
                    @for row in rows { tr { @for cell in row { td { (cell) } } } }
                } }
            }
            Part::Images(images) => {
                div {
                    @for Image { caption, png, .. } in images {
                        figure {
                            img alt=(caption) src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) };
                            figcaption { (caption) }
                        }
                    }
                }
            }
            Part::Plot(history) => { (plot::size_against_tests(history)) }
        }
    }
}
