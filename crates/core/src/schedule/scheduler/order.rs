//! The first gate: the stop reason, and the earlier calls of the same batch.

use super::{
    batch::Stage,
    state::{Action, Scheduler},
};
use crate::schedule::{
    access::Access,
    call::{BatchOptions, Call, CallId, Readiness, Strategy},
    refusal::Refusal,
};

impl BatchOptions {
    /// Whether a call need not wait for the stop reason of a streamed reply.
    pub(crate) fn starts_early(&self, call: &Call) -> bool {
        self.is_eager || call.readiness == Readiness::Runnable && !call.access.may_write()
    }
}

/// What is wrong with a call itself.
fn fault(call: &Call) -> Option<Refusal> {
    match &call.readiness {
        Readiness::UnknownTool => Some(Refusal::UnknownTool(call.name.clone())),
        Readiness::Invalid(reason) => Some(Refusal::Invalid(reason.clone())),
        Readiness::NotJson(raw) => Some(Refusal::NotJson(raw.clone())),
        Readiness::Runnable | Readiness::NeedsApproval | Readiness::Finished(_) => None,
    }
}

impl Scheduler {
    /// Takes a call as far through the first gate as it can go.
    pub(super) fn consider(&mut self, id: CallId) {
        let batch = self.batch(id.batch);
        let (entry, options) = (&batch.entries[id.index as usize], batch.options);
        if entry.stage != Stage::Ordered {
            return;
        }
        if let Readiness::Finished(status) = entry.call.readiness {
            return self.end(id, status, None);
        }
        if let Some(halt) = batch.halt.clone() {
            return self.refuse(id, halt);
        }
        let fault = fault(&entry.call);
        let is_early = options.is_streaming && options.starts_early(&entry.call);
        if !batch.is_sealed && !is_early {
            return batch.held.push(id.index);
        }

        // A faulty call need not wait to say so, except in a sequence, where an earlier failure is the better answer.
        let is_sequence =
            matches!(entry.call.access, Access::Toolset(_)) || options.strategy == Strategy::Sequential;
        if let Some(fault) = fault.clone().filter(|_| !is_sequence) {
            return self.refuse(id, fault);
        }
        if let Some(leader) = batch.leader(id.index) {
            return batch.entries[leader as usize].followers.push(id.index);
        }
        let needs_approval = entry.call.readiness == Readiness::NeedsApproval;
        let is_plainly_unknown =
            entry.call.readiness == Readiness::UnknownTool && options.stop_on_error != Some(true);
        let objection = if is_plainly_unknown { None } else { batch.objection(id.index) };
        if let Some(refusal) = objection.or(fault) {
            self.refuse(id, refusal);
        } else if needs_approval {
            batch.entries[id.index as usize].stage = Stage::Asking;
            batch.busy += 1;
            self.actions.push_back(Action::Ask(id));
        } else {
            batch.admit(id.index);
        }
    }

    /// Sends a call that has passed this gate back to it.
    pub(super) fn reorder(&mut self, id: CallId) {
        self.release(id);
        let entry = self.entry(id);
        (entry.stage, entry.call.readiness) = (Stage::Ordered, Readiness::Runnable);
        self.batch(id.batch).unsettled.push_back(id.index);
    }
}
