//! What a user can say of a history that its text leaves open.

use leptos::prelude::*;
use strum::VariantArray;
use toolbatch::{
    Dialect, Format,
    inspect::{End, Inspection},
};

use crate::{app::App, ui::controls::*};

pub fn view(app: App) -> AnyView {
    row(vec![dialect(app), still_running(app)])
}

fn dialect(app: App) -> AnyView {
    let name = |dialect: Dialect| String::from(<&str>::from(dialect));
    let chosen = move || app.read(|session| session.dialect);
    let options = move || {
        let detected = match &*app.inspection.read() {
            Ok(inspection) if chosen().is_none() => {
                format!("By its shape: {}", name(inspection.report.dialect))
            }
            _ => "By its shape".into(),
        };
        let mut options = vec![(String::new(), detected)];
        options.extend(Dialect::VARIANTS.iter().map(|&dialect| (name(dialect), name(dialect))));
        options
    };
    let choose = move |chosen: String| {
        let dialect = Dialect::VARIANTS.iter().copied().find(|&dialect| name(dialect) == chosen);
        app.edit(|session| session.dialect = dialect);
    };
    group("choice", vec![select("Dialect", options, move || chosen().map(name).unwrap_or_default(), choose)])
}

/// A transcript is taken to be in progress, and anything else to be finished, until this says otherwise.
fn still_running(app: App) -> AnyView {
    let holds = move |test: fn(&Inspection) -> bool| app.inspection.read().as_deref().is_ok_and(test);
    let said = move || app.read(|session| session.is_running);
    let is_running = move || said().unwrap_or_else(|| holds(is_transcript));
    let set = move |is_on| app.edit(|session| session.is_running = Some(is_on));
    when(
        move || said().is_some() || holds(is_transcript) || holds(ends_unanswered),
        move || switch("The last calls are still running", is_running, set),
    )
}

fn is_transcript(inspection: &Inspection) -> bool {
    inspection.report.format == Format::Transcript
}

fn ends_unanswered(inspection: &Inspection) -> bool {
    let mut last_pairs = inspection.rows.iter().rev().take_while(|row| row.end.is_some());
    last_pairs.any(|row| row.end == Some(End::Unanswered))
}
