//! Splits a server-sent event stream into each event's data, however it is chunked.

#[derive(Default)]
pub(super) struct Framer {
    /// The start of a line whose end has not arrived.
    line: Vec<u8>,
    data: Vec<u8>,
    after_return: bool,
}

impl Framer {
    pub fn push(&mut self, mut chunk: &[u8], on_data: &mut dyn FnMut(&[u8])) {
        while let [first, ..] = chunk {
            if std::mem::take(&mut self.after_return) && *first == b'\n' {
                chunk = &chunk[1..];
                continue;
            }
            let Some(end) = memchr::memchr2(b'\n', b'\r', chunk) else { break };
            if self.line.is_empty() {
                read_line(&chunk[..end], &mut self.data, on_data);
            } else {
                self.line.extend_from_slice(&chunk[..end]);
                read_line(&self.line, &mut self.data, on_data);
                self.line.clear();
            }
            self.after_return = chunk[end] == b'\r';
            chunk = &chunk[end + 1..];
        }
        self.line.extend_from_slice(chunk);
    }
}

fn read_line(line: &[u8], data: &mut Vec<u8>, on_data: &mut dyn FnMut(&[u8])) {
    if let Some(value) = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).strip_prefix(b"data:") {
        data.extend_from_slice(value);
        data.push(b'\n');
    } else if line.is_empty() && !data.is_empty() {
        on_data(data);
        data.clear();
    }
}
