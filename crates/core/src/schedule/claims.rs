//! Finds conflicts without comparing calls pairwise.
//!
//! Resources form a tree: everything, under it all paths and each toolset, under those the folders.
//! A call claims its resource, and notes on each ancestor that it is busy below. Two calls then
//! conflict exactly when they have clashing claims on one node.

use std::{collections::BTreeSet, ops::Range};

use super::{
    access::Access,
    call::{BatchId, Call, Strategy},
    path::Resource,
};
use crate::order::sorted;

/// A node's hash, with a mode in the two low bits. A collision only adds a wait.
pub(super) type Claim = u64;

const READS_BELOW: u64 = 0;
const WRITES_BELOW: u64 = 1;
const READS: u64 = 2;
const WRITES: u64 = 3;
const MODE: u64 = 3;

const EVERYTHING: u64 = 0;
const ALL_PATHS: u64 = 1 << 2;
const TOOLBOXES: u64 = 2 << 2;
const SERVERS: u64 = 3 << 2;
const SESSIONS: u64 = 4 << 2;
/// A folder may hold another name of a file with hard links.
const FOLDERS_AND_LINKS: u64 = 5 << 2;
/// A relative path whose base is not known may be any absolute one.
const BASES: u64 = 6 << 2;
/// All the sub-agents under one batch.
const FAMILIES: u64 = 7 << 2;

const ALONE: &[Claim] = &[EVERYTHING | WRITES];

fn clashes(claim: Claim) -> impl Iterator<Item = Claim> {
    let modes: &[u64] = match claim & MODE {
        READS_BELOW => &[WRITES],
        WRITES_BELOW => &[WRITES, READS],
        READS => &[WRITES, WRITES_BELOW],
        _ => &[WRITES, READS, WRITES_BELOW, READS_BELOW],
    };
    modes.iter().map(move |mode| claim & !MODE | mode)
}

fn child(parent: u64, name: &[u8]) -> u64 {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3);
    name.iter().chain(b"/").fold(parent ^ 0xcbf2_9ce4_8422_2325, mix).rotate_left(32) & !MODE
}

fn numbered(parent: u64, number: u32) -> u64 {
    child(parent, &number.to_le_bytes())
}

/// A number for the name of a scope.
pub(crate) fn scope_named(name: &str) -> u64 {
    child(EVERYTHING, name.as_bytes())
}

/// What orders a call within its batch.
pub(super) fn within_batch(call: &Call) -> Vec<Claim> {
    let toolbox = numbered(TOOLBOXES, call.toolbox);
    let mut claims = match &call.access {
        access if access.runs_alone() => ALONE.to_vec(),
        Access::Toolset(name) => vec![EVERYTHING | WRITES_BELOW, child(toolbox, name.as_bytes()) | WRITES],
        Access::Paths { reads, writes } => {
            let mut claims = vec![EVERYTHING | READS_BELOW];
            reads.iter().for_each(|path| claim_path(path, false, &mut claims));
            writes.iter().flatten().for_each(|path| claim_path(path, true, &mut claims));
            claims
        }
        _ => vec![EVERYTHING | READS_BELOW, ALL_PATHS | READS],
    };
    claims.extend(session(call));
    let mut claims = sorted(claims);
    claims.dedup();
    claims
}

fn session(call: &Call) -> Option<Claim> {
    call.is_in_session.then(|| child(numbered(SESSIONS, call.toolbox), call.name.as_bytes()) | WRITES)
}

/// Those of its `claims` that order a call under a strategy.
pub(super) fn ordering<'c>(strategy: Strategy, call: &Call, claims: &'c [Claim]) -> &'c [Claim] {
    match (strategy, &call.access) {
        (Strategy::Sequential, _) => ALONE,
        (Strategy::Auto, _) | (_, Access::Toolset(_)) => claims,
        (Strategy::Parallel, _) => &[],
    }
}

fn claim_path(path: &str, writes: bool, claims: &mut Vec<Claim>) {
    let resource = Resource::of(path);
    let (below, mode) = if writes { (WRITES_BELOW, WRITES) } else { (READS_BELOW, READS) };
    let mut node = ALL_PATHS;
    for segment in resource.segments.split('/').filter(|segment| !segment.is_empty()) {
        claims.push(node | below);
        node = child(node, segment.as_bytes());
    }
    claims.push(node | mode);

    if resource.is_folder || resource.is_hard_link() {
        claim_side(FOLDERS_AND_LINKS, resource.is_folder, writes, claims);
    }
    claim_side(BASES, resource.is_relative, writes, claims);
}

/// Makes calls on the two sides of a divide conflict when either writes, and leaves those on one side alone.
///
/// Each side has a node that its writers write below, and that the other side reads.
fn claim_side(divide: u64, side: bool, writes: bool, claims: &mut Vec<Claim>) {
    claims.push(numbered(divide, u32::from(!side)) | READS);
    if writes {
        claims.push(numbered(divide, u32::from(side)) | WRITES_BELOW);
    }
}

/// What holds a call back for other batches of its scope, given its `claims` within its own.
pub(super) fn between_batches(
    call: &Call,
    claims: &[Claim],
    scope: u64,
    may_be_nested: bool,
    family: Option<BatchId>,
) -> Vec<Claim> {
    let mut shared = match &call.access {
        Access::Delegates => return Vec::new(),
        Access::Paths { .. } | Access::Toolset(_) => {
            claims.iter().copied().filter(|claim| claim & !MODE != EVERYTHING).collect()
        }
        Access::Unresolved { may_write: true } => vec![ALL_PATHS | WRITES],
        Access::Unresolved { may_write: false } => vec![ALL_PATHS | READS],
        Access::Undeclared | Access::ReadsAnything => Vec::new(),
    };
    shared.extend(session(call));
    // A reader of anything would hold up every conversation, so it meets only the writers of its own.
    if let Some(batch) = family.filter(|_| call.delegator.is_some()) {
        if call.access.may_write() {
            shared.push(numbered(FAMILIES, batch) | WRITES_BELOW);
        } else if call.access == Access::ReadsAnything {
            shared.push(numbered(FAMILIES, batch) | READS);
        }
    }
    if call.access.may_write() && !may_be_nested {
        let mode = if call.access.runs_alone() { WRITES } else { WRITES_BELOW };
        let toolbox = numbered(TOOLBOXES, call.toolbox);
        match call.server {
            Some(server) => shared.extend([numbered(SERVERS, server) | mode, toolbox | WRITES_BELOW]),
            None => shared.push(toolbox | mode),
        }
        // Sub-agents with tools of their own must not race either.
        let family = call.delegator.filter(|&delegator| delegator != call.toolbox);
        let mode = if call.server.is_some() { WRITES_BELOW } else { mode };
        shared.extend(family.map(|delegator| numbered(TOOLBOXES, delegator) | mode));
    }
    shared.iter().map(|claim| claim ^ scope).collect()
}

/// What an overdue call keeps from the later batches of its toolbox: all that it kept from its own.
pub(super) fn when_overdue(call: &Call, claims: &[Claim], scope: u64) -> Vec<Claim> {
    if call.access.touches_nothing() || call.access == Access::Delegates {
        return Vec::new();
    }
    claims.iter().map(|claim| claim ^ numbered(scope, call.toolbox)).collect()
}

/// Who holds which claims. Holders are numbered in the order that matters to the caller.
#[derive(Default)]
pub(super) struct Table(BTreeSet<(Claim, u64)>);

impl Table {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, claims: &[Claim], holder: u64) {
        claims.iter().for_each(|&claim| _ = self.0.insert((claim, holder)));
    }

    pub fn remove(&mut self, claims: &[Claim], holder: u64) {
        claims.iter().for_each(|&claim| _ = self.0.remove(&(claim, holder)));
    }

    fn holders(&self, claim: Claim, among: Range<u64>) -> impl DoubleEndedIterator<Item = u64> {
        self.0.range((claim, among.start)..(claim, among.end.max(among.start))).map(|&(_, holder)| holder)
    }

    /// The last holder `among` these that conflicts with `claims` and that `counts`.
    pub fn last_conflict(
        &self,
        claims: &[Claim],
        among: Range<u64>,
        counts: &dyn Fn(u64) -> bool,
    ) -> Option<u64> {
        if self.0.is_empty() {
            return None;
        }
        let clashing = claims.iter().flat_map(|&claim| clashes(claim));
        clashing.filter_map(|claim| self.holders(claim, among.clone()).rfind(|&holder| counts(holder))).max()
    }

    /// The last `most` holders that conflict with `claims`, without those behind a later writer of the same node.
    pub fn direct_conflicts(&self, claims: &[Claim], most: usize) -> Vec<u64> {
        let last_writer = |node: u64| self.holders(node | WRITES, 0..u64::MAX).next_back().unwrap_or(0);
        let mut found = Vec::new();
        for &claim in claims {
            let since = last_writer(claim).max(last_writer(EVERYTHING));
            found.extend(
                clashes(claim).flat_map(|clash| self.holders(clash, since..u64::MAX).rev().take(most)),
            );
        }
        let mut found = sorted(found);
        found.dedup();
        found.split_off(found.len().saturating_sub(most))
    }
}
