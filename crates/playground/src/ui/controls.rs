//! The few controls that every view is made of.
//!
//! Each takes closures and erases their types at once, so that its markup is compiled a single time.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use leptos::prelude::*;

use crate::{
    app::{App, EDITOR},
    model::{highlight::highlight, session::Session, undo::FieldId},
};

type Getter<T> = Arc<dyn Fn() -> T + Send + Sync>;
type Setter<T> = Arc<dyn Fn(T) + Send + Sync>;

pub trait Reader<T>: Fn() -> T + Send + Sync + 'static {}
impl<T, F: Fn() -> T + Send + Sync + 'static> Reader<T> for F {}
pub trait Writer<T>: Fn(T) + Send + Sync + 'static {}
impl<T, F: Fn(T) + Send + Sync + 'static> Writer<T> for F {}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// A view that is drawn again when a signal that it read changes.
pub fn dynamic(draw: impl Reader<AnyView>) -> AnyView {
    fn erased(draw: Getter<AnyView>) -> AnyView {
        (move || draw()).into_any()
    }
    erased(Arc::new(draw))
}

/// Views that are drawn again only when their number changes, so that their fields keep the focus.
pub fn counted(
    count: impl Reader<usize>,
    draw: impl Fn(usize) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn erased(count: Getter<usize>, draw: Arc<dyn Fn(usize) -> AnyView + Send + Sync>) -> AnyView {
        let count = Memo::new(move |_| count());
        let draw = move |index| untrack(|| draw(index));
        view! { <For each=move || 0..count.get() key=|index| *index children=draw /> }.into_any()
    }
    erased(Arc::new(count), Arc::new(draw))
}

/// Shows a view while a condition holds.
pub fn when(condition: impl Reader<bool>, draw: impl Reader<AnyView>) -> AnyView {
    fn erased(condition: Getter<bool>, draw: Getter<AnyView>) -> AnyView {
        counted(move || usize::from(condition()), move |_| draw())
    }
    erased(Arc::new(condition), Arc::new(draw))
}

/// Runs `act` soon, and again when a signal that it read changes.
pub fn effect(act: impl Reader<()>) {
    fn erased(act: Getter<()>) {
        Effect::new(move |_| act());
    }
    erased(Arc::new(act));
}

pub fn group(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

pub fn span(class: &'static str, text: impl Into<String>) -> AnyView {
    fn erased(class: &'static str, text: String) -> AnyView {
        view! { <span class=class>{text}</span> }.into_any()
    }
    erased(class, text.into())
}

/// A sentence, in which `backticks` mark code.
pub fn sentence(class: &'static str, text: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| span(if index % 2 == 1 { "code" } else { "" }, part);
    view! { <p class=class>{text.split('`').enumerate().map(part).collect::<Vec<_>>()}</p> }.into_any()
}

/// Someone's own words, shown as they are.
pub fn quote(text: String) -> AnyView {
    view! { <p class="quote">{text}</p> }.into_any()
}

pub fn card(title: &'static str, actions: Vec<AnyView>, children: Vec<AnyView>) -> AnyView {
    view! { <section class="card"><div class="card-head"><h2>{title}</h2>{group("actions", actions)}</div>{children}</section> }.into_any()
}

/// Preformatted text that scrolls.
pub fn pane(class: &'static str, label: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <pre class=class tabindex="0" role="group" aria-label=label>{children}</pre> }.into_any()
}

pub fn code_block(label: &'static str, text: impl Reader<String>) -> AnyView {
    fn coloured(code: &str) -> AnyView {
        group("", highlight(code).into_iter().map(|(kind, piece)| span(kind.into(), piece)).collect())
    }
    pane("", label, vec![dynamic(move || coloured(&text()))])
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
            let more = has_more.then(|| button(label, "quiet", move || most.set(most.get_untracked() * 2)));
            group("paged", [part].into_iter().chain(more).collect())
        })
    }
    erased(label, first, Box::new(draw))
}

pub fn button(label: &'static str, class: &'static str, act: impl Reader<()>) -> AnyView {
    named_button(label.into(), None, class, Arc::new(act))
}

/// A button whose label is worked out.
pub fn text_button(label: String, class: &'static str, act: impl Reader<()>) -> AnyView {
    named_button(label, None, class, Arc::new(act))
}

/// A button that shows only a symbol.
pub fn icon_button(symbol: &'static str, name: String, act: impl Reader<()>) -> AnyView {
    named_button(symbol.into(), Some(name), "icon", Arc::new(act))
}

fn named_button(text: String, name: Option<String>, class: &'static str, act: Getter<()>) -> AnyView {
    view! { <button type="button" class=class aria-label=name.clone() title=name on:click=move |_| act()>{text}</button> }.into_any()
}

/// A button that is either pressed or not.
pub fn chip(label: impl Into<String>, is_on: impl Reader<bool>, act: impl Reader<()>) -> AnyView {
    fn erased(label: String, is_on: Getter<bool>, act: Getter<()>) -> AnyView {
        view! { <button type="button" class="chip" aria-pressed=move || if is_on() { "true" } else { "false" } on:click=move |_| act()>{label}</button> }.into_any()
    }
    erased(label.into(), Arc::new(is_on), Arc::new(act))
}

/// One choice among a few values, each with its label.
pub fn segments(
    name: &'static str,
    options: Vec<(&'static str, &'static str)>,
    get: impl Reader<&'static str>,
    set: impl Writer<&'static str>,
) -> AnyView {
    fn erased(
        name: &'static str,
        options: Vec<(&'static str, &'static str)>,
        get: Getter<&'static str>,
        set: Setter<&'static str>,
    ) -> AnyView {
        let segment = |(value, label): (&'static str, &'static str)| {
            let (get, set) = (get.clone(), set.clone());
            chip(label, move || get() == value, move || set(value))
        };
        view! { <div class="segments" role="group" aria-label=name>{options.into_iter().map(segment).collect::<Vec<_>>()}</div> }.into_any()
    }
    erased(name, options, Arc::new(get), Arc::new(set))
}

pub fn switch(label: &'static str, get: impl Reader<bool>, flip: impl Reader<()>) -> AnyView {
    fn erased(label: &'static str, get: Getter<bool>, flip: Getter<()>) -> AnyView {
        view! { <label class="switch"><input type="checkbox" role="switch" prop:checked=move || get() on:change=move |_| flip() />{label}</label> }.into_any()
    }
    erased(label, Arc::new(get), Arc::new(flip))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Line,
    Code,
    Prose,
    Json,
    Number,
    Secret,
}

pub fn field(
    label: &'static str,
    kind: Field,
    get: impl Reader<String>,
    set: impl Writer<String>,
) -> AnyView {
    fn erased(label: &'static str, kind: Field, get: Getter<String>, set: Setter<String>) -> AnyView {
        // What is typed stays as typed, even where the stored value is a tidier form of it.
        let typed = StoredValue::new((String::new(), String::new()));
        let stored = get.clone();
        let value = move || {
            typed.with_value(|(text, meant)| {
                Some(get()).filter(|value| value != meant).unwrap_or_else(|| text.clone())
            })
        };
        let settled = stored.clone();
        let blur = move |event: web_sys::FocusEvent| {
            event_target::<web_sys::HtmlInputElement>(&event).set_value(&untrack(|| settled()))
        };
        let input = move |event| {
            let text = event_target_value(&event);
            set(text.clone());
            typed.set_value((text, untrack(|| stored())));
        };
        let class = if matches!(kind, Field::Code | Field::Json) { "mono" } else { "" };
        let control = match kind {
            Field::Prose | Field::Json => view! { <textarea class=class rows="2" spellcheck="false" prop:value=value on:input=input></textarea> }.into_any(),
            _ => {
                let kind = if kind == Field::Secret { "password" } else if kind == Field::Number { "number" } else { "text" };
                view! { <input class=class type=kind autocomplete="off" spellcheck="false" prop:value=value on:input=input on:blur=blur /> }.into_any()
            }
        };
        labelled(label, if kind == Field::Number { "field narrow" } else { "field" }, control)
    }
    erased(label, kind, Arc::new(get), Arc::new(set))
}

/// A field of the session. Typing in it is one change, until the focus moves.
pub fn session_field(
    app: App,
    label: &'static str,
    kind: Field,
    get: impl Reader<String>,
    set: impl Fn(&mut Session, String) + Send + Sync + 'static,
) -> AnyView {
    type Edit = Box<dyn Fn(&mut Session, String) + Send + Sync>;
    fn writer(app: App, set: Edit) -> impl Writer<String> {
        static NEXT: AtomicU32 = AtomicU32::new(EDITOR.0 + 1);
        let id = FieldId(NEXT.fetch_add(1, Ordering::Relaxed));
        move |text| app.change(Some(id), |work| set(&mut work.session, text))
    }
    field(label, kind, get, writer(app, Box::new(set)))
}

/// Turns off the controls in `part` while a condition holds.
pub fn locked(is_locked: impl Reader<bool>, part: AnyView) -> AnyView {
    fn erased(is_locked: Getter<bool>, part: AnyView) -> AnyView {
        view! { <fieldset role="none" disabled=move || is_locked()>{part}</fieldset> }.into_any()
    }
    erased(Arc::new(is_locked), part)
}

pub fn menu(label: &'static str, items: Vec<AnyView>) -> AnyView {
    view! { <details class="menu"><summary>{label}</summary><div>{items}</div></details> }.into_any()
}

/// A list of values and labels. The current value is shown even if it is not among them.
pub fn select(
    label: &'static str,
    options: impl Reader<Vec<(String, String)>>,
    get: impl Reader<String>,
    set: impl Writer<String>,
) -> AnyView {
    fn erased(
        label: &'static str,
        options: Getter<Vec<(String, String)>>,
        get: Getter<String>,
        set: Setter<String>,
    ) -> AnyView {
        let items = move || {
            let (mut options, current) = (options(), get());
            if options.iter().all(|(value, _)| *value != current) {
                options.insert(0, (current.clone(), current.clone()));
            }
            options.into_iter().map(|(value, text)| view! { <option prop:selected=value == current value=value.clone()>{text}</option> }).collect_view()
        };
        labelled(label, "field", view! { <select aria-label=label on:change=move |event| set(event_target_value(&event))>{items}</select> }.into_any())
    }
    erased(label, Arc::new(options), Arc::new(get), Arc::new(set))
}

fn labelled(label: &'static str, class: &'static str, control: AnyView) -> AnyView {
    view! { <label class=class><span>{label}</span>{control}</label> }.into_any()
}

/// Folds a part away in an embed, which has little room.
pub fn folded(is_folded: bool, summary: &'static str, part: AnyView) -> AnyView {
    if is_folded { view! { <details><summary>{summary}</summary>{part}</details> }.into_any() } else { part }
}
