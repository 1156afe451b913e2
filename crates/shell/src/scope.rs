//! What the shell may hold at one point of a command.

use std::rc::Rc;

use crate::word::{Rest, Word};

const MOST_FOLDERS: usize = 8;
const MOST_VARIABLES: usize = 32;
pub const LONGEST_PATH: usize = 4096;

/// Whatever passes a limit is forgotten, which is always safe.
#[derive(Clone, PartialEq)]
pub struct Scope {
    /// Several, after a `cd` that may have failed. `None` is any folder.
    pub folders: Option<Rc<[String]>>,
    /// Two scopes share a variable for as long as neither assigns it.
    variables: Vec<Rc<Variable>>,
}

#[derive(PartialEq)]
struct Variable {
    name: String,
    value: Word,
}

impl Scope {
    pub fn new(folder: Option<&str>) -> Self {
        let Some(folder) = folder else { return Self { folders: None, variables: Vec::new() } };
        let is_usable = folder.starts_with('/') && folder.len() <= LONGEST_PATH;
        Self {
            folders: is_usable.then(|| Rc::from([folder.to_owned()])),
            variables: vec![Rc::new(Variable { name: "HOME".to_owned(), value: Word::home() })],
        }
    }

    pub fn variable(&self, name: &str) -> Word {
        match self.variables.iter().find(|variable| variable.name == name) {
            Some(variable) => variable.value.clone(),
            None => Word::unknown(Rest::Text),
        }
    }

    pub fn in_home(&self, name: &str) -> Word {
        let mut path = self.variable("HOME");
        path.push("/");
        path.push(name);
        path
    }

    pub fn set(&mut self, name: &str, value: Word) {
        self.variables.retain(|variable| variable.name != name);
        if self.variables.len() < MOST_VARIABLES && name.len() + value.start.len() <= LONGEST_PATH {
            self.variables.push(Rc::new(Variable { name: name.to_owned(), value }));
        }
    }

    /// Keeps what holds whichever of the two the shell is in.
    pub fn merge(&mut self, other: &Self) {
        self.variables.retain(|ours| other.variables.iter().any(|theirs| Rc::ptr_eq(ours, theirs)));
        if self.folders == other.folders {
            return;
        }
        let (Some(ours), Some(theirs)) = (&self.folders, &other.folders) else {
            self.folders = None;
            return;
        };
        let mut all = ours.to_vec();
        all.extend(theirs.iter().filter(|folder| !ours.contains(folder)).cloned());
        self.folders = if all.len() <= MOST_FOLDERS { Some(all.into()) } else { None };
    }

    /// Every path that the word may name, or `None` if it may name any.
    ///
    /// A pattern may name any: one of its matches can be a link that leads out of its folder.
    pub fn paths(&self, word: &Word) -> Option<Vec<String>> {
        if word.rest != Rest::Nothing || word.start.len() > LONGEST_PATH {
            return None;
        }
        if word.is_in_home {
            return Some(vec![join("~", &word.start[1..])?]);
        }
        if word.start.starts_with('/') {
            return Some(vec![join("/", &word.start)?]);
        }
        self.folders.as_ref()?.iter().map(|folder| join(folder, &word.start)).collect()
    }
}

pub fn climbs(path: &str) -> bool {
    path.split('/').any(|segment| segment == "..")
}

fn join(folder: &str, relative: &str) -> Option<String> {
    // `cd` resolves `..` before links and programs after them, and one path cannot say both.
    if climbs(folder) && climbs(relative) {
        return None;
    }
    let mut path = folder.trim_end_matches('/').to_owned();
    for segment in relative.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
        path.push('/');
        path.push_str(segment);
    }
    if path.is_empty() {
        path.push('/');
    }
    (path.len() <= LONGEST_PATH).then_some(path)
}
