use toolbatch::{Options, RULES, check};

use super::Credentials;
use crate::model::json::quoted;

/// `§` stands for the credential.
const NAMED: [&str; 56] = [
    "curl -H 'x-api-key: §' https://example.com",
    "curl -H \"X-Api-Key:§\" https://example.com",
    "curl --header 'api-key: §'",
    "curl -H 'x-goog-api-key: §'",
    "curl -H 'Authorization: Bearer §'",
    "curl -H 'authorization: Basic §'",
    "curl -H 'Proxy-Authorization: §'",
    "curl -H 'Cookie: theme=dark; session=§'",
    "curl -H 'X-Amz-Security-Token: §'",
    "Authorization: AWS4-HMAC-SHA256 Credential=a/b, SignedHeaders=host, Signature=§",
    "curl -b 'session=§' https://example.com",
    "curl --cookie session=§ https://example.com",
    "curl -u me:§ https://example.com",
    "curl -sSu 'me:§' https://example.com",
    "curl -ume:§ https://example.com",
    "curl --user=§: https://example.com",
    "curl --aws-sigv4 aws:amz --user \"id:§\"",
    "curl --oauth2-bearer § https://example.com",
    "https://me:§@example.com/v1",
    "postgres://me:§@db/main",
    "https://example.com/v1?key=§&alt=sse",
    "https://example.com/v1?alt=sse&api_key=§",
    "https://example.com/a?b=c\\u0026token=§",
    "https://example.com/a?X-Amz-Signature=§",
    "export ANTHROPIC_API_KEY=§",
    "export ANTHROPIC_AUTH_TOKEN=\"§\"",
    "AWS_SECRET_ACCESS_KEY='§' AWS_REGION=eu-west-1 node app.js",
    "AWS_BEARER_TOKEN_BEDROCK=§",
    "GITHUB_TOKEN=§",
    "$env:ANTHROPIC_API_KEY = \"§\"",
    "${ANTHROPIC_API_KEY:-§}",
    "os.environ[\"ANTHROPIC_API_KEY\"] = \"§\"",
    "aws_secret_access_key = §\nregion = eu-west-1",
    "Anthropic(api_key='§')",
    "new Anthropic({ apiKey: \"§\" })",
    "api_key: str = \"§\"",
    "{\"type\":\"url\",\"authorization_token\":\"§\"}",
    "{'headers': {'x-api-key': '§', 'accept': '*/*'}}",
    "{\"Authorization\": \"Bearer §\"}",
    "{\"X-Api-Key\": [\"§\"]}",
    "{\"X-Api-Key\": [\n  \"first12345\",\n  \"§\"\n]}",
    "{\"Set-Cookie\": [\"theme=dark\", \"session=§\"]}",
    "{'user': ['me'], 'password': ['§']}",
    "{\"client_secret\":[\"§\"]}",
    "{\"api_keys\": [\"first12345\", \"§\"]}",
    "{\"password\": {\"value\": \"§\", \"is_set\": true}}",
    "{\"name\": \"x-api-key\", \"value\": \"§\"}",
    "- name: API_KEY\n  value: §",
    "{\"client_secret\": \"§\", \"refresh_token\": \"§\"}",
    "{\"SecretAccessKey\": \"§\"}",
    "password: §\nuser: me",
    "Server=db;Password=§;Pooling=true",
    "mytool --api-key § --verbose",
    "mytool --password=§",
    "echo 'password='\\''§'\\'''",
    "{\"password\": \"it's a \\\"§\\\" phrase\"}",
];

fn without(text: &str) -> String {
    Credentials::default().hidden_in(text)
}

/// The text itself, in a JSON string, and in a JSON string in another.
fn depths(text: &str) -> [String; 3] {
    [text.into(), quoted(text), quoted(&quoted(text))]
}

/// Put together here, so that no scanner takes this file for a leak.
fn shaped() -> Vec<String> {
    let rest = "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1Fg5Js0Ca2Ue";
    let prefixes = ["sk-ant-api03-", "sk-ant-oat01-", "sk-proj-", "AIza", "ya29.", "1//0", "ghp_", "xoxb-1-"];
    let mut keys: Vec<String> = prefixes.iter().map(|prefix| [prefix, rest].concat()).collect();
    keys.push(["AKIA", "Q7LM2XV9RT4KP8WN"].concat());
    keys.push(["ABSK", "QmVkcm9ja0FQSUtleS", rest, "+/="].concat());
    keys.push(["eyJ", "hbGciOiJIUzI1NiJ9.", "eyJ", "zdWIiOiIxIn0.", rest].concat());
    keys
}

#[test]
fn a_named_credential_goes_at_any_depth_of_escaping() {
    for credential in ["Zq7Lm2Xv9Rt4Kp8W", "my-own-words", "opensesame"] {
        for form in NAMED.iter().filter(|form| credential.len() > 10 || !form.contains("Proxy")) {
            for (depth, text) in depths(&form.replace('§', credential)).iter().enumerate() {
                let clean = without(text);
                assert!(!clean.contains(credential), "{clean}");
                assert!(depth == 0 || serde_json::from_str::<String>(&clean).is_ok(), "{clean}");
                assert_eq!(without(&clean), clean);
            }
        }
    }
}

#[test]
fn only_the_credential_goes() {
    for (text, clean) in [
        ("-H 'x-api-key: abc' -d '{}'", "-H 'x-api-key: REDACTED' -d '{}'"),
        ("Authorization: Bearer abc.def\nAccept: */*", "Authorization: Bearer REDACTED\nAccept: */*"),
        ("https://a:b@c.example/?key=k3y&alt=sse", "https://REDACTED@c.example/?key=REDACTED_3&alt=sse"),
        ("[(b'x-api-key', b'Zq7Lm2Xv9')]", "[(b'x-api-key', b'REDACTED')]"),
        ("setx ANTHROPIC_API_KEY \"Zq7Lm2Xv9\"", "setx ANTHROPIC_API_KEY \"REDACTED\""),
        (
            "-----BEGIN EC PRIVATE KEY-----\nZq7Lm2Xv9Rt4Kp8Wn3\nYb6",
            "-----BEGIN EC PRIVATE KEY-----\nREDACTED",
        ),
        ("Send bearer Zq7Lm2Xv9, then", "Send bearer REDACTED, then"),
        ("{\"password\": 123456, \"a\": 1}", "{\"password\": 1, \"a\": 1}"),
        ("[\"password: 'cut off\", \"it's\"]", "[\"password: 'REDACTED\", \"it's\"]"),
        (
            "\"-----BEGIN PRIVATE KEY-----\\nZq7Lm2Xv9Rt4Kp8Wn3\\nYb6+/==\\n-----END PRIVATE KEY-----\\n\"",
            "\"-----BEGIN PRIVATE KEY-----\\nREDACTED-----END PRIVATE KEY-----\\n\"",
        ),
    ] {
        assert_eq!(without(text), clean);
    }
}

#[test]
fn a_key_of_a_known_shape_goes_wherever_it_stands() {
    for key in shaped() {
        for form in ["§", "It is §.", "one\n§\ntwo", "ключ§", "a%20§", "(§)"] {
            for text in depths(&form.replace('§', &key)) {
                assert_eq!(without(&text), text.replace(&key, "REDACTED"));
            }
        }
    }
    assert_eq!(without(&format!("\u{1b}[31m{}", shaped()[0])), "\u{1b}[31mREDACTED");
}

#[test]
fn code_and_prose_about_credentials_stay() {
    for text in [
        "curl -H \"x-api-key: $ANTHROPIC_API_KEY\" -H \"Authorization: Bearer ${TOKEN}\" -u \"$USER:$PASS\"",
        "{\"max_tokens\": 1024, \"token\": \"the\", \"key\": \"Enter\", \"password\": null, \"secret\": true}",
        "{\"properties\": {\"api_key\": {\"type\": \"string\"}}, \"required\": [\"password\", \"address_line1\"]}",
        "{\"content\": \"Enter the password:\", \"role\": \"user\"}",
        "{\"signature\": \"EqQBCkYIBxgCKkD3a9\", \"next_page_token\": \"CAESBk9zbG8x2\"}",
        "{\"api_key\": \"Your key from the console\"}",
        "const token = await getToken(); const apiKey = process.env.API_KEY;",
        "def login(password: str, api_key: Optional[str] = None):\n    self.password = password\n",
        "Client(api_key=api_key, password=args.password, token=token2())",
        "interface A { password: string; apiKey: Key }",
        "if (password === other || secret == 1) Token::new()",
        "The password: must be long. Authorization: required for all. A bearer of news.",
        "invalid x-api-key: please check it",
        "git clone ssh://git@example.com/a; curl a; docker run -u 1000:1000 b; date -u +%H:%M",
        "task-ant-colony and sk-learn-is-a-library-for-python, in ASIA",
        "fetch(url, { credentials: \"include\" })",
        "if state == 'AUTH':\n    headers['Authorization'] = 'Basic %s' % login",
        "PWD=/home/user1/project",
        "{\"password\": [\"This field is required.\"], \"tokens\": [\"internationalization\"]}",
        "secrets = [name for name in names]",
    ] {
        for text in depths(text) {
            assert_eq!(without(&text), text);
        }
    }
}

#[test]
fn a_credential_that_is_named_once_goes_everywhere() {
    let mut credentials = Credentials::default();
    credentials.learn_from("x-api-key: Zq7Lm2Xv9, api-key: Zq7Lm2Xv9a, \"password\": \"assistant\"");
    credentials.learn_key("plainwords");
    credentials.learn_key("user");
    assert_eq!(
        credentials.remove_from("assistant, user: Zq7Lm2Xv9b Zq7Lm2Xv9a myplainwords").unwrap(),
        "assistant, user: REDACTEDb REDACTED_2 myREDACTED_4"
    );
}

fn verdict(history: &str) -> Vec<(&'static str, String)> {
    let report = check(history, &Options::default()).unwrap_or_else(|error| panic!("{error}: {history}"));
    report.diagnostics.into_iter().map(|diagnostic| (diagnostic.rule.into(), diagnostic.path)).collect()
}

#[test]
fn a_history_is_judged_the_same_without_its_credentials() {
    let keys = shaped();
    for rule in RULES {
        assert_eq!(without(rule.example), rule.example);
        for form in NAMED {
            let said = quoted(&form.replace('§', "Zq7Lm2Xv9Rt4Kp8W"));
            let history = rule.example.replace("\"What is the weather?\"", &said);
            let history = history.replace("toolu_a", &keys[0]).replace("toolu_b", &keys[1]);
            let command = format!("curl -u a:b host -d '{}'", history.replace('\'', "'\\''"));
            for text in [history, command] {
                assert_eq!(verdict(&without(&text)), verdict(&text), "{text}");
            }
        }
    }
}

/// Were one left, the scan would read it again from each name in it.
#[test]
fn a_long_run_of_names_is_taken_as_one_credential() {
    for name in ["Cookie:", "Cookie: a=$B;", "Authorization:", "some_key:a.", "password=", "token:$"] {
        assert!(without(&name.repeat(2000)).len() < 250, "{name}");
    }
}

#[test]
fn any_mix_of_names_quotes_and_escapes_stays_json() {
    let pieces = [
        "password",
        "x-api-key",
        "Cookie",
        "Authorization",
        "Bearer ",
        "curl -u ",
        "://",
        "@",
        ":",
        "=",
        " ",
        "\"",
        "'",
        "\\",
        "\n",
        ",",
        "}",
        "[",
        "n1234abcd",
        "é",
        "PRIVATE KEY-----",
        "Zq7Lm2Xv9Rt4Kp8W",
        "%3",
        "$",
    ];
    let mut seed = 1_u64;
    let mut piece = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        pieces[(seed >> 33) as usize % pieces.len()]
    };
    for _ in 0..30_000 {
        let [first, key, second] = [9, 2, 6].map(|length| (0..length).map(|_| piece()).collect::<String>());
        without(&first);
        let json = format!("[{},{{{}:{}}},\"end\"]", quoted(&first), quoted(&key), quoted(&second));
        let clean = without(&json);
        let read =
            serde_json::from_str::<(String, std::collections::BTreeMap<String, String>, String)>(&clean);
        assert!(read.is_ok(), "{json} became {clean}");
    }
}
