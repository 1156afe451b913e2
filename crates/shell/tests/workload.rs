//! How much of what real agents typed is understood. The commands are only parsed.

use serde_json::Value;

const LONGEST_COUNTED_MS: f64 = 60_000.0;
const SHARE_IN_THE_MANUAL: f64 = 0.73;

#[test]
fn most_real_commands_are_understood() {
    let Some(batches) = workload() else {
        // Unlike `eprintln!`, this is not captured.
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped: ../shared/workload is absent\n")
            .unwrap();
        return;
    };
    let mut commands = Vec::new();
    for line in batches.lines() {
        let batch: Value = serde_json::from_str(line).unwrap();
        for call in batch["calls"].as_array().unwrap().iter().filter(|call| call["name"] == "Bash") {
            let found =
                toolbatch_shell::effects(call["input"]["command"].as_str().unwrap(), batch["cwd"].as_str());
            commands.push((found.is_ok(), call["durationMs"].as_f64().unwrap().min(LONGEST_COUNTED_MS)));
        }
    }
    let understood = || commands.iter().filter(|(is_understood, _)| *is_understood);
    let share = understood().count() as f64 / commands.len() as f64;
    let time = understood().map(|(_, ms)| ms).sum::<f64>() / commands.iter().map(|(_, ms)| ms).sum::<f64>();
    println!("{:.1}% of {} commands, {:.1}% of their time", share * 100.0, commands.len(), time * 100.0);
    assert!(share >= SHARE_IN_THE_MANUAL, "{share}");
}

fn workload() -> Option<String> {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/workload/batches.jsonl"))
        .ok()
}
