//! Programs that report on the machine.
//!
//! `sleep` is missing on purpose: it is called so that what follows comes later.

use super::{
    Call,
    Kind::*,
    Program, Syntax,
    call::{reads_everything, reads_everything_if_bare, touches_nothing},
};
use crate::Unknown;

pub const PROGRAMS: &[Program] = &[
    Program::new("true", touches_nothing, &[]).harmless().syntax(Syntax::Own),
    Program::new("false", touches_nothing, &[]).harmless().syntax(Syntax::Own),
    Program::new(":", touches_nothing, &[]).harmless().syntax(Syntax::Own),
    Program::new("pwd", touches_nothing, &[(Roaming, "-P")]).harmless(),
    Program::new("printenv", touches_nothing, &[]).harmless(),
    Program::new("whoami", touches_nothing, &[]).harmless(),
    Program::new("id", touches_nothing, &[(Switch, "-g -G -u")]).harmless(),
    Program::new("nproc", touches_nothing, &[]).harmless(),
    Program::new("uname", touches_nothing, &[(Switch, "-a -m -n -r -s -v")]).harmless(),
    Program::new("hostname", reads_everything_if_bare, &[]),
    Program::new("date", date, &[(Switch, "-R -u"), (Optional, "-I")]),
    Program::new("which", reads_everything, &[(Switch, "-a")]).harmless(),
    Program::new("type", reads_everything, &[(Switch, "-a -p -t")]).harmless(),
    Program::new("command -v", reads_everything, &[]),
    Program::new("df", reads_everything, &[(Switch, "-h -i -k")]).harmless(),
    Program::new("ps", reads_everything, &[(Switch, "-a -A -e -f -w -x"), (Value, "-o -p --sort")])
        .syntax(Syntax::FlagsAnywhere)
        .harmless(),
    Program::new("pgrep", reads_everything, &[(Switch, "-a -f -i -l -x")]),
];

/// Any operand but a format sets the clock.
fn date(call: &mut Call) -> Result<(), Unknown> {
    call.require(call.operands.iter().all(|format| format.start.starts_with('+')))
}
