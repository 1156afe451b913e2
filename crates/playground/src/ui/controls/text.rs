//! Words and code.

use leptos::prelude::*;

use super::{
    closures::Getter,
    layout::{group, pane},
    reactive::dynamic,
};
use crate::model::highlight::highlight;

pub fn span(class: &'static str, text: impl Into<String>) -> AnyView {
    fn erased(class: &'static str, text: String) -> AnyView {
        view! { <span class=class>{text}</span> }.into_any()
    }
    erased(class, text.into())
}

/// A sentence, in which `backticks` mark code.
pub fn sentence(class: &'static str, text: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| span(if index % 2 == 1 { "code" } else { "" }, part);
    paragraph(class, text.split('`').enumerate().map(part).collect())
}

/// Someone's own words, shown as they are.
pub fn quote(text: String) -> AnyView {
    paragraph("quote", vec![span("", text)])
}

fn paragraph(class: &'static str, parts: Vec<AnyView>) -> AnyView {
    view! { <p class=class>{parts}</p> }.into_any()
}

pub fn code_block(label: &'static str, code: impl Getter<String>) -> AnyView {
    fn coloured(code: &str) -> AnyView {
        group("", highlight(code).into_iter().map(|(kind, piece)| span(kind.into(), piece)).collect())
    }
    pane("", label, vec![dynamic(move || coloured(&code.value()))])
}

/// For each key: whether the picture has it, its class, and its meaning.
pub fn legend(keys: &[(bool, &'static str, &str)]) -> AnyView {
    let used = keys.iter().filter(|(is_used, ..)| *is_used);
    group("legend", used.map(|&(_, class, meaning)| span(class, meaning)).collect())
}
