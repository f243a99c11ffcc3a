/** A home screen of three rows. A user's clicks are stored, and a visitor's stay in the page. */
import { type Body, connect, type Reply } from "nextstop-client";

type Place = Reply<"Recommendation">;
type Row = Reply<"Row">;

const ROWS: [title: string, wanted: Body<"post", "/v1/rows">["rows"][number]][] = [
  ["Trending", { row: "trending", n: 5 }],
  ["Coffee", { row: "discover", n: 5, kinds: ["cafe"] }],
  ["For you", { row: "discover", n: 5 }],
];
const MAX_SEEN = 50;

const form = document.querySelector("form") as HTMLFormElement;
const main = document.querySelector("main") as HTMLElement;
const status = document.querySelector("[role=status]") as HTMLElement;
const setting = (name: string) => String(new FormData(form).get(name)).trim();
const server = () => connect(setting("server"), setting("token"));
const complain = (error: Error) => status.replaceChildren(error.message);
let seen: string[] = [];

async function load() {
  const near = setting("near").split(",").map(Number) as [number, number];
  const body = { rows: ROWS.map(([, wanted]) => wanted), near, seen };
  const asked = setting("user") ? server().user(setting("user")) : server();
  const { items } = await asked.post("/rows", { body });
  main.replaceChildren(...items.map((row, i) => section(ROWS[i]?.[0] ?? "", row)));
}

/** The `request_id` tells the operator's page which list earned the click. */
async function report(kind: "shown" | "click", places: Place[], { request_id }: Row) {
  if (!setting("user") || places.length === 0) return;
  const body = places.map(({ place_id }) => ({ place_id, kind, request_id }));
  await server().user(setting("user")).post("/events", { body });
}

async function open(place: Place, row: Row) {
  status.replaceChildren(`You opened ${place.name}.`);
  seen = [...seen, place.place_id].slice(-MAX_SEEN);
  await report("click", [place], row);
  await load();
}

function section(title: string, row: Row) {
  const cards = new Map<Element, Place>(row.items.map((place) => [card(place, row), place]));
  // A place counts as shown once half of its card has been on the screen.
  const watcher = new IntersectionObserver(
    (changes) => {
      const inView = changes.filter((x) => x.intersectionRatio >= 0.5).map((x) => x.target);
      for (const each of inView) watcher.unobserve(each);
      report(
        "shown",
        inView.flatMap((each) => cards.get(each) ?? []),
        row,
      ).catch(complain);
    },
    { threshold: 0.5 },
  );
  for (const each of cards.keys()) watcher.observe(each);
  const list = cards.size ? element("ul", ...cards.keys()) : element("p", "Nothing just now.");
  return element("section", element("h2", title), list);
}

function card(place: Place, row: Row) {
  const button = element(
    "button",
    element("strong", place.name ?? place.category ?? "A place"),
    place.boosted ? element("mark", "Promoted") : "",
    element("small", place.reasons[0] ?? ""),
  );
  button.addEventListener("click", () => open(place, row).catch(complain));
  return element("li", button);
}

/** Strings become text and never markup, so a place's name cannot inject any. */
function element(tag: string, ...children: (Node | string)[]) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  seen = [];
  status.replaceChildren();
  load().catch(complain);
});
