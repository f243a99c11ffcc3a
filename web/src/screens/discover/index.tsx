/** Places worth going to: new ones, similar ones, a plan for an outing, and those saved. */
import { api } from "../../api";
import { useLoad } from "../../lib/hooks";
import { route } from "../../lib/state";
import { Places } from "./places";
import { Plan } from "./plan";
import { Saved } from "./saved";
import { Similar } from "./similar";

export function Discover() {
  const [, view, place] = route.value;
  const me = useLoad(api.overview).data;
  if (view === "plan") return <Plan me={me} />;
  if (view === "saved") return <Saved me={me} />;
  if (view === "similar" && place) return <Similar key={place} me={me} id={place} />;
  return <Places me={me} />;
}
