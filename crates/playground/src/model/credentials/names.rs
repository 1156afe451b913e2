//! What a header's, field's, variable's or flag's name says about its value.

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// A scheme and a credential.
    Authorization,
    Cookie,
    /// Anything at all, spaces included.
    Password,
    /// One word.
    Key,
    /// Perhaps a credential: a `token` may be a word of a text as well.
    Token,
    /// Seldom a credential.
    Doubtful,
}

const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const KEYS: [&str; 19] = [
    "apikey",
    "secret",
    "accesskey",
    "accesskeyid",
    "secretkey",
    "privatekey",
    "subscriptionkey",
    "accountkey",
    "masterkey",
    "authkey",
    "accesstoken",
    "authtoken",
    "authorizationtoken",
    "refreshtoken",
    "sessiontoken",
    "securitytoken",
    "apitoken",
    "bearertoken",
    "bearer",
];
const TOKENS: [&str; 4] = ["token", "auth", "credential", "credentials"];
/// Tokens and keys that open nothing.
const HARMLESS: [&str; 13] = [
    "pagetoken",
    "nexttoken",
    "continuationtoken",
    "cachekey",
    "sortkey",
    "primarykey",
    "foreignkey",
    "partitionkey",
    "publickey",
    "idempotencykey",
    "objectkey",
    "issuekey",
    "s3key",
];
const LONGEST_NAME: usize = 80;

/// A quick test that every such name passes, and few other words.
pub fn hints_at_credential(word: &str) -> bool {
    word.as_bytes().windows(3).any(|letters| {
        matches!(
            &[letters[0], letters[1], letters[2]].map(|letter| letter.to_ascii_lowercase()),
            b"key" | b"tok" | b"sec" | b"pas" | b"pwd" | b"aut" | b"coo" | b"cre" | b"sig" | b"cod" | b"bea"
        )
    })
}

/// As an environment variable is written.
pub fn is_upper_case(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub fn meaning(name: &str, is_in_query: bool) -> Option<Meaning> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let mut letters = name.to_ascii_lowercase();
    letters.retain(|letter| letter.is_ascii_alphanumeric());
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    let is_setting = is_in_query || name.contains('-') || is_upper_case(name) && name.contains('_');
    let meaning = match &*letters {
        _ if ends_in(&HARMLESS) => return None,
        "cookie" | "cookies" | "setcookie" => Meaning::Cookie,
        "key" if is_in_query => Meaning::Key,
        "key" => return None,
        "code" if is_in_query => Meaning::Doubtful,
        "pwd" | "pass" if name != "PWD" => Meaning::Token,
        _ if is_in_query && ends_in(&["sig", "signature"]) => Meaning::Key,
        _ if ends_in(&["authorization"]) => Meaning::Authorization,
        _ if ends_in(&PASSWORDS) || name.ends_with("_PASS") || name.ends_with("_PWD") => Meaning::Password,
        _ if ends_in(&KEYS) || letters == "awsbearertokenbedrock" => Meaning::Key,
        _ if ends_in(&["token"]) && is_setting => Meaning::Key,
        _ if ends_in(&TOKENS) || ends_in(&["key"]) && is_setting => Meaning::Token,
        _ if ends_in(&["key"]) || letters.contains("apikey") || letters.contains("secretkey") => {
            Meaning::Doubtful
        }
        _ => return None,
    };
    Some(meaning)
}
