//! What a call touches.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::path::{Files, locate};

/// What a call reads and writes. Two calls conflict when one writes what the other reads or writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    /// The tool declares nothing. It conflicts with every call of its batch.
    Undeclared,
    /// A declared field is missing. It conflicts with every call of its batch, and with any path in others.
    Unresolved {
        /// False for a tool that only reads.
        may_write: bool,
    },
    /// Writes nothing, and may read anything.
    ReadsAnything,
    /// Touches these paths and whatever is under them. A pattern stands for the folder that it searches.
    Paths {
        /// What it reads.
        reads: Vec<String>,
        /// What it writes; `None` for a tool that only reads.
        writes: Option<Vec<String>>,
    },
    /// An action of the named toolset, which runs as a sequence.
    Toolset(String),
}

/// What a tool says about one call. Resources are the values of its declared fields, as JSON.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Declaration {
    /// What the tool says of all its calls. `writes` outweighs it.
    pub read_only: Option<bool>,
    /// What the tool says of this call, having seen its input.
    pub call_is_read_only: Option<bool>,
    /// A list with a string, a number or a list of those for each declared field.
    pub reads: Option<Box<RawValue>>,
    /// The same for writes.
    pub writes: Option<Box<RawValue>>,
}

impl Access {
    /// A call that only reads these paths.
    pub fn reading<'p>(paths: impl IntoIterator<Item = &'p str>) -> Self {
        Self::Paths { reads: paths.into_iter().map(String::from).collect(), writes: None }
    }

    /// A call that writes these paths.
    pub fn writing<'p>(paths: impl IntoIterator<Item = &'p str>) -> Self {
        Self::Paths { reads: Vec::new(), writes: Some(paths.into_iter().map(String::from).collect()) }
    }

    /// Interprets a declaration. Relative paths are under `cwd`.
    pub fn declared(declaration: &Declaration, cwd: &str, files: &dyn Files) -> Self {
        let Declaration { read_only, call_is_read_only, reads, writes } = declaration;
        let may_write = match call_is_read_only.or(read_only.filter(|_| writes.is_none())) {
            Some(read_only) => !read_only,
            None => writes.is_some() || reads.is_none(),
        };
        if writes.is_none() && (may_write || reads.is_none()) {
            return if may_write { Self::Undeclared } else { Self::ReadsAnything };
        }
        let paths = |values: &Option<Box<RawValue>>| {
            values.as_ref().map_or(Some(Vec::new()), |values| {
                resources(values, &|path| locate(path, Some(cwd), files), 2)
            })
        };
        match (paths(reads), paths(writes)) {
            (Some(reads), Some(writes)) if may_write => Self::Paths { reads, writes: Some(writes) },
            (Some(reads), Some(writes)) => Self::Paths { reads: [reads, writes].concat(), writes: None },
            _ => Self::Unresolved { may_write },
        }
    }

    /// The access of a tool with this name and `type`, if it is the older single computer tool.
    pub fn of_computer_tool(name: &str, kind: &str) -> Option<Self> {
        let is_dated = |text: &str| {
            text.strip_prefix("computer_")
                .is_some_and(|date| date.starts_with(|first: char| first.is_ascii_digit()))
        };
        (name == "computer" || is_dated(name) || is_dated(kind)).then(|| Self::Toolset("computer".into()))
    }

    /// Whether the call can change anything.
    pub fn may_write(&self) -> bool {
        matches!(
            self,
            Self::Undeclared
                | Self::Unresolved { may_write: true }
                | Self::Paths { writes: Some(_), .. }
                | Self::Toolset(_)
        )
    }
}

/// `None` if any value names no resource.
fn resources(value: &RawValue, locate: &dyn Fn(&str) -> Vec<String>, depth: usize) -> Option<Vec<String>> {
    let json = value.get();
    match json.as_bytes().first()? {
        b'"' => Some(locate(&crate::json::unquote(json))),
        b'-' | b'0'..=b'9' => Some(locate(json)),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            let lists = items.into_iter().map(|item| resources(item, locate, depth.checked_sub(1)?));
            Some(lists.collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}
