import { Views } from "../../ui/parts";

const VIEWS = { Today: "#/next", Routines: "#/routines", Week: "#/routines/week" };

export function TodayViews({ current }: { current: keyof typeof VIEWS }) {
  return <Views links={VIEWS} current={Object.keys(VIEWS).indexOf(current)} />;
}
