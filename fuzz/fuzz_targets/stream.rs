//! Any bytes as an SSE body: nothing panics, and chunking changes nothing.

#![no_main]

use toolbatch::batch::StreamReader;

fn read(body: &[u8], chunk: usize) -> String {
    let (mut reader, mut arrivals) = (StreamReader::default(), Vec::new());
    for chunk in body.chunks(chunk) {
        reader.push_bytes(chunk);
        arrivals.extend(reader.take_arrivals());
    }
    let mut rebuilt = reader.finish();
    rebuilt.arrivals.splice(..0, arrivals);
    serde_json::to_string(&rebuilt).unwrap()
}

libfuzzer_sys::fuzz_target!(|body: &[u8]| assert_eq!(read(body, 7), read(body, usize::MAX)));
