/** A priority queue, lowest first, from which any item can be removed in logarithmic time. */
export class Heap<T> {
  readonly #nodes: Node<T>[] = [];
  readonly #byItem = new Map<T, Node<T>>();

  get size(): number {
    return this.#nodes.length;
  }

  get first(): T | undefined {
    return this.#nodes[0]?.item;
  }

  /** Infinity when empty. */
  get firstPriority(): number {
    return this.#nodes[0]?.priority ?? Number.POSITIVE_INFINITY;
  }

  /** Adds the item, or moves it. */
  set(item: T, priority: number): void {
    const node = this.#byItem.get(item) ?? { item, priority, index: this.#nodes.length };
    node.priority = priority;
    this.#byItem.set(item, node);
    this.#nodes[node.index] = node;
    this.#sift(node);
  }

  delete(item: T): boolean {
    const node = this.#byItem.get(item);
    if (!node) return false;
    this.#byItem.delete(item);
    const last = this.#nodes.at(-1) as Node<T>;
    this.#swap(node, last);
    this.#nodes.pop();
    if (last !== node) this.#sift(last);
    return true;
  }

  #sift(node: Node<T>): void {
    for (;;) {
      const parent = node.index > 0 ? this.#nodes[(node.index - 1) >> 1] : undefined;
      const left = this.#nodes[2 * node.index + 1];
      const right = this.#nodes[2 * node.index + 2];
      const child = left && right && right.priority < left.priority ? right : left;
      if (parent && node.priority < parent.priority) this.#swap(node, parent);
      else if (child && child.priority < node.priority) this.#swap(node, child);
      else return;
    }
  }

  #swap(a: Node<T>, b: Node<T>): void {
    [a.index, b.index] = [b.index, a.index];
    this.#nodes[a.index] = a;
    this.#nodes[b.index] = b;
  }
}

interface Node<T> {
  item: T;
  priority: number;
  index: number;
}
