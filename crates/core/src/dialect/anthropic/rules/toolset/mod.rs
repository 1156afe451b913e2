//! The computer and browser toolsets.

pub(crate) mod browser_state;
pub(crate) mod toolset_definition;
pub(crate) mod toolset_name;
pub(crate) mod toolset_result;
