//! A session's tools and settings as a program for the npm package.

use toolbatch::{
    batch::Strategy,
    request::{Draft, pretty},
};

use super::{
    conversation::{opening_request, schema_of, streamed},
    json::quoted,
    session::Session,
    setup::Tool,
};

/// Each tool answers with its first scripted output.
pub fn toolbox_code(session: &Session) -> String {
    let mut code =
        "import Anthropic from \"@anthropic-ai/sdk\";\nimport { toolbox } from \"toolbatch\";\n".to_owned();
    if session.tools.iter().any(|tool| !tool.shell.is_empty()) {
        code += "import { shell } from \"toolbatch/shell\";\n";
    }
    let mut tools = Vec::new();
    for (index, tool) in session.tools.iter().enumerate() {
        if session.tools[..index].iter().all(|earlier| earlier.name != tool.name) {
            tools.push(format!("{}: {}", key(&tool.name), braced(&fields(session, tool))));
        }
    }
    let mut arguments = braced(&tools);
    let options = options(session);
    if !options.is_empty() {
        arguments += &format!(", {}", braced(&options));
    }
    // The loop adds the tools.
    let request = Draft { tools: Vec::new(), ..opening_request(session) }.build();
    let request = if session.streaming { streamed(&request) } else { request };
    code + &format!(
        "\nconst client = new Anthropic();\nconst tools = toolbox({arguments});\n\n\
        const {{ reply }} = await tools.loop(client, {});\nconsole.log(reply.content);\n",
        literal(&request)
    )
}

fn fields(session: &Session, tool: &Tool) -> Vec<String> {
    let mut fields = Vec::new();
    if !tool.description.is_empty() {
        fields.push(format!("description: {}", text(&tool.description)));
    }
    if !tool.shell.is_empty() {
        fields.push(format!("access: shell({})", text(&tool.shell)));
    }
    for (name, declared) in [("reads", &tool.reads), ("writes", &tool.writes)] {
        if !declared.is_empty() && tool.shell.is_empty() {
            fields.push(format!(
                "{name}: [{}]",
                declared.iter().map(|field| text(field)).collect::<Vec<_>>().join(", ")
            ));
        }
    }
    if tool.read_only && tool.shell.is_empty() {
        fields.push("readOnly: true".into());
    }
    if tool.delegates {
        fields.push("delegates: true".into());
    }
    fields.push(format!("input_schema: {}", literal(&schema_of(tool))));
    fields.push(format!("run: {}", run(session, tool)));
    fields
}

fn run(session: &Session, tool: &Tool) -> String {
    if tool.delegates {
        return format!(
            "async (input, context) => {{\n  const messages = [{{ role: \"user\", content: JSON.stringify(input) }}];\n  \
            const {{ reply }} = await context.loop(client, {{ model: {}, max_tokens: {}, messages }});\n  \
            return reply.content.filter((block) => block.type === \"text\");\n}}",
            text(&session.model),
            session.token_limit()
        );
    }
    let mut calls = session.turns.iter().flat_map(|turn| turn.all_calls());
    let output = calls.find(|call| call.name == tool.name).map_or("OK", |call| &call.output);
    format!("async (input) => {}", text(output))
}

fn options(session: &Session) -> Vec<String> {
    let mut options = Vec::new();
    if session.strategy != Strategy::default() {
        options.push(format!("strategy: {}", text(session.strategy.into())));
    }
    if session.concurrency != Session::default().concurrency {
        options.push(format!("concurrency: {}", session.concurrency));
    }
    if session.stop_on_error {
        options.push("stopOnError: true".into());
    }
    if session.streaming && session.eager {
        options.push("eager: true".into());
    }
    if !session.cwd.is_empty() {
        options.push(format!("cwd: {}", text(&session.shown_setup().folder())));
    }
    let toolsets =
        session.toolsets.iter().map(|toolset| format!("{}: async (action, input) => \"OK\"", toolset.name()));
    if !session.toolsets.is_empty() {
        options.push(format!("toolsets: {}", braced(&toolsets.collect::<Vec<_>>())));
    }
    options
}

fn braced(members: &[String]) -> String {
    let lines: String =
        members.iter().map(|member| format!("\n  {},", member.replace('\n', "\n  "))).collect();
    if lines.is_empty() { "{}".into() } else { format!("{{{lines}\n}}") }
}

fn text(words: &str) -> String {
    pretty(&quoted(words))
}

/// In a literal, a plain `__proto__` would set the prototype.
fn literal(json: &str) -> String {
    pretty(json).replace("  \"__proto__\": ", "  [\"__proto__\"]: ")
}

fn key(name: &str) -> String {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match name {
        "__proto__" => format!("[{}]", text(name)),
        _ if is_word => name.into(),
        _ => text(name),
    }
}
