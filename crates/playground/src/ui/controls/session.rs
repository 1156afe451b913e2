//! Controls that show a part of the session, and change it.

use std::sync::atomic::{AtomicU32, Ordering};

use leptos::prelude::*;

use super::{
    buttons::switch,
    fields::{Field, field},
};
use crate::{
    app::{App, EDITOR},
    model::{session::Session, undo::FieldId},
};

type Get<T> = Box<dyn Fn(&Session) -> T + Send + Sync>;
type Set<T> = Box<dyn Fn(&mut Session, T) + Send + Sync>;

/// Typing in it is one change, until the focus moves.
pub fn session_field(
    app: App,
    label: &'static str,
    kind: Field,
    get: impl Fn(&Session) -> String + Send + Sync + 'static,
    set: impl Fn(&mut Session, String) + Send + Sync + 'static,
) -> AnyView {
    fn erased(app: App, label: &'static str, kind: Field, get: Get<String>, set: Set<String>) -> AnyView {
        static NEXT: AtomicU32 = AtomicU32::new(EDITOR.0 + 1);
        let id = FieldId(NEXT.fetch_add(1, Ordering::Relaxed));
        let typed = move |text| app.change(Some(id), |work| set(&mut work.session, text));
        field(label, kind, move || app.read(&get), typed)
    }
    erased(app, label, kind, Box::new(get), Box::new(set))
}

pub fn session_switch(
    app: App,
    label: &'static str,
    get: impl Fn(&Session) -> bool + Send + Sync + 'static,
    set: impl Fn(&mut Session, bool) + Send + Sync + 'static,
) -> AnyView {
    fn erased(app: App, label: &'static str, get: Get<bool>, set: Set<bool>) -> AnyView {
        switch(label, move || app.read(&get), move |is_on| app.edit(|session| set(session, is_on)))
    }
    erased(app, label, Box::new(get), Box::new(set))
}
