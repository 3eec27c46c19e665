// Bare node:http: it reads the request, and writes the answer that it was given for that request's id.
import { once } from 'node:events';
import { createServer } from 'node:http';

const [answers] = await once(process, 'message');
const server = createServer((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const answer = answers[/"id":(\d+)/.exec(Buffer.concat(chunks).latin1Slice(0, 40))[1]];
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': answer.length }).end(answer);
  });
});
server.listen(0, '127.0.0.1', () => process.send({ port: server.address().port }));
