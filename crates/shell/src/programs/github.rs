//! The `gh` commands that only look. They ask git for the repository, and so read everything.

use super::{
    Call, Flags,
    Kind::*,
    Program, Syntax,
    call::reads_everything,
    network::{is_safe_header, is_safe_method},
};
use crate::Unknown;

const REPOSITORY: Flags = (Value, "-R --repo");
const JSON: Flags = (Value, "-q --jq --json --template");
const LIMIT: Flags = (Value, "-L --limit");
const FILTERS: Flags = (Value, "-a -A -l -s -S --assignee --author --label --search --state");
const SEARCH: &[Flags] = &[REPOSITORY, JSON, LIMIT, (Value, "--author --label --owner --sort --state")];

const fn looks(name: &'static str, flags: &'static [Flags]) -> Program {
    Program::new(name, reads_everything, flags).syntax(Syntax::FlagsAnywhere)
}

pub const PROGRAMS: &[Program] = &[
    looks("gh pr view", &[REPOSITORY, JSON, (Switch, "-c --comments")]),
    looks(
        "gh pr list",
        &[REPOSITORY, JSON, LIMIT, FILTERS, (Switch, "--draft"), (Value, "-B -H --base --head")],
    ),
    looks("gh pr diff", &[REPOSITORY, (Switch, "--name-only --patch"), (Value, "--color")]),
    looks("gh pr checks", &[REPOSITORY, JSON, (Switch, "--required")]),
    looks("gh pr status", &[REPOSITORY, JSON]),
    looks("gh issue view", &[REPOSITORY, JSON, (Switch, "-c --comments")]),
    looks("gh issue list", &[REPOSITORY, JSON, LIMIT, FILTERS, (Value, "--milestone")]),
    looks("gh repo view", &[JSON, (Value, "--branch")]),
    looks("gh repo list", &[JSON, LIMIT]),
    looks("gh release view", &[REPOSITORY, JSON]),
    looks("gh release list", &[REPOSITORY, JSON, LIMIT, (Switch, "--exclude-drafts --exclude-pre-releases")]),
    looks("gh run view", &[REPOSITORY, JSON, (Switch, "--exit-status --log --log-failed"), (Value, "--job")]),
    looks(
        "gh run list",
        &[REPOSITORY, JSON, LIMIT, (Value, "-b -w --branch --commit --event --status --workflow")],
    ),
    looks("gh workflow list", &[REPOSITORY, JSON, (Switch, "--all")]),
    looks("gh label list", &[REPOSITORY, JSON, LIMIT]),
    looks("gh search issues", SEARCH),
    looks("gh search prs", SEARCH),
    looks("gh search code", &[REPOSITORY, JSON, LIMIT, (Value, "--language --owner")]),
    looks("gh search repos", &[JSON, LIMIT, (Value, "--language --owner --sort")]),
    Program::new(
        "gh api",
        api,
        &[
            (Switch, "-i --include --paginate --silent --slurp"),
            (Value, "-f -F -H -q -X --field --header --jq --method --raw-field --template"),
        ],
    )
    .syntax(Syntax::FlagsAnywhere),
];

fn api(call: &mut Call) -> Result<(), Unknown> {
    call.require_values("-X --method", is_safe_method)?;
    call.require_values("-H --header", is_safe_header)?;
    // A field makes the request a POST, unless the method is given.
    call.require(call.has("-X --method") || !call.has("-f -F --field --raw-field"))?;
    reads_everything(call)
}
