//! Weighs a history against a budget.

use rustc_hash::FxHashMap;

use super::{Budget, TokenCounter};
use crate::{
    input::Source,
    json::{Document, Edits, Json, NodeId},
};

pub(super) struct Scale<'a> {
    source: &'a Source<'a>,
    budget: Budget<'a>,
    tokens: Weights,
    bytes: Weights,
}

/// Messages' weights by origin and size in nodes, so that a payload is read about once however many cuts are tried.
#[derive(Default)]
struct Weights(FxHashMap<(NodeId, u32), f64>);

impl Weights {
    fn total(&mut self, list: Json, weigh: TokenCounter) -> f64 {
        list.items()
            .map(|message| {
                *self
                    .0
                    .entry((message.node().origin, message.node().size))
                    .or_insert_with(|| weigh(&message.json()))
            })
            .sum()
    }
}

impl<'a> Scale<'a> {
    pub fn new(source: &'a Source<'a>, budget: Budget<'a>) -> Self {
        Self { source, budget, tokens: Weights::default(), bytes: Weights::default() }
    }

    /// Says what is over, if anything is.
    pub fn weigh(&mut self, document: &Document) -> Result<(), String> {
        let list = document.messages();
        let over = |found: f64, most: f64, unit| {
            if found <= most {
                Ok(())
            } else {
                Err(format!("{} {unit}; the budget is {}", found.ceil() as u64, most as u64))
            }
        };
        if let Some(most) = self.budget.max_messages {
            over(list.items().count() as f64, most as f64, "messages")?;
        }
        if let Some((most, count)) = self.budget.max_tokens {
            over(self.tokens.total(list, count), most, "tokens")?;
        }
        if let Some(most) = self.budget.max_bytes {
            let bytes = self
                .source
                .spliced_size(document)
                .map_or_else(|| self.compact_size(list), |size| size as f64);
            over(bytes, most as f64, "bytes")?;
        }
        Ok(())
    }

    fn compact_size(&mut self, list: Json) -> f64 {
        let mut edits = Edits::default();
        list.items().for_each(|message| edits.remove(message));
        let frame = edits.apply(list.document).root().json().len();
        let commas = list.items().count().saturating_sub(1);
        (frame + commas) as f64 + self.bytes.total(list, &|json| json.len() as f64)
    }
}
