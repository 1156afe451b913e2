//! The scheduler's promises, in virtual time, against a pairwise model of conflict.

use fastrand::Rng;
use toolbatch::batch::{
    Access, Action, BatchOptions, Behaviour, Call, CallId, Decision, Readiness, Rehearsal, Scheduler, Status,
    Strategy, plan, simulate,
};

const PATHS: [&str; 6] = ["a", "b", "src", "src/x", "src/y", "src/x/deep"];

fn access(rng: &mut Rng) -> Access {
    let mut paths =
        |least| (0..rng.usize(least..3)).map(|_| rng.choice(PATHS).unwrap().to_owned()).collect::<Vec<_>>();
    let (reads, writes) = (paths(0), paths(1));
    match rng.u8(..12) {
        0 => Access::Undeclared,
        1 => Access::ReadsAnything,
        2 => Access::Toolset(rng.choice(["computer", "browser"]).unwrap().into()),
        3..7 => Access::Paths { reads, writes: None },
        _ => Access::Paths { reads, writes: Some(writes) },
    }
}

fn conflict(one: &Access, other: &Access) -> bool {
    let overlap = |a: &String, b: &String| {
        format!("{a}/").starts_with(&format!("{b}/")) || format!("{b}/").starts_with(&format!("{a}/"))
    };
    let disturbs = |writer: &Access, other: &Access| match (writer, other) {
        (Access::Undeclared, _) => true,
        (Access::Toolset(_), _) => writer == other,
        (Access::Paths { writes: Some(_), .. }, Access::ReadsAnything) => true,
        (Access::Paths { writes: Some(written), .. }, Access::Paths { reads, writes }) => written
            .iter()
            .any(|path| reads.iter().chain(writes.iter().flatten()).any(|other| overlap(path, other))),
        _ => false,
    };
    disturbs(one, other) || disturbs(other, one)
}

fn rehearsals(rng: &mut Rng) -> Vec<Rehearsal> {
    let rehearsal = |_| {
        let readiness = if rng.u8(..8) == 0 { Readiness::NeedsApproval } else { Readiness::Runnable };
        Rehearsal {
            call: Call { readiness, ..Call::new("tool", access(rng)) },
            duration_ms: rng.u32(1..50),
            behaviour: if rng.u8(..8) == 0 { Behaviour::Fails } else { Behaviour::Succeeds },
            decision: (
                if rng.bool() { Decision::Approve } else { Decision::Deny(String::new()) },
                rng.u32(..30),
            ),
        }
    };
    (0..12).map(rehearsal).collect()
}

#[test]
fn each_call_starts_the_moment_that_its_last_conflict_ends() {
    for seed in 0..3000 {
        let calls = rehearsals(&mut Rng::with_seed(seed));
        let timings = simulate(&calls, BatchOptions::default()).unwrap();
        for (index, (call, timing)) in calls.iter().zip(&timings).enumerate() {
            let leaders =
                || (0..index).filter(|&earlier| conflict(&calls[earlier].call.access, &call.call.access));
            let free_at = leaders().map(|leader| timings[leader].ended_at.unwrap()).fold(0.0, f64::max);
            let has_failed = |leader: usize| {
                calls[leader].call.access.may_write() && timings[leader].status != Some(Status::Ok)
            };
            let is_asked = call.call.readiness == Readiness::NeedsApproval;
            let expected = match () {
                () if call.call.access.may_write() && leaders().any(has_failed) => (Status::Skipped, None),
                () if is_asked && call.decision.0 != Decision::Approve => (Status::Denied, None),
                () => {
                    let start = free_at + if is_asked { f64::from(call.decision.1) } else { 0.0 };
                    (if call.behaviour == Behaviour::Fails { Status::Error } else { Status::Ok }, Some(start))
                }
            };
            assert_eq!((timing.status.unwrap(), timing.started_at), expected, "seed {seed}, call {index}");
        }
    }
}

#[test]
fn a_plan_implies_exactly_the_conflicts() {
    for seed in 0..2000 {
        let calls: Vec<_> =
            rehearsals(&mut Rng::with_seed(seed)).into_iter().map(|rehearsal| rehearsal.call).collect();
        let mut behind: Vec<u32> = Vec::new();
        for (index, step) in plan(&calls, Strategy::Auto).iter().enumerate() {
            behind.push(step.waits_for.iter().fold(0, |set, &leader| set | behind[leader] | 1 << leader));
            for earlier in 0..index {
                let conflicts = conflict(&calls[earlier].access, &calls[index].access);
                assert!(conflicts || !step.waits_for.contains(&earlier), "seed {seed}");
                assert!(!conflicts || behind[index] & 1 << earlier != 0, "seed {seed}");
            }
        }
    }
}

/// Several batches at once, with limits, timeouts, cancellation and tools that end late.
#[test]
fn under_chaos_every_call_is_answered_once_and_writers_never_overlap() {
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut scheduler = Scheduler::default();
        let mut batches = Vec::new();
        let (mut running, mut asked, mut started, mut answered) =
            (Vec::<CallId>::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut now, mut done) = (0.0, 0);
        while done < 4 || !running.is_empty() {
            assert!(now < 1e6, "seed {seed} does not end");
            match rng.u8(..10) {
                0..2 if batches.len() < 4 => {
                    let options = BatchOptions {
                        concurrency: rng.usize(1..6),
                        max_wait_ms: 60.0,
                        stop_on_error: rng.choice([None, None, Some(true)]).unwrap(),
                        ..BatchOptions::default()
                    };
                    let id = scheduler.open(options);
                    let mut calls: Vec<_> =
                        rehearsals(&mut rng).into_iter().map(|rehearsal| rehearsal.call).collect();
                    for call in &mut calls {
                        call.timeout_ms = rng.bool().then_some(25.0);
                        if rng.u8(..3) == 0 {
                            (call.name, call.tool_concurrency) = ("limited".into(), Some(2));
                        }
                        scheduler.add(id, call.clone()).unwrap();
                    }
                    scheduler.seal(id, Some("tool_use"));
                    batches.push((options, calls));
                }
                2 if rng.u8(..20) == 0 => scheduler.cancel(rng.u32(1..5)),
                3 if !asked.is_empty() => {
                    scheduler.decide(asked.swap_remove(rng.usize(..asked.len())), Decision::Approve)
                }
                4..8 if !running.is_empty() => {
                    scheduler.settle(running.swap_remove(rng.usize(..running.len())), rng.u8(..10) > 0)
                }
                _ => now += f64::from(rng.u8(..12)),
            }
            scheduler.tick(now);
            let spec = |call: CallId| &batches[call.batch as usize - 1].1[call.index as usize];
            while let Some(action) = scheduler.poll(now) {
                match action {
                    Action::Start(call) => {
                        assert!(!started.contains(&call) && !answered.contains(&call), "seed {seed}");
                        // A reader that has been answered no longer counts.
                        let holding: Vec<_> = running
                            .iter()
                            .copied()
                            .filter(|other| spec(*other).access.may_write() || !answered.contains(other))
                            .collect();
                        let is_named =
                            |call| matches!(spec(call).access, Access::Paths { .. } | Access::Toolset(_));
                        for &other in &holding {
                            let is_idle = |call| matches!(&spec(call).access, Access::Paths { reads, writes: None } if reads.is_empty());
                            let is_guarded = !(answered.contains(&other) && is_idle(call))
                                && (other.batch == call.batch
                                    || answered.contains(&other)
                                    || is_named(call) && is_named(other));
                            assert!(
                                !(is_guarded && conflict(&spec(call).access, &spec(other).access)),
                                "seed {seed}"
                            );
                        }
                        let siblings = holding
                            .iter()
                            .filter(|other| other.batch == call.batch && !answered.contains(*other))
                            .count();
                        assert!(siblings < batches[call.batch as usize - 1].0.concurrency, "seed {seed}");
                        assert!(
                            spec(call).tool_concurrency.is_none()
                                || holding
                                    .iter()
                                    .filter(|other| spec(**other).tool_concurrency.is_some())
                                    .count()
                                    < 2,
                            "seed {seed}"
                        );
                        started.push(call);
                        running.push(call);
                    }
                    Action::Ask(call) => asked.push(call),
                    Action::Answer(call, ..) => {
                        assert!(!answered.contains(&call), "seed {seed}");
                        answered.push(call);
                    }
                    Action::Done(_) => done += 1,
                    other => assert!(matches!(other, Action::Abort(_)), "seed {seed}: {other:?}"),
                }
            }
        }
        assert_eq!(answered.len(), 48, "seed {seed}");
        assert!(scheduler.is_idle() && scheduler.deadline().is_none(), "seed {seed}");
    }
}
