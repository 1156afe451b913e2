//! How a batch's calls come in: in a whole reply, in a stream, or singly.

use serde_json::value::RawValue;

use super::{
    assemble::read_reply,
    engine::Engine,
    paused::Paused,
    progress::{Arrival, Progress},
    protocol::Action,
    stream::{StreamReader, object::verbatim},
};
use crate::{
    Error, ErrorCode,
    dialect::{
        anthropic::reply::read_call,
        reply::{Reply, TOOL_USE, invalid_reply, json_list},
    },
    json::{Document, Key},
    schedule::call::BatchId,
};

impl Engine {
    pub(super) fn take_reply(&mut self, batch: BatchId, json: &str) -> Result<(), Error> {
        self.scheduler.end_stream(batch);
        let Some(progress) = self.batches.get_mut(&batch) else { return Ok(()) };
        progress.arrival = Arrival::Whole(json.into());
        let reply = progress.with_earlier_blocks(json)?;
        let paused = match &progress.options.resume {
            Some(state) => Some(Paused::read(
                state,
                &reply.calls.iter().map(|call| call.id.clone()).collect::<Vec<_>>(),
            )?),
            None => None,
        };
        progress.form.dialect = reply.dialect;
        progress.form.allows_only_results |= reply.allows_only_results;
        progress.relay_whole_text(json);
        reply.calls.into_iter().try_for_each(|call| progress.add(call, &*self.files))?;
        if let Some(paused) = paused {
            progress.resume(paused, &*self.files);
        }
        progress.pending_stop = Some(reply.stop_reason);
        Ok(())
    }

    pub(super) fn take_single_call(&mut self, batch: BatchId, json: &str) -> Result<(), Error> {
        if let Some(progress) = self.batches.get_mut(&batch) {
            progress.arrival = Arrival::Singly;
        }
        self.take_block(batch, json)
    }

    pub(super) fn take_chunk(
        &mut self,
        batch: BatchId,
        push: &dyn Fn(&mut StreamReader),
    ) -> Result<(), Error> {
        self.start_stream(batch)?;
        let Some(Progress { arrival: Arrival::Streaming(reader), options, actions, .. }) =
            self.batches.get_mut(&batch)
        else {
            return Ok(());
        };
        push(reader);
        for (event, text) in reader.heard.drain(..) {
            if options.reports_stream {
                actions.push_back(Action::Streamed { event: verbatim(event) });
            }
            if options.reports_text && !text.is_empty() {
                actions.push_back(Action::Text { text: verbatim(["\"", &text, "\""].concat()) });
            }
        }
        if reader.has_failed() {
            actions.push_back(Action::StopReading);
        }
        let arrivals = reader.take_arrivals();
        self.take_blocks(batch, &arrivals)
    }

    pub(super) fn take_end(&mut self, batch: BatchId) -> Result<(), Error> {
        self.start_stream(batch)?;
        let Some(progress) = self.batches.get_mut(&batch) else { return Ok(()) };
        let reader = match std::mem::take(&mut progress.arrival) {
            Arrival::Streaming(reader) => reader,
            other => {
                if let Arrival::Singly = other {
                    progress.pending_stop = Some(Some(TOOL_USE.into()));
                }
                progress.arrival = other;
                return Ok(());
            }
        };
        self.scheduler.end_stream(batch);
        let mut rebuilt = reader.finish();
        let arrivals = std::mem::take(&mut rebuilt.arrivals);
        if let Some(reply) =
            rebuilt.reply.as_ref().and_then(|reply| progress.with_earlier_blocks(reply.get()).ok())
        {
            progress.form.allows_only_results |= reply.allows_only_results;
        }
        let stop_reason = rebuilt.stop_reason.clone();
        progress.arrival = Arrival::Streamed(rebuilt);
        self.take_blocks(batch, &arrivals)?;
        if let Some(progress) = self.batches.get_mut(&batch) {
            progress.pending_stop = Some(stop_reason);
        }
        Ok(())
    }

    fn start_stream(&mut self, batch: BatchId) -> Result<(), Error> {
        let Some(progress) =
            self.batches.get_mut(&batch).filter(|progress| matches!(progress.arrival, Arrival::NotYet))
        else {
            return Ok(());
        };
        let mut reader = StreamReader::default();
        reader.is_relaying = progress.options.reports_text || progress.options.reports_stream;
        progress.arrival = Arrival::Streaming(Box::new(reader));
        if progress.options.resume.is_some() {
            return Err(Error::new(
                ErrorCode::InvalidArgument,
                "Resume with the `reply` that the paused run returned, not with a stream.",
            ));
        }
        let earlier = progress.surroundings.earlier.clone();
        earlier.iter().try_for_each(|block| self.take_block(batch, block))
    }

    fn take_blocks(&mut self, batch: BatchId, blocks: &[Box<RawValue>]) -> Result<(), Error> {
        blocks.iter().try_for_each(|block| self.take_block(batch, block.get()))
    }

    fn take_block(&mut self, batch: BatchId, json: &str) -> Result<(), Error> {
        let Some(progress) = self.batches.get_mut(&batch) else { return Ok(()) };
        let document =
            Document::parse(json).map_err(|_| invalid_reply("A block of the reply cannot be read."))?;
        match &*document.root().text(Key::Type) {
            "tool_use" => progress.add(read_call(document.root())?, &*self.files)?,
            "fallback" => {
                progress.abandon_descriptions(&*self.files);
                self.hand_over(batch);
                self.scheduler.withdraw(batch);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Progress {
    /// Reads a reply as the continuation of the blocks that came before it was resumed.
    fn with_earlier_blocks(&self, json: &str) -> Result<Reply, Error> {
        let reply = read_reply(json)?;
        if self.surroundings.earlier.is_empty() {
            return Ok(reply);
        }
        let mut blocks = self.surroundings.earlier.clone();
        if let Ok(document) = Document::parse(json) {
            blocks.extend(document.root().list(Key::Content).map(|block| block.json().into_owned()));
        }
        Ok(Reply { stop_reason: reply.stop_reason, ..read_reply(&json_list(&blocks))? })
    }

    fn relay_whole_text(&mut self, json: &str) {
        let is_wanted = self.options.reports_text && self.options.resume.is_none();
        let Some(document) = is_wanted.then(|| Document::parse(json).ok()).flatten() else { return };
        for text in document.root().list(Key::Content).filter_map(|block| block.get(Key::Text)) {
            self.actions.push_back(Action::Text { text: verbatim(text.json()) });
        }
    }
}
