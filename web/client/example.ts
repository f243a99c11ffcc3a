import { ApiError, connect } from "nextstop-client";

export async function visitCafe(url: string, token: string, user: string) {
  const server = connect(url, token);
  const me = server.user(user);

  const found = await server.post("/place-search", { body: { text: "cafe", limit: 1 } });
  for (const place of found.items) {
    await me.post("/visits", { body: [{ place_id: place.id, time: new Date().toISOString() }] });
  }
  for (const visit of await me.all("/visits")) console.log("Visited", visit.name);

  const next = await me.post("/recommendations", { body: { n: 3 } });
  for (const place of next.items) console.log("Try", place.name);

  try {
    await server.get("/places/{place_id}", { place_id: "no such place" });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    console.log(error.status, error.code);
  }
}
