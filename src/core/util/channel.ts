/** A queue that is written without waiting and read as an async iterable, by one reader. */
export interface Channel<Item> extends AsyncIterable<Item> {
  push(item: Item): void;
  end(): void;
}

export function createChannel<Item>(): Channel<Item> {
  const items: Item[] = [];
  let ended = false;
  let wake: (() => void) | undefined;
  return {
    push(item) {
      items.push(item);
      wake?.();
    },
    end() {
      ended = true;
      wake?.();
    },
    async *[Symbol.asyncIterator]() {
      while (items.length > 0 || !ended) {
        if (items.length > 0) yield* items.splice(0);
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    },
  };
}
