//! The requests of a log, and how often each rule found a fault in them.

use leptos::prelude::*;
use toolbatch::LogEntry;

use crate::{
    app::App,
    ui::{controls::*, numbers::counted, verdict::worst_tag},
};

const FIRST_REQUESTS: usize = 50;

pub fn view(app: App) -> AnyView {
    dynamic(move || {
        let Ok(inspection) = app.inspection.get() else { return nothing() };
        let Some((log, _)) = &inspection.log else { return nothing() };
        let totals = log.totals.0.iter().map(|(rule, faults)| span("tag", format!("{rule} × {faults}")));
        let totals = group("row totals", totals.collect());
        let number = span("muted", counted(log.entries.len(), "request"));
        let requests = paged("List more requests", FIRST_REQUESTS, move |most| {
            let entries = inspection.log.as_ref().map_or(&[][..], |(log, _)| &log.entries);
            let listed =
                entries.iter().take(most).enumerate().map(|(index, entry)| request(app, index, entry));
            (group("requests", listed.collect()), entries.len() > most)
        });
        card("Requests", vec![number], vec![totals, requests])
    })
}

fn request(app: App, index: usize, LogEntry { line, report }: &LogEntry) -> AnyView {
    let mut rules: Vec<&str> = Vec::new();
    for diagnostic in &report.diagnostics {
        if !rules.contains(&&*diagnostic.rule) {
            rules.push(&diagnostic.rule);
        }
    }
    let mark = worst_tag(report.diagnostics.iter()).unwrap_or_else(|| span("tag good", "✓ valid"));
    let line = *line;
    let show = move || {
        let text = app.text.get_untracked();
        let earlier = text.split_inclusive('\n').take(line.saturating_sub(1));
        let start = earlier.map(|line| line.encode_utf16().count()).sum();
        app.point_at(start, start);
    };
    let place = button(&format!("{}. on line {line}", index + 1), "quiet", show);
    group("request", vec![place, mark, span("muted mono", rules.join(", "))])
}
