//! Every dialect, and every rule.

use strum::EnumCount;

use super::{ai_sdk, anthropic, converse, langchain, openai, spec::Spec};
use crate::{
    Dialect,
    rules::{Rule, RuleId, transcript, unseen},
};

/// The first to recognise an input has it. Anthropic's takes whatever is left, a mix of shapes included.
pub(crate) const SPECS: [&Spec; 6] = [
    &langchain::SPEC,
    &ai_sdk::ui::SPEC,
    &ai_sdk::model::SPEC,
    &converse::SPEC,
    &openai::SPEC,
    &anthropic::SPEC,
];

pub(crate) fn spec_of(dialect: Dialect) -> &'static Spec {
    SPECS.into_iter().find(|spec| spec.dialect == dialect).unwrap_or(&anthropic::SPEC)
}

/// Every rule that a history can break, in the order of [`RuleId`].
pub static RULES: &[Rule] = ALL_RULES.split_at(RuleId::COUNT - unseen::RULES.len()).0;

/// With those that only an error can show.
pub(crate) static ALL_RULES: [Rule; RuleId::COUNT] = {
    let mut rules = [Rule::DEFAULT; RuleId::COUNT];
    let mut specs: &[&Spec] = &SPECS;
    while let [spec, others @ ..] = specs {
        enter(&mut rules, spec.rules);
        specs = others;
    }
    enter(&mut rules, transcript::RULES);
    enter(&mut rules, unseen::RULES);
    rules
};

const fn enter(rules: &mut [Rule], mut listed: &[&Rule]) {
    while let [rule, others @ ..] = listed {
        rules[rule.name as usize] = **rule;
        listed = others;
    }
}

impl Rule {
    /// The rule with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }
}

impl RuleId {
    /// The rule that this names.
    pub fn rule(self) -> &'static Rule {
        &ALL_RULES[self as usize]
    }
}
