//! The conversation as rows, with a line from each call to its result. Only the rows in sight are drawn.

use std::ops::Range;

use leptos::{html, prelude::*};
use toolbatch::{
    Severity,
    inspect::{End, Inspection, Row},
};

use super::{controls::*, inspected::inspected};
use crate::app::{App, Selection};

/// In pixels, as in the style sheet.
const ROW_HEIGHT: usize = 30;
const ROWS_IN_SIGHT: usize = 16;
/// Rows are drawn in pages, so that scrolling seldom draws and Tab always finds a next row.
const PAGE: usize = 24;
const LANES: usize = 6;

pub fn view(app: App) -> AnyView {
    let viewport = NodeRef::<html::Div>::new();
    let top = RwSignal::new(0);
    let page = Memo::new(move |_| top.get() / PAGE);
    let row_count = move || app.inspection.read().as_ref().map_or(0, |inspection| inspection.rows.len());
    let selected =
        Memo::new(move |_| row_at(&app.inspection.read().as_ref().ok()?.rows, app.selection.get()?));
    effect(move || {
        let in_sight = top.get_untracked()..top.get_untracked() + ROWS_IN_SIGHT - 1;
        if let (Some(row), Some(viewport)) =
            (selected.get().filter(|row| !in_sight.contains(row)), viewport.get())
        {
            viewport.set_scroll_top((row.saturating_sub(ROWS_IN_SIGHT / 2) * ROW_HEIGHT) as i32);
        }
    });
    let window = move || {
        let page = page.get().min(row_count() / PAGE);
        page.saturating_sub(1) * PAGE..row_count().min((page + 3) * PAGE)
    };
    let draw = move |index| inspected(app, move |inspection| row(app, inspection, index, selected));
    let links = inspected(app, move |inspection| links(&inspection.rows, window()));
    let sheet = view! {
        <div class="diagram" node_ref=viewport on:scroll=move |event| top.set(event_target::<web_sys::Element>(&event).scroll_top() as usize / ROW_HEIGHT)>
            <div class="sheet" style=("--rows", move || row_count().to_string())>
                {links}
                <For each=window key=|index| *index children=draw />
            </div>
        </div>
    };
    let which = inspected(app, |inspection| match &inspection.log {
        Some((log, shown)) => {
            span("muted", format!("Request {}, on line {}", shown + 1, log.entries[*shown].line))
        }
        None => nothing(),
    });
    let hidden = move || row_count() == 0;
    view! { <div hidden=hidden>{card("Conversation", vec![which], vec![sheet.into_any()])}</div> }.into_any()
}

/// The block that a selection is in, or else the first one in it.
fn row_at(rows: &[Row], selection: Selection) -> Option<usize> {
    let around = rows.iter().position(|row| (row.span.start..row.span.end).contains(&selection.start));
    around.or_else(|| rows.iter().position(|row| (selection.start..selection.end).contains(&row.span.start)))
}

fn row(app: App, inspection: &Inspection, index: usize, selected: Memo<Option<usize>>) -> AnyView {
    let Some(row) = inspection.rows.get(index) else { return nothing() };
    let (start, end) = (row.span.start, row.span.end);
    let starts_message = index == 0 || inspection.rows[index - 1].message != row.message;
    let overlapping = inspection
        .report
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.span.is_some_and(|span| span.start < end && start < span.end));
    let mark = match (row.end, overlapping.map(|diagnostic| diagnostic.severity).min()) {
        (Some(End::Unanswered), _) => span("tag bad", "✕ no result"),
        (Some(End::Unclaimed), _) => span("tag bad", "✕ no call"),
        (_, Some(Severity::Error)) => span("tag bad", "✕ error"),
        (_, Some(Severity::Warning)) => span("tag warning", "⚠ warning"),
        _ => nothing(),
    };
    let class = format!("block {}{}", row.role, if starts_message { " first" } else { "" });
    let parts = vec![
        span("role", if starts_message { format!("{} {}", row.message, row.role) } else { String::new() }),
        span("kind", &row.kind),
        span("summary", &row.summary),
        mark,
    ];
    view! {
        <button
            type="button"
            class=class
            style=("--row", index.to_string())
            aria-pressed=move || if selected.get() == Some(index) { "true" } else { "false" }
            on:click=move |_| app.selection.set(Some(Selection { start, end, is_from_editor: false }))
        >
            {parts}
        </button>
    }
    .into_any()
}

fn links(rows: &[Row], window: Range<usize>) -> AnyView {
    let link = |index: usize| {
        let (class, call, other) = match rows.get(index)?.end? {
            End::Result(call) => ("link", call, index),
            End::Call(result) if !window.contains(&result) => ("link", index, result),
            End::Unanswered | End::Unclaimed => ("link broken", index, index),
            End::Call(_) => return None,
        };
        let (from, to) =
            (call.min(other).max(window.start.saturating_sub(1)), call.max(other).min(window.end));
        let lane = rows[..call]
            .iter()
            .rev()
            .take(8 * LANES)
            .take_while(|row| row.message == rows[call].message)
            .filter(|row| row.end.is_some())
            .count()
            % LANES;
        Some(view! { <span class=class style=("--row", from.to_string()) style=("--rows", (to - from).to_string()) style=("--lane", lane.to_string())></span> }.into_any())
    };
    group("", window.clone().filter_map(link).collect())
}
