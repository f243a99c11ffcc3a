/** The frame around the screens. */
import type { FunctionComponent } from "preact";
import { useEffect } from "preact/hooks";
import { pageId, restoreScroll } from "./lib/page-memory";
import { recordingFor } from "./lib/recorder";
import { connected, expired, route, user } from "./lib/state";
import { Collect } from "./screens/collect";
import { Discover } from "./screens/discover";
import { Friends } from "./screens/friends";
import { History } from "./screens/history";
import { PlacePage } from "./screens/place";
import { Routines } from "./screens/routines";
import { Settings } from "./screens/settings";
import { LinkDialog, SignIn } from "./screens/sign-in";
import { Opening, Start } from "./screens/start";
import { Today } from "./screens/today";
import { Icon } from "./ui/icon";
import { Toasts } from "./ui/toast";

const TABS = [
  { path: "next", name: "Today", Screen: Today },
  { path: "discover", name: "Discover", Screen: Discover },
  { path: "history", name: "History", Screen: History },
  { path: "friends", name: "Friends", Screen: Friends },
  { path: "settings", name: "Settings", Screen: Settings },
] as const;
const SCREENS: { path: string; name: string; Screen: FunctionComponent; under?: string }[] = [
  ...TABS,
  { path: "routines", name: "Routines", Screen: Routines, under: "next" },
  { path: "collect", name: "Collect", Screen: Collect, under: "settings" },
  { path: "place", name: "Place", Screen: PlacePage },
  { path: "start", name: "Welcome", Screen: Start },
  { path: "", name: "Opening", Screen: Opening },
];

export function App() {
  const [userId, isExpired, isConnected] = [user.value, expired.value, connected.value];
  const isRecording = recordingFor.value === userId;
  const [path = ""] = route.value;
  const screen = SCREENS.find((one) => one.path === path) ?? { ...TABS[0], under: undefined };
  const tab = screen.under ?? screen.path;
  const isSignedOut = userId === null || isExpired;
  useEffect(() => {
    document.title = `${isSignedOut ? "Sign in" : screen.name} · nextstop`;
  }, [screen.name, isSignedOut]);
  useEffect(restoreScroll, [pageId.value]);

  if (isSignedOut) return <SignIn />;
  return (
    <div class="app" key={userId}>
      <nav class="tabs" aria-label="Screens">
        <img src="/icon.svg" alt="" width="44" height="44" />
        {TABS.map((one) => (
          <a
            key={one.path}
            href={`#/${one.path}`}
            aria-current={one.path === tab ? "page" : undefined}
          >
            <span class="tab-icon">
              <Icon name={one.path} />
              {one.path === "settings" && isRecording && (
                <span class="live" role="img" aria-label="Recording" />
              )}
            </span>
            {one.name}
          </a>
        ))}
      </nav>
      <main>
        <div role="status">
          {!isConnected && (
            <p class="offline">No connection. Recorded fixes are kept, and sent when it is back.</p>
          )}
        </div>
        <screen.Screen />
        <Toasts />
        <LinkDialog />
      </main>
    </div>
  );
}
