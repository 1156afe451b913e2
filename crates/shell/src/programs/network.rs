//! `curl`, for requests that only fetch. The server may be on this machine, and may serve any file.

use super::{Call, Kind::*, Program, Syntax, call::reads_everything};
use crate::Unknown;

pub const PROGRAMS: &[Program] = &[Program::new(
    "curl",
    curl,
    &[
        (Switch, "-4 -f -g -i -I -k -L -N -s -S -v --compressed --fail --head --include --insecure"),
        (Switch, "--location --no-progress-meter --show-error --silent --verbose"),
        (Value, "-A -H -m -u -w -X --connect-timeout --header --max-redirs --max-time --request --retry"),
        (Value, "--user --user-agent --write-out"),
        (Output, "-D -o --dump-header --output"),
    ],
)
.syntax(Syntax::FlagsAnywhere)];

/// Without a scheme, curl guesses one from the host's name.
const WEB_ADDRESSES: &[&str] = &["http://", "https://", "localhost:", "localhost/", "127.0.0.1"];

pub fn is_safe_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD")
}

/// Some servers let a header override the method. `@` reads headers from a file.
pub fn is_safe_header(header: &str) -> bool {
    let name = header.split(':').next().unwrap_or(header).to_ascii_lowercase();
    !name.contains("method") && !header.starts_with('@') && !header.contains(['\r', '\n'])
}

fn curl(call: &mut Call) -> Result<(), Unknown> {
    let is_web = |address: &str| WEB_ADDRESSES.iter().any(|start| address.starts_with(start));
    call.require(call.operands.iter().all(|address| is_web(&address.start)))?;
    call.require_values("-X --request", is_safe_method)?;
    // The value may be a token from a variable, as long as the name is known.
    call.require(
        call.values("-H --header").all(|header| header.start.contains(':') && is_safe_header(&header.start)),
    )?;
    call.require_values("-w --write-out", |format| !format.starts_with('@') && !format.contains("%output"))?;
    // `#1` in a file's name is filled in from the address.
    call.require(!call.values("-o --output").any(|file| file.start.contains('#')))?;
    reads_everything(call)
}
