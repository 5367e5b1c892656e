import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

buildSync({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  external: ["vscode"],
  platform: "node",
  target: "node20",
});

// The bundle holds a copy of vscode-jsonrpc, whose licence must travel with it.
const ours = readFileSync("../../LICENSE", "utf8");
const theirs = readFileSync("node_modules/vscode-jsonrpc/License.txt", "utf8");
writeFileSync("dist/LICENSES.txt", `aforesaid\n\n${ours}\n\nvscode-jsonrpc\n\n${theirs}`);
