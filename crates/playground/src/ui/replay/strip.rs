//! The conversation as a strip of turns. A long one shows a page of them, under a map of the whole.

use leptos::prelude::*;

use super::stage::Stage;
use crate::{
    model::replay::Recording,
    ui::{
        controls::*,
        numbers::{counted, whole_number},
        timeline::rows::segment,
    },
};

const PAGE: usize = 40;
/// The parts that the map divides a conversation into.
const MOST_PARTS: usize = 200;
const MOST_BLOCKS: usize = 6;
const MOST_NAMED: usize = 6;

pub fn view(stage: Stage) -> AnyView {
    let page = Memo::new(move |_| stage.turn.get() / PAGE);
    let cells = stage.draw(move |recording| {
        let turns = page.get() * PAGE..recording.turns.len().min((page.get() + 1) * PAGE);
        let cells: Vec<_> = turns.map(|turn| cell(stage, recording, turn)).collect();
        let width = cells.len().to_string();
        view! { <div class="strip" role="group" aria-label="Turns" style=("--turns", width)>{cells}</div> }
            .into_any()
    });
    let keys = stage.draw(|Recording { profile, .. }| {
        legend(&[
            (true, "key", "a call"),
            (!profile.missed.is_empty(), "key missed", "could have been one batch"),
            (profile.races.iter().any(|race| race.certain), "key race", "would race under Promise.all"),
            (profile.races.iter().any(|race| !race.certain), "key doubt", "may race"),
        ])
    });
    let is_long = move || stage.read(|recording| recording.turns.len() > PAGE);
    stack(vec![when(is_long, move || map(stage)), cells, keys])
}

fn cell(stage: Stage, recording: &Recording, turn: usize) -> AnyView {
    let calls = &recording.turns[turn].calls;
    let names: Vec<_> = calls.iter().take(MOST_NAMED).map(|call| &*call.name).collect();
    let mut label = format!("Turn {}, {}: {}", turn + 1, counted(calls.len(), "call"), names.join(", "));
    let mut class = "turn".to_owned();
    if let Some(run) = recording.missed(turn) {
        label += ". Could have been batched";
        class += " missed";
        class += if run.turns.first() == Some(&turn) { " opens" } else { "" };
        class += if run.turns.last() == Some(&turn) { " closes" } else { "" };
    }
    if let Some(race) = recording.race(turn) {
        label += if race.certain { ". Would race" } else { ". May race" };
        class += if race.certain { " race" } else { " doubt" };
    }
    let is_shown = move || aria(stage.turn.get() == turn);
    view! {
        <button
            type="button"
            class=class
            title=label.clone()
            aria-label=label
            aria-pressed=is_shown
            style=("--calls", calls.len().min(MOST_BLOCKS).to_string())
            on:click=move |_| stage.turn_to(turn)
        >
            {(turn + 1).to_string()}
        </button>
    }
    .into_any()
}

fn map(stage: Stage) -> AnyView {
    let total = move || stage.read(|recording| recording.turns.len());
    let marks = stage.draw(|recording| {
        let total = recording.turns.len();
        let width = total.div_ceil(MOST_PARTS).max(1);
        let mut pieces = Vec::new();
        for from in (0..total).step_by(width) {
            let turns = from..total.min(from + width);
            let piece = |class| segment(class, turns.start as u64, turns.end as u64, total as u64);
            if turns.clone().any(|turn| recording.missed(turn).is_some()) {
                pieces.push(piece("missed"));
            }
            if turns.clone().any(|turn| recording.race(turn).is_some_and(|race| race.certain)) {
                pieces.push(piece("race"));
            }
        }
        group("map-marks", pieces)
    });
    let slide =
        move |event| stage.turn_to(whole_number(&event_target_value(&event), 1, u32::MAX) as usize - 1);
    view! {
        <div class="map">
            {marks}
            <input
                type="range"
                aria-label="Turn"
                min="1"
                max=move || total().to_string()
                prop:value=move || (stage.turn.get() + 1).to_string()
                on:input=slide
            />
        </div>
    }
    .into_any()
}
