// Finds the objects behind an outline's nodes. Few are ever wanted, so none is noted in advance.

import { isWritten, jsonValue } from "../json.js";
import type { Outline } from "./outline.js";

interface Members {
  nodes: number[];
  values: unknown[];
}

export class Values {
  private readonly known = new Map<number, Members>();

  constructor(
    private readonly root: unknown,
    private readonly outline: Outline,
  ) {}

  at(node: number): unknown {
    return node === 0 ? this.root : this.from(node, 1)[0];
  }

  /** The value of a node other than the root, and of its next neighbours. */
  from(node: number, count: number): unknown[] {
    for (let [parent, value] = [0, this.root]; ;) {
      const { nodes, values } = this.membersOf(parent, value);
      let [index, past] = [0, nodes.length];
      while (past - index > 1) {
        const middle = (index + past) >> 1;
        if ((nodes[middle] as number) <= node) index = middle;
        else past = middle;
      }
      if (nodes[index] === node) {
        // Not `slice`, which would construct the caller's subclass.
        const found = [];
        while (found.length < count) found.push(values[index++]);
        return found;
      }
      [parent, value] = [nodes[index] as number, values[index]];
    }
  }

  private membersOf(node: number, value: unknown): Members {
    let members = this.known.get(node);
    if (!members) {
      const { nodes: words } = this.outline;
      const container = jsonValue(value) as object;
      const nodes: number[] = [];
      const end = node + (words[4 * node + 1] as number);
      for (let child = node + 1; child < end; child += words[4 * child + 1] as number) nodes.push(child);
      const values = Array.isArray(container) ? container : this.valuesOf(container, nodes);
      this.known.set(node, (members = { nodes, values }));
    }
    return members;
  }

  private valuesOf(object: object, nodes: number[]): unknown[] {
    const { nodes: words, codes } = this.outline;
    // The name of a key that core does not read has a node of its own.
    const others = Object.entries(object).filter(([name, member]) => !codes.keys.has(name) && isWritten(member));
    const unlisted = others.flat().values();
    return nodes.map((node) => {
      const name = codes.names.get(((words[4 * node] as number) >> 16) & 0xff);
      return name === undefined ? unlisted.next().value : (object as Record<string, unknown>)[name];
    });
  }
}
