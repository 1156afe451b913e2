//! Spares the rules the bulk of a long history.
//!
//! An exchange is a reply and the user message after it. It is routine when both have only the [usual](super::usual)
//! shapes and the message answers exactly the reply's calls. No rule finds a fault in such an exchange,
//! so the view keeps only the two ends of each series of them.

use std::ops::Range;

use super::{
    thinking_dropped,
    usual::{Parts, is_text},
};
use crate::{
    Options,
    history::{Hidden, History, Kind},
    input::Source,
    json::{Document, Json, NodeId, Word},
    lanes::same,
};

struct Exchange {
    nodes: Range<NodeId>,
    /// Its part of `Survey::ids`.
    calls: Range<usize>,
    thinks: bool,
}

#[derive(Default)]
struct Survey<'a> {
    exchanges: Vec<Exchange>,
    ids: Vec<&'a [u8]>,
}

/// A view in which the rules find just what they would in [`History::new`].
pub(crate) fn view<'a>(document: &'a Document<'a>, source: &Source, options: &Options) -> History<'a> {
    Survey::of(document.messages())
        .hidden(thinking_dropped::applies(document.root()))
        .map(|hidden| History::without(hidden, document, source, options))
        .filter(is_self_contained)
        .unwrap_or_else(|| History::new(document, source, options))
}

/// Whether nothing that is shown is tied to something hidden.
fn is_self_contained(history: &History) -> bool {
    let is_settled = |call| history.partner(call).is_some_and(|result| result.turn == call.turn);
    history.hidden.nodes.is_empty()
        || history.of_kind(Kind::ServerCall).all(is_settled)
            && history.blocks.iter().all(|block| !history.hidden.ids.contains(block.id.as_bytes()))
}

impl<'a> Survey<'a> {
    fn of(list: Json<'a>) -> Self {
        let mut survey = Self::default();
        let mut messages = list.items();
        while let Some(reply) = messages.next() {
            let mut rest = messages.clone();
            if let Some(exchange) = rest.next().and_then(|answer| survey.exchange(reply, answer)) {
                survey.exchanges.push(exchange);
                messages = rest;
            }
        }
        survey
    }

    /// `None` if two hidden calls would share an id.
    fn hidden(&self, shows_loop_starts: bool) -> Option<Hidden<'a>> {
        // What a fix costs depends on the last thinking.
        let last_thinking = self.exchanges.iter().rposition(|exchange| exchange.thinks);
        let mut hidden = Hidden::default();
        hidden.ids.reserve(self.ids.len());
        for (index, window) in self.exchanges.windows(3).enumerate() {
            let [before, exchange, after] = window else { continue };
            let is_inside =
                before.nodes.end == exchange.nodes.start && exchange.nodes.end == after.nodes.start;
            let borders_loop = exchange.calls.is_empty() || before.calls.is_empty();
            if is_inside && last_thinking != Some(index + 1) && !(shows_loop_starts && borders_loop) {
                match hidden.nodes.last_mut().filter(|last| last.end == exchange.nodes.start) {
                    Some(last) => last.end = exchange.nodes.end,
                    None => hidden.nodes.push(exchange.nodes.clone()),
                }
                hidden.widths.push(exchange.calls.len());
                self.ids[exchange.calls.clone()].iter().all(|id| hidden.ids.insert(id)).then_some(())?;
            }
        }
        Some(hidden)
    }

    fn exchange(&mut self, reply: Json<'a>, answer: Json<'a>) -> Option<Exchange> {
        let (said, answered) =
            (Parts::of(reply)?.content(Word::Assistant)?, Parts::of(answer)?.content(Word::User)?);
        let first_call = self.ids.len();
        let (mut thinks, mut ends_on_thinking) = (false, false);
        for block in said.items() {
            let block = Parts::of(block)?;
            ends_on_thinking = block.word == Word::Thinking;
            thinks |= ends_on_thinking;
            match block.word {
                Word::ToolUse => self.ids.push(block.call_id()?),
                Word::Thinking => block.is_signed_thinking().then_some(())?,
                _ => block.is_text().then_some(())?,
            }
        }
        let mut blocks = answered.items();
        for id in &self.ids[first_call..] {
            same(Parts::of(blocks.next()?)?.answered_id()?, id).then_some(())?;
        }
        let exchange = Exchange { nodes: reply.id..answer.end(), calls: first_call..self.ids.len(), thinks };
        (!ends_on_thinking && blocks.all(is_text)).then_some(exchange)
    }
}
