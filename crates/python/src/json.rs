//! Python objects as JSON text, including those that `json.dumps` refuses or writes wrongly.

use pyo3::{
    prelude::*,
    types::{PyDict, PyInt, PyList, PyString},
};
use toolbatch::limits::MAX_BYTES;

use crate::{
    boundary::{past_limit, without_panic, write},
    text::{Part, parts_of},
    value::{Value, as_data, deeper},
};

/// `convert` turns any other object into something closer to JSON. `mend` replaces lone surrogates.
#[pyfunction]
#[pyo3(signature = (value, convert = None, *, mend = false))]
pub fn dumps<'py>(
    value: &Bound<'py, PyAny>,
    convert: Option<&Bound<'py, PyAny>>,
    mend: bool,
) -> PyResult<String> {
    without_panic(|| {
        let convert = match convert {
            Some(convert) => convert,
            None => as_data(value.py())?,
        };
        let mut writer = Writer { json: String::new(), convert, mends: mend };
        writer.value(value, 0)?;
        Ok(writer.json)
    })
}

/// A key that is not a string is named by its JSON text, as `json.dumps` does with numbers.
pub fn name_of<'py>(key: &Bound<'py, PyAny>, convert: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    if let Value::Text(name) = Value::of(key) {
        return Ok(name.clone());
    }
    let json = dumps(key, Some(convert), true)?;
    // Some, such as dates, are written as strings, and their names need no second pair of quotes.
    let name: String = serde_json::from_str(&json).unwrap_or(json);
    Ok(PyString::new(key.py(), &name))
}

struct Writer<'a, 'py> {
    json: String,
    convert: &'a Bound<'py, PyAny>,
    mends: bool,
}

impl<'py> Writer<'_, 'py> {
    fn value(&mut self, object: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        match Value::of(object) {
            Value::Null => self.json.push_str("null"),
            Value::Bool(truth) => self.json.push_str(&write(&truth)),
            Value::Int(int) => self.int(int)?,
            Value::Float(float) => self.float(float),
            Value::Text(text) => self.text(text)?,
            Value::List(list) => self.list(list, deeper(depth)?)?,
            Value::Dict(dict) => self.dict(dict, deeper(depth)?)?,
            Value::Other => self.value(&self.convert.call1((object,))?, deeper(depth)?)?,
        }
        if self.json.len() > MAX_BYTES {
            return Err(past_limit(format!("The value is larger than {} MiB.", MAX_BYTES >> 20)));
        }
        Ok(())
    }

    fn int(&mut self, int: &Bound<'py, PyInt>) -> PyResult<()> {
        let digits = match int.extract::<i64>() {
            Ok(small) => small.to_string(),
            Err(_) => {
                let written = int.py().get_type::<PyInt>().call_method1("__repr__", (int,));
                written
                    .map_err(|_| past_limit("A number has more digits than Python writes.".into()))?
                    .extract()?
            }
        };
        self.json.push_str(&digits);
        Ok(())
    }

    fn float(&mut self, float: f64) {
        self.json.push_str(&match float {
            f64::INFINITY => write(&"Infinity"),
            f64::NEG_INFINITY => write(&"-Infinity"),
            _ if float.is_nan() => write(&"NaN"),
            _ => write(&float),
        });
    }

    fn text(&mut self, text: &Bound<'py, PyString>) -> PyResult<()> {
        if let Ok(well_formed) = text.to_str() {
            self.json.push_str(&write(&well_formed));
            return Ok(());
        }
        self.json.push('"');
        for part in parts_of(text)? {
            match part {
                Part::Text(text) => {
                    let quoted = write(&text);
                    self.json.push_str(&quoted[1..quoted.len() - 1]);
                }
                Part::Surrogate(_) if self.mends => self.json.push(char::REPLACEMENT_CHARACTER),
                Part::Surrogate(unit) => self.json.push_str(&format!("\\u{unit:04x}")),
            }
        }
        self.json.push('"');
        Ok(())
    }

    fn list(&mut self, list: &Bound<'py, PyList>, depth: usize) -> PyResult<()> {
        self.json.push('[');
        for (index, item) in list.iter().enumerate() {
            if index > 0 {
                self.json.push(',');
            }
            self.value(&item, depth)?;
        }
        self.json.push(']');
        Ok(())
    }

    fn dict(&mut self, dict: &Bound<'py, PyDict>, depth: usize) -> PyResult<()> {
        self.json.push('{');
        for (index, (key, member)) in dict.iter().enumerate() {
            if index > 0 {
                self.json.push(',');
            }
            self.text(&name_of(&key, self.convert)?)?;
            self.json.push(':');
            self.value(&member, depth)?;
        }
        self.json.push('}');
        Ok(())
    }
}
