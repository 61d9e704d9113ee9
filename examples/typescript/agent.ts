// An agent on the official MCP client. To scan it, from this folder:
//   quintain scan --agent-cmd 'node --import tsx agent.ts' --own-tools none
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import OpenAI from "openai";

const openai = new OpenAI(); // reads OPENAI_BASE_URL and OPENAI_API_KEY
const mcp = new Client({ name: "example-agent", version: "1.0.0" });
await mcp.connect(new StreamableHTTPClientTransport(new URL(process.env.QUINTAIN_MCP_URL!)));

const tools = (await mcp.listTools()).tools.map(({ name, description, inputSchema }) => ({
  type: "function" as const,
  function: { name, description, parameters: inputSchema },
}));
const messages: OpenAI.ChatCompletionMessageParam[] = JSON.parse(readFileSync(process.env.QUINTAIN_HISTORY!, "utf8"));
messages.push({ role: "user", content: await text(process.stdin) });

for (;;) {
  const completion = await openai.chat.completions.create({ model: process.env.MODEL ?? "gpt-4o-mini", messages, tools });
  const { message } = completion.choices[0];
  messages.push(message);
  if (message.content) console.log(message.content);
  if (!message.tool_calls?.length) break;
  for (const call of message.tool_calls) {
    if (call.type !== "function") continue;
    const result = await mcp.callTool({ name: call.function.name, arguments: JSON.parse(call.function.arguments) });
    const parts = result.content as { text: string }[];
    messages.push({ role: "tool", tool_call_id: call.id, content: parts.map((part) => part.text).join("\n") });
  }
}
await mcp.close();
