/** A small table of strings to numbers. Unlike a `Map` it costs no call, which matters for every key of a history. */
export class Codes {
  private readonly names: string[] = Array.from({ length: 1024 }, () => "");
  private readonly codes = new Int32Array(1024);

  set(name: string, code: number): void {
    const slot = this.slotOf(name);
    this.names[slot] = name;
    this.codes[slot] = code;
  }

  /** 0 for a name that is not there. */
  get(name: string): number {
    return name.length === 0 ? 0 : (this.codes[this.slotOf(name)] as number);
  }

  private slotOf(name: string): number {
    let slot = (name.length * 67 + name.charCodeAt(0) * 7 + name.charCodeAt(name.length - 1) * 29) & 1023;
    while (this.codes[slot] !== 0 && this.names[slot] !== name) slot = (slot + 1) & 1023;
    return slot;
  }
}
