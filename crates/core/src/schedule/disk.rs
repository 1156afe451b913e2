//! The real file system, for hosts that run natively.

use std::{
    fs,
    path::{Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;

use super::path::{Files, Found};

const MOST_STEPS: usize = 256;

/// Follows links on this machine's file system.
pub struct Disk;

impl Files for Disk {
    fn home(&self) -> Option<String> {
        std::env::home_dir()?.to_str().map(String::from)
    }

    fn find(&self, path: &str) -> Option<Found> {
        let real = follow(Path::new(path), MOST_STEPS);
        let file = fs::metadata(&real).ok();
        Some(Found {
            path: real.to_string_lossy().trim_start_matches(r"\\?\").into(),
            is_folder: file.as_ref().is_some_and(fs::Metadata::is_dir),
            identity: file.filter(fs::Metadata::is_file).and_then(identity),
        })
    }

    fn compose(&self, text: &str) -> String {
        text.nfc().collect()
    }
}

/// Like `canonicalize`, but for a file that may not exist yet.
fn follow(path: &Path, steps: usize) -> PathBuf {
    if let Ok(real) = fs::canonicalize(path) {
        return real;
    }
    let (Some(parent), Some(name), 1..) = (path.parent(), path.file_name(), steps) else {
        return path.into();
    };
    let folder = follow(parent, steps - 1);
    match fs::read_link(path) {
        Ok(target) => follow(&folder.join(target), steps / 2),
        Err(_) => folder.join(name),
    }
}

#[cfg(unix)]
fn identity(file: fs::Metadata) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    (file.nlink() > 1).then(|| format!("{}:{}", file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(_: fs::Metadata) -> Option<String> {
    None
}
