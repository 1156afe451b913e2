use indexmap::IndexMap;
use serde::Deserialize;

use super::{prelude::*, strict_tool::includes_code};
use crate::Toolset;

pub(super) const RULE: Rule = Rule {
    name: "toolset-definition",
    cause: "A computer or browser toolset is declared twice, clashes with a tool's name, or has fields or \
        settings that toolsets lack.",
    help: "Declare it once, as `{ \"type\": \"computer_toolset_20260801\" }`, with `configs` only for its \
        own members.",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"type":"computer_toolset_20260801","name":"computer"}],"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::Tools],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for toolset in Toolset::ALL {
        let mut entries = history.tools().filter(|tool| tool.text(Key::Type) == toolset.definition_type());
        let Some(entry) = entries.next() else { continue };
        let name = toolset.name();
        for repeat in entries {
            findings.add(repeat, format!("The {name} toolset is declared twice.")).see(entry);
        }
        for clash in history
            .tools()
            .filter(|tool| tool.text(Key::Name) == name && tool.text(Key::Type) != toolset.definition_type())
        {
            findings.add(clash, format!("A tool is named `{name}` beside the {name} toolset.")).see(entry);
        }
        let is_forbidden = |member: &Json| match member.key() {
            Key::Name | Key::InputExamples | Key::DeferLoading => !member.is(Shape::Null),
            Key::Strict => member.is(Shape::True),
            Key::AllowedCallers => includes_code(*member),
            _ => false,
        };
        for member in entry.children().filter(is_forbidden) {
            findings
                .add(member, format!("A toolset cannot have this `{}`.", member.key().name()))
                .fix("Removed a field that toolsets lack.", move |rewrite| rewrite.drop(member));
        }
        if let Some(configs) = entry.get(Key::Configs) {
            check_configs(toolset, configs, findings);
        }
    }
}

fn check_configs<'a>(toolset: Toolset, configs: Json<'a>, findings: &mut Findings<'a>) {
    #[derive(Deserialize)]
    struct Config {
        enabled: Option<bool>,
    }
    let Ok(by_member) = serde_json::from_str::<IndexMap<String, Option<Config>>>(&configs.json()) else {
        return;
    };
    let is_enabled = |member: &str| {
        by_member
            .get(member)
            .and_then(|config| config.as_ref()?.enabled)
            .unwrap_or(!Toolset::OPT_IN.contains(&member))
    };
    if let Some(unknown) = by_member.keys().find(|key| !toolset.members().any(|member| member == *key)) {
        findings.add(configs, format!("The {} toolset has no member {}.", toolset.name(), code(unknown)));
    } else if !toolset.members().any(is_enabled) {
        findings.add(configs, format!("Every member of the {} toolset is disabled.", toolset.name()));
    }
}
