//! The scheduler's promises within one batch, in virtual time.

#[path = "support/conflicts.rs"]
mod conflicts;

use conflicts::{access, conflict};
use fastrand::Rng;
use toolbatch::batch::{
    Access, BatchOptions, Behaviour, Call, Decision, Readiness, Rehearsal, Status, Strategy, plan, simulate,
};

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
