//! The frame around the three views.

mod build;
mod calls;
mod comparison;
mod controls;
mod diagram;
mod editor;
mod explanation;
mod inspect;
mod live;
mod numbers;
mod player;
mod repair;
mod run;
mod stats;
mod timeline;
mod tools;
mod verdict;

use leptos::prelude::*;
use toolbatch::{RULES, inspect::Inspection};

use self::controls::{button, dynamic, effect, group, locked, menu, nothing, segments, span, when};
use crate::{
    app::App,
    host::Host,
    model::{examples, session::View, undo::Undo},
    saving::save,
};

pub fn shell(app: App) -> AnyView {
    if app.is_embedded {
        effect(move || match &*app.inspection.read() {
            Ok(inspection) => {
                app.host().report(&serde_json::to_string(&inspection.report).unwrap_or_default())
            }
            Err(error) => app.host().report_error(&serde_json::to_string(error).unwrap_or_default()),
        });
        effect(move || {
            if !app.notice.read().is_empty() {
                app.host().place_notice();
            }
        });
    }
    let shown = Memo::new(move |_| app.read(|session| session.view));
    // It outlives the Run view, so that the key need not be typed again after a look at another.
    let connection = live::Connection::new(app);
    let content = dynamic(move || match shown.get() {
        View::Build => build::view(app),
        View::Run => run::view(app, connection),
        View::Inspect => inspect::view(app),
    });
    let notice = dynamic(move || match app.notice.get() {
        notice if notice.is_empty() => nothing(),
        notice => group(
            "notice",
            vec![span("", notice), button("Dismiss", "quiet", move || app.notice.set(String::new()))],
        ),
    });
    let views = vec![("build", "Build"), ("run", "Run"), ("inspect", "Inspect")];
    let tabs = segments(
        "View",
        views,
        move || shown.get().into(),
        move |name| app.look(|session| session.view = name.parse().unwrap_or_default()),
    );
    // They keep their places, so that a second click meets the same button.
    let step = move |label, is_possible: fn(&Undo) -> bool, take| {
        let is_locked = move || app.is_sending.get() || !is_possible(&app.undo.read());
        locked(is_locked, button(label, "", move || app.step(take)))
    };
    let undo = when(
        move || app.undo.with(|undo| undo.can_undo() || undo.can_redo()),
        move || {
            group(
                "row",
                vec![step("Undo", Undo::can_undo, Undo::undo), step("Redo", Undo::can_redo, Undo::redo)],
            )
        },
    );
    if app.is_embedded {
        let open = button("Open in playground", "quiet open", move || app.with_link(Host::share));
        let tabs = if app.is_history_only { span("name", "Inspect") } else { tabs };
        return view! { <div class="bar">{tabs}<div class="actions">{undo}{open}</div></div><div role="status">{notice}</div><div class="content">{content}</div> }.into_any();
    }
    let embedding = vec![
        button("Copy embed code", "", move || {
            app.with_link(|host, link, is_redacted| host.copy_embed(link, is_redacted, false))
        }),
        button("Copy iframe", "", move || {
            app.with_link(|host, link, is_redacted| host.copy_embed(link, is_redacted, true))
        }),
    ];
    view! {
        <header class="bar">
            <h1><span class="logo" aria-hidden="true"></span>"toolbatch"</h1>
            {tabs}
            <div class="actions">
                {undo}
                // The page fills the list.
                {menu("Recent", vec![group("recent", Vec::new())])}
                {example_picker(app)}
                {button("Share", "", move || app.with_link(Host::share))}
                {menu("Embed", embedding)}
                {button("Theme", "", move || app.host().toggle_theme())}
                {app.host().docs_url().map(|url| view! { <a href=url>"Manual"</a> })}
            </div>
        </header>
        <div role="status">{notice}</div>
        <main class="content">{content}</main>
    }
    .into_any()
}

/// A view of the inspected history, while that can be read.
fn inspected(app: App, draw: impl Fn(&Inspection) -> AnyView + Send + Sync + 'static) -> AnyView {
    fn erased(app: App, draw: Box<dyn Fn(&Inspection) -> AnyView + Send + Sync>) -> AnyView {
        dynamic(move || {
            app.inspection.read().as_ref().map_or_else(|_| nothing(), |inspection| draw(inspection))
        })
    }
    erased(app, Box::new(draw))
}

fn example_picker(app: App) -> AnyView {
    let option = |(name, title): (&'static str, &'static str)| view! { <option value=name>{title}</option> };
    let choose = move |event| {
        if let Some(work) = examples::named(&event_target_value(&event)) {
            app.open(work);
            save(app, false);
        }
    };
    let reset = |event: web_sys::FocusEvent| event_target::<web_sys::HtmlSelectElement>(&event).set_value("");
    view! {
        <select aria-label="Examples" class="examples" on:change=choose on:blur=reset>
            <option value="">"Examples…"</option>
            <optgroup label="Batches">{examples::SCENARIOS.iter().map(|&(name, title, _)| (name, title)).map(option).collect_view()}</optgroup>
            <optgroup label="Rules">{RULES.iter().map(|rule| (&*rule.name, &*rule.name)).map(option).collect_view()}</optgroup>
        </select>
    }
    .into_any()
}
