//! What is pressed or switched.

use std::sync::Arc;

use leptos::prelude::*;

use super::closures::{Action, Getter, Setter};

pub fn button(label: &str, class: &'static str, action: impl Action) -> AnyView {
    named_button(label, None, class, Arc::new(action))
}

/// A button that shows only a symbol.
pub fn icon_button(symbol: &str, name: String, action: impl Action) -> AnyView {
    named_button(symbol, Some(name), "icon", Arc::new(action))
}

fn named_button(text: &str, name: Option<String>, class: &'static str, action: Arc<dyn Action>) -> AnyView {
    view! {
        <button type="button" class=class aria-label=name.clone() title=name on:click=move |_| action.perform()>
            {text.to_owned()}
        </button>
    }
    .into_any()
}

/// A truth value as ARIA's attributes take it. They cannot just be left out, as `disabled` is.
pub fn aria(is_true: bool) -> &'static str {
    if is_true { "true" } else { "false" }
}

/// A button that is either pressed or not.
pub fn chip(label: &str, is_on: impl Getter<bool>, action: impl Action) -> AnyView {
    fn erased(label: &str, is_on: Arc<dyn Getter<bool>>, action: Arc<dyn Action>) -> AnyView {
        let is_pressed = move || aria(is_on.value());
        view! {
            <button type="button" class="chip" aria-pressed=is_pressed on:click=move |_| action.perform()>
                {label.to_owned()}
            </button>
        }
        .into_any()
    }
    erased(label, Arc::new(is_on), Arc::new(action))
}

/// One choice among a few values, each with its label.
pub fn segments<T: Copy + PartialEq + Send + Sync + 'static>(
    name: &'static str,
    options: &[(T, &str)],
    get: impl Getter<T> + Copy,
    set: impl Setter<T> + Copy,
) -> AnyView {
    fn erased(name: &'static str, chips: Vec<AnyView>) -> AnyView {
        view! { <div class="segments" role="group" aria-label=name>{chips}</div> }.into_any()
    }
    let segment = |&(value, label): &(T, &str)| chip(label, move || get.value() == value, move || set(value));
    erased(name, options.iter().map(segment).collect())
}

pub fn switch(label: &'static str, get: impl Getter<bool>, set: impl Setter<bool>) -> AnyView {
    fn erased(label: &'static str, get: Arc<dyn Getter<bool>>, set: Arc<dyn Setter<bool>>) -> AnyView {
        let change = move |event| set(event_target_checked(&event));
        view! {
            <label class="switch">
                <input type="checkbox" role="switch" prop:checked=move || get.value() on:change=change />
                {label}
            </label>
        }
        .into_any()
    }
    erased(label, Arc::new(get), Arc::new(set))
}
