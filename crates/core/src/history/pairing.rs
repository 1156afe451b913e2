//! Pairs calls with results, once, for all rules.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{
    block::{Block, Kind, Link},
    view::History,
};
use crate::simd::same;

/// The calls of the latest turn that uses an id.
struct Claimants {
    /// The first that has no result, or else the last.
    current: usize,
    last: usize,
    /// The newest result of `current`.
    newest_result: Option<usize>,
    is_reused: bool,
}

pub(super) fn pair(history: &mut History) {
    find_repeated_ids(&mut history.blocks, history.calls.len());
    if !pair_in_order(history) {
        let links = pair_by_id(&history.blocks);
        history.blocks.iter_mut().zip(links).for_each(|(block, link)| block.link = link);
        history.has_orphans = history.results.iter().any(|&result| history.blocks[result].link == Link::None);
    }
}

fn find_repeated_ids(blocks: &mut [Block], calls: usize) {
    let mut latest = FxHashMap::with_capacity_and_hasher(calls, Default::default());
    let calls = blocks
        .iter()
        .filter(|block| matches!(block.kind, Kind::Call | Kind::ServerCall) && !block.id.is_empty());
    let repeats: Vec<_> =
        calls.filter_map(|call| Some((call.index, latest.insert(call.id.as_bytes(), call.index)?))).collect();
    repeats.into_iter().for_each(|(call, previous)| blocks[call].repeats = Some(previous));
}

/// Most histories have their results in call order, each in the turn after its call, which needs no table.
fn pair_in_order(history: &mut History) -> bool {
    let History { blocks, calls, results, .. } = &*history;
    let mut waiting = results.iter().peekable();
    let mut pairs = Vec::with_capacity(results.len());
    for &call in calls {
        let answers = |&&result: &&usize| {
            blocks[call].turn + 1 == blocks[result].turn
                && same(blocks[call].id.as_bytes(), blocks[result].id.as_bytes())
        };
        match waiting.next_if(answers) {
            Some(&result) if blocks[call].repeats.is_none() => pairs.push((call, result)),
            Some(_) => return false,
            None => {}
        }
    }
    if waiting.peek().is_some() || history.has(Kind::ServerCall) || history.has(Kind::ServerResult) {
        return false;
    }
    for (call, result) in pairs {
        history.blocks[call].link = Link::Pair(result);
        history.blocks[result].link = Link::Pair(call);
    }
    true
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
