//! Approval: asking, one call at a time if need be, and what each answer leads to.

use super::{
    edited_input::{as_claude_wrote, has_kept, kept_in_lists},
    engine::Engine,
    progress::Tracked,
    protocol::{Action, Verdict},
    stream::object::verbatim,
    toolbox::Description,
};
use crate::schedule::call::{CallId, Decision};

const NOBODY_TO_ASK: &str = "It needs approval, and there is nobody to ask.";
const CANNOT_PAUSE: &str =
    "It needs approval, and a sub-agent cannot pause for that. Report that it did not run.";
const EDIT_IS_LOST: &str =
    "It was approved with a list edited, and the tool's schema would change that list's other items.";

impl Engine {
    pub(super) fn ask(&mut self, call: CallId) {
        let Some(progress) = self.batches.get_mut(&call.batch) else { return };
        let place = call.index as usize;
        progress.calls[place].is_asking = true;
        if let Some(line) = progress.approval_line {
            let line = self.approval_lines.entry(line).or_default();
            line.push_back(call);
            if line.len() > 1 {
                return;
            }
        }
        progress.actions.push_back(Action::Ask { place });
    }

    /// A call needs no decision any more, so the next in line is asked.
    pub(super) fn stop_asking(&mut self, call: CallId) {
        let Some(progress) = self.batches.get_mut(&call.batch) else { return };
        let was_asking = std::mem::take(&mut progress.calls[call.index as usize].is_asking);
        let Some(line_id) = progress.approval_line.filter(|_| was_asking) else { return };
        let Some(line) = self.approval_lines.get_mut(&line_id) else { return };
        let was_first = line.front() == Some(&call);
        line.retain(|&other| other != call);
        let Some(&next) = line.front() else {
            self.approval_lines.remove(&line_id);
            return;
        };
        if was_first && let Some(progress) = self.batches.get_mut(&next.batch) {
            progress.actions.push_back(Action::Ask { place: next.index as usize });
            self.wake(next.batch);
        }
    }

    pub(super) fn review(&mut self, call: CallId, mut verdict: Verdict, shown: &str) {
        let tracked = self
            .batches
            .get_mut(&call.batch)
            .and_then(|progress| progress.calls.get_mut(call.index as usize));
        if let (Some(tracked), Some(edit)) = (tracked, &mut verdict.input) {
            let (shown, written) = (verbatim(shown), verbatim(tracked.input()));
            tracked.kept_by_edit = kept_in_lists(edit, &shown, &written);
            *edit = as_claude_wrote(edit, &shown, &written);
        }
        self.decide(call, verdict);
    }

    pub(super) fn decide(&mut self, call: CallId, Verdict { approved, reason, input }: Verdict) {
        let place = call.index as usize;
        let Some(progress) = self.batches.get_mut(&call.batch) else { return };
        let Some(tracked) = progress.calls.get_mut(place).filter(|tracked| tracked.is_asking) else { return };
        let edit = input.map(|input| input.get().to_owned()).filter(|input| input != tracked.input());
        match approved {
            Some(true) if edit.is_some() => {
                tracked.edited_input = edit;
                progress.ask_for_description(place, &*self.files);
                self.revise(call);
            }
            Some(true) => self.scheduler.decide(call, Decision::Approve),
            Some(false) => self.scheduler.decide(call, Decision::Deny(reason)),
            // A pause would end the sub-agent, whose call would then pass for a success.
            None if progress.delegator.is_some() => {
                self.scheduler.decide(call, Decision::Deny(CANNOT_PAUSE.into()))
            }
            None if progress.options.is_guest => {
                self.scheduler.decide(call, Decision::Deny(NOBODY_TO_ASK.into()))
            }
            None => {
                tracked.is_deferred = true;
                self.scheduler.decide(call, Decision::Defer);
            }
        }
        self.stop_asking(call);
    }

    pub(super) fn describe(&mut self, call: CallId, description: &Description) {
        let place = call.index as usize;
        let Some(progress) =
            self.batches.get_mut(&call.batch).filter(|progress| place < progress.calls.len())
        else {
            return;
        };
        let tracked = &mut progress.calls[place];
        if let Some(validated) = description.validated.as_ref().filter(|_| description.problem.is_none())
            && !has_kept(validated, &tracked.kept_by_edit)
        {
            tracked.edited_input = None;
            return self.scheduler.decide(call, Decision::Deny(EDIT_IS_LOST.into()));
        }
        progress.describe(place, Some(description), &*self.files);
        if place >= progress.handed_over {
            self.hand_over(call.batch);
        } else if progress.calls[place].edited_input.is_some() {
            self.revise(call);
        }
    }

    /// Schedules an edited call anew, once it is described.
    fn revise(&mut self, call: CallId) {
        let tracked =
            self.batches.get_mut(&call.batch).map(|progress| &mut progress.calls[call.index as usize]);
        let Some(revised) = tracked.and_then(Tracked::take_described) else { return };
        self.scheduler.revise(call, revised);
    }
}
