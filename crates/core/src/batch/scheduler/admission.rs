//! Across batches: shared resources, tools that outlive their answer, and each tool's slots.

use std::{cmp::Reverse, collections::VecDeque, sync::Arc};

use rustc_hash::FxHashMap;

use super::{Action, Entry, Scheduler, Stage};
use crate::batch::{Access, BatchId, CallId, Refusal};

/// The slots of a tool that limits its concurrency.
#[derive(Default)]
pub(super) struct Pool {
    size: usize,
    taken: usize,
    queue: VecDeque<CallId>,
    /// For each batch, its calls that run now, and when the last one ended. Waiting for those is not bounded.
    users: FxHashMap<BatchId, (usize, f64)>,
}

impl Scheduler {
    /// Starts a call, or parks it until what it needs is free.
    pub(super) fn admit(&mut self, call: CallId) {
        if self.stage(call) != Some(Stage::Admitting) {
            return;
        }
        if let Some(refusal) = self.batch(call.batch).objection(call.index) {
            return self.refuse(call, refusal);
        }
        self.take_ticket(call);
        if let Some(holder) = self.holder(call) {
            let holder = self.entry(holder);
            holder.blocked.push(call);
            let name = holder.call.name.clone();
            return self.wait(call, name);
        }
        if let Some(pool) = self.pool(call) {
            if pool.taken >= pool.size {
                pool.queue.push_back(call);
                let name = self.entry(call).call.name.clone();
                return self.wait(call, name);
            }
            pool.taken += 1;
            pool.users.entry(call.batch).or_default().0 += 1;
        }
        self.batch(call.batch).running += 1;
        let entry = self.entry(call);
        entry.stage = Stage::Running;
        let timeout = entry.call.timeout_ms;
        self.set_deadline(call, timeout.map(|timeout| self.now + timeout));
        self.actions.push_back(Action::Start(call));
    }

    fn take_ticket(&mut self, call: CallId) {
        let Some(entry) =
            self.batches.get_mut(&call.batch).map(|batch| &mut batch.entries[call.index as usize])
        else {
            return;
        };
        if entry.ticket.is_none() && !entry.shared_claims().is_empty() {
            self.last_ticket += 1;
            entry.ticket = Some(self.last_ticket);
            self.shared.insert(entry.shared_claims(), call.number());
        }
    }

    /// A call that holds something that this one needs, or is ahead in line for it.
    fn holder(&self, call: CallId) -> Option<CallId> {
        let batch = self.batches.get(&call.batch)?;
        let entry = &batch.entries[call.index as usize];
        let is_stranger = |other: u64| !batch.ancestors.contains(&CallId::numbered(other));
        // A nested call goes ahead of the line, which may be waiting for its parent.
        let is_ahead = |other: u64| {
            let is_first = |other: &Entry| {
                other.stage != Stage::Admitting || batch.ancestors.is_empty() && other.ticket < entry.ticket
            };
            is_stranger(other) && self.find(CallId::numbered(other)).is_some_and(is_first)
        };
        let own = CallId { index: 0, ..call }.number();
        let in_line = || {
            let others = [0..own, own + u64::from(u32::MAX)..u64::MAX];
            entry.ticket.filter(|_| self.batches.len() > 1)?;
            others
                .into_iter()
                .find_map(|among| self.shared.last_conflict(entry.shared_claims(), among, &is_ahead))
        };
        let touches_nothing =
            matches!(&entry.call.access, Access::Paths { reads, writes: None } if reads.is_empty());
        self.lingering
            .last_conflict(if touches_nothing { &[] } else { &entry.claims }, 0..u64::MAX, &is_stranger)
            .or_else(in_line)
            .map(CallId::numbered)
    }

    fn pool(&mut self, call: CallId) -> Option<&mut Pool> {
        let entry = self.find(call)?;
        let size =
            entry.call.tool_concurrency.map(|size| if entry.lender.is_some() { 1 } else { size.max(1) })?;
        Some(
            self.pools
                .entry((entry.call.name.clone(), entry.lender))
                .or_insert_with(|| Pool { size, ..Pool::default() }),
        )
    }

    /// Offers each free slot to the next call in its queue. Tells whether there was one.
    pub(super) fn wake_for_pools(&mut self) -> bool {
        if self.pools.is_empty() {
            return false;
        }
        self.pools.retain(|_, pool| pool.taken > 0 || !pool.queue.is_empty());
        let next = self
            .pools
            .values_mut()
            .filter(|pool| pool.taken < pool.size)
            .find_map(|pool| pool.queue.pop_front());
        next.inspect(|&call| self.wake(call)).is_some()
    }

    fn wait(&mut self, call: CallId, name: Arc<str>) {
        let (now, most) = (self.now, self.batch(call.batch).options.max_wait_ms);
        let entry = self.entry(call);
        let since = entry.wait.as_ref().map_or(now, |wait| wait.0);
        entry.wait = Some((since, name));
        self.set_deadline(call, Some(since + most));
    }

    fn wake(&mut self, call: CallId) {
        if self.stage(call) == Some(Stage::Admitting) {
            self.set_deadline(call, None);
            self.batch(call.batch).ready.push(Reverse(call.index));
            self.stir(call.batch);
        }
    }

    /// A wait has lasted as long as it may.
    pub(super) fn end_wait(&mut self, call: CallId) {
        let (now, most) = (self.now, self.batch(call.batch).options.max_wait_ms);
        let Some((_, name)) = self.entry(call).wait.clone() else { return };
        let siblings = if self.holder(call).is_none() {
            self.pool(call).and_then(|pool| pool.users.get(&call.batch).copied())
        } else {
            None
        };
        match siblings {
            Some((running, _)) if running > 0 => self.set_deadline(call, Some(now + most.max(1.0))),
            Some((_, last_end)) if last_end + most > now => self.set_deadline(call, Some(last_end + most)),
            _ => self.refuse(call, Refusal::Blocked(name, most)),
        }
    }

    /// A writer has been answered but not stopped: it keeps what it holds, except its place in the batch.
    pub(super) fn linger(&mut self, call: CallId) {
        self.leave_batch(call);
        let Some(batch) = self.batches.get_mut(&call.batch) else { return };
        let entry = &mut batch.entries[call.index as usize];
        entry.stage = Stage::Lingering;
        batch.lingering += 1;
        self.lingering.insert(&entry.claims, call.number());
    }

    /// Gives up everything that a call holds.
    pub(super) fn release(&mut self, call: CallId) {
        self.leave_batch(call);
        if matches!(self.stage(call), Some(Stage::Running | Stage::Lingering))
            && let Some(pool) = self.pool(call)
        {
            pool.taken -= 1;
        }
        let Some(batch) = self.batches.get_mut(&call.batch) else { return };
        let entry = &mut batch.entries[call.index as usize];
        if std::mem::replace(&mut entry.stage, Stage::Ended) == Stage::Lingering {
            batch.lingering -= 1;
            self.lingering.remove(&entry.claims, call.number());
        }
        if entry.ticket.take().is_some() {
            self.shared.remove(entry.shared_claims(), call.number());
        }
        std::mem::take(&mut entry.blocked).into_iter().for_each(|blocked| self.wake(blocked));
    }

    fn leave_batch(&mut self, call: CallId) {
        self.set_deadline(call, None);
        let (stage, now) = (self.entry(call).stage, self.now);
        let batch = self.batch(call.batch);
        batch.busy -= usize::from(matches!(stage, Stage::Asking | Stage::Admitting | Stage::Running));
        if stage == Stage::Running {
            batch.running -= 1;
            if let Some(user) = self.pool(call).and_then(|pool| pool.users.get_mut(&call.batch)) {
                *user = (user.0 - 1, now);
            }
        }
    }

    pub(super) fn forget(&mut self, batch: BatchId) {
        self.batches.remove(&batch);
        self.pools.values_mut().for_each(|pool| _ = pool.users.remove(&batch));
    }
}
