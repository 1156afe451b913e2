//! The reasons for which a command runs alone.

use std::fmt;

const LONGEST_EXCERPT: usize = 40;

/// Why a command's effects cannot be told. Its `Display` is a clause that can follow "Runs alone:".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// Past a limit on length, nesting or work.
    TooLarge,
    /// Not valid bash.
    Syntax,
    Construct(&'static str),
    Program(String),
    Flag {
        program: &'static str,
        flag: String,
    },
    /// An operand, script or flag's value with which this program may do more than can be named.
    Argument(&'static str),
    /// An argument of this program is only known at run time, and may be a flag that writes.
    Expansion(&'static str),
    /// Setting this variable may change what programs do.
    Variable(String),
    /// It writes to a device, or to a path that is only known at run time.
    Target,
    /// It leaves a folder, variable or option behind in a lasting shell.
    ChangesSession,
    /// It may give names new meanings in a lasting shell, as `alias`, `source` and `PATH=` do.
    /// No later answer about that shell can be trusted, so the caller should stop asking.
    Redefines,
}

impl fmt::Display for Unknown {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooLarge => write!(out, "the command is too long or too deeply nested"),
            Self::Syntax => write!(out, "the command does not parse as bash"),
            Self::Construct(construct) => write!(out, "the command uses {construct}"),
            Self::Program(name) => write!(out, "`{name}` may do anything"),
            Self::Flag { program, flag } => write!(out, "`{program}` may do anything with `{flag}`"),
            Self::Argument(program) => write!(out, "`{program}` may do anything with these arguments"),
            Self::Expansion(program) => write!(out, "an argument of `{program}` is only known at run time"),
            Self::Variable(name) => write!(out, "setting `{name}` may change what programs do"),
            Self::Target => {
                write!(out, "the command writes to a device, or to a path only known at run time")
            }
            Self::ChangesSession => write!(out, "the command changes the session's shell"),
            Self::Redefines => write!(out, "the command may change what later commands mean"),
        }
    }
}

impl std::error::Error for Unknown {}

/// A short piece of the command that cannot steer a terminal or close the code span around it.
pub(crate) fn excerpt(text: &str) -> String {
    let shown = |letter: char| if matches!(letter, ' '..='~') && letter != '`' { letter } else { '?' };
    text.chars().take(LONGEST_EXCERPT).map(shown).collect()
}
