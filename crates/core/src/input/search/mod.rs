//! Finds the histories in any text. It knows no logger: it reads each value that starts anywhere, and looks into
//! each record and string.

mod damage;
mod found;
mod layer;
mod long_list;
mod loose;
mod scan;

pub(super) use damage::syntax_error;
pub(super) use found::{Found, Parsed};
pub(super) use scan::{search, search_part};
