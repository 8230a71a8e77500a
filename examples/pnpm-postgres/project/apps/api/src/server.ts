import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { routes } from './routes'

createServer(async (request, response) => {
  const route = routes[`${request.method} ${request.url}`] ?? (async () => [404, { error: 'not found' }])
  const [status, body] = await text(request)
    .then((input) => route(JSON.parse(input || '{}')))
    .catch((error) => [500, { error: error.message }])
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
}).listen(Number(process.env.PORT ?? 3000), '127.0.0.1')
