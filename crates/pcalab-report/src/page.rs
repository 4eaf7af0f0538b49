//! The shell of every page: one HTML file that needs no other and runs no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A part of a page, whose styles reach nothing outside it.
pub fn fragment(title: &str, body: Markup) -> Markup {
    html! { div.pcalab { style { (PreEscaped(include_str!("page.css"))) } h1 { (title) } (body) } }
}

pub fn document(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
            }
            body style="margin: 2rem 0" { (fragment(title, body)) }
        }
    };
    page.into_string()
}

/// Sets the parts of `sentence` between backticks as code.
pub fn with_code(sentence: &str) -> Markup {
    html! { @for (index, part) in sentence.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}
