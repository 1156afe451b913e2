//! The scheduler's promises within one batch, in virtual time.

#[path = "support/conflicts.rs"]
mod conflicts;
#[path = "support/scripts.rs"]
mod scripts;

use std::collections::BTreeSet;

use conflicts::{access, conflict};
use fastrand::Rng;
use toolbatch::{
    batch::{Access, Call, Status, Strategy, plan},
    machine::{Behaviour, Cause, Rehearsal, RunOptions, ScriptedReply, Timing, Verdict, simulate},
};

fn run(rng: &mut Rng) -> (Vec<Access>, Vec<Rehearsal>, Vec<Timing>) {
    let accesses: Vec<_> = (0..12).map(|_| access(rng)).collect();
    let rehearsal = |access| {
        let mut call = scripts::rehearsal(access, rng.u32(1..50));
        call.description.needs_approval = rng.u8(..8) == 0;
        call.behaviour = if rng.u8(..8) == 0 { Behaviour::Fails } else { Behaviour::Succeeds };
        call.decision = (Verdict { approved: Some(rng.bool()), ..Verdict::default() }, rng.u32(..30));
        call
    };
    let replies =
        [ScriptedReply { calls: accesses.iter().map(rehearsal).collect(), ..ScriptedReply::default() }];
    let timings = simulate(&scripts::toolbox(), &replies, &RunOptions::default()).unwrap().calls;
    let [reply] = replies;
    (accesses, reply.calls, timings)
}

#[test]
fn each_call_starts_the_moment_that_its_last_conflict_ends() {
    for seed in 0..3000 {
        let (accesses, calls, timings) = run(&mut Rng::with_seed(seed));
        for (index, (call, timing)) in calls.iter().zip(&timings).enumerate() {
            let leaders = || (0..index).filter(|&earlier| conflict(&accesses[earlier], &accesses[index]));
            let free_at = leaders().map(|leader| timings[leader].ended_at.unwrap()).max().unwrap_or(0);
            let has_failed =
                |leader: usize| accesses[leader].may_write() && timings[leader].status != Some(Status::Ok);
            let is_asked = call.description.needs_approval;
            let (verdict, deciding_ms) = &call.decision;
            let start = if is_asked { free_at + u64::from(*deciding_ms) } else { free_at };
            let expected = if accesses[index].may_write() && leaders().any(has_failed) {
                (Status::Skipped, None)
            } else if is_asked && verdict.approved == Some(false) {
                (Status::Denied, None)
            } else if call.behaviour == Behaviour::Fails {
                (Status::Error, Some(start))
            } else {
                (Status::Ok, Some(start))
            };
            assert_eq!((timing.status.unwrap(), timing.started_at), expected, "seed {seed}, call {index}");
        }
    }
}

#[test]
fn waits_fill_the_time_before_a_start_and_name_a_call_that_was_under_way() {
    for seed in 0..3000 {
        let (.., timings) = run(&mut Rng::with_seed(seed));
        for timing in &timings {
            let waited = timing.waits.last().map_or(0, |wait| wait.until);
            assert_eq!(Some(waited), timing.started_at.or(timing.ended_at), "seed {seed}");
            for wait in &timing.waits {
                let Cause::Call(holder, _) = wait.cause else { continue };
                assert_eq!(timings[holder].ended_at, Some(wait.until), "seed {seed}");
                assert_ne!(timings[holder].status, Some(Status::Skipped), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_plan_implies_exactly_the_conflicts() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let calls: Vec<_> = (0..12).map(|_| Call::new("tool", access(&mut rng))).collect();
        // For each call, all that it waits for, directly or through others.
        let mut behind: Vec<BTreeSet<usize>> = Vec::new();
        for (index, step) in plan(&calls, Strategy::Auto).iter().enumerate() {
            let through_others = step.waits_for.iter().flat_map(|&leader| &behind[leader]);
            behind.push(step.waits_for.iter().chain(through_others).copied().collect());
            for earlier in 0..index {
                let conflicts = conflict(&calls[earlier].access, &calls[index].access);
                assert!(conflicts || !step.waits_for.contains(&earlier), "seed {seed}");
                assert!(!conflicts || behind[index].contains(&earlier), "seed {seed}");
            }
        }
    }
}

#[test]
fn paths_that_are_built_by_hand_are_compared_like_any_other() {
    let waits = |one: &str, other: &str| {
        let write = |path: &str| {
            Call::new("write", Access::Paths { reads: Vec::new(), writes: Some(vec![path.into()]) })
        };
        !plan(&[write(one), write(other)], Strategy::Auto)[1].waits_for.is_empty()
    };
    for path in [
        "./SRC/a.ts",
        "src//a.ts",
        "lib/../src/a.ts",
        "src/*.ts",
        "~/x",
        "../x",
        "/project/src/a.ts",
        "file:src/a.ts",
    ] {
        assert!(waits("src/a.ts", path), "{path}");
    }
    assert!(!waits("src/a.ts", "src/b.ts") && !waits("/src/a.ts", "/lib/*.ts"));
}
