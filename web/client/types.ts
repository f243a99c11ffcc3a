/** The client's types. All follow from the schema, which `npm run types` takes from the server. */
import type { components, paths } from "#schema";

export type Method = "get" | "post" | "put" | "patch" | "delete";

/** The schema marks a field with a default as optional, but a reply always has it. */
type Whole<T> = T extends object ? { [Field in keyof T]-?: Whole<T[Field]> } : T;
type Content<T> = T extends { content: infer Media } ? Media[keyof Media] : undefined;
type OrEmpty<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;

/** A record of the API by its name, as in `Reply<"Place">`. */
export type Reply<Name extends keyof components["schemas"]> = Whole<components["schemas"][Name]>;
/** What a route takes as its body, as in `Body<"post", "/v1/place-search">`. */
export type Body<M extends Method, Path extends keyof paths> = NonNullable<BodyOf<paths[Path][M]>>;

type BodyOf<Route> = Route extends { requestBody?: infer Sent }
  ? NonNullable<Sent> extends { content: { "application/octet-stream": unknown } }
    ? Blob
    : Content<NonNullable<Sent>>
  : never;

type ReplyOf<Route> = Route extends { responses: infer Replies }
  ? Whole<Content<Replies[keyof Replies & (200 | 201 | 202 | 204)]>>
  : never;

type ArgumentsOf<Route, Given extends string> = Route extends {
  parameters: { path?: infer InPath; query?: infer InQuery };
}
  ? Omit<OrEmpty<InPath>, Given> &
      OrEmpty<InQuery> &
      (Route extends { requestBody: unknown } ? { body: BodyOf<Route> } : { body?: BodyOf<Route> })
  : never;

type Rest<Arguments> = object extends Arguments ? [Arguments?] : [Arguments];

/** The routes of one method, by the rest of their paths. */
type Routes<Prefix extends string, M extends Method> = {
  [Path in keyof paths as paths[Path] extends Record<M, object>
    ? Path extends `${Prefix}${infer Tail}`
      ? Tail
      : never
    : never]: paths[Path][M];
};

type Page<Item> = { items: Item[]; next_offset: number | null };
type Lists<All> = {
  [Path in keyof All as ReplyOf<All[Path]> extends Page<unknown> ? Path : never]: All[Path];
};

type Call<All, Given extends string> = <Path extends keyof All>(
  path: Path,
  ...rest: Rest<ArgumentsOf<All[Path], Given>>
) => Promise<ReplyOf<All[Path]>>;

type CallForAll<All, Given extends string> = <Path extends keyof All>(
  path: Path,
  ...rest: Rest<Omit<ArgumentsOf<All[Path], Given>, "limit" | "offset">>
) => Promise<ReplyOf<All[Path]> extends Page<infer Item> ? Item[] : never>;

/** The routes under a prefix. Each takes its path's and query's arguments, and `body`, by name. */
export type Scope<Prefix extends string, Given extends string = never> = {
  [M in Method]: Call<Routes<Prefix, M>, Given>;
} & {
  /** The items of every page of a list. */
  all: CallForAll<Lists<Routes<Prefix, "get">>, Given>;
};

export type UserClient = Scope<"/v1/users/{user}", "user">;
export type Client = Scope<"/v1"> & { user: (id: string) => UserClient };
