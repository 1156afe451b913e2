//! What the bindings to other languages need, and nobody else: ways to read a history without copying it.

pub use crate::{
    input::narrow,
    json::{Outline, OutlineKeys},
    run::assemble::assemble_for_host,
};
