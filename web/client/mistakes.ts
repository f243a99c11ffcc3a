/** Never run. `npm run lint` fails if the types let one of these mistakes through. */
import type { Client } from "nextstop-client";

export async function mistakes(server: Client) {
  const me = server.user("ada");
  // @ts-expect-error: no such path
  await me.get("/visit");
  // @ts-expect-error: no such method there
  await me.put("/visits");
  // @ts-expect-error: the path's argument is missing
  await me.delete("/visits/{visit_id}");
  // @ts-expect-error: no such argument
  await me.all("/visits", { after: "2024-05-01" });
  // @ts-expect-error: the body is missing
  await me.post("/visits");
  // @ts-expect-error: no such field in the body
  await me.post("/recommendations", { body: { count: 3 } });
  // @ts-expect-error: it takes no body
  await me.get("/visits", { body: {} });
  // @ts-expect-error: not a list
  await me.all("/notifications");
  // @ts-expect-error: no such field in the reply
  (await me.all("/visits"))[0]?.title;
}
