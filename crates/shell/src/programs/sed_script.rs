//! Reads a `sed` script far enough to tell that it names no file and runs nothing.

#[derive(PartialEq)]
pub enum Stop {
    MayWrite,
    /// A mistake, or another command that is not understood.
    Other,
}

impl Stop {
    fn at(byte: u8) -> Self {
        if byte == b'w' { Self::MayWrite } else { Self::Other }
    }
}

/// Passes scripts that only select, replace and print.
pub fn check(script: &str) -> Result<(), Stop> {
    let mut rest = script.as_bytes();
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            // Addresses, separators, and commands without an argument.
            b'0'..=b'9' | b'$' | b',' | b'+' | b'~' | b'!' | b' ' | b'\t' | b'\n' | b';' | b'{' | b'}' => {}
            b'=' | b'd' | b'D' | b'g' | b'G' | b'h' | b'H' | b'l' | b'n' | b'N' | b'p' | b'P' | b'q'
            | b'x' => {
                end_command(rest)?;
            }
            b'/' => skip_pattern(&mut rest, b'/')?,
            b's' => {
                let delimiter = *rest.split_off_first().ok_or(Stop::Other)?;
                if !delimiter.is_ascii_graphic() || b"\\[]".contains(&delimiter) {
                    return Err(Stop::Other);
                }
                skip_pattern(&mut rest, delimiter)?;
                skip_text(&mut rest, delimiter)?;
                let flags = rest.iter().take_while(|byte| b"gpiI0123456789".contains(byte)).count();
                rest = &rest[flags..];
                end_command(rest)?;
            }
            _ => return Err(Stop::at(byte)),
        }
    }
    Ok(())
}

fn end_command(rest: &[u8]) -> Result<(), Stop> {
    match rest.iter().find(|byte| **byte != b' ') {
        None | Some(b';' | b'\n' | b'}') => Ok(()),
        Some(byte) => Err(Stop::at(*byte)),
    }
}

/// Versions differ on whether a delimiter in brackets ends a pattern, so there must be none.
fn skip_pattern(rest: &mut &[u8], delimiter: u8) -> Result<(), Stop> {
    let mut pattern = skip_text(rest, delimiter)?;
    while let Some(byte) = pattern.split_off_first() {
        match byte {
            b'\\' => drop(pattern.split_off_first()),
            b'[' => pattern = after_brackets(pattern).ok_or(Stop::MayWrite)?,
            _ => {}
        }
    }
    Ok(())
}

fn after_brackets(pattern: &[u8]) -> Option<&[u8]> {
    let pattern = pattern.strip_prefix(b"^").unwrap_or(pattern);
    let mut rest = pattern.strip_prefix(b"]").unwrap_or(pattern);
    loop {
        rest = match rest {
            [b']', after @ ..] => return Some(after),
            [b'[', b':', class @ ..] => {
                let length = class.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
                class[length..].strip_prefix(b":]")?
            }
            [] | [b'[', b'.' | b'=', ..] => return None,
            [_, after @ ..] => after,
        };
    }
}

/// Returns what came before the delimiter.
fn skip_text<'a>(rest: &mut &'a [u8], delimiter: u8) -> Result<&'a [u8], Stop> {
    let whole = *rest;
    loop {
        match *rest.split_off_first().ok_or(Stop::Other)? {
            b'\\' => drop(rest.split_off_first()),
            b'\n' => return Err(Stop::Other),
            byte if byte == delimiter => return Ok(&whole[..whole.len() - rest.len() - 1]),
            _ => {}
        }
    }
}
