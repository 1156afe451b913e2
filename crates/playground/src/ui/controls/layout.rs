//! What holds other views.

use std::sync::Arc;

use leptos::prelude::*;

use super::{buttons::button, closures::Getter, reactive::dynamic};

pub fn group(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

pub fn row(children: Vec<AnyView>) -> AnyView {
    group("row", children)
}

pub fn stack(children: Vec<AnyView>) -> AnyView {
    group("stack", children)
}

pub fn card(title: &'static str, actions: Vec<AnyView>, children: Vec<AnyView>) -> AnyView {
    view! {
        <section class="card">
            <div class="card-head"><h2>{title}</h2>{group("actions", actions)}</div>
            {children}
        </section>
    }
    .into_any()
}

/// Preformatted text that scrolls.
pub fn pane(class: &'static str, label: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <pre class=class tabindex="0" role="group" aria-label=label>{children}</pre> }.into_any()
}

/// A screen reader says what appears in it.
pub fn announced(part: AnyView) -> AnyView {
    view! { <div role="status">{part}</div> }.into_any()
}

/// The start of something long, and a button that doubles it. `draw` gets how much, and tells whether there is more.
pub fn paged(
    label: &'static str,
    first: usize,
    draw: impl Fn(usize) -> (AnyView, bool) + Send + Sync + 'static,
) -> AnyView {
    fn erased(
        label: &'static str,
        first: usize,
        draw: Box<dyn Fn(usize) -> (AnyView, bool) + Send + Sync>,
    ) -> AnyView {
        let most = RwSignal::new(first);
        dynamic(move || {
            let (part, has_more) = draw(most.get());
            let mut parts = vec![part];
            if has_more {
                parts.push(button(label, "quiet", move || most.set(most.get_untracked() * 2)));
            }
            group("paged", parts)
        })
    }
    erased(label, first, Box::new(draw))
}

/// Turns off the controls in `part` while a condition holds.
pub fn locked(is_locked: impl Getter<bool>, part: AnyView) -> AnyView {
    fn erased(is_locked: Arc<dyn Getter<bool>>, part: AnyView) -> AnyView {
        view! { <fieldset role="none" disabled=move || is_locked.value()>{part}</fieldset> }.into_any()
    }
    erased(Arc::new(is_locked), part)
}

pub fn menu(label: &'static str, items: Vec<AnyView>) -> AnyView {
    view! { <details class="menu"><summary>{label}</summary><div>{items}</div></details> }.into_any()
}

/// A part that shows once its summary is clicked.
pub fn folded(summary: &'static str, part: AnyView) -> AnyView {
    view! { <details><summary>{summary}</summary>{part}</details> }.into_any()
}
