// Bundles the app and its libraries into the folder that the server serves.
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { iconPng, iconSvg } from "./icons.js";

const out = process.argv[2] ?? "../src/nextstop/server/static";
const SWAGGER = "node_modules/swagger-ui-dist";
const SHELL = ["index.html", "app.js", "app.css", "icon.svg", "icon-192.png", "app.webmanifest"];
const NOTICES = [
  "preact/LICENSE",
  "@preact/signals/LICENSE",
  "@preact/signals-core/LICENSE",
  "idb/LICENSE",
  "openapi-fetch/LICENSE",
  "leaflet/LICENSE",
  "leaflet.markercluster/package.json", // this and the next two have no other notice
  "pmtiles/package.json",
  "@protomaps/basemaps/package.json",
  "protomaps-leaflet/LICENSE",
  "@mapbox/point-geometry/LICENSE",
  "@mapbox/vector-tile/LICENSE.txt",
  ...["color2k", "fflate", "pbf", "potpack", "quickselect", "rbush"].map((x) => `${x}/LICENSE`),
  "uqr/LICENSE",
  "swagger-ui-dist/LICENSE",
  "swagger-ui-dist/NOTICE",
  "swagger-ui-dist/swagger-ui-bundle.js.LICENSE.txt",
];
const banner = "/*! The licences of the bundled libraries are in licences.txt. */";
const options = {
  bundle: true,
  minify: true,
  target: ["es2022", "safari16"],
  outdir: out,
  logLevel: "warning",
};

rmSync(out, { recursive: true, force: true });
mkdirSync(join(out, "docs"), { recursive: true });
cpSync("public", out, { recursive: true });
for (const name of ["swagger-ui-bundle.js", "swagger-ui.css"]) {
  cpSync(join(SWAGGER, name), join(out, "docs", name));
}
const notice = (path) => {
  const text = readFileSync(join("node_modules", path), "utf8");
  if (!path.endsWith(".json")) return text;
  const { license, author, homepage } = JSON.parse(text);
  return `${[license, author, homepage].filter(Boolean).join("\n")}\n`;
};
writeFileSync(
  join(out, "licences.txt"),
  NOTICES.map((path) => `== ${path} ==\n\n${notice(path)}`).join("\n"),
);
writeFileSync(join(out, "icon.svg"), iconSvg());
for (const size of [180, 192, 512]) writeFileSync(join(out, `icon-${size}.png`), iconPng(size));

await build({
  ...options,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
    { in: "src/monitor/index.tsx", out: "monitor/page" },
    { in: "src/monitor/page.css", out: "monitor/page" },
    { in: "src/answer/index.tsx", out: "answer/page" },
    { in: "src/answer/page.css", out: "answer/page" },
    { in: "src/docs.ts", out: "docs/start" },
  ],
  banner: { js: banner, css: banner },
  loader: { ".png": "empty" }, // Leaflet's own markers, which the app does not use
});

// A browser installs a new worker only when its text changes, so the text names the shell's hash.
const hash = createHash("sha256");
for (const name of SHELL) hash.update(readFileSync(join(out, name)));
await build({
  ...options,
  entryPoints: [{ in: "worker/index.ts", out: "worker" }],
  define: {
    VERSION: JSON.stringify(hash.digest("hex").slice(0, 16)),
    SHELL: JSON.stringify(SHELL.map((name) => `/${name.replace("index.html", "")}`)),
  },
});
