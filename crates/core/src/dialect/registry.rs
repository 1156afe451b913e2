//! Every dialect, and every rule.

use strum::EnumCount;

use super::{anthropic, converse, openai, spec::Spec};
use crate::{
    Dialect,
    rules::{Rule, RuleId},
};

/// The first to recognise an input has it. Anthropic's takes whatever is left, a mix of shapes included.
pub(crate) const SPECS: [&Spec; 3] = [&converse::SPEC, &openai::SPEC, &anthropic::SPEC];

pub(crate) fn spec_of(dialect: Dialect) -> &'static Spec {
    SPECS.into_iter().find(|spec| spec.dialect == dialect).unwrap_or(&anthropic::SPEC)
}

/// Every rule, in the order of [`RuleId`].
pub static RULES: &[Rule] = &{
    let mut rules = [Rule::DEFAULT; RuleId::COUNT];
    let mut specs: &[&Spec] = &SPECS;
    while let [spec, other_specs @ ..] = specs {
        let mut listed = spec.rules;
        while let [rule, other_rules @ ..] = listed {
            rules[rule.name as usize] = **rule;
            listed = other_rules;
        }
        specs = other_specs;
    }
    rules
};

impl Rule {
    /// The rule with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }
}

impl RuleId {
    /// The rule that this names.
    pub fn rule(self) -> &'static Rule {
        &RULES[self as usize]
    }
}
