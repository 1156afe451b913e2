//! Cache markers. They are no part of the prefix that thinking is bound to.

pub(crate) mod cache_count;
pub(crate) mod cache_order;
pub(crate) mod cache_placement;
