//! A session's tools and settings as a program that uses toolbatch. Each tool answers with its first scripted output.

mod parts;
mod python;
mod typescript;

pub use self::{python::python, typescript::typescript};
