use crate::dialect::anthropic::{prelude::*, rules::tools::strict_tool::includes_code};
use crate::{Toolset, json::Document};

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ToolsetDefinition,
    cause: "A computer or browser toolset is declared twice, clashes with a tool's name, or has fields or \
        settings that toolsets lack.",
    help: "Declare it once, as `{ \"type\": \"computer_toolset_20260801\" }`, with `configs` only for its \
        own members.",
    source: "Anthropic's guides to the computer and browser tools",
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
                .fix("Removed a field that toolsets lack.", move |rewrite| rewrite.edits.remove(member));
        }
        if let Some(configs) = entry.get(Key::Configs) {
            check_configs(toolset, configs, findings);
        }
    }
}

fn check_configs<'a>(toolset: Toolset, configs: Json<'a>, findings: &mut Findings<'a>) {
    let (name, entries) = (toolset.name(), configs.entries().collect::<Vec<_>>());
    if let Some((unknown, _)) = entries.iter().find(|(key, _)| !toolset.members().any(|member| member == key))
    {
        findings.add(configs, format!("The {name} toolset has no member {}.", code(unknown)));
        return;
    }
    // For each enabled member, whether it is deferred.
    let mut deferrals = Vec::new();
    for member in toolset.members() {
        let config = entries.iter().rfind(|(key, _)| key == member);
        let config = config.and_then(|(_, config)| Document::parse(config.json()).ok());
        let setting = |key| Some(config.as_ref()?.root().get(key)?.is(Shape::True));
        if setting(Key::Enabled).unwrap_or(!Toolset::OPT_IN.contains(&member)) {
            deferrals.push(setting(Key::DeferLoading) == Some(true));
        }
    }
    if deferrals.is_empty() {
        findings.add(configs, format!("Every member of the {name} toolset is disabled."));
    } else if deferrals.contains(&true) && deferrals.contains(&false) {
        findings.add(configs, format!("Only some members of the {name} toolset have `defer_loading`."));
    }
}
