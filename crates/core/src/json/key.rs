//! The object keys that core reads. The value of any other key is a payload.

use strum::{EnumString, FromRepr, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, FromRepr, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub(crate) enum Key {
    /// An array item or the root.
    #[strum(serialize = "\0item")]
    Item,
    /// The name of a member that is not listed here. Its value is the next sibling.
    #[strum(serialize = "\0name")]
    OtherName,
    #[strum(serialize = "\0value")]
    OtherValue,

    Type,
    Role,
    Content,
    Id,
    ToolUseId,
    Name,
    Input,
    Text,
    Active,
    #[strum(serialize = "allOf")]
    AllOf,
    AllowedCallers,
    Annotations,
    #[strum(serialize = "anyOf")]
    AnyOf,
    Args,
    Arguments,
    BlockBinding,
    CacheControl,
    Caller,
    Citations,
    Configs,
    Container,
    Data,
    DeferLoading,
    Definition,
    Description,
    DisableParallelToolUse,
    DownloadId,
    Enabled,
    Function,
    ImageUrl,
    Index,
    InputExamples,
    InputSchema,
    IsError,
    #[strum(serialize = "isSidechain")]
    IsSidechain,
    MediaType,
    Message,
    Messages,
    #[strum(serialize = "mimeType")]
    MimeType,
    Model,
    #[strum(serialize = "oneOf")]
    OneOf,
    Parameters,
    #[strum(serialize = "parentUuid")]
    ParentUuid,
    PartialJson,
    Parts,
    PrefixMismatchBehavior,
    Refusal,
    Signature,
    Source,
    StateChanges,
    Status,
    StopDetails,
    StopReason,
    StopSequence,
    Strict,
    System,
    TabId,
    Tabs,
    Thinking,
    Thread,
    Timestamp,
    Title,
    Tool,
    ToolCallId,
    ToolCalls,
    ToolChoice,
    ToolId,
    ToolName,
    #[strum(serialize = "toolUse")]
    ToolUse,
    Tools,
    ToolsetName,
    Ttl,
    Url,
    Usage,
    Uuid,
}

impl Key {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the outline stops at this key's value.
    pub fn is_payload(self) -> bool {
        use Key::*;
        const PAYLOADS: KeySet =
            KeySet::of(&[OtherValue, Input, Args, Arguments, InputExamples, Usage, AllOf, AnyOf, OneOf]);
        PAYLOADS.has(self)
    }

    /// Whether a string under this key is read so often that a host should send it along.
    pub fn is_label(self) -> bool {
        use Key::*;
        matches!(self, Type | Role | Id | ToolUseId | Name | ToolCallId | ToolsetName | MediaType | Status)
    }
}

/// Lets a rule ask in one step whether an object, or a whole document, has a key.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KeySet([u32; 4]);

impl KeySet {
    pub const fn of(keys: &[Key]) -> Self {
        let mut set = Self([0; 4]);
        let mut index = 0;
        while index < keys.len() {
            set.insert(keys[index]);
            index += 1;
        }
        set
    }

    pub const fn insert(&mut self, key: Key) {
        self.0[(key as usize >> 5) & 3] |= 1 << (key as u32 & 31);
    }

    pub const fn has(&self, key: Key) -> bool {
        self.0[(key as usize >> 5) & 3] & (1 << (key as u32 & 31)) != 0
    }
}
