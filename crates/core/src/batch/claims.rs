//! Finds conflicts without comparing calls pairwise.
//!
//! Resources form a tree: everything, under it all paths and each toolset, under those the folders.
//! A call claims its resource, and notes on each ancestor that it is busy below. Two calls then
//! conflict exactly when they have clashing claims on one node.

use std::{collections::BTreeSet, ops::Range};

use super::{Access, path::Resource};

/// A node's hash, with a mode in the two low bits. A collision only adds a wait.
pub(super) type Claim = u64;

const READS_BELOW: u64 = 0;
const WRITES_BELOW: u64 = 1;
const READS: u64 = 2;
const WRITES: u64 = 3;
const MODE: u64 = 3;

const EVERYTHING: u64 = 0;
const ALL_PATHS: u64 = 4;
/// A folder may hold another name of a file with hard links.
const FOLDERS_AND_LINKS: u64 = 8;
/// A relative path whose base is not known may be any absolute one.
const ABSOLUTE_AND_RELATIVE: u64 = 16;

pub(super) const ALONE: &[Claim] = &[EVERYTHING | WRITES];

fn clashes(claim: Claim) -> impl Iterator<Item = Claim> {
    let modes: &[u64] = match claim & MODE {
        READS_BELOW => &[WRITES],
        WRITES_BELOW => &[WRITES, READS],
        READS => &[WRITES, WRITES_BELOW],
        _ => &[WRITES, READS, WRITES_BELOW, READS_BELOW],
    };
    modes.iter().map(move |mode| claim & !MODE | mode)
}

fn child(parent: u64, name: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3);
    name.bytes().chain(*b"/").fold(parent ^ 0xcbf2_9ce4_8422_2325, mix).rotate_left(32) & !MODE
}

pub(super) fn claims(access: &Access) -> Vec<Claim> {
    match access {
        Access::Undeclared | Access::Unresolved { .. } => ALONE.to_vec(),
        Access::ReadsAnything => vec![EVERYTHING | READS_BELOW, ALL_PATHS | READS],
        Access::Toolset(name) => vec![EVERYTHING | WRITES_BELOW, child(EVERYTHING, name) | WRITES],
        Access::Paths { reads, writes } => {
            let mut claims = vec![EVERYTHING | READS_BELOW];
            reads.iter().for_each(|path| claim_path(&Resource::of(path), false, &mut claims));
            writes.iter().flatten().for_each(|path| claim_path(&Resource::of(path), true, &mut claims));
            claims.sort_unstable();
            claims.dedup();
            claims
        }
    }
}

fn claim_path(resource: &Resource, writes: bool, claims: &mut Vec<Claim>) {
    let (below, mode) = if writes { (WRITES_BELOW, WRITES) } else { (READS_BELOW, READS) };
    let mut node = ALL_PATHS;
    for segment in resource.segments.split('/').filter(|segment| !segment.is_empty()) {
        claims.push(node | below);
        node = child(node, segment);
    }
    claims.push(node | mode);
    claim_side(ABSOLUTE_AND_RELATIVE, resource.is_relative, writes, claims);
    if resource.is_folder || resource.is_hard_link() {
        claim_side(FOLDERS_AND_LINKS, resource.is_folder, writes, claims);
    }
}

/// Makes calls on the two sides of a divide conflict when either writes, and leaves those on one side alone.
///
/// Each side has a node that its writers write below, and that the other side reads.
fn claim_side(divide: u64, is_second_side: bool, writes: bool, claims: &mut Vec<Claim>) {
    let (own, other) = if is_second_side { (divide + 4, divide) } else { (divide, divide + 4) };
    claims.push(other | READS);
    if writes {
        claims.push(own | WRITES_BELOW);
    }
}

/// Only declared resources count between batches, so that an undeclared tool can run a batch of its own.
pub(super) fn between_batches<'c>(access: &Access, claims: &'c [Claim]) -> &'c [Claim] {
    match access {
        Access::Undeclared | Access::ReadsAnything => &[],
        Access::Unresolved { may_write: true } => &[ALL_PATHS | WRITES],
        Access::Unresolved { may_write: false } => &[ALL_PATHS | READS],
        Access::Paths { .. } | Access::Toolset(_) => claims,
    }
}

/// Who holds which claims. Holders are numbered in the order that matters to the caller.
#[derive(Default)]
pub(super) struct Table(BTreeSet<(Claim, u64)>);

impl Table {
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
        found.sort_unstable();
        found.dedup();
        found.split_off(found.len().saturating_sub(most))
    }
}
