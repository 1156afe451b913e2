//! Calls, results and their ids, in any dialect.

pub(crate) mod content_before_results;
pub(crate) mod displaced_result;
pub(crate) mod duplicate_id;
pub(crate) mod duplicate_result;
pub(crate) mod id_pattern;
pub(crate) mod missing_result;
pub(crate) mod orphan_result;
mod renaming;
pub(crate) mod reused_id;
pub(crate) mod server_call_pending;
pub(crate) mod split_results;
pub(crate) mod split_turn;
mod unpaired;
pub(crate) mod wrong_id;
pub(crate) mod wrong_role;
