//! The conversation as rows, with a line from each call to its result. Only the rows in sight are drawn.

use std::ops::Range;

use leptos::{html, prelude::*};
use toolbatch::inspect::{End, Inspection, Row};

use super::inspected::inspected;
use crate::{
    app::{App, Selection},
    ui::{controls::*, verdict::worst_tag},
};

/// In pixels, as in the style sheet.
const ROW_HEIGHT: usize = 30;
const ROWS_IN_SIGHT: usize = 16;
/// Rows are drawn in pages, so that scrolling seldom draws and Tab always finds a next row.
const PAGE: usize = 24;
/// The lines of one message's calls stand side by side, in this many columns.
const COLUMNS: usize = 6;

pub fn view(app: App) -> AnyView {
    let which_request = move || {
        inspected(app, |inspection| match &inspection.log {
            Some((log, shown)) => {
                span("muted", format!("Request {}, on line {}", shown + 1, log.entries[*shown].line))
            }
            None => nothing(),
        })
    };
    when(move || row_count(app) > 0, move || card("Conversation", vec![which_request()], vec![diagram(app)]))
}

fn row_count(app: App) -> usize {
    app.inspection.read().as_ref().map_or(0, |inspection| inspection.rows.len())
}

fn diagram(app: App) -> AnyView {
    let viewport = NodeRef::<html::Div>::new();
    let top_row = RwSignal::new(0);
    let scroll = move |event| {
        top_row.set(event_target::<web_sys::Element>(&event).scroll_top() as usize / ROW_HEIGHT);
    };
    let selected =
        Memo::new(move |_| row_at(&app.inspection.read().as_ref().ok()?.rows, app.selection.get()?));
    effect(move || {
        let (Some(row), Some(viewport)) = (selected.get(), viewport.get()) else { return };
        let top = top_row.get_untracked();
        if !(top..top + ROWS_IN_SIGHT - 1).contains(&row) {
            viewport.set_scroll_top((row.saturating_sub(ROWS_IN_SIGHT / 2) * ROW_HEIGHT) as i32);
        }
    });

    let page = Memo::new(move |_| top_row.get() / PAGE);
    let window = move || {
        let page = page.get().min(row_count(app) / PAGE);
        page.saturating_sub(1) * PAGE..row_count(app).min((page + 3) * PAGE)
    };
    let links = inspected(app, move |inspection| links(&inspection.rows, window()));
    let blocks = repeated(window, move |index| {
        inspected(app, move |inspection| block(app, inspection, index, selected))
    });
    view! {
        <div class="diagram" node_ref=viewport on:scroll=scroll>
            <div class="sheet" style=("--rows", move || row_count(app).to_string())>{links}{blocks}</div>
        </div>
    }
    .into_any()
}

/// The block that a selection is in, or else the first one in it.
fn row_at(rows: &[Row], selection: Selection) -> Option<usize> {
    let around = rows.iter().position(|row| (row.span.start..row.span.end).contains(&selection.start));
    around.or_else(|| rows.iter().position(|row| (selection.start..selection.end).contains(&row.span.start)))
}

fn block(app: App, inspection: &Inspection, index: usize, selected: Memo<Option<usize>>) -> AnyView {
    let Some(row) = inspection.rows.get(index) else { return nothing() };
    let (start, end) = (row.span.start, row.span.end);
    let starts_message = index == 0 || inspection.rows[index - 1].message != row.message;
    let class = format!("block {}{}", row.role, if starts_message { " first" } else { "" });
    let parts = vec![
        span("role", if starts_message { format!("{} {}", row.message, row.role) } else { String::new() }),
        span("kind", &row.kind),
        span("summary", &row.summary),
        fault_tag(inspection, row),
    ];
    view! {
        <button
            type="button"
            class=class
            style=("--row", index.to_string())
            aria-pressed=move || aria(selected.get() == Some(index))
            on:click=move |_| app.selection.set(Some(Selection { start, end, is_from_editor: false }))
        >
            {parts}
        </button>
    }
    .into_any()
}

fn fault_tag(inspection: &Inspection, row: &Row) -> AnyView {
    match row.end {
        Some(End::Unanswered) => return span("tag bad", "✕ no result"),
        Some(End::Unclaimed) => return span("tag bad", "✕ no call"),
        _ => {}
    }
    let overlapping = inspection.report.diagnostics.iter().filter(|diagnostic| {
        diagnostic.span.is_some_and(|fault| fault.start < row.span.end && row.span.start < fault.end)
    });
    worst_tag(overlapping).unwrap_or_else(nothing)
}

fn links(rows: &[Row], window: Range<usize>) -> AnyView {
    group("", window.clone().filter_map(|index| link(rows, index, &window)).collect())
}

/// A pair's line is drawn from its result, or from its call if the result is outside the window.
fn link(rows: &[Row], index: usize, window: &Range<usize>) -> Option<AnyView> {
    let (class, call, result) = match rows.get(index)?.end? {
        End::Result(call) => ("link", call, index),
        End::Call(result) if !window.contains(&result) => ("link", index, result),
        End::Call(_) => return None,
        End::Unanswered | End::Unclaimed => ("link broken", index, index),
    };
    let from = call.min(result).max(window.start.saturating_sub(1));
    let to = call.max(result).min(window.end);
    let line = view! {
        <span
            class=class
            style=("--row", from.to_string())
            style=("--rows", (to - from).to_string())
            style=("--column", column(rows, call).to_string())
        />
    };
    Some(line.into_any())
}

/// By the calls before this one in its message. Only a few are counted, since a message may have thousands.
fn column(rows: &[Row], call: usize) -> usize {
    let earlier = rows[..call].iter().rev().take(8 * COLUMNS);
    let siblings = earlier.take_while(|row| row.message == rows[call].message);
    siblings.filter(|row| row.end.is_some()).count() % COLUMNS
}
