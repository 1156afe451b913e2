//! Writes the structure of a history of objects in the form of `crates/core/src/json/outline.rs`.
//! Payloads stay in Python, and core asks for the few that it needs.

use std::sync::LazyLock;

use pyo3::{
    prelude::*,
    pybacked::PyBackedStr,
    types::{PyBytes, PyDict, PyList, PyString},
};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use toolbatch::{host::Outline, limits::MAX_VALUES};

use crate::{
    boundary::{past_limit, write},
    json::{dumps, name_of},
    text::{Spelling, mended},
    value::{Value, as_data, deeper},
};

const NULL: u32 = 0;
const FALSE: u32 = 1;
const TRUE: u32 = 2;
const NUMBER: u32 = 3;
const STRING: u32 = 4;
const ARRAY: u32 = 5;
const OBJECT: u32 = 6;
const LONE_SURROGATE: u32 = 1 << 8;
const HELD: u32 = 2 << 8;
const LONGEST_LABEL: usize = 128;
/// The walk needs the GIL, and offers it to other threads after this many steps.
const STEPS_IN_TURN: usize = 1 << 18;
const RECENT_KEYS: usize = 61;
const MOST_STEPS: usize = 4 * MAX_VALUES;

#[derive(Clone, Copy, Default)]
struct Key {
    /// Placed as in the first word of a node.
    code: u32,
    is_payload: bool,
    is_label: bool,
    is_tag: bool,
}

const ITEM: Key = Key { code: 0, is_payload: false, is_label: false, is_tag: false };
const OTHER_NAME: Key = Key { code: 1 << 16, ..ITEM };
const OTHER_VALUE: Key = Key { code: 2 << 16, is_payload: true, ..ITEM };

struct Codes {
    keys: FxHashMap<String, Key>,
    words: FxHashMap<String, u32>,
}

static CODES: LazyLock<Codes> = LazyLock::new(|| {
    #[derive(Default, Deserialize)]
    struct Table {
        names: Vec<String>,
        payloads: Vec<bool>,
        labels: Vec<bool>,
        words: Vec<String>,
    }
    let Table { names, payloads, labels, words } =
        serde_json::from_str(&write(&Outline::keys())).unwrap_or_default();
    let key = |(code, name): (usize, String)| {
        let is_tag = name == "type" || name == "role";
        (name, Key { code: (code as u32) << 16, is_payload: payloads[code], is_label: labels[code], is_tag })
    };
    // The first codes stand for what has no listed name.
    Codes {
        keys: names.into_iter().enumerate().skip(3).map(key).collect(),
        words: words.into_iter().zip(0..).skip(1).map(|(word, code)| (word, code << 24)).collect(),
    }
});

/// What a node stands for.
enum Original {
    /// It can be read without the GIL.
    Text(PyBackedStr),
    Object(Py<PyAny>),
}

#[derive(Default)]
pub struct Outlined {
    nodes: Vec<[u8; 16]>,
    /// Each with a byte on either side, where JSON has its quotes.
    labels: String,
    originals: Vec<Original>,
}

impl Outlined {
    pub fn of(root: &Bound<PyAny>) -> PyResult<Self> {
        let outlined = Self { labels: " ".into(), ..Self::default() };
        let recent_keys = [const { None }; RECENT_KEYS];
        let mut walk = Walk { outlined, codes: &CODES, recent_keys, convert: as_data(root.py())?, steps: 0 };
        walk.add(root.clone(), ITEM, 0)?;
        walk.outlined.labels.push(' ');
        Ok(walk.outlined)
    }

    pub fn nodes(&self) -> &[u8] {
        self.nodes.as_flattened()
    }

    pub fn labels(&self) -> &str {
        &self.labels
    }

    pub fn object<'py>(&self, py: Python<'py>, node: usize) -> Bound<'py, PyAny> {
        match &self.originals[node] {
            Original::Text(text) => text.as_py_str().bind(py).clone().into_any(),
            Original::Object(object) => object.bind(py).clone(),
        }
    }

    pub fn next_sibling(&self, node: usize) -> usize {
        node + u32::from_ne_bytes(self.nodes[node].as_chunks().0[1]) as usize
    }

    /// A node's value as JSON. A string may be cut after `length` characters.
    pub fn payload(&self, node: usize, length: usize) -> PyResult<String> {
        match &self.originals[node] {
            Original::Text(text) => Ok(write(&&text[..text.ceil_char_boundary(length.saturating_mul(4))])),
            Original::Object(object) => Python::attach(|py| dumps(object.bind(py), None, false)),
        }
    }

    #[inline(always)]
    fn push(&mut self, words: [u32; 4], original: Original) {
        self.nodes.push(bytes_of(words));
        self.originals.push(original);
    }
}

#[inline(always)]
fn bytes_of(words: [u32; 4]) -> [u8; 16] {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(words.map(u32::to_ne_bytes).as_flattened());
    bytes
}

/// Each method gives [`LONE_SURROGATE`] if it has met one, and otherwise 0.
struct Walk<'a, 'py> {
    outlined: Outlined,
    codes: &'a Codes,
    /// By address, since the dicts of a history nearly always share their keys.
    recent_keys: [Option<(Bound<'py, PyAny>, Key)>; RECENT_KEYS],
    convert: &'a Bound<'py, PyAny>,
    steps: usize,
}

impl<'py> Walk<'_, 'py> {
    #[inline(always)]
    fn add(&mut self, object: Bound<'py, PyAny>, key: Key, depth: usize) -> PyResult<u32> {
        self.step(object.py())?;
        match object.cast_into_exact() {
            Ok(string) => self.add_text(string, key),
            Err(other) => self.add_other(other.into_inner(), key, depth),
        }
    }

    fn add_other(&mut self, object: Bound<'py, PyAny>, key: Key, depth: usize) -> PyResult<u32> {
        let (node, value) = (self.outlined.nodes.len(), Value::of(&object));
        let shape = match value {
            Value::Null => NULL,
            Value::Bool(false) => FALSE,
            Value::Bool(true) => TRUE,
            Value::Int(_) | Value::Float(_) => NUMBER,
            Value::Text(text) => return self.add_text(text.clone(), key),
            Value::List(_) => ARRAY,
            Value::Dict(_) => OBJECT,
            // Converse keeps images as bytes.
            Value::Other if object.is_instance_of::<PyBytes>() => OBJECT,
            Value::Other => {
                let flag = self.add(self.convert.call1((&object,))?, key, deeper(depth)?)?;
                self.outlined.originals[node] = Original::Object(object.unbind());
                return Ok(flag);
            }
        };
        self.outlined.push([0; 4], Original::Object(object.clone().unbind()));
        let flag = match value {
            _ if key.is_payload => self.inspect(&object, depth)?,
            Value::List(list) => self.add_items(list, deeper(depth)?)?,
            Value::Dict(dict) => self.add_members(dict, deeper(depth)?)?,
            _ => 0,
        };
        let size = (self.outlined.nodes.len() - node) as u32;
        self.outlined.nodes[node] = bytes_of([key.code | shape | flag, size, 0, 0]);
        Ok(flag)
    }

    fn add_items(&mut self, list: &Bound<'py, PyList>, depth: usize) -> PyResult<u32> {
        let mut flag = 0;
        for item in list {
            flag |= self.add(item, ITEM, depth)?;
        }
        Ok(flag)
    }

    fn add_members(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> PyResult<u32> {
        let mut flag = 0;
        for (name, member) in dict {
            let key = self.key_named(&name);
            if key.is_none() {
                flag |= self.add_text(name_of(&name, self.convert)?, OTHER_NAME)?;
            }
            flag |= self.add(member, key.unwrap_or(OTHER_VALUE), depth)?;
        }
        Ok(flag)
    }

    #[inline(always)]
    fn key_named(&mut self, name: &Bound<'py, PyAny>) -> Option<Key> {
        let slot = &mut self.recent_keys[name.as_ptr().addr() % RECENT_KEYS];
        if let Some((recent, key)) = slot
            && recent.is(name)
        {
            return Some(*key);
        }
        let key = *self.codes.keys.get(name.cast::<PyString>().ok()?.to_str().ok()?)?;
        *slot = Some((name.clone(), key));
        Some(key)
    }

    #[inline(always)]
    fn add_text(&mut self, string: Bound<'py, PyString>, key: Key) -> PyResult<u32> {
        let head = key.code | STRING;
        if string.code_point_len()? > LONGEST_LABEL
            && let Spelling::Wide(units) = Spelling::of(&string)?
        {
            let words = held(head, u16::from_ne_bytes(units.all()[0]).into(), units.all().len());
            self.outlined.push(words, Original::Object(string.into_any().unbind()));
            return Ok(0);
        }
        let Ok(text) = PyBackedStr::try_from(string.clone()) else {
            return self.add_broken_text(string, head);
        };
        let word = if key.is_tag { self.codes.words.get(&*text) } else { None };
        let words = if let Some(word) = word {
            [head | word, 1, 0, text.len() as u32 + 2]
        } else if key.is_label && text.len() <= LONGEST_LABEL && text.is_ascii() {
            let start = self.outlined.labels.len() as u32 - 1;
            self.outlined.labels.push_str(&text);
            [head, 1, start, start + text.len() as u32 + 2]
        } else {
            held(head, first_character(&text), text.len())
        };
        self.outlined.push(words, Original::Text(text));
        Ok(0)
    }

    #[cold]
    fn add_broken_text(&mut self, string: Bound<'py, PyString>, head: u32) -> PyResult<u32> {
        let (text, _) = mended(&string)?;
        let words = held(head | LONE_SURROGATE, first_character(&text), text.len());
        self.outlined.push(words, Original::Object(string.into_any().unbind()));
        Ok(LONE_SURROGATE)
    }

    /// Looks through a payload, which gets no nodes.
    fn inspect(&mut self, object: &Bound<'py, PyAny>, depth: usize) -> PyResult<u32> {
        self.step(object.py())?;
        let mut flag = 0;
        match Value::of(object) {
            Value::Text(text) if is_broken(text)? => flag = LONE_SURROGATE,
            Value::List(list) => {
                for item in list {
                    flag |= self.inspect(&item, deeper(depth)?)?;
                }
            }
            Value::Dict(dict) => {
                for (name, member) in dict {
                    flag |= self.inspect(&name, depth)? | self.inspect(&member, deeper(depth)?)?;
                }
            }
            Value::Other if !object.is_instance_of::<PyBytes>() => {
                flag = self.inspect(&self.convert.call1((object,))?, deeper(depth)?)?;
            }
            _ => {}
        }
        Ok(flag)
    }

    #[inline(always)]
    fn step(&mut self, py: Python) -> PyResult<()> {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_IN_TURN) { self.end_turn(py) } else { Ok(()) }
    }

    #[cold]
    fn end_turn(&self, py: Python) -> PyResult<()> {
        if self.steps > MOST_STEPS || self.outlined.nodes.len() > MAX_VALUES {
            return Err(past_limit(format!("The input has more than {MAX_VALUES} values.")));
        }
        py.detach(|| {});
        py.check_signals()
    }
}

/// The node of a string that stays here.
#[inline(always)]
fn held(head: u32, first_character: u32, most_characters: usize) -> [u32; 4] {
    [head | HELD, 1, first_character, u32::try_from(most_characters).unwrap_or(u32::MAX)]
}

#[inline(always)]
fn first_character(text: &str) -> u32 {
    text.chars().next().map_or(0, u32::from)
}

fn is_broken(string: &Bound<PyString>) -> PyResult<bool> {
    if string.code_point_len()? <= LONGEST_LABEL {
        return Ok(string.to_str().is_err());
    }
    Ok(matches!(Spelling::of(string)?, Spelling::Broken))
}
