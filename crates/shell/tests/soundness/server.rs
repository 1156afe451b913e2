//! A loopback server that stands in for every host, and notes what it is asked.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{Receiver, Sender, channel},
};

pub struct Server {
    pub address: String,
    /// For each request, whether it could change something.
    pub may_change: Receiver<bool>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let (sender, may_change) = channel();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client may hang up at any point.
                answer(&stream, &sender).ok();
            }
        });
        Self { address, may_change }
    }
}

fn answer(mut stream: &TcpStream, may_change: &Sender<bool>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(request) = head.first() else { return Ok(()) };
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;

    let is_query = request.contains("/graphql") && !body.contains("mutation");
    let only_looks = request.starts_with("GET ") || request.starts_with("HEAD ") || is_query;
    may_change.send(!only_looks).ok();
    stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 11\r\nConnection: close\r\n\r\n{\"data\":{}}")
}
