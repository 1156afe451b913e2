//! The scheduler's promises between batches: several toolboxes, servers and scopes, with batches inside calls,
//! limits, timeouts, edits, cancellation and tools that end late.

#[path = "support/conflicts.rs"]
mod conflicts;

use std::collections::{BTreeMap, BTreeSet};

use conflicts::{access, conflict};
use fastrand::Rng;
use toolbatch::batch::{
    Access, Action, BatchId, BatchOptions, Call, CallId, Decision, Readiness, Refusal, Scheduler,
};

const BATCHES: usize = 7;
const CALLS: usize = 6;

struct Batch {
    options: BatchOptions,
    ancestors: Vec<CallId>,
    calls: Vec<Call>,
    is_done: bool,
}

#[derive(Default)]
struct World {
    scheduler: Scheduler,
    batches: BTreeMap<BatchId, Batch>,
    running: BTreeSet<CallId>,
    asked: Vec<CallId>,
    started: BTreeSet<CallId>,
    answered: BTreeSet<CallId>,
    deadlocks: usize,
    now: f64,
}

fn random_call(rng: &mut Rng, toolbox: u32) -> Call {
    let mut access = access(rng);
    if let Access::Paths { reads, writes } = &mut access {
        reads.iter_mut().chain(writes.iter_mut().flatten()).for_each(|path| path.insert(0, '/'));
    }
    let is_limited = rng.u8(..4) == 0;
    Call {
        readiness: if rng.u8(..8) == 0 { Readiness::NeedsApproval } else { Readiness::Runnable },
        timeout_ms: (rng.u8(..4) == 0).then_some(25.0),
        tool_concurrency: is_limited.then_some(2),
        server: (rng.u8(..4) == 0 && !matches!(access, Access::Toolset(_) | Access::Delegates))
            .then(|| rng.u32(..2)),
        toolbox,
        ..Call::new(if is_limited { "limited" } else { "tool" }, access)
    }
}

/// The table in the manual.
fn conflict_between_batches(one: &Call, other: &Call) -> bool {
    let writes = |call: &Call| call.access.may_write() && call.access != Access::Delegates;
    let excludes = |undeclared: &Call, other: &Call| {
        let is_neighbour = match undeclared.server {
            Some(_) => undeclared.server == other.server,
            None => undeclared.toolbox == other.toolbox,
        };
        undeclared.access == Access::Undeclared && writes(other) && is_neighbour
    };
    match (&one.access, &other.access) {
        (Access::Paths { .. }, Access::Paths { .. }) => conflict(&one.access, &other.access),
        (Access::Toolset(_), Access::Toolset(_)) => {
            one.access == other.access && one.toolbox == other.toolbox
        }
        _ => excludes(one, other) || excludes(other, one),
    }
}

impl World {
    fn call(&self, id: CallId) -> &Call {
        &self.batches[&id.batch].calls[id.index as usize]
    }

    fn open(&mut self, rng: &mut Rng) {
        let parent =
            rng.choice(&self.running).copied().filter(|call| rng.bool() && !self.answered.contains(call));
        let inherited = parent.map(|parent| &self.batches[&parent.batch]);
        let options = BatchOptions {
            concurrency: rng.usize(1..6),
            stop_on_error: rng.choice([None, Some(false), Some(false), Some(true)]).unwrap(),
            scope: inherited
                .map_or_else(|| rng.choice([None, None, Some(8)]).unwrap(), |outer| outer.options.scope),
            parent,
            ..BatchOptions::default()
        };
        let ancestors = parent
            .into_iter()
            .chain(inherited.into_iter().flat_map(|outer| outer.ancestors.clone()))
            .collect();
        let (id, toolbox) = (self.scheduler.open(options), rng.u32(..2));
        let calls: Vec<_> = (0..CALLS).map(|_| random_call(rng, toolbox)).collect();
        calls.iter().for_each(|call| self.scheduler.add(id, call.clone()).unwrap());
        self.scheduler.seal(id, Some("tool_use"));
        self.batches.insert(id, Batch { options, ancestors, calls, is_done: false });
    }

    /// A tool awaits the batches inside it.
    fn can_end(&self, call: CallId) -> bool {
        self.batches.values().all(|batch| batch.is_done || batch.options.parent != Some(call))
    }

    fn step(&mut self, rng: &mut Rng) {
        match rng.u8(..10) {
            0..3 if self.batches.len() < BATCHES => self.open(rng),
            3 if rng.u8(..20) == 0 => self.scheduler.cancel(rng.u32(1..=BATCHES as u32)),
            4 if !self.asked.is_empty() => {
                let call = self.asked.swap_remove(rng.usize(..self.asked.len()));
                if rng.bool() || self.answered.contains(&call) {
                    return self.scheduler.decide(call, Decision::Approve);
                }
                let edited =
                    Call { readiness: Readiness::Runnable, ..random_call(rng, self.call(call).toolbox) };
                let edited = Call {
                    name: self.call(call).name.clone(),
                    tool_concurrency: self.call(call).tool_concurrency,
                    ..edited
                };
                self.batches.get_mut(&call.batch).unwrap().calls[call.index as usize] = edited.clone();
                self.scheduler.revise(call, edited);
            }
            5..8 => {
                if let Some(call) = rng.choice(&self.running).copied().filter(|&call| self.can_end(call)) {
                    self.running.remove(&call);
                    self.scheduler.settle(call, rng.u8(..10) > 0);
                }
            }
            _ => self.now += f64::from(rng.u8(..8)),
        }
    }

    fn assert_may_start(&self, id: CallId) {
        assert!(!self.started.contains(&id) && !self.answered.contains(&id));
        let (batch, call) = (&self.batches[&id.batch], self.call(id));
        // A reader that has been answered no longer counts.
        let holding = || {
            self.running
                .iter()
                .copied()
                .filter(|other| self.call(*other).access.may_write() || !self.answered.contains(other))
        };
        for other in holding().filter(|other| !batch.ancestors.contains(other)) {
            let is_live_sibling = other.batch == id.batch && !self.answered.contains(&other);
            let clash = if is_live_sibling {
                conflict(&call.access, &self.call(other).access)
            } else {
                other.batch != id.batch
                    && self.batches[&other.batch].options.scope == batch.options.scope
                    && conflict_between_batches(call, self.call(other))
            };
            assert!(!clash, "{call:?} starts beside {:?}", self.call(other));
        }
        assert!(
            holding().filter(|other| other.batch == id.batch && !self.answered.contains(other)).count()
                < batch.options.concurrency
        );
        let takes_slot = |other: CallId| {
            let is_same_tool = |other: &CallId| {
                self.call(*other).name == call.name && self.call(*other).toolbox == call.toolbox
            };
            is_same_tool(&other) && !self.batches[&other.batch].ancestors.iter().any(is_same_tool)
        };
        assert!(
            call.tool_concurrency.is_none()
                || !takes_slot(id)
                || holding().filter(|&other| takes_slot(other)).count() < 2
        );
    }

    fn poll(&mut self) {
        self.scheduler.tick(self.now);
        while let Some(action) = self.scheduler.poll(self.now) {
            match action {
                Action::Start(call) => {
                    self.assert_may_start(call);
                    self.started.insert(call);
                    self.running.insert(call);
                }
                Action::Ask(call) => self.asked.push(call),
                Action::Answer(call, _, refusal) => {
                    assert!(self.answered.insert(call));
                    // No test lasts as long as the bound on waiting for an overdue call.
                    assert!(!matches!(refusal, Some(Refusal::Blocked(..))));
                    if let Some(Refusal::Deadlocked(_)) = refusal {
                        assert!(self.batches[&call.batch].options.parent.is_some());
                        self.deadlocks += 1;
                    }
                }
                Action::Done(batch) => self.batches.get_mut(&batch).unwrap().is_done = true,
                other => assert!(matches!(other, Action::Abort(_)), "{other:?}"),
            }
        }
    }
}

#[test]
fn every_call_is_answered_once_and_conflicting_calls_never_overlap() {
    let mut deadlocks = 0;
    for seed in 0..4000 {
        println!("seed {seed}");
        let (mut rng, mut world) = (Rng::with_seed(seed), World::default());
        while world.answered.len() < BATCHES * CALLS || !world.running.is_empty() {
            assert!(world.now < 20_000.0, "it does not end");
            world.step(&mut rng);
            world.poll();
        }
        assert!(world.scheduler.is_idle() && world.scheduler.deadline().is_none());
        deadlocks += world.deadlocks;
    }
    assert!(deadlocks > 0, "no cycle came up, so none was tested");
}

/// Opens a batch of one call, and gives the first action.
fn submit(scheduler: &mut Scheduler, options: BatchOptions, call: &Call, now: f64) -> Option<Action> {
    let batch = scheduler.open(options);
    scheduler.add(batch, call.clone()).unwrap();
    scheduler.seal(batch, Some("tool_use"));
    scheduler.poll(now)
}

#[test]
fn calls_wait_for_other_batches_only_as_the_table_says() {
    for seed in 0..6000 {
        let mut rng = Rng::with_seed(seed);
        let [one, other] = [0, rng.u32(..2)]
            .map(|toolbox| Call { readiness: Readiness::Runnable, ..random_call(&mut rng, toolbox) });
        let (mut scheduler, scope) = (Scheduler::default(), rng.bool().then_some(8));
        assert!(submit(&mut scheduler, BatchOptions::default(), &one, 0.0).is_some());
        assert!(scheduler.poll(0.0).is_none());
        let waits =
            submit(&mut scheduler, BatchOptions { scope, ..BatchOptions::default() }, &other, 0.0).is_none();
        assert_eq!(waits, scope.is_none() && conflict_between_batches(&one, &other), "{one:?}\n{other:?}");
        assert_eq!(scheduler.take_waits().len(), usize::from(waits));
    }
}

#[test]
fn a_wait_lasts_while_its_holder_is_alive_and_thirty_seconds_more() {
    let mut scheduler = Scheduler::default();
    let call = Call::new("edit", Access::writing(["a"]));
    submit(&mut scheduler, BatchOptions::default(), &call, 0.0);
    assert_eq!(submit(&mut scheduler, BatchOptions::default(), &call, 0.0), None);
    assert_eq!(scheduler.deadline(), None);

    scheduler.tick(1e6);
    scheduler.cancel(1);
    while scheduler.poll(1e6).is_some() {}
    assert_eq!(scheduler.deadline(), Some((1e6 + 30_000.0).into()));
    scheduler.tick(1e6 + 30_000.0);
    assert!(matches!(
        scheduler.poll(2e6),
        Some(Action::Answer(CallId { batch: 2, .. }, _, Some(Refusal::Blocked(..))))
    ));
}
