// LangChain's live messages. Core reads each as its fields, and what core edits or makes becomes a live message again.

type Fields = Record<string, unknown>;
type MessageClass = (new (fields: Fields) => object) & { lc_name(): string };

interface LiveMessage {
  lc_kwargs: Fields;
  type?: string;
  _getType(): string;
}

const CLASS_NAMES: Record<string, string> = { human: "HumanMessage", tool: "ToolMessage" };

export function isLiveMessage(value: unknown): value is LiveMessage {
  const message = value as Partial<LiveMessage> | null | undefined;
  return message?.lc_kwargs !== undefined && typeof message._getType === "function";
}

/** Its `toJSON` would copy all that it holds, and leave out what was set after it was made. */
export function fieldsOf(message: LiveMessage): Fields {
  const fields: Fields = { type: message._getType() };
  for (const name of Object.keys(message)) {
    const value = (message as unknown as Fields)[name];
    if (value !== undefined && !(name[2] === "_" && name.startsWith("lc"))) fields[name] = value;
  }
  return fields;
}

/** A copy with other fields. A constructor would work some of them out anew. */
export function editedMessage(original: LiveMessage, { type: _type, ...fields }: Fields): object {
  const copy = Object.assign(Object.create(Object.getPrototypeOf(original) as object) as Fields, original);
  const kwargs = { ...original.lc_kwargs };
  for (const name in fieldsOf(original)) {
    if (name !== "type" && !(name in fields)) [copy[name], kwargs[name]] = [undefined, undefined];
  }
  for (const name in fields) {
    if (copy[name] !== fields[name]) copy[name] = kwargs[name] = fields[name];
  }
  return Object.assign(copy, { lc_kwargs: kwargs });
}

/** Gives what makes new messages to stand among `messages`, or nothing if none of those is live. */
export function messageMaker(messages: unknown[]): ((fields: Fields) => object) | undefined {
  const live = messages.find(isLiveMessage);
  if (!live) return undefined;
  const classes = new Map<string, MessageClass>();
  return ({ type, ...fields }) => {
    const kind = type as string;
    const Class = classes.get(kind) ?? classAmong(messages, kind) ?? standIn(live, kind);
    classes.set(kind, Class);
    return new Class(fields);
  };
}

/** The class that a message has, and those that it extends, up to `BaseMessage`. */
function lineage(message: object): MessageClass[] {
  const classes = [message.constructor as MessageClass];
  for (let Class = classes[0] as MessageClass; "_getType" in Object.getPrototypeOf(Class.prototype);)
    classes.push((Class = Object.getPrototypeOf(Class) as MessageClass));
  return classes;
}

/** LangChain's own class for this type, and not a subclass or a chunk's, if a message has it. */
function classAmong(messages: unknown[], type: string): MessageClass | undefined {
  for (const message of messages) {
    if (!isLiveMessage(message) || message._getType() !== type) continue;
    const Class = lineage(message).at(-2);
    if (Class?.lc_name() === CLASS_NAMES[type]) return Class;
  }
  return undefined;
}

/** toolbatch cannot import LangChain, which knows its messages by their base class and their type. */
function standIn(live: LiveMessage, type: string): MessageClass {
  const name = CLASS_NAMES[type] as string;
  const Base = lineage(live).at(-1) as MessageClass;
  class Message extends Base {
    type: string = type;

    constructor(fields: Fields) {
      super(fields);
      Object.assign(this, fields);
    }

    static override lc_name(): string {
      return name;
    }

    _getType(): string {
      return type;
    }
  }
  return Object.defineProperty(Message, "name", { value: name });
}
