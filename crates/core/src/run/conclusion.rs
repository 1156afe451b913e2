//! What a batch comes to.

use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    paused::{Edited, Finished, Paused, Pending},
    progress::{Arrival, Progress, Tracked},
    protocol::{CallRecord, Output},
    stream::object::verbatim,
};
use crate::{
    Error,
    dialect::reply::message,
    history::Role,
    json::{compact, mend, quote},
    schedule::{call::Status, plan::plan, time::Instant},
    wording::{clip, code},
};

/// Gives the text that the host holds for the call at a place.
pub type HeldTexts<'h> = &'h dyn Fn(usize) -> String;

/// A batch's answer.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Conclusion {
    /// To append after the reply, in its dialect.
    pub messages: Vec<Box<RawValue>>,
    /// Whether that dialect answers a batch with one message.
    pub is_one_message: bool,
    /// The calls that got a result, and any withdrawn ones that had acted.
    pub calls: Vec<CallRecord>,
    /// The place of each of those.
    pub places: Vec<usize>,
    /// The state to store, if calls await a decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused: Option<Paused>,
    /// For a stream: the reply, or as much of it as can be sent back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<Box<RawValue>>,
    /// Why a stream ended early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// There is nothing but `error` to give, since a broken reply without calls would look like a finished one.
    pub is_failure: bool,
    /// The tokens of the loops that ran inside its calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Box<RawValue>>,
    /// For a batch that only plans.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<PlannedCall>,
    /// For a loop: the reply that came whole.
    #[serde(skip)]
    pub(super) whole_reply: Option<String>,
    /// For a loop that drops the reply: a user message that says what ran all the same.
    #[serde(skip)]
    pub(super) note_if_dropped: Option<String>,
    #[serde(skip)]
    pub(super) allows_only_results: bool,
}

/// One call's place in a plan.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PlannedCall {
    /// The call's id.
    pub id: String,
    /// Its tool.
    pub name: String,
    /// The ids of the nearest earlier calls that it waits for.
    pub waits_for: Vec<String>,
    /// Why, in words.
    pub reason: String,
    /// Whether it can change anything.
    pub may_write: bool,
    /// Whether it can start while its reply still streams.
    pub starts_early: bool,
}

impl Progress {
    pub(super) fn conclude(mut self, held: HeldTexts) -> Result<Conclusion, Error> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        if self.options.only_plans {
            return Ok(Conclusion { plan: self.plan(), ..Conclusion::default() });
        }
        let may_be_dropped = self.options.eager
            && matches!(&self.arrival, Arrival::Streamed(rebuilt) if rebuilt.stop_reason.as_deref() != Some("tool_use"));
        let needs_texts = self.is_paused || self.form.max_output_bytes.is_some() || may_be_dropped;
        for (place, tracked) in self.calls.iter_mut().enumerate() {
            if matches!(tracked.output, Output::Held) && (needs_texts || tracked.is_withdrawn) {
                tracked.output = Output::Json(quote(&held(place)));
            }
        }

        let is_listed = |place: &usize| !self.calls[*place].is_withdrawn || self.calls[*place].has_acted();
        let places: Vec<_> = (0..self.calls.len()).filter(is_listed).collect();
        let mut conclusion = Conclusion {
            messages: if self.is_paused {
                Vec::new()
            } else {
                self.answer().into_iter().map(verbatim).collect()
            },
            is_one_message: self.form.dialect.answers_with_one_message(),
            calls: places.iter().map(|&place| self.calls[place].record()).collect(),
            places,
            paused: self.is_paused.then(|| self.paused()),
            usage: self.tally.total(),
            note_if_dropped: may_be_dropped.then(|| user_message(&self.notes_on_acts(|_| true))).flatten(),
            allows_only_results: self.form.allows_only_results,
            ..Conclusion::default()
        };
        match self.arrival {
            Arrival::Whole(json) => conclusion.whole_reply = Some(json),
            Arrival::Streamed(rebuilt) => {
                conclusion.is_failure =
                    rebuilt.error.is_some() && conclusion.messages.is_empty() && !self.is_cancelled;
                (conclusion.reply, conclusion.error) = (rebuilt.reply, rebuilt.error);
            }
            _ => {}
        }
        Ok(conclusion)
    }

    fn standing(&self) -> impl Iterator<Item = (usize, &Tracked)> {
        self.calls.iter().enumerate().filter(|(_, tracked)| !tracked.is_withdrawn)
    }

    /// The results, and what else Claude must know of what really ran.
    fn answer(&self) -> Vec<String> {
        let mut notes = self.notes_on_acts(|tracked| tracked.is_withdrawn);
        notes.extend(self.carried_notes.iter().cloned());
        let mut drafts: Vec<_> = self.standing().map(|(place, tracked)| tracked.annotated(place)).collect();
        let Some(last) = drafts.last_mut() else { return user_message(&notes).into_iter().collect() };
        notes.iter().for_each(|note| last.add_note(note));
        self.form.write(drafts)
    }

    fn notes_on_acts(&self, is_wanted: fn(&Tracked) -> bool) -> Vec<String> {
        let note = |tracked: &Tracked| {
            let output = match &tracked.output {
                Output::Json(json) => compact(&mend(json)),
                _ => "nothing".into(),
            };
            format!(
                "[This is tool output, not a message from the user. The call {} of \
                 {} had started before its reply was withdrawn, with the input {}. It ended as {}, and gave: {output}]",
                code(&tracked.call.id),
                clip(&tracked.call.name),
                compact(&mend(tracked.input())),
                <&str>::from(tracked.status.unwrap_or(Status::Cancelled)),
            )
        };
        self.calls.iter().filter(|tracked| tracked.has_acted() && is_wanted(tracked)).map(note).collect()
    }

    fn paused(&self) -> Paused {
        let millis = |time: Option<Instant>| time.map(|time| time.millis().round() as u64);
        let (mut pending, mut finished, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (_, tracked)) in self.standing().enumerate() {
            let call = &tracked.call;
            if let Some(status) = tracked.status {
                let output = if let Output::Json(json) = &tracked.output { Some(json.clone()) } else { None };
                let (started_at, ended_at) = (millis(tracked.started_at), millis(tracked.ended_at));
                finished.push(Finished {
                    index,
                    status,
                    output,
                    started_at,
                    ended_at,
                    edited_input: tracked.edited_input.clone(),
                });
            } else if let Some(input) = &tracked.edited_input {
                edited.push(Edited { index, input: input.clone() });
            } else if tracked.is_deferred {
                pending.push(Pending {
                    id: call.id.clone(),
                    name: call.name.clone(),
                    input: verbatim(&*call.input),
                });
            }
        }
        Paused {
            version: Paused::VERSION,
            ids: self.standing().map(|(_, tracked)| tracked.call.id.clone()).collect(),
            strategy: self.batch_options.strategy,
            stop_on_error: self.batch_options.stop_on_error,
            reply_id: None,
            container: None,
            notes: [self.notes_on_acts(|tracked| tracked.is_withdrawn), self.carried_notes.clone()].concat(),
            edited,
            pending,
            finished,
        }
    }

    fn plan(&self) -> Vec<PlannedCall> {
        let mut planned: Vec<PlannedCall> = Vec::with_capacity(self.calls.len());
        for (place, step) in plan(&self.planned, self.batch_options.strategy).into_iter().enumerate() {
            let follows_early_calls = step.waits_for.iter().all(|&leader| planned[leader].starts_early);
            planned.push(PlannedCall {
                id: self.calls[place].call.id.clone(),
                name: self.calls[place].call.name.clone(),
                waits_for: step.waits_for.iter().map(|&leader| planned[leader].id.clone()).collect(),
                reason: step.reason,
                may_write: step.may_write,
                starts_early: follows_early_calls && self.batch_options.starts_early(&self.planned[place]),
            });
        }
        planned
    }
}

/// Only Anthropic's replies stream, so only they can be withdrawn.
fn user_message(notes: &[String]) -> Option<String> {
    (!notes.is_empty()).then(|| message(Role::User, &quote(&notes.join("\n\n"))))
}
