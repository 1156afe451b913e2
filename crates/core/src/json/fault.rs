//! What can be wrong with a JSON text.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Expected(&'static str),
    Escape,
    Control,
    End,
    TooDeep,
    TooManyValues,
}

/// A byte offset and what is wrong there.
pub(crate) type SyntaxError = (usize, Fault);
