//! What bash takes for a name, and lists of names.

pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_name(text: &str) -> bool {
    text.bytes().all(is_in_name) && text.bytes().next().is_some_and(|byte| !byte.is_ascii_digit())
}

/// Whether `name` is among `names`, which have a space between them.
pub fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}
