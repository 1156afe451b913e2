//! Calls that the API runs, or that Claude's code makes.

pub(crate) mod before_fallback;
pub(crate) mod programmatic_call;
pub(crate) mod server_call_answered;
pub(crate) mod server_result_after_call;
pub(crate) mod server_result_orphan;
