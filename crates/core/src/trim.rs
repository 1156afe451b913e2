//! Drops the oldest exchanges until a history fits a budget.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{
    Error, ErrorCode, Input, Options, Output,
    history::{History, Kind, Link, Rewrite, Role},
    input::Source,
    json::{Document, Edits, Json, Key, NodeId},
    repair::{Change, Policy, settle},
};

/// Counts the tokens of one message, given as JSON.
pub type TokenCounter<'c> = &'c dyn Fn(&str) -> f64;

/// What a trimmed history must fit. Every limit that is set applies.
#[derive(Clone, Copy, Default)]
pub struct Budget<'c> {
    /// The most messages.
    pub max_messages: Option<usize>,
    /// The most bytes of the whole output.
    pub max_bytes: Option<usize>,
    /// The most tokens in the messages, and how to count them.
    pub max_tokens: Option<(f64, TokenCounter<'c>)>,
}

/// A trimmed history.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Trimmed {
    /// The history, in the input's form.
    pub output: Output,
    /// How many messages were dropped.
    pub dropped: usize,
    /// What else had to change, such as thinking that the cut invalidates.
    pub changes: Vec<Change>,
}

/// What a cut can break, and so what is mended after it.
const AFTER_CUT: Policy =
    Policy { only: &["stale-thinking", "system-position", "split-turn"], ..Policy::FULL };

/// Keeps the opening user turn and as many of the newest exchanges as fit. It never separates a call from its result.
pub fn trim<'s>(input: impl Into<Input<'s>>, budget: Budget, options: &Options) -> Result<Trimmed, Error> {
    if budget.max_messages.is_none() && budget.max_bytes.is_none() && budget.max_tokens.is_none() {
        return Err(Error::new(
            ErrorCode::InvalidArgument,
            "Give `maxMessages`, `maxBytes`, or `maxTokens` with `count`.",
        ));
    }
    let source = Source::read(input.into(), options.model.as_deref())?;
    let history = History::new(&source.document, &source, options);
    let mut scale = Scale { source: &source, budget, tokens: Weights::default(), bytes: Weights::default() };
    let Err(mut excess) = scale.weigh(&source.document) else {
        return Ok(Trimmed { output: source.output(&source.document), dropped: 0, changes: Vec::new() });
    };

    // Later cuts keep less, so the first that fits can be found by halving.
    let cuts = cuts(&history);
    let (mut low, mut high, mut best) = (0, cuts.len(), None);
    while low < high {
        let middle = (low + high) / 2;
        let (document, dropped) = cuts[middle].apply(&source.document, &history);
        let settled = settle(&source, Cow::Owned(document), options, AFTER_CUT)?;
        match scale.weigh(&settled.document) {
            Ok(()) => (high, best) = (middle, Some((settled, dropped))),
            Err(over) => (low, excess) = (middle + 1, over),
        }
    }
    let (settled, dropped) = best.ok_or_else(|| {
        Error::new(
            ErrorCode::Budget,
            format!("The opening message and the latest exchange must stay, and they take {excess}."),
        )
    })?;
    Ok(Trimmed { output: source.output(&settled.document), dropped, changes: settled.changes })
}

/// Keeps the messages before `opening`, those of `prompt`, and those from `from` on.
struct Cut {
    opening: usize,
    prompt: Option<usize>,
    from: usize,
}

/// Every place to cut, from the one that keeps most.
fn cuts(history: &History) -> Vec<Cut> {
    let Some(first_user) = history.turns.iter().position(|turn| turn.role == Role::User) else {
        return Vec::new();
    };
    let opening =
        history.turns.get(first_user + 1).map_or(history.messages.len(), |reply| reply.messages.start);

    // The last turn that each turn's calls are tied to.
    let mut reach = vec![0; history.turns.len()];
    for block in &history.blocks {
        if let Some(partner) = history.partner(block) {
            let (early, late) = (block.turn.min(partner.turn), block.turn.max(partner.turn));
            reach[early] = reach[early].max(late);
        } else if block.kind == Kind::ServerCall && block.link == Link::None {
            let is_still_waiting = |turn: &usize| {
                history.turns[*turn].role != Role::User
                    || history.blocks_in(&history.turns[*turn]).all(|block| block.kind == Kind::Result)
            };
            reach[block.turn] = if reach[block.turn] > block.turn + 1 {
                reach[block.turn]
            } else {
                (block.turn..reach.len()).take_while(is_still_waiting).last().unwrap_or(0)
            };
        }
    }
    let (mut cuts, mut tied_until, mut prompt) = (Vec::new(), 0, None);
    for (index, turn) in history.turns.iter().enumerate().skip(first_user + 1) {
        if turn.role == Role::User && turn.results.is_empty() {
            prompt = Some(index);
        } else if turn.role == Role::Assistant && index > first_user + 1 && tied_until < index {
            cuts.push(Cut { opening, prompt, from: turn.messages.start });
        }
        tied_until = tied_until.max(reach[index]);
    }
    // An earlier question may go too, when the history ends on a newer one.
    if let Some(&Cut { prompt: Some(_), from, .. }) = cuts.last()
        && prompt == Some(history.turns.len() - 1)
    {
        cuts.push(Cut { opening, prompt: None, from });
    }
    cuts
}

impl Cut {
    fn apply<'s>(&self, document: &Document<'s>, history: &History) -> (Document<'s>, usize) {
        let kept = self.prompt.map_or(0..0, |turn| history.turns[turn].messages.clone());
        // Later calls may depend on tools that a system message added.
        let changes_tools = |index: usize| {
            history.blocks_of(&history.messages[index]).iter().any(|block| block.kind == Kind::ToolChange)
        };
        // The last compaction is the only record of all that came before it.
        let summary = history
            .of_kind(Kind::Compaction)
            .next_back()
            .filter(|block| (self.opening..self.from).contains(&block.message));
        let stays = |index: usize| {
            kept.contains(&index)
                || changes_tools(index)
                || summary.is_some_and(|block| block.message == index)
        };
        let dropped: Vec<_> = (self.opening..self.from).filter(|&index| !stays(index)).collect();
        let mut rewrite = Rewrite::new(history);
        if let Some(summary) = summary {
            history
                .blocks_of(&history.messages[summary.message])
                .iter()
                .filter(|block| block.index != summary.index)
                .for_each(|block| _ = rewrite.take(block));
        }
        dropped.iter().for_each(|&index| rewrite.edits.remove(history.messages[index].json));
        let stale_from = if history.binds_thinking() { rewrite.first_change() } else { NodeId::MAX };
        (rewrite.finish(document, stale_from), dropped.len())
    }
}

struct Scale<'a> {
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

impl Scale<'_> {
    /// Says what is over, if anything is.
    fn weigh(&mut self, document: &Document) -> Result<(), String> {
        let root = document.root();
        let list = root.get(Key::Messages).unwrap_or(root);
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
