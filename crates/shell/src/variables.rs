//! Which variables a command may set without changing what programs do.

use crate::{
    Unknown,
    names::{is_name, lists},
    unknown::excerpt,
    word::Word,
};

/// What bash, the C library and the known programs take orders from.
const RESERVED: &str = "_ CDPATH EDITOR ENV EUID EXECIGNORE FUNCNAME FUNCNEST GLOBIGNORE GLOBSORT GROUPS HOME \
    HOSTALIASES IFS LESS LINENO MAGIC MAILCHECK NETRC NLSPATH OLDPWD OPTARG OPTIND PAGER PATH PIPESTATUS PPID \
    PREFIX PS0 PS1 PS2 PS3 PS4 PWD QLOGDIR RANDOM REPLY SECONDS SHELL SHELLOPTS SHLVL SRANDOM TMOUT TMPDIR \
    TZ TZDIR UID VISUAL BROWSER DIRSTACK LANG LANGUAGE LOCPATH TAPE VERSION_CONTROL cdpath path";
const RESERVED_STARTS: &str = "AWK BASH CARGO COMP_ CURL DYLD_ EPOCH GAWK GCONV GH_ GIT GLIBC GNUPG GO GREP_ \
    HIST JQ_ LC_ LD_ NODE NPM_ OPENSSL POSIX PROMPT_ PYENV PYTHON RIPGREP RTK_ RUST SIMPLE_BACKUP SQLITE SSH_ SSL \
    XDG_ npm_";

/// Variables that only choose how output looks.
const COSMETIC: &str = "CLICOLOR COLUMNS FORCE_COLOR GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT LANG LC_ALL \
    LC_COLLATE LC_CTYPE NO_COLOR TZ";
const PAGERS: &str = "GH_PAGER GIT_PAGER PAGER";

/// Programs only see such a variable if it was exported before, so only reserved names matter.
pub fn check_shell_variable(name: &str) -> Result<(), Unknown> {
    // GOPATH only tells `go` where to keep its cache.
    let has_reserved_start =
        name != "GOPATH" && RESERVED_STARTS.split(' ').any(|start| name.starts_with(start));
    let is_proxy = name.ends_with("_proxy") || name.ends_with("_PROXY");
    if !is_name(name) || lists(RESERVED, name) || has_reserved_start || is_proxy {
        return Err(Unknown::Variable(excerpt(name)));
    }
    Ok(())
}

/// For `NAME=value program`.
pub fn check_exported(name: &str, value: &Word) -> Result<(), Unknown> {
    let is_safe = match value.text() {
        Some(value) if lists(PAGERS, name) => matches!(value, "" | "cat"),
        // A locale or time zone may be given as a path.
        Some(value) => lists(COSMETIC, name) && !value.starts_with(['/', ':']) && !value.contains(".."),
        None => false,
    };
    if is_safe { Ok(()) } else { Err(Unknown::Variable(excerpt(name))) }
}
