//! Choosing, adding and removing turns.

use leptos::prelude::*;

use crate::{
    app::App,
    model::session::{MOST_TURNS, Session},
    ui::controls::*,
};

pub fn view(app: App) -> AnyView {
    let turn = move |index| {
        chip(
            &format!("Turn {}", index + 1),
            move || app.read(|session| session.turn_index() == index),
            move || app.look(|session| session.turn = index),
        )
    };
    let add = move || button("Add a turn", "quiet", move || app.edit(Session::add_turn));
    let remove = move || {
        let remove = button("Remove the last turn", "quiet", move || app.edit(Session::remove_last_turn));
        locked(move || app.awaits_reply(), remove)
    };
    row(vec![
        repeated(move || 0..app.read(|session| session.active_turns().len()), turn),
        when(move || app.read(can_add), add),
        when(move || app.read(can_remove), remove),
    ])
}

fn can_add(session: &Session) -> bool {
    !session.is_live && session.turns.len() < MOST_TURNS
}

/// A script keeps one turn.
fn can_remove(session: &Session) -> bool {
    if session.is_live { !session.live_turns.is_empty() } else { session.turns.len() > 1 }
}
