//! The part of a session that a verdict depends on.

use toolbatch::{Dialect, Endpoint, Options};

use super::session::Session;

#[derive(Clone, Copy, PartialEq)]
pub struct Judging {
    is_strict: bool,
    is_running: Option<bool>,
    dialect: Option<Dialect>,
}

impl Judging {
    pub fn of(session: &Session) -> Self {
        Self { is_strict: session.strict_endpoint, is_running: session.is_running, dialect: session.dialect }
    }

    pub fn options(self) -> Options {
        let endpoint = self.is_strict.then_some(Endpoint::Strict);
        Options { endpoint, open: self.is_running, dialect: self.dialect, ..Options::default() }
    }
}
