//! What is typed in or chosen from.

use std::sync::Arc;

use leptos::prelude::*;
use web_sys::{FocusEvent, HtmlInputElement};

use super::{
    closures::{Getter, Setter},
    reactive::dynamic,
    text::span,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Line,
    Code,
    Prose,
    Json,
    Number,
    Secret,
}

impl Field {
    /// `None` for a field of several lines.
    fn input_type(self) -> Option<&'static str> {
        match self {
            Self::Line | Self::Code => Some("text"),
            Self::Number => Some("number"),
            Self::Secret => Some("password"),
            Self::Prose | Self::Json => None,
        }
    }
}

/// What was last typed in a field, and the value that became of it.
#[derive(Default)]
struct Typed {
    text: String,
    value: String,
}

pub fn field(
    label: &'static str,
    kind: Field,
    get: impl Getter<String>,
    set: impl Setter<String>,
) -> AnyView {
    erased_field(label, kind, Arc::new(get), Arc::new(set))
}

/// What is typed stays as typed until the focus leaves, even where the value is a tidier form of it.
fn erased_field(
    label: &'static str,
    kind: Field,
    get: Arc<dyn Getter<String>>,
    set: Arc<dyn Setter<String>>,
) -> AnyView {
    let typed = StoredValue::new(Typed::default());
    let (get_on_input, get_on_blur) = (get.clone(), get.clone());
    let shown = move || {
        let (value, typed) = (get.value(), typed.read_value());
        if value == typed.value { typed.text.clone() } else { value }
    };
    let input = move |event| {
        let text = event_target_value(&event);
        // A number that is half typed, such as `1e`, reads as empty. Writing that back would erase it.
        if kind == Field::Number && text.is_empty() {
            return;
        }
        set(text.clone());
        typed.set_value(Typed { text, value: untrack(|| get_on_input.value()) });
    };
    let tidy = move |event: FocusEvent| {
        event_target::<HtmlInputElement>(&event).set_value(&untrack(|| get_on_blur.value()));
    };

    let class = if matches!(kind, Field::Code | Field::Json) { "mono" } else { "" };
    let control = match kind.input_type() {
        Some(input_type) => view! {
            <input
                class=class
                type=input_type
                autocomplete="off"
                spellcheck="false"
                prop:value=shown
                on:input=input
                on:blur=tidy
            />
        }
        .into_any(),
        None => {
            view! { <textarea class=class rows="2" spellcheck="false" prop:value=shown on:input=input /> }
                .into_any()
        }
    };
    labelled(label, if kind == Field::Number { "field narrow" } else { "field" }, control)
}

/// A list of values and labels. The current value is shown even if it is not among them.
pub fn select(
    label: &'static str,
    options: impl Getter<Vec<(String, String)>>,
    get: impl Getter<String>,
    set: impl Setter<String>,
) -> AnyView {
    fn erased(
        label: &'static str,
        options: Arc<dyn Getter<Vec<(String, String)>>>,
        get: Arc<dyn Getter<String>>,
        set: Arc<dyn Setter<String>>,
    ) -> AnyView {
        let items = dynamic(move || select_items(options.value(), get.value()));
        let change = move |event| set(event_target_value(&event));
        labelled(
            label,
            "field",
            view! { <select aria-label=label on:change=change>{items}</select> }.into_any(),
        )
    }
    erased(label, Arc::new(options), Arc::new(get), Arc::new(set))
}

fn select_items(mut options: Vec<(String, String)>, current: String) -> AnyView {
    if options.iter().all(|(value, _)| *value != current) {
        options.insert(0, (current.clone(), current.clone()));
    }
    let item = |(value, label): (String, String)| {
        let is_selected = value == current;
        view! { <option prop:selected=is_selected value=value>{label}</option> }.into_any()
    };
    options.into_iter().map(item).collect::<Vec<_>>().into_any()
}

fn labelled(label: &'static str, class: &'static str, control: AnyView) -> AnyView {
    view! { <label class=class>{span("", label)}{control}</label> }.into_any()
}
