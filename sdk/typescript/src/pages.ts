export interface Page {
  data: unknown[];
  has_more: boolean;
  next_cursor?: string | null;
}

const MAX_PAGE_SIZE = 100;

/** A paginated list. `await` returns the first page; `for await` yields all items, fetching pages on demand. */
export class Pages<P extends Page> implements PromiseLike<P>, AsyncIterable<P["data"][number]> {
  readonly #fetchPage: (query: object) => Promise<P>;
  readonly #query: { limit?: number };
  #firstPage: Promise<P> | undefined;

  constructor(fetchPage: (query: object) => Promise<P>, query: object = {}) {
    this.#fetchPage = fetchPage;
    this.#query = query;
  }

  // biome-ignore lint/suspicious/noThenProperty: being awaitable is the purpose
  then<A = P, B = never>(
    onPage?: ((page: P) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.#firstPage ??= this.#fetchPage(this.#query);
    return this.#firstPage.then(onPage, onError);
  }

  catch<B>(onError: (error: unknown) => B | PromiseLike<B>): Promise<P | B> {
    return this.then(null, onError);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<P["data"][number]> {
    let query: object = { ...this.#query, limit: this.#query.limit ?? MAX_PAGE_SIZE };
    while (true) {
      const page = await this.#fetchPage(query);
      yield* page.data as Awaited<P["data"][number]>[];
      if (!page.has_more) return;
      query = { ...query, cursor: page.next_cursor };
    }
  }

  /** Every item of every page. */
  async all(): Promise<P["data"][number][]> {
    const items = [];
    for await (const item of this) items.push(item);
    return items;
  }
}
