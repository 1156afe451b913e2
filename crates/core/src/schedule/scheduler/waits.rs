//! How long a call waits for another batch, and when it would wait for ever.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{
    batch::{Obstacle, Stage, Wait},
    state::Scheduler,
};
use crate::{
    schedule::{call::CallId, plan::why, refusal::Refusal, time::Instant},
    wording::clip,
};

impl Scheduler {
    pub(super) fn wait(&mut self, id: CallId, obstacle: Obstacle) {
        let holder = match obstacle {
            Obstacle::Holder(holder) => holder,
            Obstacle::Slot => id,
        };
        let tool = self.entry(holder).call.name.clone();
        let Some(batch) = self.batches.get_mut(&id.batch) else { return };
        let ancestors = batch.ancestors.clone();
        let entry = &mut batch.entries[id.index as usize];
        let earlier = entry.wait.take();
        if earlier.is_none() {
            self.waiting.insert(&entry.shared_claims, entry.ticket.unwrap_or_default());
        }
        let since = earlier.as_ref().map_or(self.now, |wait| wait.since);
        entry.wait = Some(Wait { since, obstacle: Some(obstacle), tool: tool.clone() });

        let holding: Vec<_> =
            ancestors.into_iter().filter(|&ancestor| self.holds_anything(ancestor)).collect();
        holding.iter().for_each(|&ancestor| self.entry(ancestor).waiting_inside.push(id));
        if !holding.is_empty() && self.is_stuck(id, id, &mut FxHashMap::default()) {
            return self.refuse(id, Refusal::Deadlocked(tool));
        }
        self.set_deadline(id, self.bound(id).map(|(due, _)| due));
        if earlier.is_none_or(|wait| wait.tool != tool) {
            self.new_waits.extend(self.reason(id, obstacle).map(|reason| (id, reason)));
        }
    }

    pub(super) fn wake(&mut self, id: CallId) {
        if self.stage(id) != Some(Stage::Admitting) {
            return;
        }
        if self.entry(id).wait.as_mut().and_then(|wait| wait.obstacle.take()).is_some() {
            self.set_deadline(id, None);
            self.batch(id.batch).ready.push(Reverse(id.index));
            self.advance_later(id.batch);
        }
    }

    /// A wait has lasted as long as it may.
    pub(super) fn end_wait(&mut self, id: CallId) {
        let Some((due, most)) = self.bound(id) else { return };
        if due > self.now {
            // Its own batch has had the slot, so its wait for others starts afresh.
            let now = self.now;
            self.entry(id).wait.iter_mut().for_each(|wait| wait.since = now);
            return self.set_deadline(id, Some(due));
        }
        if let Some(tool) = self.entry(id).wait.as_ref().map(|wait| wait.tool.clone()) {
            self.refuse(id, Refusal::Blocked(tool, most));
        }
    }

    /// The calls of which one must end before this one can be tried again.
    fn awaited(&self, id: CallId) -> &[CallId] {
        match self.find(id).and_then(|entry| entry.wait.as_ref()?.obstacle.as_ref()) {
            Some(Obstacle::Holder(holder)) => std::slice::from_ref(holder),
            Some(Obstacle::Slot) => {
                self.pool_id(id).and_then(|pool| self.pools.get(&pool)).map_or(&[], |pool| &pool.holders)
            }
            None => &[],
        }
    }

    /// When a wait ends, and the limit that ends it.
    fn bound(&self, id: CallId) -> Option<(Instant, f64)> {
        let options = self.batches.get(&id.batch)?.options;
        let since = self.find(id)?.wait.as_ref()?.since;
        let awaited = self.awaited(id);
        // Waiting for a slot that its own batch uses is not waiting for another batch.
        if awaited
            .iter()
            .any(|holder| holder.batch == id.batch && self.stage(*holder) == Some(Stage::Running))
        {
            let most = options.max_wait_ms;
            return Some((self.now.after(most.max(1.0))?, most));
        }
        let overdue_since = |holder: &CallId| match self.stage(*holder) {
            Some(Stage::Overdue(since)) => Some(since),
            _ => None,
        };
        let all_overdue =
            awaited.iter().try_fold(since, |latest, holder| Some(latest.max(overdue_since(holder)?)));
        let bounds = [
            (Some(since), options.max_wait_ms),
            (all_overdue.filter(|_| !awaited.is_empty()), options.max_overdue_wait_ms),
        ];
        bounds
            .into_iter()
            .filter_map(|(from, most)| Some((from?.after(most)?, most)))
            .min_by_key(|(due, _)| *due)
    }

    /// Whether `id` cannot end until `waiter` has started. A tool is taken to await the batches inside it.
    fn is_stuck(&self, id: CallId, waiter: CallId, known: &mut FxHashMap<CallId, bool>) -> bool {
        if let Some(&is_stuck) = known.get(&id) {
            return is_stuck || id == waiter;
        }
        known.insert(id, false);
        let Some(entry) = self.find(id) else { return false };
        let is_stuck = match entry.stage {
            Stage::Admitting => {
                let awaited = self.awaited(id);
                !awaited.is_empty() && awaited.iter().all(|&holder| self.is_stuck(holder, waiter, known))
            }
            Stage::Running | Stage::Overdue(_) => {
                entry.waiting_inside.iter().any(|&inner| self.is_stuck(inner, waiter, known))
            }
            _ => false,
        };
        known.insert(id, is_stuck);
        is_stuck
    }

    fn reason(&self, id: CallId, obstacle: Obstacle) -> Option<String> {
        let call = &self.find(id)?.call;
        let Obstacle::Holder(holder) = obstacle else {
            let is_shared = self.awaited(id).iter().any(|holder| holder.batch != id.batch);
            return is_shared.then(|| {
                format!(
                    "Waits for a slot: other batches are running {} as often at once as it allows.",
                    clip(&call.name)
                )
            });
        };
        let holder = self.find(holder)?;
        let state =
            if holder.is_open() { " in another batch" } else { ", which was told to stop but has not ended" };
        let name = clip(&holder.call.name);
        Some(format!("Waits for {name}{state}: {}.", why(&holder.call, call, Default::default())))
    }
}
