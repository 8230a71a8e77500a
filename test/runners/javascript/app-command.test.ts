import { expect, test } from 'vitest'
import { guessAppCommand } from '../../../src/runners/javascript/app-command.js'

test.each([
  [{ scripts: { dev: 'vite' } }, 'npm run dev -- --host 127.0.0.1 --port $PORT --strictPort'],
  [{ scripts: { dev: 'prisma generate && next dev' } }, 'npm run dev -- --hostname 127.0.0.1 --port $PORT'],
  [{ scripts: { dev: 'nodemon .', start: 'node .' }, dependencies: { express: '5' } }, 'npm run start'],
  [{ scripts: { dev: 'vite build --watch' } }, undefined],
  [{ scripts: { dev: 'vitest' } }, undefined],
  [{ scripts: { start: 'node send-invoices.js' } }, undefined],
])('the app of %j is started with %s', async (manifest, command) => {
  expect(await guessAppCommand({ files: ['package.json'], read: async () => JSON.stringify(manifest) })).toBe(command)
})
