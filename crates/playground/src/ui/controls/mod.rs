//! The few controls that every view is made of.
//!
//! Each takes closures and erases their types at once, so that its markup is compiled a single time.

mod buttons;
mod closures;
mod fields;
mod layout;
mod reactive;
mod session;
mod text;

pub use self::{buttons::*, closures::*, fields::*, layout::*, reactive::*, session::*, text::*};
