//! Reads the log of `strace`.

use std::path::{Path, PathBuf};

pub const FLAGS: [&str; 7] =
    ["-f", "-y", "-qq", "-xx", "--seccomp-bpf", "--trace=%file,getdents64,fchdir", "-o"];

pub struct Access {
    pub path: PathBuf,
    pub follows_link: bool,
    /// It read a folder's entries, as against passing through the folder.
    pub is_listing: bool,
}

pub fn read(log: &Path, folder: &Path) -> Vec<Access> {
    let text = std::fs::read_to_string(log).unwrap();
    // Older calls name no folder, so once a program changes folder their relative paths cannot be placed.
    let folder = (!text.contains("chdir(")).then_some(folder);
    let accesses: Vec<Access> = text.lines().filter_map(|line| access(line, folder)).collect();
    assert!(!accesses.is_empty(), "strace saw nothing");
    accesses
}

/// As in `7 openat(AT_FDCWD</app>, "a", O_RDONLY) = 3`, but with each path in hexadecimal.
fn access(line: &str, folder: Option<&Path>) -> Option<Access> {
    let (call, arguments) = line.split_once('(')?;
    let call = call.split(' ').next_back()?;
    if call == "getdents64" {
        let path = decode(arguments.split_once('<')?.1.split_once('>')?.0);
        return Some(Access { path, follows_link: true, is_listing: true });
    }
    let (before, rest) = arguments.split_once('"')?;
    let name = decode(rest.split_once('"')?.0);
    if name.as_os_str().is_empty() || call == "getcwd" {
        return None;
    }
    let path = match before.split_once('<') {
        _ if name.is_absolute() => name,
        Some((_, base)) => decode(base.split_once('>')?.0).join(name),
        None => folder?.join(name),
    };
    let spares_link = ["lstat", "lget", "llist", "readlink", "unlink", "rename", "mkdir", "rmdir"];
    Some(Access {
        path,
        follows_link: !rest.contains("NOFOLLOW") && !spares_link.iter().any(|start| call.starts_with(start)),
        is_listing: false,
    })
}

fn decode(escaped: &str) -> PathBuf {
    let bytes: Vec<u8> =
        escaped.split("\\x").filter_map(|digits| u8::from_str_radix(digits, 16).ok()).collect();
    String::from_utf8_lossy(&bytes).into_owned().into()
}
