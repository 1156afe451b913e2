//! The state machine: events in, actions out.
//!
//! A call passes three gates. `order` holds it behind conflicting calls of its own batch, and skips it
//! after a failure. Approval comes next. `admission` then holds it for slots and for other batches.

mod admission;
mod batch;
mod events;
mod holdup;
mod order;
mod state;
mod waits;

pub(crate) use events::too_many_calls;
pub(crate) use holdup::Holdup;
pub use state::{Action, Scheduler};
