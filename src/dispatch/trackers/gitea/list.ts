import * as z from "zod";
import type { Api, Query } from "../github-compatible/api.ts";

/**
 * Asks for pages until one brings nothing new, or ends with an item that is `enough`. Many lists have no `Link` header,
 * the server may cap the size of a page, and some lists ignore the page and come whole. A `page` in the query applies
 * to the first request only.
 */
export async function list<Item extends { id: unknown }>(
  api: Api,
  path: string,
  item: z.ZodType<Item>,
  query?: Query,
  enough?: (item: Item) => boolean,
): Promise<Item[]> {
  const items = new Map<unknown, Item>();
  for (let page = 1; ; page++) {
    const before = items.size;
    const paging = page === 1 ? { page, ...query } : { ...query, page };
    const found = (await api.get(path, z.array(item).nullable(), { ...paging, limit: 50 })) ?? [];
    for (const one of found) items.set(one.id, one);
    const last = found.at(-1);
    if (!last || items.size === before || enough?.(last)) return [...items.values()];
  }
}
