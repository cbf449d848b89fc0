// An MCP server on standard input and output that keeps notes in FOLDER/notes.txt.
// Usage: node server.mjs FOLDER
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const folder = process.argv[2];
const file = join(folder, "notes.txt");
const versions = ["2025-06-18", "2024-11-05"];

const tools = [
  {
    name: "add_note",
    description: "Save a one-line note.",
    inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    run({ text = "" }) {
      const note = text.replace(/\s+/g, " ").trim();
      if (!note) throw new Error("A note needs some text.");
      mkdirSync(folder, { recursive: true });
      appendFileSync(file, `${new Date().toISOString().slice(0, 10)} ${note}\n`);
      return "Saved.";
    },
  },
  {
    name: "search_notes",
    description: "List the notes that contain a text, or all of them.",
    inputSchema: { type: "object", properties: { text: { type: "string" } } },
    run({ text = "" }) {
      const notes = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
      return notes.filter((note) => note.toLowerCase().includes(text.toLowerCase())).join("\n") || "No notes found.";
    },
  },
];

function call({ name, arguments: input }) {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) return { error: { code: -32602, message: `Unknown tool: ${name}` } };
  try {
    return { result: { content: [{ type: "text", text: tool.run(input ?? {}) }] } };
  } catch (error) {
    return { result: { content: [{ type: "text", text: error.message }], isError: true } };
  }
}

function answer(method, params) {
  switch (method) {
    case "initialize": {
      const protocolVersion = versions.includes(params.protocolVersion) ? params.protocolVersion : versions[0];
      return { result: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1.0.0" } } };
    }
    case "ping":
      return { result: {} };
    case "tools/list":
      return { result: { tools } };
    case "tools/call":
      return call(params);
    default:
      return { error: { code: -32601, message: `Unknown method: ${method}` } };
  }
}

function send(id, reply) {
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const { id, method, params } = JSON.parse(line);
    if (id !== undefined) send(id, answer(method, params ?? {}));
  } catch {
    send(null, { error: { code: -32700, message: "Not a JSON-RPC message" } });
  }
}
