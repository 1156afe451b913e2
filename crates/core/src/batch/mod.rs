//! Planning, running and answering the calls of one reply.
//!
//! The [`Scheduler`] is a state machine: tell it what happened, and do what it says. [`simulate`]
//! drives it in virtual time.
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

mod access;
mod assemble;
mod call;
mod claims;
mod path;
mod paused;
mod plan;
mod refusal;
mod reply;
mod scheduler;
mod shorten;
mod simulate;
mod stream;

pub use access::{Access, Declaration};
pub use assemble::{Outcome, assemble};
pub use call::{BatchId, BatchOptions, Call, CallId, Decision, Readiness, Status, Strategy};
pub use path::{Files, Found, NoFiles};
pub use paused::{Finished, Paused, Pending};
pub use plan::{Step, plan};
pub use refusal::Refusal;
pub use reply::{ReplyBlock, continues, exit_after, keeps_reply, tidy_reply, withdrawn_tools};
pub use scheduler::{Action, Scheduler};
pub use simulate::{Behaviour, Rehearsal, Timing, simulate};
pub use stream::{Rebuilt, StreamReader};
