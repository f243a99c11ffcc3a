// Writes the words for places, from the tagging schema of OpenStreetMap's editor, into the package.
import { readFileSync, writeFileSync } from "node:fs";

const out = process.argv[2] ?? "../src/nextstop/core/places/vocabulary.json";
const SCHEMA = "node_modules/@openstreetmap/id-tagging-schema";
const LOCALES = ["en", "en-GB", "de", "de-AT", "de-CH", "fr", "es", "ja"];
// The keys under which the schema has places that people visit or live in.
const KEYS = `amenity shop tourism leisure historic craft office healthcare education building
  natural public_transport aeroway`.split(/\s+/);
const FIELDS = { cuisine: "cuisine", diet: "diet_multi", sport: "sport" };

const text = (path) => readFileSync(`${SCHEMA}/${path}`, "utf8");
const read = (path) => JSON.parse(text(path));
const translations = LOCALES.map((locale) => [
  locale.slice(0, 2),
  read(`dist/translations/${locale}.min.json`)[locale].presets ?? {},
]);

/** For each language, the distinct texts that `pick` finds in its locales. */
function byLanguage(pick) {
  const found = {};
  for (const [language, translated] of translations) {
    const texts = pick(translated).flat().filter(Boolean);
    if (texts.length) found[language] = [...new Set([...(found[language] ?? []), ...texts])];
  }
  return found;
}

const presets = Object.entries(read("dist/presets.min.json"))
  .filter(([id, preset]) => KEYS.includes(id.split("/")[0]) && !preset.replacement)
  .map(([id, { tags }]) => ({
    id,
    tags,
    names: byLanguage(({ presets }) => [presets?.[id]?.name, presets?.[id]?.aliases]),
    terms: byLanguage(({ presets }) => [presets?.[id]?.terms]),
  }));

const fields = read("dist/fields.min.json");
const options = Object.entries(FIELDS).flatMap(([key, field]) =>
  fields[field].options.map((value) => ({
    key,
    value,
    names: byLanguage(({ fields }) => {
      const option = fields?.[field]?.options?.[value];
      return [option?.title ?? option];
    }),
  })),
);

const { name, version } = read("package.json");
const notice = { source: `${name} ${version}`, licence: text("LICENSE.md") };
writeFileSync(out, JSON.stringify({ ...notice, presets, options }));
