//! The last gate: shared resources, tools that outlive their answer, and each tool's slots.

use std::mem::take;

use super::{
    batch::{Obstacle, Stage},
    state::{Action, Pool, PoolId, Scheduler},
};
use crate::schedule::{call::CallId, claims};

impl Scheduler {
    /// Starts a call, or parks it until what it needs is free.
    pub(super) fn admit(&mut self, id: CallId) {
        if self.stage(id) != Some(Stage::Admitting) {
            return;
        }
        let batch = self.batch(id.batch);
        if let Some(refusal) = batch.objection(id.index) {
            return self.refuse(id, refusal);
        }
        if batch.is_revised && batch.leader(id.index).is_some() {
            return self.reorder(id);
        }
        if self.entry(id).ticket.is_none() {
            self.last_ticket += 1;
            self.entry(id).ticket = Some(self.last_ticket);
            self.tickets.insert(self.last_ticket, id);
        }
        if let Some(holder) = self.holder(id) {
            self.entry(holder).blocked.push(id);
            return self.wait(id, Obstacle::Holder(holder));
        }
        if let Some(pool) = self.pool(id) {
            if pool.holders.len() >= pool.size {
                pool.queue.push_back(id);
                return self.wait(id, Obstacle::Slot);
            }
            pool.holders.push(id);
        }
        self.start(id);
    }

    fn start(&mut self, id: CallId) {
        let Some(batch) = self.batches.get_mut(&id.batch) else { return };
        batch.running += 1;
        let entry = &mut batch.entries[id.index as usize];
        entry.stage = Stage::Running;
        let ticket = entry.ticket.unwrap_or_default();
        if entry.wait.take().is_some() {
            self.waiting.remove(&entry.shared_claims, ticket);
        }
        self.holding.insert(&entry.shared_claims, ticket);
        self.start_clock(id, self.now);
        self.actions.push_back(Action::Start(id));
    }

    /// A call of another batch that holds something that this one needs, or is ahead in line for it.
    fn holder(&self, id: CallId) -> Option<CallId> {
        let batch = self.batches.get(&id.batch)?;
        let entry = &batch.entries[id.index as usize];
        let is_no_ancestor = |ticket: u64| !batch.ancestors.contains(&self.tickets[&ticket]);
        let is_stranger = |ticket: u64| self.tickets[&ticket].batch != id.batch && is_no_ancestor(ticket);
        let mut ticket = None;
        if !self.overdue.is_empty() {
            let claims = claims::when_overdue(&entry.call, &entry.claims, batch.scope());
            ticket = self.overdue.last_conflict(&claims, 0..u64::MAX, &is_no_ancestor);
        }
        if self.batches.len() > 1 {
            // A nested call goes ahead of the line, which may be waiting for what its parent holds, or for its parent's slot.
            let parent_holds = batch.ancestors.iter().any(|&ancestor| self.holds_anything(ancestor));
            let ahead = if parent_holds { 0..0 } else { 0..entry.ticket? };
            let goes_first = |ticket: u64| {
                is_stranger(ticket) && (batch.ancestors.is_empty() || self.waits_only_for_holders(ticket))
            };
            ticket = ticket
                .or_else(|| self.waiting.last_conflict(&entry.shared_claims, ahead, &goes_first))
                .or_else(|| self.holding.last_conflict(&entry.shared_claims, 0..u64::MAX, &is_stranger));
        }
        Some(self.tickets[&ticket?])
    }

    /// Such calls are safe to line up behind. If none lined up, each release would wake them all.
    fn waits_only_for_holders(&self, ticket: u64) -> bool {
        self.batches.get(&self.tickets[&ticket].batch).is_some_and(|batch| {
            let has_slot_for_each = batch.is_sealed && batch.entries.len() <= batch.options.concurrency;
            has_slot_for_each && !batch.ancestors.is_empty()
        })
    }

    /// Whether another call could be waiting for this one.
    pub(super) fn holds_anything(&self, id: CallId) -> bool {
        self.find(id).is_some_and(|entry| {
            entry.stage != Stage::Ended
                && (!entry.shared_claims.is_empty() || entry.call.tool_concurrency.is_some())
        })
    }

    pub(super) fn pool_id(&self, id: CallId) -> Option<PoolId> {
        let entry = self.find(id).filter(|entry| entry.call.tool_concurrency.is_some())?;
        Some((entry.call.toolbox, entry.call.name.clone(), entry.lender))
    }

    fn pool(&mut self, id: CallId) -> Option<&mut Pool> {
        let entry = self.find(id)?;
        let size = if entry.lender.is_some() { 1 } else { entry.call.tool_concurrency?.max(1) };
        let pool_id = self.pool_id(id)?;
        Some(self.pools.entry(pool_id).or_insert_with(|| Pool { size, ..Pool::default() }))
    }

    /// Offers a free slot to the next call in its queue. Tells whether there was one.
    pub(super) fn offer_slot(&mut self) -> bool {
        if self.pools.is_empty() {
            return false;
        }
        self.pools.retain(|_, pool| !pool.holders.is_empty() || !pool.queue.is_empty());
        let mut with_room = self.pools.values_mut().filter(|pool| pool.holders.len() < pool.size);
        let Some(next) = with_room.find_map(|pool| pool.queue.pop_front()) else { return false };
        self.wake(next);
        true
    }

    /// A writer has been answered but not stopped: it keeps what it holds, except its place in the batch.
    pub(super) fn become_overdue(&mut self, id: CallId) {
        self.leave_batch(id);
        let Some(batch) = self.batches.get_mut(&id.batch) else { return };
        let scope = batch.scope();
        let entry = &mut batch.entries[id.index as usize];
        entry.stage = Stage::Overdue(self.now);
        batch.overdue += 1;
        self.overdue.insert(
            &claims::when_overdue(&entry.call, &entry.claims, scope),
            entry.ticket.unwrap_or_default(),
        );
        // Those who wait for it now have a bound.
        let mut waiters = take(&mut entry.blocked);
        waiters.extend(self.pool(id).map(|pool| take(&mut pool.queue)).unwrap_or_default());
        waiters.into_iter().for_each(|waiter| self.wake(waiter));
    }

    /// Gives up everything that a call holds.
    pub(super) fn release(&mut self, id: CallId) {
        self.leave_batch(id);
        if let Some(pool) = self.pool(id) {
            pool.holders.retain(|&holder| holder != id);
        }
        let Some(batch) = self.batches.get_mut(&id.batch) else { return };
        let scope = batch.scope();
        let entry = &mut batch.entries[id.index as usize];
        let stage = std::mem::replace(&mut entry.stage, Stage::Ended);
        if let Some(ticket) = entry.ticket.take() {
            self.tickets.remove(&ticket);
            let table = if entry.wait.take().is_some() { &mut self.waiting } else { &mut self.holding };
            table.remove(&entry.shared_claims, ticket);
            if let Stage::Overdue(_) = stage {
                batch.overdue -= 1;
                self.overdue.remove(&claims::when_overdue(&entry.call, &entry.claims, scope), ticket);
            }
        }
        take(&mut entry.blocked).into_iter().for_each(|blocked| self.wake(blocked));
    }

    fn leave_batch(&mut self, id: CallId) {
        self.set_deadline(id, None);
        let stage = self.entry(id).stage;
        let batch = self.batch(id.batch);
        batch.busy -= usize::from(matches!(stage, Stage::Asking | Stage::Admitting | Stage::Running));
        batch.running -= usize::from(stage == Stage::Running);
    }
}
