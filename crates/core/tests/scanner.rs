//! The scanner, against serde_json.

use toolbatch::{Options, check};

#[test]
fn the_scanner_agrees_with_serde_json() {
    let pieces = [
        "\\",
        "\\\\",
        "\\\"",
        "\"",
        "\\n",
        "\\u00e9",
        "\\ud83d\\ude00",
        "\\u12",
        "\\x",
        "\n",
        "é",
        "😀",
        "-",
        "0",
        "1e5",
        ".",
        ",",
        ":",
        "[",
        "]",
        "{",
        "}",
        "null",
        " ",
    ];
    for seed in 0..30_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let filler: String = (0..rng.usize(..60))
            .map(|_| {
                rng.choice([
                    "a",
                    "abcdefgh",
                    "abcdefghijklmnop\\n",
                    "abcdefghijklmnopqrstuvwxyz",
                    "\\u0436\\u043A",
                    "\\\\",
                    "\\\"",
                    "\\t",
                    "\\r",
                    "ж",
                ])
                .unwrap()
            })
            .collect();
        let mut value = format!(r#"{{"a":[1,-2.5e3,true,"{filler}",{{}}],"b":"{filler}"}}"#);
        for _ in 0..rng.usize(..3) {
            value
                .insert_str(value.floor_char_boundary(rng.usize(..value.len())), rng.choice(pieces).unwrap());
        }
        let text = format!(
            r#"[{{"role":"user","content":"x","{}":{value}}}]"#,
            rng.choice(["extra", "source"]).unwrap()
        );
        let is_plain_json = check(&text, &Options::default())
            .is_ok_and(|report| report.format == toolbatch::Format::Messages);
        assert_eq!(is_plain_json, serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(), "{text}");
    }
}
