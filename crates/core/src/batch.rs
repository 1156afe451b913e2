//! Planning, running and answering the calls of one reply.
//!
//! These are the parts under [`Toolbox`](crate::Toolbox). The [`Scheduler`] is a state machine: tell it what happened, and do what it says.
//!
//! ```
//! use toolbatch::batch::{Access, Action, BatchOptions, Call, Scheduler};
//!
//! let mut scheduler = Scheduler::default();
//! let batch = scheduler.open(BatchOptions::default());
//! scheduler.add(batch, Call::new("edit_file", Access::writing(["a.txt"])))?;
//! scheduler.add(batch, Call::new("edit_file", Access::writing(["./A.txt"])))?;
//! scheduler.add(batch, Call::new("read_file", Access::reading(["b.txt"])))?;
//! scheduler.seal(batch, Some("tool_use"));
//!
//! let mut started = Vec::new();
//! while let Some(Action::Start(call)) = scheduler.poll(0.0) {
//!     started.push(call.index);
//! }
//! assert_eq!(started, [0, 2], "the second edit waits for the first");
//! # Ok::<(), toolbatch::Error>(())
//! ```

pub use crate::{
    run::{
        assemble::{Answered, Outcome, assemble},
        paused::{Edited, Finished, Paused, Pending},
        stream::{Rebuilt, StreamReader},
    },
    schedule::{
        access::Access,
        call::{BatchId, BatchOptions, Call, CallId, Decision, Readiness, Status, Strategy},
        plan::{Step, plan},
        refusal::Refusal,
        scheduler::{Action, Scheduler},
        time::Instant,
    },
};
