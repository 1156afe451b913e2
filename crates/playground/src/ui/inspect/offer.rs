//! A repair of the inspected history, until it is applied or cancelled.

use std::sync::Arc;

use leptos::prelude::*;
use toolbatch::{Format, Options};

use crate::{
    app::App,
    model::{file_name, proposal::Proposal},
    ui::{controls::*, repair},
};

/// [`Proposal::in_transcript`]. It is handed in, so that an embed need not download it.
pub type Mender = fn(&Arc<str>, &Options) -> Option<Proposal>;

#[derive(Clone, Copy)]
pub struct Offer {
    app: App,
    mender: Mender,
    proposal: RwSignal<Option<Arc<Proposal>>>,
    /// The repair that is not on show, where a transcript has two.
    other: RwSignal<Option<Arc<Proposal>>>,
}

impl Offer {
    pub fn new(app: App, mender: Mender) -> Self {
        let offer = Self { app, mender, proposal: RwSignal::new(None), other: RwSignal::new(None) };
        effect(move || {
            app.inspection.track();
            offer.withdraw();
        });
        offer
    }

    pub fn button(self) -> AnyView {
        let can_repair = move || {
            self.proposal.read().is_none()
                && self.app.inspection.read().as_ref().is_ok_and(|inspection| {
                    inspection.report.diagnostics.iter().any(|diagnostic| diagnostic.fixable)
                })
        };
        when(can_repair, move || button("Repair…", "primary", move || untrack(|| self.propose())))
    }

    pub fn view(self) -> AnyView {
        dynamic(move || {
            let Some(proposal) = self.proposal.get() else { return nothing() };
            let applied = proposal.clone();
            let mut buttons = vec![
                button("Apply the repair", "primary", move || self.apply(&applied)),
                button("Cancel", "", move || self.withdraw()),
            ];
            if self.other.read().is_some() {
                let label = if proposal.is_converted {
                    "Keep it a transcript"
                } else {
                    "Repair as plain JSON instead"
                };
                buttons.push(button(label, "quiet", move || self.swap()));
            }
            group("item", vec![repair::view(proposal), row(buttons)])
        })
    }

    fn propose(self) {
        let Ok(format) = self.app.inspection.get().map(|inspection| inspection.report.format) else { return };
        let (text, options) = (self.app.text.get(), self.app.options());
        let mended = if format == Format::Transcript { (self.mender)(&text, &options) } else { None };
        let mut proposals = mended.into_iter().chain(Proposal::new(&text, format, &options)).map(Arc::new);
        self.proposal.set(proposals.next());
        self.other.set(proposals.next());
        if self.proposal.read().is_none() {
            self.app.notice.set("There is nothing that a repair would change.".into());
        }
    }

    fn swap(self) {
        let shown = self.proposal.get_untracked();
        self.proposal.set(self.other.get_untracked());
        self.other.set(shown);
    }

    fn withdraw(self) {
        self.proposal.set(None);
        self.other.set(None);
    }

    fn apply(self, proposal: &Proposal) {
        self.app.change(None, |work| {
            work.pasted = Some(proposal.output.clone());
            if proposal.is_converted {
                work.session.file_name = file_name::as_json(&work.session.file_name, proposal.format);
            }
            // As plain JSON, it would be judged as finished.
            if proposal.is_converted && proposal.format == Format::Transcript {
                work.session.is_running.get_or_insert(true);
            }
        });
        self.app.selection.set(None);
        self.app.host().focus("History text");
    }
}
