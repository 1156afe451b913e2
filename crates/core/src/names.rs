//! The one table of names. Each instance of a generic map would add a kilobyte or two to the download.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

/// A set of names or ids, each with a number if its user wants one.
#[derive(Default)]
pub(crate) struct Names<'a>(FxHashMap<Cow<'a, str>, usize>);

impl<'a> Names<'a> {
    pub fn with_capacity(names: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(names, Default::default()))
    }

    /// Gives the number that the name had before.
    #[inline(never)]
    pub fn set(&mut self, name: Cow<'a, str>, number: usize) -> Option<usize> {
        self.0.insert(name, number)
    }

    /// Gives whether the name is new.
    pub fn add(&mut self, name: Cow<'a, str>) -> bool {
        self.set(name, 0).is_none()
    }

    /// The number of a name, which is `next` if it is new.
    pub fn place_of(&mut self, name: Cow<'a, str>, next: usize) -> usize {
        self.get(&name).unwrap_or_else(|| {
            self.set(name, next);
            next
        })
    }

    #[inline(never)]
    pub fn get(&self, name: &str) -> Option<usize> {
        self.0.get(name).copied()
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// In no order.
    pub fn into_names(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.0.into_keys()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

impl<'a> FromIterator<Cow<'a, str>> for Names<'a> {
    /// Each name has the number of its first place.
    fn from_iter<I: IntoIterator<Item = Cow<'a, str>>>(names: I) -> Self {
        let mut all = Self::default();
        for (place, name) in names.into_iter().enumerate() {
            all.place_of(name, place);
        }
        all
    }
}
