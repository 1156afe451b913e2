//! A whole conversation: `cargo run --example weather`. It needs `ANTHROPIC_API_KEY`, and curl.

use std::{env, error::Error, io::Write, process};

use serde::Deserialize;
use serde_json::{Value, json};
use toolbatch::{RunOptions, Tool, Toolbox, request::API_VERSION};

#[derive(Deserialize)]
struct Place {
    city: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    let weather = Tool::new("get_weather", async |place: Place| Ok(format!("Mild in {}", place.city)))
        .input_schema(
            json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}),
        )
        .read_only();
    let tools = Toolbox::new([weather])?;
    let request = json!({
        "model": "claude-opus-5-6",
        "max_tokens": 1024,
        "messages": [{"role": "user", "content": "What's the weather in Oslo and in Lima?"}],
    });

    let finished = pollster::block_on(tools.run_loop(request, &RunOptions::default(), send))?;
    println!(
        "{} calls; {:?}: {}",
        finished.summary.stats.calls, finished.exit, finished.reply["content"][0]["text"]
    );
    Ok(())
}

/// Any HTTP client will do here.
async fn send(request: Value) -> Result<Value, Box<dyn Error>> {
    let key = env::var("ANTHROPIC_API_KEY").map_err(|_| "Set ANTHROPIC_API_KEY.")?;
    let address = env::var("ANTHROPIC_BASE_URL").unwrap_or("https://api.anthropic.com".into());
    let mut curl = process::Command::new("curl")
        .args([
            "--silent",
            "--header",
            "@-",
            "--json",
            &request.to_string(),
            &format!("{address}/v1/messages"),
        ])
        .stdin(process::Stdio::piped())
        .stdout(process::Stdio::piped())
        .spawn()?;
    // The key goes through the pipe, so that it is not in the list of processes.
    write!(
        curl.stdin.take().ok_or("curl has no input")?,
        "x-api-key: {key}\nanthropic-version: {API_VERSION}\n"
    )?;
    let reply: Value = serde_json::from_slice(&curl.wait_with_output()?.stdout)?;
    if reply["type"] == "error" { Err(reply.to_string().into()) } else { Ok(reply) }
}
