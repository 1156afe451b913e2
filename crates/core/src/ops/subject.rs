//! An input with its dialect, which is found once and holds through every edit.

use crate::{
    Dialect, Endpoint, Error, Format, Input, Options,
    dialect::{SPECS, Spec, spec_of},
    history::{History, Setting},
    input::Source,
    json::Document,
};

pub(crate) struct Subject<'s> {
    pub source: Source<'s>,
    pub spec: &'static Spec,
    pub setting: Setting,
}

impl<'s> Subject<'s> {
    pub fn read(input: Input<'s>, options: &Options) -> Result<Self, Error> {
        let source = Source::read(input)?;
        let model = options.model.clone().or_else(|| source.model.clone());
        let detected = || {
            let recognises =
                |spec: &&Spec| (spec.detect)(&source.document, model.as_deref().unwrap_or_default());
            let found = SPECS.into_iter().find(recognises).filter(|_| !source.is_transcript());
            found.map_or(Dialect::Anthropic, |spec| spec.dialect)
        };
        let spec = spec_of(options.dialect.unwrap_or_else(detected));
        let setting = Setting {
            model,
            is_strict: options.endpoint == Some(Endpoint::Strict),
            is_open: options.open.unwrap_or(source.is_transcript()),
            only_counts: false,
        };
        Ok(Self { source, spec, setting })
    }

    /// Reads the output of an edit, to be judged just as this is.
    pub fn read_output<'o>(&self, output: Input<'o>) -> Result<Subject<'o>, Error> {
        Ok(Subject { source: Source::read(output)?, spec: self.spec, setting: self.setting.clone() })
    }

    pub fn history(&self) -> History<'_> {
        self.view(&self.source.document)
    }

    /// Views the source's own document, or an edit of it.
    pub fn view<'a>(&self, document: &'a Document<'a>) -> History<'a> {
        (self.spec.read)(document, &self.setting)
    }

    /// What a report calls a history in this syntax.
    pub fn format(&self, syntax: Format) -> Format {
        if self.spec.dialect == Dialect::Openai { Format::Openai } else { syntax }
    }
}
