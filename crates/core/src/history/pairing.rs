//! Pairs calls with results, once, for all rules.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{
    block::{Block, Kind, Link},
    view::History,
};
use crate::{
    json::Shape,
    names::Names,
    simd::{is_identifier, same},
};

/// The calls of the latest turn that uses an id.
struct Claimants {
    /// The first that has no result, or else the last.
    current: usize,
    last: usize,
    /// The newest result of `current`.
    newest_result: Option<usize>,
    is_reused: bool,
}

/// Takes each call and result as it is read, while its id is still in the processor's cache.
pub(super) struct Pairer<'a> {
    /// The latest call with each id.
    calls: Names<'a>,
    /// The place in `History::calls` of the call that results in order would answer next.
    expected: usize,
    /// So far, each result is the only one of a client call with an id of its own, and is in the turn after it.
    is_plain: bool,
}

impl<'a> Pairer<'a> {
    pub fn new(likely_calls: usize) -> Self {
        Self { calls: Names::with_capacity(likely_calls), expected: 0, is_plain: true }
    }

    #[inline(never)]
    pub fn add_call(&mut self, history: &mut History<'a>, index: usize) {
        let call = &mut history.blocks[index];
        match call.kind {
            Kind::Call => history.calls.push(index),
            _ => self.is_plain = false,
        }
        call.has_plain_id =
            is_identifier(call.id.as_bytes()) && call.id_value().is_some_and(|id| id.is(Shape::String));
        if !call.id.is_empty() {
            call.repeats = self.calls.set(call.id.clone(), call.index);
        }
    }

    #[inline(never)]
    pub fn add_result(&mut self, history: &mut History, index: usize) {
        let result = &history.blocks[index];
        match result.kind {
            Kind::Result => history.results.push(index),
            _ => self.is_plain = false,
        }
        if !self.is_plain {
            return;
        }
        let is_answerable = |&call: &usize| {
            let call = &history.blocks[call];
            call.turn + 1 == result.turn && call.link == Link::None && call.repeats.is_none()
        };
        match self.call_of(history, result).filter(is_answerable) {
            Some(call) => {
                history.blocks[call].link = Link::Pair(index);
                history.blocks[index].link = Link::Pair(call);
            }
            None => self.is_plain = false,
        }
    }

    #[inline(always)]
    fn call_of(&mut self, history: &History, result: &Block) -> Option<usize> {
        let reply = &history.turns[result.turn.checked_sub(1)?];
        self.expected = self.expected.max(reply.calls.start);
        match history.calls.get(self.expected) {
            Some(&call) if same(history.blocks[call].id.as_bytes(), result.id.as_bytes()) => {
                self.expected += 1;
                Some(call)
            }
            _ => self.calls.get(&result.id),
        }
    }

    pub fn finish(self, history: &mut History) {
        if self.is_plain {
            return;
        }
        let links = pair_by_id(&history.blocks);
        history.blocks.iter_mut().zip(links).for_each(|(block, link)| block.link = link);
        history.has_orphans = history.results.iter().any(|&result| history.blocks[result].link == Link::None);
    }
}

#[inline(never)]
fn pair_by_id(blocks: &[Block]) -> Vec<Link> {
    let mut links = vec![Link::None; blocks.len()];
    let mut by_id: FxHashMap<&Cow<str>, Claimants> =
        FxHashMap::with_capacity_and_hasher(blocks.len() / 2, Default::default());
    // Calls that share an id within a turn take its results in order.
    let mut next_twin = FxHashMap::default();
    let mut strays = Vec::new();
    for block in blocks {
        match block.kind {
            Kind::Call | Kind::ServerCall => {
                let fresh = Claimants {
                    current: block.index,
                    last: block.index,
                    newest_result: None,
                    is_reused: false,
                };
                let known = by_id.entry(&block.id).or_insert(Claimants { ..fresh });
                if blocks[known.last].turn != block.turn {
                    *known = Claimants { is_reused: true, ..fresh };
                } else if known.last != block.index {
                    next_twin.insert(known.last, block.index);
                    known.last = block.index;
                }
            }
            Kind::Result | Kind::ServerResult => {
                let is_answerable = |known: &&mut Claimants| {
                    block.kind == Kind::Result || blocks[known.current].kind == Kind::ServerCall
                };
                let Some(known) = by_id.get_mut(&block.id).filter(is_answerable) else {
                    strays.push(block);
                    continue;
                };
                if known.newest_result.is_some()
                    && let Some(&twin) = next_twin.get(&known.current)
                {
                    (known.current, known.newest_result) = (twin, None);
                }
                links[block.index] = match (links[known.current], known.newest_result) {
                    (Link::Pair(first), Some(newest)) if blocks[newest].is_running => Link::FollowUp(first),
                    (Link::Pair(first), _) => Link::Repeat(first),
                    _ => {
                        links[known.current] = Link::Pair(block.index);
                        Link::Pair(known.current)
                    }
                };
                known.newest_result = Some(block.index);
            }
            _ => {}
        }
    }
    // A result stored ahead of its call still belongs to it, if no other call has the id.
    for result in strays.into_iter().filter(|stray| stray.kind == Kind::Result) {
        if let Some(&Claimants { current: call, is_reused: false, .. }) = by_id.get(&result.id)
            && blocks[call].kind == Kind::Call
            && links[call] == Link::None
        {
            (links[call], links[result.index]) = (Link::Pair(result.index), Link::Pair(call));
        }
    }
    links
}
