//! Adds up the tokens of a loop and of the loops inside it.

use std::sync::{Arc, Mutex};

use serde_json::value::RawValue;

use super::stream::object::{Object, object, raw};

/// A running total, which also counts toward the totals around it.
#[derive(Clone, Default)]
pub(crate) struct Tally(Arc<Node>);

#[derive(Default)]
struct Node {
    total: Mutex<Object>,
    outer: Option<Tally>,
}

impl Tally {
    pub fn inside(outer: Option<Self>) -> Self {
        Self(Arc::new(Node { total: Mutex::default(), outer }))
    }

    pub fn add(&self, usage: &Object) {
        if let Ok(mut total) = self.0.total.lock() {
            add_counts(&mut total, usage, 4);
        }
        self.0.outer.iter().for_each(|outer| outer.add(usage));
    }

    /// The sums, in the shape of a reply's `usage`. `None` before the first reply.
    pub fn total(&self) -> Option<Box<RawValue>> {
        self.0.total.lock().ok().filter(|total| !total.is_empty()).map(|total| raw(&*total))
    }
}

fn add_counts(total: &mut Object, usage: &Object, depth: usize) {
    for (name, value) in usage {
        let so_far = total.get(name);
        if let Ok(count) = value.get().parse::<u64>() {
            let sum = so_far.and_then(|sum| sum.get().parse::<u64>().ok()).unwrap_or(0).saturating_add(count);
            total.insert(name.clone(), raw(&sum));
        } else if depth > 0
            && value.get().starts_with('{')
            && let Some(counts) = object(value)
        {
            let mut sums = so_far.and_then(|sums| object(sums)).unwrap_or_default();
            add_counts(&mut sums, &counts, depth - 1);
            total.insert(name.clone(), raw(&sums));
        }
    }
}
