//! The signals that all views share.

use std::sync::Arc;

use leptos::prelude::*;
use toolbatch::{
    Endpoint, Error, Input, Options,
    inspect::{Inspection, inspect},
};

use crate::{
    host::Host,
    model::{conversation::Conversation, session::Session, stored::Work},
};

const MOST_UNDOS: usize = 10;

/// A place in the inspected text, in UTF-16 units.
#[derive(Clone, Copy, PartialEq)]
pub struct Selection {
    pub start: usize,
    pub end: usize,
    pub is_from_editor: bool,
}

#[derive(Clone, Copy)]
pub struct App {
    pub session: RwSignal<Session>,
    pub pasted: RwSignal<Option<Arc<str>>>,
    pub conversation: Memo<Conversation>,
    /// What the Inspect view shows.
    pub text: Memo<Arc<str>>,
    pub inspection: Memo<Result<Arc<Inspection>, Error>>,
    pub selection: RwSignal<Option<Selection>>,
    /// The text that the editor last sent, which need not be sent back to it.
    pub typed: StoredValue<Option<Arc<str>>>,
    pub notice: RwSignal<String>,
    pub undos: RwSignal<Vec<Work>>,
    pub redos: RwSignal<Vec<Work>>,
    /// Fires when the work is replaced as a whole.
    pub replaced: Trigger,
    pub is_embedded: bool,
    host: StoredValue<Host, LocalStorage>,
    is_strict: Memo<bool>,
}

impl App {
    pub fn new(work: Work, host: Host, is_embedded: bool) -> Self {
        let (session, pasted) = (RwSignal::new(work.session), RwSignal::new(work.pasted));
        let conversation = Memo::new(move |_| session.with(Conversation::new));
        let text = Memo::new(move |_| {
            pasted
                .get()
                .unwrap_or_else(|| conversation.with(|conversation| conversation.history.as_str().into()))
        });
        let is_strict = Memo::new(move |_| session.with(|session| session.strict_endpoint));
        let inspection = Memo::new(move |_| {
            inspect(
                Input::HostText { text: &text.get(), lone_surrogates: &[], original: None },
                &options(is_strict.get()),
            )
            .map(Arc::new)
        });
        Self {
            session,
            pasted,
            conversation,
            text,
            inspection,
            selection: RwSignal::new(None),
            typed: StoredValue::new(None),
            notice: RwSignal::new(String::new()),
            undos: RwSignal::new(Vec::new()),
            redos: RwSignal::new(Vec::new()),
            replaced: Trigger::new(),
            is_embedded,
            host: StoredValue::new_local(host),
            is_strict,
        }
    }

    pub fn host(self) -> Host {
        self.host.get_value()
    }

    pub fn options(self) -> Options {
        options(self.is_strict.get())
    }

    pub fn read<T>(self, read: impl FnOnce(&Session) -> T) -> T {
        read(&self.session.read())
    }

    pub fn edit(self, edit: impl FnOnce(&mut Session)) {
        edit(&mut self.session.write());
    }

    pub fn work(self) -> Work {
        Work { session: self.session.get_untracked(), pasted: self.pasted.get_untracked() }
    }

    /// Replaces the work in a way that can be undone.
    pub fn open(self, work: Work) {
        self.remember();
        self.restore(work);
    }

    /// Makes an edit that can be undone.
    pub fn remove(self, edit: impl FnOnce(&mut Session)) {
        self.remember();
        self.edit(edit);
    }

    pub fn paste(self, pasted: Option<Arc<str>>) {
        self.remember();
        self.pasted.set(pasted);
        self.selection.set(None);
    }

    /// Undoes or redoes. What is left behind goes onto the other pile, so nothing is lost.
    pub fn step(self, from: RwSignal<Vec<Work>>, to: RwSignal<Vec<Work>>) {
        if let Some(work) = from.try_update(Vec::pop).flatten() {
            to.write().push(self.work());
            self.restore(work);
        }
    }

    fn remember(self) {
        self.redos.set(Vec::new());
        self.undos.update(|undos| {
            undos.push(self.work());
            undos.drain(..undos.len().saturating_sub(MOST_UNDOS));
        });
    }

    fn restore(self, work: Work) {
        self.session.set(work.session);
        self.pasted.set(work.pasted);
        self.selection.set(None);
        self.notice.set(String::new());
        self.replaced.notify();
    }

    /// Hands the work's link to the host, or says why there is none.
    pub fn with_link(self, hand_over: fn(&Host, &str)) {
        let work = self.work();
        match work.into_shown().to_link() {
            Ok(link) => hand_over(&self.host(), &link),
            Err(reason) => self.notice.set(reason),
        }
    }
}

fn options(is_strict: bool) -> Options {
    Options { endpoint: is_strict.then_some(Endpoint::Strict), ..Options::default() }
}
