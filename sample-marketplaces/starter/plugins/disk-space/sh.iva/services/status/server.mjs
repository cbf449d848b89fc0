// Reports the space left on the disk that holds Iva's data, for an uptime monitor to poll:
// 200 while a tenth of it is free, else 507.
import { statfsSync } from "node:fs";
import { createServer } from "node:http";

const server = createServer((_request, response) => {
  const { bavail, blocks, bsize } = statfsSync(process.env.IVA_DATA_DIR);
  response.writeHead(bavail >= blocks / 10 ? 200 : 507, { "Content-Type": "application/json" });
  response.end(JSON.stringify({ free_bytes: bavail * bsize, total_bytes: blocks * bsize }) + "\n");
});

server.listen(Number(process.env.IVA_SERVICE_PORT), "127.0.0.1", () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}`);
});
