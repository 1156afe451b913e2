//! At which gate a waiting call stands.

use super::{
    batch::{Obstacle, Stage},
    state::Scheduler,
};
use crate::schedule::call::CallId;

pub(crate) enum Holdup {
    Reply,
    Call(CallId),
    Decision,
    Slot,
}

impl Scheduler {
    /// For a call that has neither started nor been answered, once there is no action left to poll.
    pub(crate) fn holdup(&self, id: CallId) -> Holdup {
        let (Some(batch), Some(entry)) = (self.batches.get(&id.batch), self.find(id)) else {
            return Holdup::Reply;
        };
        match (entry.stage, entry.wait.as_ref().and_then(|wait| wait.obstacle)) {
            (Stage::Ordered, _) => match batch.leader(id.index).filter(|_| !batch.held.contains(&id.index)) {
                Some(index) => Holdup::Call(CallId { index, ..id }),
                None => Holdup::Reply,
            },
            (Stage::Asking | Stage::Deferred, _) => Holdup::Decision,
            (_, Some(Obstacle::Holder(holder))) => Holdup::Call(holder),
            _ => Holdup::Slot,
        }
    }
}
