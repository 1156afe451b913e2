//! What the parts of the Replay view share: the recording, and the turn on show.

use leptos::prelude::*;

use crate::{
    app::App,
    model::replay::{Recording, ReplaySettings, Staging},
    ui::{
        controls::{dynamic, nothing},
        recorded::Recorded,
    },
};

#[derive(Clone, Copy)]
pub struct Stage {
    pub app: App,
    recorded: Recorded,
    pub settings: Memo<ReplaySettings>,
    /// The index of the turn on show.
    pub turn: Memo<usize>,
    pub staging: Memo<Option<Staging>>,
}

impl Stage {
    pub fn new(app: App, recorded: Recorded) -> Self {
        let settings = Memo::new(move |_| app.read(|session| session.replay.clone()));
        let turn =
            Memo::new(move |_| recorded.get().map_or(0, |found| found.shown_turn(settings.read().turn)));
        let staging = Memo::new(move |_| Staging::new(&*recorded.get().ok()?, &settings.read()));
        Self { app, recorded, settings, turn, staging }
    }

    pub fn read<T: Default>(self, read: impl FnOnce(&Recording) -> T) -> T {
        self.recorded.get().map(|recording| read(&recording)).unwrap_or_default()
    }

    /// A view of the recording, which is drawn again when that changes.
    pub fn draw(self, draw: impl Fn(&Recording) -> AnyView + Send + Sync + 'static) -> AnyView {
        dynamic(move || self.recorded.get().map_or_else(|_| nothing(), |recording| draw(&recording)))
    }

    pub fn turn_to(self, turn: usize) {
        self.app.look(|session| session.replay.turn = Some(turn));
    }

    /// The turn on show stays, though the change may move the first finding.
    pub fn edit(self, edit: impl FnOnce(&mut ReplaySettings)) {
        let turn = self.turn.get_untracked();
        self.app.edit(|session| {
            session.replay.turn = Some(turn);
            edit(&mut session.replay);
        });
    }
}
