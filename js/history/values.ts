// Finds the objects behind an outline's nodes. Few are ever wanted, so none is noted in advance.

import { isWritten } from "../json.js";
import type { Outline } from "./outline.js";
import { plainValue } from "./plain.js";

/** A container, with the nodes of its members. */
interface Level {
  node: number;
  container: object;
  members: number[];
  /** The names that core does not read, each followed by its value, by place among `members`. */
  unlisted?: unknown[];
}

/** A container with more members than this is remembered after the search has left it. */
const WIDE = 16;

export class Values {
  private readonly wide = new Map<number, Level>();
  /** The containers around the last value found. Core asks mostly in order, so the next is near. */
  private readonly trail: Level[] = [];

  constructor(
    private readonly root: unknown,
    private readonly outline: Outline,
  ) {}

  at(node: number): unknown {
    return node === 0 ? this.root : this.memberOf(...this.placeOf(node));
  }

  /** Adds an item of a list, and its next neighbours, to `target`. */
  copy(node: number, count: number, target: unknown[]): void {
    const [{ container }, first] = this.placeOf(node);
    for (let index = first; index < first + count; index++) target.push((container as unknown[])[index]);
  }

  private placeOf(node: number): [parent: Level, index: number] {
    const { trail } = this;
    const isAround = (level: Level): boolean => level.node < node && node < this.endOf(level.node);
    while (trail.length > 1 && !isAround(trail.at(-1) as Level)) trail.pop();
    for (let level = trail.at(-1) ?? this.enter(0, this.root); ;) {
      const { members } = level;
      let index = 0;
      for (let past = members.length; past - index > 1;) {
        const middle = (index + past) >> 1;
        if ((members[middle] as number) <= node) index = middle;
        else past = middle;
      }
      if (members[index] === node) return [level, index];
      level = this.enter(members[index] as number, this.memberOf(level, index));
    }
  }

  private enter(node: number, value: unknown): Level {
    let level = this.wide.get(node);
    if (!level) {
      const members = [];
      for (let member = node + 1, end = this.endOf(node); member < end; member = this.endOf(member))
        members.push(member);
      level = { node, container: plainValue(value) as object, members };
      if (members.length > WIDE) this.wide.set(node, level);
    }
    this.trail.push(level);
    return level;
  }

  private memberOf(level: Level, index: number): unknown {
    const { container, members } = level;
    if (Array.isArray(container)) return container[index];
    const name = this.nameOf(members[index] as number);
    if (name !== undefined) return (container as Record<string, unknown>)[name];
    if (!level.unlisted) {
      const { keys } = this.outline.codes;
      const others = Object.entries(container).filter(([key, value]) => !keys.has(key) && isWritten(value));
      const parts = others.flat().values();
      level.unlisted = members.map((member) => this.nameOf(member) ?? parts.next().value);
    }
    return level.unlisted[index];
  }

  private nameOf(node: number): string | undefined {
    return this.outline.codes.names.get(((this.outline.nodes[4 * node] as number) >> 16) & 0xff);
  }

  private endOf(node: number): number {
    return node + (this.outline.nodes[4 * node + 1] as number);
  }
}
